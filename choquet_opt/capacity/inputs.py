"""Checks on what the Choquet formulations receive."""

from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.errors import DataError, SizeError
from choquet_opt.modeling.inputs import table, targets

ROUNDING = 1e-9
MAX_PAIRS = 2**21


def require_unit_interval(X: Any) -> None:
    values, names = table(X)
    if values.min() < -ROUNDING or values.max() > 1 + ROUNDING:
        column = ((values < -ROUNDING) | (values > 1 + ROUNDING)).any(axis=0).argmax()
        raise DataError(
            f"column {names[column]!r} of X runs from {values[:, column].min():g} to {values[:, column].max():g}, "
            "but criteria must lie in [0, 1]; scale it by (x - min) / (max - min), or use ChoquisticClassifier"
        )


def ranks(y: Any, rows: int) -> Indices:
    """0, 1, … for the classes that occur in y, which holds numbers or an ordered Categorical."""
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype) and y.dtype.ordered:
        codes = pd.Categorical(y).codes
        y = np.where(codes < 0, np.nan, codes)
    levels, positions = np.unique(targets(y, rows), return_inverse=True)
    if len(levels) < 2:
        raise DataError("y holds only one class; give rows of at least two")
    return positions


def preferred_pairs(y: Any, rows: int, weights: Vector) -> tuple[Indices, Indices]:
    """The better and the worse row of each preference.

    y is a table of (better, worse) row positions, or one rating per row. Ratings give every pair between neighbouring
    levels, which imply the rest. Rows without weight are left out first, or an empty level would part its neighbours.
    """
    if np.ndim(y) == 1:
        kept = np.flatnonzero(weights)
        level = ranks(ranks(y, rows)[kept], len(kept))
        counts = np.bincount(level)
        if (total := int(counts[1:] @ counts[:-1])) > MAX_PAIRS:
            raise SizeError(f"the ratings in y give {total:,} pairs, over the limit of {MAX_PAIRS:,}; sample the pairs")
        groups = np.split(kept[np.argsort(level, kind="stable")], np.cumsum(counts)[:-1])
        grids = [np.reshape(np.meshgrid(high, low), (2, -1)) for high, low in zip(groups[1:], groups, strict=False)]
        better, worse = np.hstack(grids)
        return better, worse
    pairs = table(y, "y")[0]
    positions = np.minimum(np.abs(pairs), rows - 1).astype(np.int64)
    if pairs.shape[1] != 2 or np.count_nonzero(positions != pairs):
        raise DataError(f"y must hold one rating per row, or pairs (better, worse) of positions from 0 to {rows - 1}")
    better, worse = positions.T
    if np.count_nonzero(better == worse):
        raise DataError(f"y prefers row {better[better == worse][0]} to itself; drop that pair")
    return better, worse
