"""The table that DATA names, and where a faulty cell lies in it."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt import datasets
from choquet_opt.cli.commands import Reading
from choquet_opt.cli.names import items
from choquet_opt.core.errors import DataError
from choquet_opt.tables import RawTable, open_table


def is_bundled(data: str) -> bool:
    return data in datasets.names() and not Path(data).is_file()


def open_source(data: str, reading: Reading) -> RawTable:
    """A bundled set has its features, its raw outcome as "target", and the papers' two classes as "class"."""
    if is_bundled(data):
        bundled = datasets.load(data)
        return RawTable.of(bundled.X.assign(**{"target": bundled.target, "class": bundled.y}))
    if not Path(data).exists():
        raise DataError(f"there is no file {data!r}, and the bundled sets are {', '.join(datasets.names())}")
    options: dict[str, Any] = {field.name: getattr(reading, field.name) for field in fields(Reading)}
    options["names"] = None if reading.names is None else items(reading.names)
    return open_table(data, **options)


def place(marked: pd.Series) -> str:
    """Where the first marked row lies in the file, and how many more there are."""
    lines = marked.index[marked]
    return f"on {lines.name} {lines[0]}" + f" (and {len(lines) - 1:,} more)" * (len(lines) > 1)


def refuse(values: pd.Series, wrong: pd.Series, why: str) -> None:
    if wrong.any():
        raise DataError(f"column {values.name!r} holds {str(values[wrong].iloc[0])!r} {place(wrong)}, {why}")


def numbers(values: pd.Series, why: str) -> pd.Series:
    """Finite numbers, and NaN for a gap. Any other cell is refused."""
    read = (values if values.dtype.kind in "biuf" else pd.to_numeric(values.astype(object), "coerce")).astype(float)
    refuse(values, values.notna() & ~np.isfinite(read), why)
    return read
