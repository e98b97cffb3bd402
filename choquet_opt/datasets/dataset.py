"""A named table of features with a two-class outcome."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from choquet_opt.core.errors import DataError


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features `X` in raw units, classes `y` in {0, 1}, and the raw outcome `target`. Unpacks as `X, y`."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    target: pd.Series
    description: str
    credit: str
    falling: tuple[str, ...] = ()  # the columns in which less is better

    def scaled(self, low: float = 0.0, high: float = 1.0, *, oriented: bool | None = None) -> pd.DataFrame:
        """X with each column's minimum mapped to `low` and its maximum to `high`; a constant column becomes `low`.

        With `oriented`, the falling columns are reversed, so that more is better in every column. That is the default
        from 0, the range of Choquet formulations. The map uses all rows: for held-out accuracy, use an estimator.
        """
        if not -math.inf < low < high < math.inf:
            raise DataError(f"low and high must be finite, with low below high; got low={low} and high={high}.")
        span = self.X.max() - self.X.min()
        unit = (self.X - self.X.min()) / span.where(span > 0, 1)
        if oriented or (oriented is None and low == 0):
            unit = unit.assign(**{column: 1 - unit[column] for column in self.falling})
        return (low + (high - low) * unit).clip(low, high)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return f"<Dataset {self.name}: {rows} rows, {features} features, {int(self.y.sum())} positive>"
