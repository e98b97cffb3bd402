"""The data of a study file's instances: a user's table, and the scaling of any set."""

from pathlib import Path
from typing import Any

from choquet_opt.core.errors import DataError
from choquet_opt.datasets import Dataset
from choquet_opt.tables import open_table

READING = ("header", "names", "separator", "decimal", "encoding", "sheet")


def from_file(
    path: Path, target: str, positive: list[Any], ignore: list[str], falling: list[str], reading: dict[str, Any]
) -> Dataset:
    """With `positive` values the classes are those against the rest, and otherwise the target itself."""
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
    if text := list(X.select_dtypes(exclude=["number", "bool"])):
        raise DataError(f"the columns {text} of {path.name} are not numbers. Code them, or list them under `ignore`.")
    y = outcome.isin(positive).astype(int) if positive else outcome
    return Dataset(path.stem, X.astype(float), y, outcome, "", "", tuple(name for name in falling if name in X))


def features(data: Dataset, scale: Any, oriented: bool) -> Any:
    if scale is None and not oriented:
        return data.X
    if not (isinstance(scale, list) and len(scale) == 2 and all(isinstance(end, int | float) for end in scale)):
        raise DataError(f"scale must be two numbers such as [0, 1], and `oriented` needs it; got {scale!r}.")
    return data.scaled(*scale, oriented=oriented)
