"""scikit-learn estimators: scaling, then a formulation, then `Model.solve`."""

from choquet_opt.estimators.choquet_regressor import ChoquetRegressor
from choquet_opt.estimators.choquistic_classifier import ChoquisticClassifier
from choquet_opt.estimators.signomial_classifier import SignomialClassifier
from choquet_opt.estimators.signomial_regressor import SignomialRegressor

__all__ = ["ChoquetRegressor", "ChoquisticClassifier", "SignomialClassifier", "SignomialRegressor"]
