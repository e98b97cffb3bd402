"""The shapes that a column's utility may take: nonnegative combinations of steps between its knots."""

from dataclasses import dataclass, replace

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.estimators.directions import mid_ranks

QUANTILE_SEGMENTS = 100
WILD_GAP = 5.0
RANK_SHARE = 0.6
TAPER = 0.9
BEND = 1.15
BEND_LENGTH = 0.45
ROUGHNESS = 0.05
FOCUS_SHARE = 0.95

Weighted = tuple[Vector, Vector]


@dataclass(frozen=True, eq=False)
class Steps:
    """`table[knot, step]` lies in [0, 1]. Before any learning, step j has the height `prior[j]`."""

    knots: Vector
    table: Matrix
    prior: Vector

    @classmethod
    def of_numbers(
        cls, values: Vector, weights: Vector, peak: float, kind: str, segments: int, focus: Weighted | None = None
    ) -> "Steps":
        """Rising up to `peak`, which may be infinite, and falling after it. Ranks are taken mostly among `focus`."""
        distinct, ranks, inverse = mid_ranks(values, weights)
        if len(distinct) < 2:
            return cls(np.resize(distinct, 1), np.zeros((1, 1)), np.ones(1))
        if focus is not None and len(focus[0]):
            ranks += FOCUS_SHARE * (np.interp(distinct, *mid_ranks(*focus)[:2]) - ranks)
        low, high = _bulk(distinct, np.bincount(inverse, weights).astype(float))
        places = [low, high, *np.flatnonzero(distinct == peak)]
        if kind != "minmax":
            places += [0, len(distinct) - 1, *_spread(ranks, QUANTILE_SEGMENTS if kind == "quantile" else segments)]
        chosen = np.unique(places)
        knots, by_rank = distinct[chosen], np.diff(ranks[chosen]) / (ranks[chosen[-1]] - ranks[chosen[0]])
        by_value = np.diff(np.clip(knots, distinct[low], distinct[high])) / (distinct[high] - distinct[low])
        prior = {"minmax": by_value, "quantile": by_rank, "learned": _blend(by_rank, by_value)}[kind]
        climbed = np.tri(len(knots), len(knots) - 1, -1)
        return cls(knots, np.where(knots[1:] <= peak, climbed, 1 - climbed), prior)

    @classmethod
    def of_levels(cls, effects: Vector) -> "Steps":
        """Categories, rising in the order of their effects."""
        count, order = len(effects), np.argsort(effects, kind="stable")
        if count < 2 or not np.ptp(effects):
            return cls(np.arange(max(count, 1), dtype=float), np.zeros((max(count, 1), 1)), np.ones(1))
        prior = 0.99 * np.diff(effects[order]) / np.ptp(effects) + 0.01 / (count - 1)
        return cls(np.arange(count, dtype=float), np.tri(count, count - 1, -1)[np.argsort(order)], prior)

    def fixed(self) -> "Steps":
        """The prior shape as a single step."""
        shape = self.table @ self.prior
        return replace(self, table=(shape - shape.min())[:, None] / (np.ptp(shape) or 1.0), prior=np.ones(1))

    def tapered(self) -> "Steps":
        """With a prior shape that flattens towards both ends."""
        heights = self.prior * (1 - TAPER * (2 * _middles(self.prior) - 1) ** 2)
        return replace(self, prior=heights / heights.sum())

    def covariance(self) -> Matrix:
        """Of the heights' logarithms. Neighbours move together, and few steps move further."""
        places, count = _middles(self.prior), len(self.prior)
        together = np.exp(-(((places[:, None] - places) / BEND_LENGTH) ** 2))
        return BEND**2 * 8 / min(count, 8) * ((1 - ROUGHNESS) * together + ROUGHNESS * np.eye(count))

    @property
    def worst(self) -> Vector:
        """Each step's height at the knot where the prior shape is lowest."""
        return self.table[np.argmin(self.table @ self.prior)]

    def at(self, values: Vector) -> Matrix:
        """Each step's height at each value; NaN for a gap."""
        heights = np.column_stack([np.interp(values, self.knots, step) for step in self.table.T])
        return np.where(np.isnan(values)[:, None], np.nan, heights)


def _blend(by_rank: Vector, by_value: Vector) -> Vector:
    """Between the two fixed scales, with no long tail taking more than four times its share."""
    for _ in range(3):
        by_value = np.minimum(by_value, 4 * np.maximum(by_rank, 1 / len(by_rank)))
        by_value = by_value / by_value.sum()
    return RANK_SHARE * by_rank + (1 - RANK_SHARE) * by_value


def _middles(heights: Vector) -> Vector:
    return np.cumsum(heights) - heights / 2


def _spread(ranks: Vector, segments: int) -> list[int]:
    """The distinct values nearest to equally spaced ranks, or all of them if they are few."""
    if len(ranks) <= segments + 1:
        return list(range(len(ranks)))
    places = np.interp(np.linspace(ranks[0], ranks[-1], segments + 1), ranks, np.arange(len(ranks)))
    return np.rint(places).astype(int).tolist()


def _bulk(distinct: Vector, mass: Vector) -> tuple[int, int]:
    """The first and last value that is not wild: a rare one beyond a gap of five times the range of the others."""
    rare, gaps, last = mass.sum() / 100, np.diff(distinct), len(distinct) - 1
    single = max(5 * rare, mass.min())
    low_tail = max(int(np.sum(np.cumsum(mass) <= rare)), int(mass[0] <= single))
    high_tail = max(int(np.sum(np.cumsum(mass[::-1]) <= rare)), int(mass[-1] <= single))
    low, high = 0, last
    for inner in range(last - high_tail, last):
        if low_tail < inner and gaps[inner] > WILD_GAP * (distinct[inner] - distinct[low_tail]):
            high = inner
            break
    for inner in range(low_tail, 0, -1):
        if inner < high and gaps[inner - 1] > WILD_GAP * (distinct[high] - distinct[inner]):
            low = inner
            break
    return low, high
