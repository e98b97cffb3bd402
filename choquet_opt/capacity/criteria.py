"""The criteria of a capacity: looking them up by name or position, and matching data to them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.capacity.coalitions import unpad
from choquet_opt.core.arguments import floats
from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.modeling.inputs import unambiguous_position


@dataclass(frozen=True)
class Criteria:
    """m criteria. A string refers to one by name, and an integer by position."""

    m: int
    names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, names: Iterable[Hashable] | None, m: int) -> "Criteria":
        if m < 1:
            raise DataError("A capacity needs at least one criterion.")
        if names is None:
            return cls(m)
        texts = tuple(str(name) for name in names)
        if len(texts) != m:
            raise DataError(f"criteria has {len(texts)} names for {m} criteria. Give one name for each.")
        if len(set(texts)) < m:
            repeated = next(name for name in texts if texts.count(name) > 1)
            raise DataError(f"The criterion name {repeated!r} is repeated. Give each criterion its own name.")
        return cls(m, texts)

    @classmethod
    def of_any(cls, criteria: Any) -> "Criteria":
        """From a count, a list of names, or a table with one column per criterion."""
        if isinstance(criteria, Integral):
            return cls.of(None, int(criteria))
        if isinstance(criteria, pd.DataFrame):
            return cls.of(criteria.columns, criteria.shape[1])
        shape = np.shape(criteria)
        if len(shape) not in (1, 2):
            raise DataError(f"criteria must be a table, a list of names or a count, got {type(criteria).__name__}.")
        return cls.of(criteria if len(shape) == 1 else None, shape[-1])

    def require_two(self, index: str) -> None:
        if self.m < 2:
            raise DataError(f"The {index} of a capacity needs at least two criteria.")

    @property
    def labels(self) -> Sequence[Any]:
        return range(self.m) if self.names is None else self.names

    def position(self, criterion: Any) -> int:
        if isinstance(criterion, Integral) and not isinstance(criterion, bool) and 0 <= int(criterion) < self.m:
            return unambiguous_position(int(criterion), self.names or ())
        if self.names is not None and isinstance(criterion, str) and criterion in self.names:
            return self.names.index(criterion)
        names = "" if self.names is None else f", or one of {', '.join(map(repr, self.names[:20]))}"
        raise DataError(f"There is no criterion {criterion!r}. Use a position from 0 to {self.m - 1}{names}.")

    def coalition(self, *criteria: Any) -> tuple[int, ...]:
        """The ascending positions of criteria given one by one, or as one collection."""
        if len(criteria) == 1 and isinstance(criteria[0], Iterable) and not isinstance(criteria[0], str):
            criteria = tuple(criteria[0])
        positions = sorted(self.position(criterion) for criterion in criteria)
        if len(set(positions)) < len(positions):
            raise DataError(f"The coalition {list(criteria)} holds a criterion twice. Name each one once.")
        return tuple(positions)

    def spell(self, coalition: Iterable[int]) -> str:
        return ", ".join(str(self.labels[i]) for i in coalition)

    def index(self, subsets: Indices) -> pd.Index:
        labels = self.labels
        return pd.Index([tuple(labels[i] for i in row) for row in unpad(subsets)], tupleize_cols=False)

    def points(self, X: Any, argument: str = "X") -> Vector:
        """Finite rows with one column per criterion. A DataFrame or Series is matched to named criteria by name."""
        if isinstance(X, pd.Series):
            X = X.to_frame().T
        if isinstance(X, pd.DataFrame) and self.names is not None and tuple(X.columns) != self.names:
            X = X.rename(columns=str)
            missing = [name for name in self.names if name not in X.columns]
            if missing:
                raise DataError(f"{argument} lacks the column {missing[0]!r}. It needs one for each criterion.")
            X = X[list(self.names)]
        points = np.atleast_2d(floats(X, f"{argument} must hold numbers only, in rows of equal length", None))
        if points.ndim != 2 or points.shape[1] != self.m:
            raise DataError(f"{argument} has shape {points.shape}. It needs {self.m} columns, one per criterion.")
        if not np.isfinite(points).all():
            column = self.labels[np.isfinite(points).all(axis=0).argmin()]
            raise DataError(f"Column {column!r} of {argument} holds NaN or infinity. Fill or drop those rows.")
        return points
