"""Cells of text as numbers, gaps and categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, islice

import numpy as np
import pandas as pd

from choquet_opt.core.errors import DataError

MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "-", "–", "—", "."}
MOST_LEVELS = 10
"""A column with more distinct numbers than this is numeric, and any text in it is a slip."""
Levels = Mapping[str, Collection[str]]

_GROUP_MARKS = " '’"
_DIGITS_AS_ONE = bytes.maketrans(b"23456789", b"1" * 8)


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d{{0,2}}(?:[{_GROUP_MARKS}]\d{{3}})+"
    return re.compile(rf"[-+−]?(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
_DIGITS = re.compile(r"-?[0-9]+")
_DECORATED = re.compile(r"[-+−(]?\s*[$€£¥]?\s*[-+−]?\d[\d.,\s]*[%$€£¥]?\)?-?")
_AS_PYTHON = {
    mark: str.maketrans({mark: ".", "−": "-", "\n": " ", **dict.fromkeys(group + _GROUP_MARKS)})
    for mark, group in ((".", ","), (",", "."))
}


class ColumnError(DataError):
    """A column's cells are neither all numbers nor plainly categories."""

    column: str


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def folded(cell: str) -> str:
    """The same for spellings that differ only in letter case, or in how an accent is stored."""
    return unicodedata.normalize("NFC", cell.casefold())


def looks_numeric(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (_DECORATED, *_NUMBER.values()))


@dataclass(frozen=True, eq=False)
class Cells:
    """One column, as a text with a cell on each line.

    `stored` marks a workbook's own numbers, which have a decimal point whatever mark its other cells use.
    """

    name: str
    text: str
    lines: pd.Index
    stored: np.ndarray

    @cached_property
    def _shapes(self) -> pd.Categorical:
        """The cells with 2 to 9 written as 1. A million numbers have few shapes, so patterns are tried on those."""
        shapes = _split(self.text.encode().translate(_DIGITS_AS_ONE).decode())
        return pd.Categorical.from_codes(*pd.factorize(shapes))

    def split(self) -> pd.Series:
        return pd.Series(_split(self.text), self.lines, dtype=object, copy=False)

    def matching(self, pattern: re.Pattern[str]) -> np.ndarray:
        matches = np.array([bool(pattern.fullmatch(shape)) for shape in self._shapes.categories.tolist()])
        return matches[self._shapes.codes] & ~self.stored

    def lead_with_numbers(self) -> bool:
        return all(map(looks_numeric, islice(filterfalse(is_missing, self._shapes.categories), 20)))

    def read(self, decimal: str, levels: Collection[str] | None) -> pd.Series:
        """As numbers, or else as text. A cell that spells one of `levels` stays, even if it looks like a gap."""
        kept, written = set(levels or ()), self.matching(_NUMBER[decimal])
        is_number = written | self.stored
        if any(map(looks_numeric, kept)):
            is_number &= ~self.split().isin(kept).to_numpy()
        others = set(self._shapes[~is_number].unique())
        kept |= {"-"} if "+" in others else set()
        gaps = [shape for shape in others - kept if is_missing(shape)]
        if (is_word := ~is_number & ~self._shapes.isin(gaps)).any():
            return self._categories(is_number, is_word, kept, decimal, is_declared=levels is not None)
        numbers = np.full(len(written), np.nan)
        if written.any():
            text = self.text if written.all() else "\n".join(self.split()[written])
            numbers[written] = np.loadtxt([text.translate(_AS_PYTHON[decimal])])
        if self.stored.any():
            numbers[self.stored] = self.split()[self.stored]
        is_whole = (numbers == np.rint(numbers)).all()
        if not (np.abs(numbers) >= 2**53).any():
            return pd.Series(numbers, self.lines, dtype=np.int64 if is_whole else float)
        # Floats would merge long identifiers.
        if levels is not None:
            return self.split().where(is_number)
        if is_whole and np.abs(numbers).max() < 2**63 and all(map(_DIGITS.fullmatch, self._shapes.categories)):
            return self.split().astype(np.int64)
        return pd.Series(numbers, self.lines)

    def _categories(
        self, is_number: np.ndarray, is_word: np.ndarray, kept: set[str], decimal: str, is_declared: bool
    ) -> pd.Series:
        column = self.split()
        words, numbers = column[is_word].unique(), column[is_number].nunique()
        text_share, fault = is_word.sum() / (is_word | is_number).sum(), None
        if all(map(looks_numeric, words)):
            fault = f"which is not a plain number with the decimal mark {decimal!r}; remove units and symbols"
        elif text_share < 0.1 or (numbers > MOST_LEVELS and text_share < 0.5):
            fault = "among numbers; correct it, or leave the cell empty if it is missing"
        if fault and not is_declared:
            error = ColumnError(f"column {self.name!r} holds {words[0]!r} on line {self.lines[is_word][0]}, {fault}")
            error.column = self.name
            raise error
        # Each category takes its commonest spelling.
        cells = column[is_word | is_number].value_counts().index
        commonest = {folded(cell): cell for cell in reversed(cells)}
        texts = column.map({cell: cell if cell in kept else commonest[folded(cell)] for cell in cells})
        return texts.astype("category") if 0 < numbers <= MOST_LEVELS and len(words) <= MOST_LEVELS else texts


def _split(text: str) -> np.ndarray:
    return np.fromiter(text.split("\n"), dtype=object)


def decimal_mark(columns: list[Cells], separator: str | None) -> str:
    """The mark that more cells need. It is asked for where a cell could mean two things and nothing settles which."""
    votes: Counter[str] = Counter()
    doubts: dict[str, str] = {}  # by the mark that the cell holds
    for cells in filter(Cells.lead_with_numbers, columns):
        point, comma = cells.matching(_NUMBER["."]), cells.matching(_NUMBER[","])
        votes.update({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})
        for mark in ".," if not (point ^ comma).any() else ():
            for row in np.flatnonzero(point & cells.matching(re.compile(f".*[{mark}].*")))[:1]:
                doubts.setdefault(
                    mark, f"{cells.split().iloc[row]!r} in column {cells.name!r}, line {cells.lines[row]}"
                )
    decimal = "," if votes[","] > votes["."] else "."
    if votes.total():  # commas between cells speak for a decimal point, whatever another column's quoted cells say
        doubt = doubts.get(".") if decimal == separator else None
    else:
        doubt = doubts.get(",") or (doubts.get(".") if separator == ";" else None)
    if doubt:
        raise DataError(f"{doubt}, could have a decimal mark or a thousands separator. Set decimal='.' or decimal=','.")
    return decimal
