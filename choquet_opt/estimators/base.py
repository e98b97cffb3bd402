"""What all four estimators share: the parameters of solving, `fit`, and their part of `to_dict`."""

import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Never, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from choquet_opt.core.errors import DataError, FitWarning
from choquet_opt.estimators.held_warnings import held_warnings
from choquet_opt.estimators.solving import Solving
from choquet_opt.signomial import ExponentSet


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator(BaseEstimator, metaclass=ABCMeta):
    formulation: Any = None
    formulation_params: Mapping[str, Any] | None = None
    solver: Any = None
    pricer: Any = None
    tol: float | None = None
    time_limit: float | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **extras: Any) -> Self:
        """Fit on raw data. `extras` have one entry per row, and reach the formulation under their names.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        _warn_if_reordered(X, {"y": y, "sample_weight": sample_weight, **extras})
        before = dict(self.__dict__)
        try:
            with held_warnings() as caught:
                self._fit(X, y, sample_weight, extras, Solving.of(self))
            for warning in caught:  # at the caller's line, however deep it arose
                warnings.warn(warning, stacklevel=2)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    @abstractmethod
    def _fit(self, X: Any, y: Any, sample_weight: Any, extras: Mapping[str, Any], solving: Solving) -> None: ...

    def to_dict(self) -> dict[str, Any]:
        """Everything that predictions need, in plain JSON types. No training rows, and no parameter that is code."""
        check_is_fitted(self)
        parameters = {}
        for name, value in self.get_params(deep=False).items():
            with suppress(TypeError):
                parameters[name] = _plain(value)
        names = self.feature_names_in_.tolist() if hasattr(self, "feature_names_in_") else None
        return {"parameters": parameters, "n_features": self.n_features_in_, "feature_names": names}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. The estimator has no `model_`, `result_` or `cv_results_`."""
        parameters = {name: _restored(value) for name, value in data["parameters"].items()}
        estimator = cls(**{"formulation": unsaved, **parameters})
        estimator.n_features_in_ = data["n_features"]
        if data["feature_names"] is not None:
            estimator.feature_names_in_ = np.array(data["feature_names"], dtype=object)
        return estimator


def _warn_if_reordered(X: Any, per_row: Mapping[str, Any]) -> None:
    """Rows are matched by position, and users of pandas expect labels to count."""
    for name, values in per_row.items() if isinstance(X, pd.DataFrame) else ():
        labels = values.index if isinstance(values, pd.Series | pd.DataFrame) else X.index
        if not labels.equals(X.index) and labels.is_unique and set(labels) == set(X.index):
            message = f"{name} has the index of X in another order, but rows are matched by position."
            warnings.warn(f"{message} To match them by index, pass {name}.loc[X.index].", FitWarning, stacklevel=3)


def unsaved(X: Any, y: Any, **parameters: Any) -> Never:
    """Stands for a loaded estimator's own formulation, so that a new fit cannot quietly go without it."""
    raise DataError("this model was saved without its formulation; give it again with set_params(formulation=...)")


def labels_to_dict(labels: np.ndarray) -> dict[str, Any]:
    """Labels that are neither text, numbers, booleans nor intervals of numbers become text."""
    return {"values": [_plain_label(label) for label in labels.tolist()], "dtype": str(labels.dtype)}


def labels_from_dict(data: Mapping[str, Any]) -> np.ndarray:
    values = [
        pd.Interval(float(label["left"]), float(label["right"]), label["closed"])
        if isinstance(label, Mapping)
        else label
        for label in data["values"]
    ]
    return np.array(values, dtype=data["dtype"])


def _plain_label(label: Any) -> Any:
    if isinstance(label, pd.Interval) and isinstance(label.left, Real):
        return {"left": str(label.left), "right": str(label.right), "closed": label.closed}  # an end may be infinite
    return label if isinstance(label, str | int | float) else str(label)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        value = value.tolist()
    if isinstance(value, ExponentSet):
        return {"exponent_set": _plain(asdict(value))}
    if isinstance(value, Mapping):  # as pairs, since JSON would turn the keys of class_weight into text
        return {"items": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    raise TypeError(f"{value!r} is not plain data")


def _restored(value: Any) -> Any:
    if isinstance(value, Mapping) and "exponent_set" in value:
        return ExponentSet(**_restored(value["exponent_set"]))
    if isinstance(value, Mapping):
        return {tuple(key) if isinstance(key, list) else key: _restored(item) for key, item in value["items"]}
    return [_restored(item) for item in value] if isinstance(value, list) else value
