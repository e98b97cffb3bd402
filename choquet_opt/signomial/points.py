"""Reading the points at which a signomial is evaluated."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from choquet_opt.core.arguments import floats
from choquet_opt.core.arrays import Matrix
from choquet_opt.core.errors import DataError


def read_points(X: Matrix, names: Sequence[str], *, by_name: bool, needed: NDArray[np.bool_]) -> Matrix:
    """Rows by features, as floats. One point may be flat. A table's columns that are not `needed` become ones."""
    if isinstance(X, pd.Series) and by_name and set(names) & set(map(str, X.index)):
        X = X.to_frame().T
    if isinstance(X, pd.DataFrame) and by_name:
        labels = [str(label) for label in X.columns]
        points = np.ones((len(X), len(names)), order="F")
        for i in np.flatnonzero(needed).tolist():
            if labels.count(names[i]) != 1:
                raise DataError(f"X needs exactly one column named {names[i]!r}, but has the columns {labels}.")
            points[:, i] = floats(X.iloc[:, labels.index(names[i])], f"Column {names[i]!r} must hold numbers", None)
        return points
    points = floats(X, "X must hold numbers", None)
    if points.ndim < 2:
        points = points.reshape(-1, 1) if len(names) == 1 else points.reshape(1, -1)
    if points.ndim != 2 or points.shape[1] != len(names):
        raise DataError(f"X has shape {points.shape}, but needs one column for each of {len(names)} features.")
    return points
