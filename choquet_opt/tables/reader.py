"""One entry point for CSV, TSV, xlsx, ARFF and Parquet files."""

import io
from collections.abc import Callable, Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from charset_normalizer import from_bytes

from choquet_opt.core.errors import DataError, SizeError
from choquet_opt.tables.cells import split_cells
from choquet_opt.tables.layout import find_table
from choquet_opt.tables.values import Levels, typed

MAX_BYTES = 100 * 2**20
USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True, eq=False)
class RawTable:
    """A file's cells under their column names, before any is read as a number. Unread columns may hold anything."""

    cells: pd.DataFrame
    notes: list[str]
    has_header: bool
    is_typed: bool
    decimal: str | None
    comma_is_likely: bool

    def read(self, names: Collection[str], categories: Levels | None = None) -> pd.DataFrame:
        """These columns. One among `categories` may mix numbers with text, and keeps the levels given for it."""
        cells = self.cells[list(names)]
        return cells if self.is_typed else typed(cells, self.decimal, self.comma_is_likely, categories or {})


def read_table(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """The table in a file, with numbers as numbers and `?`, `NA` and empty cells as NaN.

    `options` are those of `open_table`. The index holds each row's line in the file or, where it has no lines, the
    row's number from 1. `attrs["notes"]` lists what was skipped or inferred.
    """
    raw = open_table(path, **options)
    table = raw.read(raw.cells.columns)
    table.attrs = {"notes": raw.notes}
    return table


def open_table(
    path: str | PathLike[str],
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> RawTable:
    """Find the table in a file. Options left out are found from the file, and one that it leaves open is asked for.

    A file without a header gets the columns `column_1`, `column_2`, ...
    """
    path = Path(path)
    if not path.is_file():
        raise DataError(f"there is no file {str(path)!r}")
    if decimal not in (None, ".", ","):
        raise DataError(f"decimal must be '.' or ',', got {decimal!r}")
    suffix = path.suffix.lower()
    notes: list[str] = []
    has_header, is_typed = True, suffix in (".parquet", ".pq", ".arff")
    if suffix in (".parquet", ".pq"):
        table = _through(path, "Parquet", pd.read_parquet)
        table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    elif path.stat().st_size > MAX_BYTES:
        raise SizeError(f"{path.name} is larger than {MAX_BYTES >> 20} MB, the limit for its kind; save it as Parquet")
    elif suffix in (".xls", ".ods", ".numbers"):
        raise DataError(f"{suffix} files are not read; save {path.name} as .xlsx or .csv")
    elif suffix in (".xlsx", ".xlsm"):
        table, has_header = find_table(_sheet_cells(path, sheet), header, notes)
    else:
        readings = from_bytes(
            path.read_bytes(), cp_isolation=[encoding] if encoding else USUAL_ENCODINGS, threshold=1.0
        )
        # Windows-1252 can read nearly any bytes, so it comes last however plausible its letters look.
        text = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
        if text is None or "\0" in str(text):
            raise DataError(
                f"{path.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; name its encoding"
            )
        if text.encoding == "cp1252" and not encoding and not str(text).isascii():
            notes.append("read as Windows-1252; if letters look wrong, name the file's encoding")
        if suffix == ".arff":
            table = _through(path, "ARFF", lambda _: _arff(str(text)))
        else:
            cells, separator = split_cells(str(text).removeprefix("\ufeff"), separator)
            table, has_header = find_table(cells, header, notes)
    if table.empty:
        raise DataError(f"{path.name} has no rows of data")
    if is_typed:
        table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return RawTable(table, notes, has_header, is_typed, decimal, comma_is_likely=separator == ";")


def _through(path: Path, kind: str, read: Callable[[Path], Any]) -> Any:
    try:
        return read(path)
    except ImportError:
        raise DataError(f"reading {kind} files needs pyarrow: pip install pyarrow") from None
    except Exception as error:  # each library has its own errors for a damaged file
        raise DataError(f"{path.name} could not be read as {kind}: {error or type(error).__name__}") from None


def _sheet_cells(path: Path, sheet: str | None) -> pd.DataFrame:
    options = {"sheet_name": None, "header": None, "dtype": object, "na_filter": False, "engine": "openpyxl"}
    sheets = _through(path, "xlsx", lambda file: pd.read_excel(file, **options))
    filled = [name for name, cells in sheets.items() if min(cells.shape) > 1] or list(sheets)[:1]
    if sheet not in sheets and (sheet is not None or len(filled) > 1):
        raise DataError(f"{path.name} has the sheets {', '.join(map(repr, filled))}; name the sheet to read")
    cells = sheets[sheet or filled[0]]
    rows = [[_sheet_cell(cell) for cell in row] for row in cells.to_numpy()]
    return pd.DataFrame(rows, index=cells.index + 1, dtype=object)


def _sheet_cell(cell: Any) -> Any:
    """Numbers stay numbers, and take no part in the choice of decimal mark. pandas gives NaN for a formula's error."""
    if type(cell) in (int, float):
        return "#ERROR" if pd.isna(cell) else cell
    return " ".join(str(cell).split())


def _arff(text: str) -> pd.DataFrame:
    from scipy.io import arff

    records, meta = arff.loadarff(io.StringIO(text, newline=None))
    table = pd.DataFrame(records)
    for name, kind in zip(meta.names(), meta.types(), strict=True):
        if kind == "nominal":
            values = table[name].str.decode("ascii")
            table[name] = pd.Categorical(values.where(values != "?"), categories=meta[name][1])
    return table
