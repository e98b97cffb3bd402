"""Checks on what formulations receive. Each error names the column or argument, and the cure."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from choquet_opt.core.arguments import floats
from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError


class _Signs(np.ndarray):
    """Prints as y in a model, until arithmetic makes it something else."""

    label: str | None = None


def table(X: Any, argument: str = "X") -> tuple[Matrix, tuple[str, ...]]:
    """A finite two-dimensional copy of X, and its column names: a DataFrame's own, or x0, x1, ..."""
    try:
        values = np.array(X, dtype=float)
    except (TypeError, ValueError):
        texts = [name for name, kind in getattr(X, "dtypes", {}).items() if kind.kind not in "biuf"]
        where = f"column {texts[0]!r} of {argument}" if texts else argument
        raise DataError(f"{where} holds something other than numbers; encode or fill it, or use an estimator") from None
    if values.ndim != 2 or 0 in values.shape:
        raise DataError(f"{argument} must be a table with at least one row and one column, got shape {values.shape}")
    names = tuple(map(str, X.columns)) if hasattr(X, "columns") else tuple(f"x{i}" for i in range(values.shape[1]))
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise DataError(f"{argument} has more than one column named {repeated!r}; rename them")
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise DataError(
            f"column {names[column]!r} of {argument} holds {values[row, column]} at position {row}; "
            "drop that row or fill the value"
        )
    return values, names


def targets(y: Any, rows: int | None = None, argument: str = "y") -> Vector:
    """A finite one-dimensional copy of y, with one entry for each of `rows`."""
    values = floats(y, f"{argument} holds something other than numbers; encode it, as in y == 'yes'")
    values = values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values
    if values.ndim != 1:
        raise DataError(f"{argument} must be one-dimensional, got shape {values.shape}")
    if rows is not None and len(values) != rows:
        raise DataError(f"{argument} has {len(values)} entries but X has {rows} rows; give one entry per row")
    if not np.isfinite(values).all():
        row = np.flatnonzero(~np.isfinite(values))[0]
        raise DataError(f"{argument} holds {values[row]} at position {row}; drop that row or fill the value")
    return values


def signs(y: Any, rows: int | None = None) -> Vector:
    """±1 for labels in {0, 1} or {−1, 1}. Both classes must be present."""
    values = targets(y, rows)
    positive = values == 1
    others = values[~positive]
    if len(others) and not ((others == 0).all() or (others == -1).all()):
        found = ", ".join(f"{value:g}" for value in np.unique(values)[:6])
        raise DataError(f"y must hold 0 and 1, but holds {found}; name the positive class, as in y >= 3")
    if len(others) in (0, len(values)):
        raise DataError("y holds only one class; give rows of both classes")
    labelled = np.where(positive, 1.0, -1.0).view(_Signs)
    labelled.label = "y"
    return labelled


def row_weights(weights: Any, rows: int) -> Vector:
    """One nonnegative weight per row; all ones for `None`."""
    if weights is None:
        return np.ones(rows)
    values = targets(weights, rows, "sample_weight")
    if (values < 0).any() or not values.any():
        raise DataError("sample_weight must be nonnegative, and not all zero")
    return values


def nonnegative(value: Any, argument: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise DataError(f"{argument} must be a finite number of at least 0, got {value!r}")
    return float(value)


def unambiguous_position(position: int, names: Sequence[str]) -> int:
    if str(position) in names and names[position] != str(position):
        raise DataError(
            f"{position} is the position of column {names[position]!r} and the name of another; "
            f"write the name as text, such as '{position}'"
        )
    return position
