"""scikit-learn estimators: scaling, then a formulation, then `Model.solve`."""

from choquet_opt.estimators.choquet_regressor import ChoquetRegressor
from choquet_opt.estimators.choquistic_classifier import ChoquisticClassifier

__all__ = ["ChoquetRegressor", "ChoquisticClassifier"]
