"""Performance on rows that took no part in scaling, tuning or fitting, beside two plain baselines."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kendalltau
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from choquet_opt.cli.training import Training, texts
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import as_text

LEAST_HELD_OUT = 5


def held_out(estimator: Any, label: str, data: Training, share: float) -> tuple[pd.DataFrame, Any, int]:
    """The figures of a fresh copy of the estimator and of each baseline, that fitted copy, and the rows held out."""
    by_class = is_classifier(estimator)
    held = _held(pd.factorize(data.y)[0] * by_class, share, estimator.random_state)
    per_row = {name: values[~held] for name, values in data.per_row.items()}
    fitted = clone(estimator).fit(data.X[~held], data.y[~held], **per_row)
    if by_class:
        baselines = {"logistic regression": LogisticRegression(max_iter=1000), "commonest class": DummyClassifier()}
    else:
        baselines = {"linear regression": Ridge(1e-3), "mean": DummyRegressor()}
    figures = _class_figures if by_class else _rank_figures if data.ranks else _number_figures
    y, plain = (texts(data.y) if by_class else data.y).to_numpy(), _plain_features(data.X, ~held)
    weights = np.asarray(data.per_row.get("sample_weight", np.ones(len(y))), dtype=float)
    table = {label: figures(fitted, data.X[held], y[held], weights[held])}
    for name, baseline in baselines.items():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            baseline.fit(plain[~held], y[~held], sample_weight=weights[~held])
        table[name] = figures(baseline, plain[held], y[held], weights[held])
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("model"), fitted, int(held.sum())


def _held(classes: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Each class gives its share, and keeps a row for training. scikit-learn would refuse a class of one row."""
    rng, held = np.random.default_rng(seed), np.zeros(len(classes), dtype=bool)
    for code in range(classes.max() + 1):
        members = rng.permutation(np.flatnonzero(classes == code))
        held[members[: min(round(share * len(members)), len(members) - 1)]] = True
    if held.sum() < LEAST_HELD_OUT:
        raise DataError(f"only {held.sum()} rows would be held out, and at least {LEAST_HELD_OUT} are needed")
    return held


def _plain_features(X: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    """One column for each category, and numbers standardised on the training rows. A gap gets the mean."""
    table = pd.get_dummies(X.set_axis(range(X.shape[1]), axis=1).rename(columns=str)).astype(float)
    spread = table[train].std()
    return ((table - table[train].mean()) / spread.where(spread > 0)).fillna(0.0).to_numpy()


def _class_figures(model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    right, labels = texts(pd.Series(model.predict(X))).to_numpy() == y, np.unique(y[weights > 0])
    figures = _mean_and_error("accuracy", right, weights)
    figures["balanced accuracy"] = np.mean([np.average(right, weights=weights * (y == label)) for label in labels])
    if len(model.classes_) == 2 == len(labels):
        scores = model.decision_function(X) if hasattr(model, "decision_function") else np.zeros(len(y))
        figures["AUC"] = metrics.roc_auc_score(y == as_text(model.classes_[1]), scores, sample_weight=weights)
    return figures


def _number_figures(model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    predicted = model.predict(X)
    return _mean_and_error("mean absolute error", np.abs(predicted - y), weights) | {
        "RMSE": metrics.root_mean_squared_error(y, predicted, sample_weight=weights),
        "R2": metrics.r2_score(y, predicted, sample_weight=weights),
    }


def _rank_figures(model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    return {"unweighted Kendall's tau": np.nan_to_num(kendalltau(model.predict(X)[weights > 0], y[weights > 0])[0])}


def _mean_and_error(name: str, values: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    mean = np.average(values, weights=weights)
    return {name: mean, "standard error": np.linalg.norm(weights * (values - mean)) / weights.sum()}
