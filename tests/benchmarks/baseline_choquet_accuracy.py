"""What a scikit-learn user would fit instead of a Choquet model."""

import numpy as np
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def logistic_regression(X, y):
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X, y)


def monotone_boosting(X, y, **settings):
    """Each column's direction is the sign of its rank correlation with the training labels."""
    signs = [-1 if np.ptp(column) and spearmanr(column, y).statistic < 0 else 1 for column in X.to_numpy().T]
    return HistGradientBoostingClassifier(monotonic_cst=signs, random_state=0, **settings).fit(X, y)


def shallow_monotone_boosting(X, y):
    """Settings that suit small tables better than the defaults do."""
    return monotone_boosting(X, y, max_depth=3, min_samples_leaf=5)
