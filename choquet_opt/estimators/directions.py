"""Which way each column points: as declared, or as a rank regression of the target suggests."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import Column
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.tables import listed

WORDS = {"rising": "rising", "falling": "falling", "middle": "middle", "auto": "auto", 1: "rising", -1: "falling"}
REVERSING_Z = 2.5
PEAK_CANDIDATES = 33
BORDER_SHARPNESS = 0.4


def declared_columns(table: pd.DataFrame, directions: Any) -> tuple[list[Column], list[str]]:
    """How to read each column, and its direction: "rising", "falling", "middle", "unordered" or "auto"."""
    columns, words = [], []
    for name, said in zip(table.columns, _by_column(list(table.columns), directions), strict=True):
        if np.ndim(said) == 1:
            column, word = Column.ordered(name, said), "rising"
        elif isinstance(said, str) and said == "unordered":
            column, word = Column.unordered(table[name]), said
        elif isinstance(said, str | Integral) and said in WORDS:
            column, word = Column.of(table[name]), WORDS[said]
        else:
            raise DataError(
                f"the direction of {name!r} is {said!r}. Use 'rising', 'falling', 'middle', 'unordered', 'auto', "
                "or a list of its levels from worst to best."
            )
        if column.kind == "unordered" and word not in ("auto", "unordered"):
            raise DataError(
                f"column {name!r} is declared {word}, but its categories have no order. "
                f"List them from worst to best instead, as in directions={{{name!r}: [{listed(column.levels, 4)}]}}."
            )
        columns.append(column)
        words.append("unordered" if column.kind == "unordered" else word)
    return columns, words


def _by_column(names: list[str], directions: Any) -> list[Any]:
    if directions is None or isinstance(directions, str):
        return [directions or "auto"] * len(names)
    if not isinstance(directions, Mapping | pd.Series):
        if not np.iterable(directions) or len(listing := list(directions)) != len(names):
            raise DataError(f"directions must map column names to directions, or give one for each of {listed(names)}")
        return listing
    said = dict.fromkeys(names, "auto")
    for key, value in directions.items():
        name = names[int(key)] if str(key) not in said and key in range(len(names)) else str(key)
        if name not in said:
            raise DataError(f"directions names {key!r}, which is no column of X; it has {listed(names)}")
        said[name] = value
    return list(said.values())


def mid_ranks(values: Vector, weights: Vector) -> tuple[Vector, Vector, Indices]:
    """The distinct values; for each, the share of the weight below it plus half its own; and each row's place."""
    distinct, inverse = np.unique(values, return_inverse=True)
    mass = np.bincount(inverse, weights)
    return distinct, (np.cumsum(mass) - mass / 2) / mass.sum(), inverse


def standard_ranks(values: Vector, weights: Vector) -> Vector:
    """Ranks with mean 0 and variance 1, or all 0 for a constant. A gap gets 0."""
    seen, ranks = ~np.isnan(values), np.zeros(len(values))
    distinct, shares, places = mid_ranks(values[seen], weights[seen])
    if len(distinct) > 1:
        ranks[seen] = shares[places] - 0.5
        ranks /= np.sqrt(np.average(ranks**2, weights=weights))
    return ranks


def rank_features(X: Matrix, weights: Vector, columns: Sequence[Column], directions: Sequence[str]) -> list[Matrix]:
    """For each column: its ranks (and their squares, if best in the middle) or its levels, and then its gaps."""
    blocks = []
    for values, column, direction in zip(X.T, columns, directions, strict=True):
        if direction == "unordered":
            block = values[:, None] == np.arange(len(column.levels))
        else:
            block = standard_ranks(values, weights)[:, None] ** ([1, 2] if direction == "middle" else [1])
        gaps = np.isnan(values)
        block = np.column_stack([block, gaps]) if gaps.any() else block
        blocks.append(block - np.average(block, axis=0, weights=weights))
    return blocks


class RankRegression:
    """The ranks of y on `rank_features`, by least squares with a ridge worth one row. It costs O(rows · features²)."""

    def __init__(self, rows: Rows, columns: Sequence[Column], directions: Sequence[str]) -> None:
        self.rows, weights = rows, rows.weights
        self.blocks = rank_features(rows.X, weights, columns, directions)
        self.first = np.cumsum([0, *(block.shape[1] for block in self.blocks)])
        features, target = np.hstack(self.blocks), standard_ranks(rows.y.astype(float), weights)
        inverse = np.linalg.inv((features.T * weights) @ features + np.eye(features.shape[1]))
        self.alone = (weights * target) @ features
        self.coefficients = inverse @ self.alone
        self.residuals = target - features @ self.coefficients
        freedom = weights.sum() - features.shape[1] - 1
        variance = max(weights @ self.residuals**2, 1e-12) / freedom if freedom >= 10 else np.inf
        self.z = self.coefficients / np.sqrt(variance * np.diag(inverse))

    def direction(self, i: int) -> str:
        """The sign of the column's own rank correlation, unless the regression on all columns clearly disagrees."""
        place = self.first[i]
        evidence = self.z[place] if abs(self.z[place]) > REVERSING_Z else self.alone[place]
        return "falling" if evidence < -1e-9 else "rising"

    @cached_property
    def borderline(self) -> Vector:
        """For two classes: row weights that balance them, and fade with the distance from the border between them."""
        y, weights = self.rows.y, self.rows.weights
        scores, totals = np.hstack(self.blocks) @ self.coefficients, np.bincount(y, weights)
        means = np.bincount(y, weights * scores) / totals
        spread = max(np.average((scores - means[y]) ** 2, weights=weights), 1e-12)
        log_odds = (means[1] - means[0]) / spread * (scores - means.mean())
        return weights / totals[y] / np.cosh(np.clip(BORDER_SHARPNESS * log_odds / 2, -10, 10)) ** 2

    def effects(self, i: int) -> Vector:
        return self.coefficients[self.first[i] : self.first[i + 1]]

    def peak(self, i: int) -> float:
        """The value at which a line up and a line down, in ranks, best fit what the other columns leave."""
        seen = ~np.isnan(self.rows.X[:, i])
        values, weights = self.rows.X[seen, i], self.rows.weights[seen]
        target = (self.residuals + self.blocks[i] @ self.effects(i))[seen]
        ranks = self.blocks[i][seen, 0]
        levels = np.linspace(0, 1, PEAK_CANDIDATES)
        best, least = float(values.max()), np.inf
        for peak in np.unique(np.quantile(values, levels, weights=weights, method="inverted_cdf")):
            offset = ranks - ranks[values == peak][0]
            design = np.column_stack([np.ones(len(offset)), np.minimum(offset, 0), np.minimum(-offset, 0)])
            slopes = np.linalg.lstsq((design.T * weights) @ design, (weights * target) @ design)[0]
            error = weights @ (target - design @ slopes) ** 2
            if (slopes[1:] >= -1e-12).all() and error < least:
                best, least = float(peak), error
        return best
