"""The DATA argument: a file, or the name of a bundled set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from choquet_opt import datasets
from choquet_opt.cli.names import items
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.tables import listed
from choquet_opt.tables import RawTable, open_table

BUNDLED_CLASS, BUNDLED_OUTCOME = "class", "target"


def is_bundled(data: str) -> bool:
    return data in datasets.names() and not Path(data).is_file()


def open_source(data: str, names: str | None, header: bool | None, **options: Any) -> RawTable:
    """A bundled set has its features, its raw outcome as "target", and the papers' two classes as "class"."""
    if is_bundled(data):
        bundled = datasets.load(data)
        frame = bundled.X.assign(**{BUNDLED_OUTCOME: bundled.target, BUNDLED_CLASS: bundled.y})
        return RawTable(frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row")), [], True, True, None, False)
    if not Path(data).is_file():
        raise DataError(f"there is no file {data!r}, and the bundled sets are {', '.join(datasets.names())}")
    raw = open_table(data, header=header, **options)
    if names is None:
        return raw
    given, width = items(names), raw.cells.shape[1]
    if len(given) != width or len(set(given)) != width:
        raise DataError(f"--names must give {width} different names, one for each column, and it gives {len(given)}")
    notes = [note for note in raw.notes if "no header" not in note]
    notes += ["--names replaces the file's own header"] * raw.has_header
    return replace(raw, cells=raw.cells.set_axis(given, axis=1), has_header=True, notes=notes)


def target_and_outcomes(data: str, raw: RawTable, target: str | None, wants_raw: bool) -> tuple[str, list[str]]:
    """The target, which only a bundled set may leave unsaid, and the columns that would give it away."""
    every = list(raw.cells.columns)
    if not is_bundled(data):
        if target is None:
            raise DataError(f"name the column to predict with --target; the file has {listed(every, 30)}")
        return target, []
    return target or (BUNDLED_OUTCOME if wants_raw else BUNDLED_CLASS), every[-2:]


def place(table: pd.DataFrame | pd.Series, marked: Any) -> str:
    """Where the first marked row lies in the file, and how many more there are."""
    lines = table.index[marked]
    return f"on {table.index.name} {lines[0]}" + f" (and {len(lines) - 1:,} more)" * (len(lines) > 1)
