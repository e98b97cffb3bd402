"""The parts of a fitted estimator that every `to_dict` writes, in plain JSON types."""

from collections.abc import Mapping
from dataclasses import asdict
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.signomial import ExponentSet


def common_to_dict(estimator: Any) -> dict[str, Any]:
    """Its parameters and column names. A parameter that is code, such as a formulation, is left out."""
    parameters = {}
    for name, value in estimator.get_params(deep=False).items():
        try:
            parameters[name] = _plain(value)
        except TypeError:
            continue
    names = getattr(estimator, "feature_names_in_", None)
    return {
        "parameters": parameters,
        "n_features": estimator.n_features_in_,
        "feature_names": None if names is None else names.tolist(),
    }


def common_from_dict(cls: type, data: Mapping[str, Any]) -> Any:
    estimator = cls(**{name: _restored(value) for name, value in data["parameters"].items()})
    estimator.n_features_in_ = data["n_features"]
    if data["feature_names"] is not None:
        estimator.feature_names_in_ = np.array(data["feature_names"], dtype=object)
    return estimator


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
