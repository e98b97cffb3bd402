"""What `fit` and `predict` receive, as a DataFrame with text column names. Values keep their types."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, column_or_1d

from choquet_opt.core.errors import DataError


def training_table(estimator: Any, X: Any) -> pd.DataFrame:
    """X with its own column names, or x0, x1, ... Sets `n_features_in_` and `feature_names_in_`."""
    table = _table(estimator, X)
    if (repeated := table.columns[table.columns.duplicated()]).size:
        raise DataError(f"X has more than one column named {repeated[0]!r}; rename them")
    estimator.n_features_in_ = table.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    if _has_names(X):
        estimator.feature_names_in_ = np.array(table.columns, dtype=object)
    return table


def prediction_table(estimator: Any, X: Any) -> pd.DataFrame:
    """The columns seen in `fit`, in that order: found by name if both tables have names, and else by position."""
    table = _table(estimator, X)
    if not (_has_names(X) and hasattr(estimator, "feature_names_in_")):
        if table.shape[1] != estimator.n_features_in_:
            raise DataError(
                f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
                f"{estimator.n_features_in_} features as input. Give the columns that it was fitted on."
            )
        numbered = [column.name for column in estimator._columns()]  # integer labels count, if they are the same ones
        return table[numbered] if sorted(numbered) == sorted(table.columns) else table
    names = list(estimator.feature_names_in_)
    if absent := [name for name in names if name not in table.columns]:
        raise DataError(f"X lacks {listed(absent)}, which the model was fitted on; it has {listed(table.columns)}")
    table = table[names]
    if table.shape[1] > len(names):
        raise DataError(f"X has more than one column named {table.columns[table.columns.duplicated()][0]!r}; drop one")
    return table


def target_series(estimator: Any, y: Any, rows: int) -> pd.Series:
    """y with one value for each row, matched by position. A Categorical stays one."""
    if y is None:
        raise DataError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if not isinstance(y, pd.Series | pd.Categorical):
        y = column_or_1d(np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y), warn=True)
    series = pd.Series(y).reset_index(drop=True).infer_objects()
    if len(series) != rows:
        raise DataError(f"y has {len(series)} entries but X has {rows} rows; give one entry per row")
    if (gaps := np.flatnonzero(series.isna())).size:
        raise DataError(f"y has a missing value (NaN) at position {gaps[0]}; drop the rows without a target")
    if series.dtype.kind == "f" and (wild := np.flatnonzero(np.isinf(series))).size:
        raise DataError(f"y holds infinity at position {wild[0]}; drop that row or correct the value")
    return series


def listed(values: Any, most: int = 12) -> str:
    """The first few values, for a message."""
    values = list(values)
    return ", ".join(map(repr, values[:most])) + f" and {len(values) - most} more" * (len(values) > most)


def _has_names(X: Any) -> bool:
    return hasattr(X, "columns") and any(isinstance(name, str) for name in X.columns)


def _table(estimator: Any, X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        if 0 in X.shape:
            raise DataError(f"X must have at least one row and one column, got shape {X.shape}")
        return X.set_axis([str(name) for name in X.columns], axis=1)
    values = check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator, input_name="X")
    return pd.DataFrame(values, columns=list(X.columns) if _has_names(X) else [f"x{i}" for i in range(values.shape[1])])
