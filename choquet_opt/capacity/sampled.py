"""Indices that were estimated by sampling. They act as plain values, and carry a `standard_error` of their shape."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from choquet_opt.core.arrays import Vector


class SampledFloat(float):
    standard_error: float

    def __repr__(self) -> str:
        return f"{float(self):.6g} ± {self.standard_error:.2g}"


class SampledSeries(pd.Series):
    _metadata: ClassVar = ["_name", "standard_error"]

    def __repr__(self) -> str:
        return repr(pd.DataFrame({self.name: pd.Series(self), "standard_error": self.standard_error}))


class SampledFrame(pd.DataFrame):
    _metadata: ClassVar = ["standard_error"]

    def __repr__(self) -> str:
        return f"{pd.DataFrame(self)!r}\nsampled, with standard errors up to {self.standard_error.max(axis=None):.2g}"


def as_float(values: Vector, errors: Vector | None) -> float:
    if errors is None:
        return float(values[0])
    number = SampledFloat(values[0])
    number.standard_error = float(errors[0])
    return number


def as_series(values: Vector, errors: Vector | None, index: Any, name: str) -> pd.Series:
    if errors is None:
        return pd.Series(values, index, name=name)
    series = SampledSeries(values, index, name=name)
    series.standard_error = pd.Series(errors, index, name="standard_error")
    return series


def as_pair_table(values: Vector, errors: Vector | None, labels: Any) -> pd.DataFrame:
    """A symmetric table with a zero diagonal, from one number for each pair in lexicographic order."""
    upper = np.zeros((len(labels), len(labels)))
    upper[np.triu_indices(len(labels), 1)] = values
    if errors is None:
        return pd.DataFrame(upper + upper.T, labels, labels)
    table = SampledFrame(upper + upper.T, labels, labels)
    table.standard_error = as_pair_table(errors, None, labels)
    return table
