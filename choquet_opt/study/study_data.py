"""The data of a study file's instances: a user's table, and the scaling of any set."""

from pathlib import Path
from typing import Any

import pandas as pd

from choquet_opt.core.errors import DataError
from choquet_opt.datasets import Dataset
from choquet_opt.tables import open_table

READING = ("header", "names", "separator", "decimal", "encoding", "sheet")


def from_file(
    path: Path, target: str, positive: list[Any], ignore: list[str], falling: list[str], reading: dict[str, Any]
) -> Dataset:
    """With `positive` values the classes are those against the rest, and otherwise the target itself."""
    from choquet_opt.estimators.columns import Column, read_columns  # it brings scikit-learn

    raw = open_table(path, **reading)
    for column in (target, *ignore, *falling):
        if column not in list(raw.columns):
            raise DataError(f"{path.name} has no column {column!r}. It has: {', '.join(raw.columns)}.")
    X = raw.read([name for name in raw.columns if name == target or name not in ignore])
    outcome = X.pop(target)
    if outcome.isna().any():
        raise DataError(f"the column {target!r} of {path.name} has missing values. Remove those rows.")
    for value in positive:
        if not outcome.isin([value]).any():
            raise DataError(f"positive = {value!r} is not among the targets: {outcome.unique()[:10].tolist()}.")
    columns = [Column.of(values) for _, values in X.items()]
    if text := [column.name for column in columns if column.kind == "unordered"]:
        raise DataError(f"the columns {text} of {path.name} are not numbers. Code them, or list them under `ignore`.")
    X = pd.DataFrame(read_columns(columns, X, f"fill it in {path.name}, or remove that row"), X.index, X.columns)
    y = outcome.isin(positive).astype(int) if positive else outcome
    return Dataset(path.stem, X, y, outcome, "", "", tuple(name for name in falling if name in X))


def features(data: Dataset, scale: Any, oriented: bool | None) -> Any:
    if scale is None and not oriented:
        return data.X
    if not (isinstance(scale, list) and len(scale) == 2 and all(isinstance(end, int | float) for end in scale)):
        raise DataError(
            f"scale must be two numbers such as [0, 1], which `oriented` and `falling` need; got {scale!r}."
        )
    return data.scaled(*scale, oriented=oriented)
