"""Performance on rows that took no part in scaling, tuning or fitting, beside two plain baselines."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from choquet_opt.cli.training import Training
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import as_text

LEAST_HELD_OUT = 5
Split = tuple[np.ndarray, np.ndarray]


def split(y: pd.Series, share: float, seed: int, by_class: bool) -> Split:
    """Training and held-out positions. Each class gives its share, and keeps a row for training."""
    rng, held = np.random.default_rng(seed), np.zeros(len(y), dtype=bool)
    codes = pd.factorize(y)[0] if by_class else np.zeros(len(y), dtype=int)
    for code in range(codes.max() + 1):
        members = rng.permutation(np.flatnonzero(codes == code))
        held[members[: min(round(share * len(members)), len(members) - 1)]] = True
    if held.sum() < LEAST_HELD_OUT:
        raise DataError(f"only {held.sum()} rows would be held out, and at least {LEAST_HELD_OUT} are needed")
    return np.flatnonzero(~held), np.flatnonzero(held)


def held_out(estimator: Any, label: str, data: Training, rows: Split) -> tuple[pd.DataFrame, Any]:
    """A row of figures for a fresh copy of the estimator and one for each baseline, and that fitted copy."""
    (X, y, per_row), (test_X, test_y, test_per_row) = data.take(rows[0]), data.take(rows[1])
    fitted = clone(estimator).fit(X, y, **per_row)
    plain = _plain_features(data.X, rows[0])
    if by_class := is_classifier(estimator):
        baselines = {"logistic regression": LogisticRegression(max_iter=1000), "commonest class": DummyClassifier()}
        y, test_y = y.astype(object).map(as_text), test_y.astype(object).map(as_text)
    else:
        baselines = {"linear regression": Ridge(1e-3), "mean": DummyRegressor()}
    figures = _class_figures if by_class else _number_figures
    weights = np.asarray(test_per_row.get("sample_weight", np.ones(len(test_y))), dtype=float)
    table = {label: figures(fitted, test_X, test_y.to_numpy(), weights)}
    for name, baseline in baselines.items():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            baseline.fit(plain[rows[0]], y, sample_weight=per_row.get("sample_weight"))
        table[name] = figures(baseline, plain[rows[1]], test_y.to_numpy(), weights)
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("model"), fitted


def _plain_features(X: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    """One column for each category, and numbers standardised on the training rows. A gap gets the mean."""
    table = pd.get_dummies(X.set_axis(range(X.shape[1]), axis=1).rename(columns=str)).astype(float)
    spread = table.iloc[train].std()
    return ((table - table.iloc[train].mean()) / spread.where(spread > 0)).fillna(0.0).to_numpy()


def _class_figures(model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    predicted = np.array([as_text(label) for label in model.predict(X)], dtype=object)
    accuracy, error = _mean_and_error(predicted == y, weights)
    recalls = [np.average(predicted[own] == y[own], weights=weights[own]) for own in _members(y, weights)]
    figures = {"accuracy": accuracy, "standard error": error, "balanced accuracy": float(np.mean(recalls))}
    if len(model.classes_) == 2 == len(recalls):
        scores = model.decision_function(X) if hasattr(model, "decision_function") else np.zeros(len(y))
        figures["AUC"] = metrics.roc_auc_score(y == as_text(model.classes_[1]), scores, sample_weight=weights)
    return figures


def _members(y: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    return [y == label for label in np.unique(y[weights > 0])]


def _number_figures(model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    predicted = model.predict(X)
    mean, error = _mean_and_error(np.abs(predicted - y), weights)
    return {
        "mean absolute error": mean,
        "standard error": error,
        "RMSE": metrics.root_mean_squared_error(y, predicted, sample_weight=weights),
        "R2": metrics.r2_score(y, predicted, sample_weight=weights),
    }


def _mean_and_error(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return float(mean), float(np.linalg.norm(weights * (values - mean)) / weights.sum())
