"""Maps raw columns to the positive numbers near 1 that a signomial is fitted on, and the fit back to raw units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError, SizeError
from choquet_opt.estimators.columns import Column, read_columns
from choquet_opt.signomial import Signomial

MAX_FEATURES = 2000
FLOOR = 0.01
"""A positive column's floor, as a share of its least training value."""
NARROW = 0.02
"""Over a smaller relative range, such as a latitude's, every power is a nearly flat line."""
_KEPT_BITS = 32
_GAP_CURE = "drop that row, or fill the gap, say with SimpleImputer in a Pipeline"


def feature_names(columns: Sequence[Column]) -> list[str]:
    """A column's own name or, for each level of an unordered category, "name=level"."""
    names = [
        name
        for column in columns
        for name in ([f"{column.name}={level}" for level in column.levels] if _is_split(column) else [column.name])
    ]
    if len(names) > MAX_FEATURES:
        raise SizeError(
            f"X has {len(names):,} features, counting each category's levels, and the limit is {MAX_FEATURES:,}; "
            "select some first"
        )
    if (repeated := pd.Index(names).duplicated()).any():
        raise DataError(f"{names[repeated.argmax()]!r} names both a column and a category's level; rename the column")
    return names


def encoded(columns: Sequence[Column], table: pd.DataFrame) -> Matrix:
    """One column of numbers for each of `feature_names`."""
    numbers = read_columns(columns, table, _GAP_CURE)
    if not any(map(_is_split, columns)):
        return numbers
    return np.column_stack(
        [
            values[:, None] == np.arange(len(column.levels)) if _is_split(column) else values
            for column, values in zip(columns, numbers.T, strict=True)
        ]
    ).astype(float)


def rounded(values: Matrix) -> Matrix:
    """To about ten digits, so that the same data in other units give the search the very same numbers."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.rint(np.ldexp(mantissa, _KEPT_BITS)), exponent - _KEPT_BITS)


@dataclass(frozen=True, eq=False)
class Units:
    """u = max(x + shift, floor) / unit. A column is shifted only if it is narrow, or not all positive."""

    shift: Vector
    floor: Vector
    unit: Vector
    constant: np.ndarray

    @classmethod
    def of(cls, X: Matrix, weights: Vector) -> "Units":
        """A shift leaves the least value one standard deviation above 0. The unit is the geometric mean."""
        low, span = X.min(axis=0), np.ptp(X, axis=0)
        deviation = span * _deviations((X - low) / np.where(span > 0, span, 1.0), weights)
        stays = (low > 0) & ((span == 0) | (span >= NARROW * low))
        shift = np.where(stays, 0.0, np.where(span > 0, deviation, np.maximum(-low, 1.0)) - low)
        floor = (low + shift) * np.where(stays, FLOOR, 0.5)
        return cls(shift, floor, np.exp(np.average(np.log(X + shift), axis=0, weights=weights)), span == 0)

    def __call__(self, X: Matrix) -> Matrix:
        return rounded(np.maximum(X + self.shift, self.floor) / self.unit)

    def restore(self, f: Signomial, names: Sequence[str], scale: float, offset: float) -> Signomial:
        """scale·f(u) + offset as a function of x. A column that never varied is 1 in every term, and is left out."""
        return Signomial(f.exponents * ~self.constant, f.weights, f.bias).in_units(
            unit=self.unit, shift=self.shift, floor=self.floor, scale=scale, offset=offset, names=names
        )


def least_spread(X: Matrix, weights: Vector) -> float:
    """The least standard deviation of a scaled column's logarithm, to a power of two between 1/1024 and 1/8."""
    spreads = _deviations(np.log(X[:, np.ptp(X, axis=0) > 0]), weights)
    return float(2 ** np.rint(np.log2(max(spreads.min(initial=1 / 8), 1 / 1024))))


def _deviations(X: Matrix, weights: Vector) -> Vector:
    shares = weights / weights.sum()
    return np.sqrt(shares @ (X - shares @ X) ** 2)


def _is_split(column: Column) -> bool:
    return column.kind == "unordered"
