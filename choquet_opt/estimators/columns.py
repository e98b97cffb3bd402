"""Reads each column of a raw table as numbers, with NaN for a gap and a level's position for a category."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError, SizeError
from choquet_opt.estimators.held_warnings import warn
from choquet_opt.estimators.tables import listed

LEAST_ROWS_TO_JUDGE = 30
YES_NO = {"no": 0, "yes": 1, "false": 0, "true": 1, "n": 0, "y": 1}
MAX_UNORDERED_LEVELS = 200


class CellTypeError(DataError, TypeError):
    """A cell is neither text nor a number."""


@dataclass(frozen=True)
class Column:
    """How one column is read. `levels` are a category's values as text."""

    name: str
    kind: Literal["number", "yes/no", "ordered", "unordered"] = "number"
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: pd.Series) -> "Column":
        """By its type and contents. What might be an identifier, or numbers with stray text, is refused."""
        name, kind = str(values.name), values.dtype
        if isinstance(kind, pd.CategoricalDtype):
            if kind.ordered:
                return cls.ordered(name, kind.categories)
            return cls(name, "yes/no") if is_yes_no(kind.categories) else cls.unordered(values)
        if kind.kind in "biuf":
            _warn_of_identifier(values)
            return cls(name)
        if kind.kind in "mMc":
            raise DataError(f"column {name!r} has the type {kind}; turn it into real numbers, or leave it out")
        cells = _present(values)
        for cell in cells:
            if not isinstance(cell, str | Real | Decimal | np.bool_):
                raise CellTypeError(
                    f"column {name!r} holds a {type(cell).__name__}; each cell of the argument must be a string or a "
                    "number, so convert the column or leave it out"
                )
        distinct = cells.unique()
        words = [cell for cell in distinct if _number(cell) is None]
        if not words:
            return cls(name)
        if is_yes_no(distinct):
            return cls(name, "yes/no")
        if len(words) <= len(distinct) / 2:
            raise DataError(
                f"column {name!r} mixes numbers with the text {listed(words, 3)}. Replace the text by numbers or by "
                "NaN or, if the values are categories, make the column a pandas Categorical."
            )
        if len(distinct) > max(len(cells) / 2, 3):
            raise DataError(
                f"column {name!r} holds {len(distinct)} different texts in {len(cells)} rows, like an identifier. "
                "Leave it out or, if the values are categories, make the column a pandas Categorical."
            )
        return cls.unordered(values)

    @classmethod
    def ordered(cls, name: str, levels: Iterable[Any]) -> "Column":
        texts = tuple(map(as_text, levels))
        if len(set(texts)) < len(texts):
            raise DataError(f"the levels of column {name!r} repeat: {listed(texts)}. Name each level once.")
        return cls(name, "ordered", texts)

    @classmethod
    def unordered(cls, values: pd.Series) -> "Column":
        categorical = isinstance(values.dtype, pd.CategoricalDtype)
        levels = sorted(set(map(as_text, values.cat.categories if categorical else _present(values).unique())))
        if len(levels) > MAX_UNORDERED_LEVELS:
            raise SizeError(
                f"column {values.name!r} has {len(levels):,} unordered categories, and the limit is "
                f"{MAX_UNORDERED_LEVELS}. Merge the rare ones, or leave the column out."
            )
        return cls(str(values.name), "unordered", tuple(levels))

    def read(self, values: pd.Series) -> Vector:
        """Finite numbers, and NaN for a gap. Anything else is refused."""
        if self.kind == "number" and values.dtype.kind in "biuf":
            numbers = values.to_numpy(dtype=float, na_value=np.nan)
        else:
            codes, cells = pd.factorize(values)
            places = {level: float(place) for place, level in enumerate(self.levels)}
            numbers = np.array([*(self._read_cell(cell, places) for cell in cells), np.nan])[codes]
        if (wild := np.flatnonzero(np.isinf(numbers))).size:
            raise DataError(f"column {self.name!r} holds infinity at position {wild[0]}; correct it or drop that row")
        return numbers

    def _read_cell(self, cell: Any, places: dict[str, float]) -> float:
        text = as_text(cell)
        if self.kind == "number":
            number, expected = _number(cell), "a number"
        elif self.kind == "yes/no":
            number, expected = (YES_NO | {"0": 0, "1": 1}).get(text.lower()), "yes or no"
        else:
            number, expected = places.get(text), f"one of its categories, {listed(self.levels)}"
        if number is not None:
            return number
        if not text:
            return np.nan
        raise DataError(
            f"column {self.name!r} holds {text!r}, which is not {expected}. Correct it, or replace it by NaN."
        )

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "kind": self.kind, "levels": list(self.levels)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Column":
        return cls(data["name"], data["kind"], tuple(data["levels"]))


def read_columns(columns: Sequence[Column], table: pd.DataFrame, gap_cure: str | None) -> Matrix:
    """The table as numbers. With a `gap_cure`, a missing value is an error whose message ends in that advice."""
    numbers = np.column_stack([column.read(table.iloc[:, i]) for i, column in enumerate(columns)])
    if gap_cure is not None and np.isnan(numbers).any():
        row, place = np.argwhere(np.isnan(numbers))[0]
        raise DataError(f"column {columns[place].name!r} has a missing value (NaN) at position {row}; {gap_cure}")
    return numbers


def as_text(value: Any) -> str:
    """The text by which a level or a label is matched, so that 2, 2.0 and "2" agree."""
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() else str(float(value))
    return str(value).strip()


def is_yes_no(values: Iterable[Any]) -> bool:
    return all(as_text(value).lower() in YES_NO for value in values)


def _number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return None


def _present(values: pd.Series) -> pd.Series:
    values = values.dropna()
    return values[np.array([not isinstance(cell, str) or bool(cell.strip()) for cell in values], dtype=bool)]


def looks_like_identifier(values: pd.Series, is_first: bool = False) -> bool:
    """Whole numbers that hardly repeat, and that count the rows, are named so, or are long and lead the table."""
    if len(values) < 3 or (values.to_numpy(float) % 1).any() or values.nunique() < 0.9 * len(values):
        return False
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(values.name)).lower())
    counts_rows = int(values.max()) - int(values.min()) < 1.1 * len(values) and values.is_unique
    looks_so = counts_rows or (is_first and (values.median() >= 1e5 or values.is_monotonic_increasing))
    return "id" in words or (looks_so and len(values) >= LEAST_ROWS_TO_JUDGE)


def _warn_of_identifier(values: pd.Series) -> None:
    if values.dtype.kind in "iu" and len(values) >= LEAST_ROWS_TO_JUDGE and looks_like_identifier(values.dropna()):
        warn(f"column {values.name!r} looks like an identifier, and is used as a number. Leave it out if it is one.")
