"""One entry point for CSV, TSV, xlsx, ARFF and Parquet files."""

from collections.abc import Collection
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.core.errors import DataError, SizeError
from choquet_opt.tables import formats
from choquet_opt.tables.delimited import split_cells
from choquet_opt.tables.layout import find_table
from choquet_opt.tables.values import Cells, Levels, decimal_mark

MAX_BYTES = 100 * 2**20


@dataclass(frozen=True, eq=False)
class RawTable:
    """A file's columns by name: as text, or with the types that it declares. Unread columns may hold anything."""

    columns: dict[str, Cells | pd.Series]
    index: pd.Index
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    decimal: str | None = None
    separator: str | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, notes: Collection[str] = ()) -> "RawTable":
        """Of a table that is typed already."""
        index = pd.RangeIndex(1, len(table) + 1, name="row")
        return cls(dict(table.set_axis(index).items()), index, list(notes))

    def read(self, names: Collection[str], categories: Levels | None = None) -> pd.DataFrame:
        """These columns. One among `categories` may mix numbers with text, and keeps the levels given for it."""
        found = {name: self.columns[name] for name in names}
        texts = [column for column in found.values() if isinstance(column, Cells)]
        decimal = self.decimal or decimal_mark(texts, self.separator)
        found |= {cells.name: cells.read(decimal, (categories or {}).get(cells.name)) for cells in texts}
        return pd.DataFrame(found, self.index, copy=False)

    def as_written(self, names: Collection[str]) -> pd.DataFrame:
        found = {name: self.columns[name] for name in names}
        found |= {name: column.split() for name, column in found.items() if isinstance(column, Cells)}
        return pd.DataFrame(found, self.index)


def read_table(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """The table in a file, with numbers as numbers and `?`, `NA` and empty cells as NaN.

    `options` are those of `open_table`. The index holds each row's line in the file or, where it has no lines, the
    row's number from 1. `attrs["notes"]` lists what was skipped or inferred.
    """
    raw = open_table(path, **options)
    table = raw.read(raw.columns)
    table.attrs = {"notes": raw.notes}
    return table


def open_table(
    path: str | PathLike[str],
    *,
    header: bool | None = None,
    names: list[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> RawTable:
    """Find the table in a file. Options left out are found from the file, and one that it leaves open is asked for.

    A file without a header gets `names`, or else the columns `column_1`, `column_2`, ...
    """
    path = Path(path)
    suffix, notes, stored = path.suffix.lower(), list[str](), None
    if not path.exists() or path.is_dir():
        raise DataError(f"there is no file {str(path)!r}")
    if decimal not in (None, ".", ","):
        raise DataError(f"decimal= must be '.' or ',', got {decimal!r}")
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise DataError(f"{suffix} files are not read; save {path.name} as .xlsx or .csv")
    if suffix in (".parquet", ".pq"):
        return _typed(path, formats.parquet_table(path), names, notes)
    if path.stat().st_size > MAX_BYTES:
        raise SizeError(f"{path.name} is larger than {MAX_BYTES >> 20} MB, the limit for its kind; save it as Parquet")
    if suffix in (".xlsx", ".xlsm"):
        grid, stored = formats.sheet_cells(path, sheet)
    elif suffix == ".arff":
        return _typed(path, formats.arff_table(path, formats.text_lines(path, encoding)), names, notes)
    else:
        grid, separator = split_cells(formats.text_lines(path, encoding), separator)

    rows, places, own, skipped = find_table(grid, header)
    notes += skipped
    index = pd.Index(grid.lines[rows], name="line")
    columns = {}
    headings = _names(path, (len(rows), len(places)), own, names, notes)
    for name, place, text in zip(headings, places, grid.columns(rows, places), strict=True):
        is_stored = np.zeros(len(rows), dtype=bool) if stored is None else stored[index - 1, place]
        columns[name] = Cells(name, text, index, is_stored)
    return RawTable(columns, index, notes, bool(own or names), decimal, separator)


def _typed(path: Path, table: pd.DataFrame, names: list[str] | None, notes: list[str]) -> RawTable:
    return RawTable.of(table.set_axis(_names(path, table.shape, list(table), names, notes), axis=1), notes)


def _names(
    path: Path, shape: tuple[int, int], own: list[str] | None, given: list[str] | None, notes: list[str]
) -> list[str]:
    if 0 in shape:
        raise DataError(f"{path.name} has no rows of data")
    if given is None and own is None:
        notes.append(f"found no header, so the columns are column_1 to column_{shape[1]}")
    elif given is not None and not len(given) == len(set(given)) == shape[1]:
        raise DataError(f"names= must give {shape[1]} different names, one for each column, and it gives {len(given)}")
    elif given and own:
        notes.append("the given names replace the file's own header")
    return given or own or [f"column_{number}" for number in range(1, shape[1] + 1)]
