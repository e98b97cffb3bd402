"""Cells of text as numbers, gaps and categories."""

import re
from collections.abc import Collection, Mapping
from itertools import filterfalse, islice, repeat
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.core.errors import DataError

MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "-", "–", "—", "."}
SPACES = "[ \u00a0\u202f'’]"


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d{{0,2}}(?:{SPACES}\d{{3}})+"
    return re.compile(rf"[-+−]?(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?", re.ASCII)


NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
DECORATED = re.compile(r"[-+−(]?\s*[$€£¥]?\s*[-+−]?\d[\d.,\s]*[%$€£¥]?\)?-?")
Levels = Mapping[str, Collection[str]]
MOST_LEVELS = 10
"""A column with more distinct numbers than this is numeric, and any text in it is a slip."""


def is_missing(cell: Any) -> bool:
    return cell.lower() in MISSING if isinstance(cell, str) else bool(pd.isna(cell))


def looks_numeric(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(
        DECORATED.fullmatch(cell) or any(p.fullmatch(cell) for p in NUMBER.values())
    )


def typed(cells: pd.DataFrame, decimal: str | None, comma_is_likely: bool, categories: Levels) -> pd.DataFrame:
    """Each column as numbers or as text. One decimal mark holds for the whole table."""
    decimal = decimal or _decimal_mark(cells, comma_is_likely)
    columns = {name: _column(column, decimal, categories.get(name)) for name, column in cells.items()}
    return pd.DataFrame(columns, index=cells.index)


def _decimal_mark(cells: pd.DataFrame, comma_is_likely: bool) -> str:
    votes, doubtful = {".": 0, ",": 0}, None
    for name, column in cells.items():
        values = column.unique()
        is_numeric = all(map(looks_numeric, islice(filterfalse(is_missing, values), 20)))
        marked = (cell for cell in values if isinstance(cell, str) and ("," in cell or "." in cell))
        for cell in islice(marked, 2000 * is_numeric):
            readings = [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(cell)]
            if len(readings) == 1:
                votes[readings[0]] += 1
            elif readings and ("," in cell or comma_is_likely):
                doubtful = doubtful or (name, cell)
    if doubtful and not any(votes.values()):
        name, cell = doubtful
        raise DataError(
            f"{cell!r} in column {name!r}, line {_line(cells[name], cell)}, could have a decimal mark or a thousands "
            "separator. Say which decimal mark the file uses."
        )
    return "," if votes[","] > votes["."] else "."


def _column(column: pd.Series, decimal: str, levels: Collection[str] | None) -> pd.Series:
    """A cell that spells one of `levels` stays as it is, even if it looks like a gap or a number."""
    codes, distinct = pd.factorize(column.to_numpy(), use_na_sentinel=False)
    parsed = _numbers(distinct, decimal)
    is_category, kept = levels is not None, set(levels or ())
    if kept:
        parsed[[cell in kept for cell in distinct]] = np.nan
    others = distinct[np.isnan(parsed)].tolist()
    if "+" in others:
        kept.add("-")
    words = [cell for cell in others if cell in kept or not is_missing(cell)]
    if not words:
        series = pd.Series(parsed[codes], column.index)
        whole = np.all(np.abs(parsed) < 2**53) and not (parsed % 1).any()
        return series.astype(np.int64) if whole else series
    numbers = distinct[~np.isnan(parsed)].tolist()
    values = [*numbers, *words]
    where = f"column {column.name!r} holds {words[0]!r} on line {_line(column, words[0])}"
    if not is_category and all(map(looks_numeric, words)):
        raise DataError(
            f"{where}, which is not a plain number with the decimal mark {decimal!r}; remove units and symbols"
        )
    text_share = column.isin(words).sum() / column.isin(values).sum()
    if not is_category and (text_share < 0.1 or (len(numbers) > MOST_LEVELS and text_share < 0.5)):
        raise DataError(f"{where}, among numbers; correct it, or leave the cell empty if it is missing")
    # Spellings that differ only in letter case are one category, under the commonest of them.
    spelling: dict[str, str] = {}
    for cell in column[column.isin(values)].value_counts().index:
        spelling.setdefault(str(cell).casefold(), str(cell))
    texts = column.map({cell: cell if cell in kept else spelling[str(cell).casefold()] for cell in values})
    return texts.astype("category") if numbers and len(numbers) <= MOST_LEVELS and len(words) <= MOST_LEVELS else texts


def _numbers(cells: np.ndarray, decimal: str) -> np.ndarray:
    """NaN where a cell is no number. A workbook's cells may be numbers already."""
    is_text = np.fromiter(map(isinstance, cells, repeat(str)), bool, len(cells))
    numbers, places = np.full(len(cells), np.nan), np.flatnonzero(is_text)
    numbers[~is_text] = cells[~is_text]
    places = places[np.fromiter(map(NUMBER[decimal].fullmatch, cells[places]), bool, len(places))]
    numbers[places] = list(map(float, "\n".join(cells[places]).translate(_PLAIN[decimal]).split()))
    return numbers


def _line(column: pd.Series, cell: Any) -> int:
    return int((column == cell).idxmax())


_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-", **dict.fromkeys(group + SPACES[1:-1])})
    for mark, group in ((".", ","), (",", "."))
}
