"""Each kind of file through its own library: Parquet and ARFF as typed tables, and the others as cells."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from choquet_opt.core.errors import DataError
from choquet_opt.tables.grid import Grid

# liac-arff needs a space after a keyword, knows no dates, and cuts the fractions that Weka keeps in an "integer".
_ARFF_SPELLINGS = {
    r"(?i)^\s*(@\w+)\s+": r"\1 ",
    r"(?i)^(@attribute .*\s)integer\s*$": r"\1numeric",
    r"""(?i)^(@attribute ('[^']*'|"[^"]*"|[^\s'"]+)\s+)date\b.*""": r"\1string",
}


def text_lines(path: Path, encoding: str | None) -> Iterator[str]:
    try:
        with path.open(encoding=encoding or "utf-8") as file:
            yield file.readline().removeprefix("\ufeff")  # the byte-order mark
            yield from file
    except (UnicodeError, LookupError):
        raise DataError(
            f"{path.name} is not text in {encoding or 'UTF-8'}. Save it as CSV UTF-8, or name its encoding: "
            "encoding='cp1252' for the CSV of a Western Excel, and 'utf-16' for its Unicode text."
        ) from None


def parquet_table(path: Path) -> pd.DataFrame:
    with _reading(path, "Parquet"):
        try:
            table = pd.read_parquet(path)
        except ImportError:
            raise DataError("it needs pyarrow: pip install pyarrow") from None
    return table.reset_index(drop=not any(table.index.names)).rename(columns=str)


def arff_table(path: Path, lines: Iterator[str]) -> pd.DataFrame:
    import arff

    def respelled(line: str) -> str:
        for pattern, spelling in _ARFF_SPELLINGS.items() if "@" in line else ():
            line = re.sub(pattern, spelling, line)
        return line

    with _reading(path, "ARFF"):
        content = arff.load(map(respelled, lines))
    kinds = {
        name: pd.CategoricalDtype(pd.Index(kind).dropna().unique()) if isinstance(kind, list) else float
        for name, kind in content["attributes"]
        if kind != "STRING"
    }
    return pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]]).astype(kinds)


def sheet_cells(path: Path, sheet: str | None) -> tuple[Grid, np.ndarray]:
    """A sheet's cells as text and, by line from 1 and place, which of them it stores as numbers."""
    with _reading(path, "xlsx"):
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    filled = [name for name, cells in sheets.items() if min(cells.shape) > 1] or list(sheets)[:1]
    if sheet not in sheets and (sheet is not None or len(filled) > 1):
        raise DataError(
            f"{path.name} has the sheets {', '.join(map(repr, filled))}; choose one, as in sheet={filled[0]!r}"
        )
    cells = sheets[sheet or filled[0]]
    cells = cells.mask(cells.isna(), "#ERROR")  # pandas gives NaN for a formula's error
    rows = ([" ".join(str(cell).split()) for cell in row] for row in cells.to_numpy())
    return Grid(enumerate(rows, 1)), cells.map(lambda cell: type(cell) in (int, float)).to_numpy(bool)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has its own errors for a damaged file
        raise DataError(f"{path.name} could not be read as {kind}: {str(error) or type(error).__name__}") from None
