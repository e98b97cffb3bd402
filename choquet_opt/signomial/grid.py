"""An exponent set of known dimension: counting, listing, membership and projection."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from choquet_opt.core.arrays import Indices, Matrix, Terms, Vector
from choquet_opt.core.errors import DataError, SizeError

MAX_LISTED_ENTRIES = 20_000_000
_SLACK = 1e-9  # in grid steps: 0.29 · 100 is a hair below 29


@dataclass(frozen=True, eq=False)
class ExponentGrid:
    """The points k / T for whole k ≠ 0 with lower ≤ k ≤ upper, ‖k‖₁ ≤ radius and at most `max_features` nonzeros.

    The fields count grid steps. Methods take and return exponents, one term to a row.
    """

    lower: Indices
    upper: Indices
    radius: int
    T: float
    max_features: int

    @classmethod
    def of(cls, d_min: Vector, d_max: Vector, S: float, T: float, max_features: int) -> "ExponentGrid":
        """The grid within bounds given as exponents. Raises `DataError` if it is empty."""
        radius = int(_steps_within(S * T))
        lower = -_steps_within(np.clip(-d_min * T, -radius - 1, radius))
        upper = _steps_within(np.clip(d_max * T, -radius - 1, radius))
        grid = cls(lower, upper, radius, T, min(max_features, len(lower)))
        if reason := grid._why_empty():
            raise DataError(f"The exponent set is empty: {reason}.")
        return grid

    def _why_empty(self) -> str:
        if np.any(self.lower > self.upper):
            feature = np.argmax(self.lower > self.upper)
            return (
                f"feature {feature} has no multiple of 1/T = {1 / self.T:g} between d_min and d_max and within ±S. "
                "Widen the bounds, or raise T or S"
            )
        if self.room < 0:
            return f"the bounds force ‖d‖₁ ≥ {np.abs(self.base).sum() / self.T:g}. Raise S, or let the bounds include 0"
        if np.count_nonzero(self.base) > self.max_features:
            return f"the bounds force {np.count_nonzero(self.base)} features into every term. Raise max_features"
        if not (self.lower.any() or self.upper.any()):
            return "only d = 0 fits, which is the bias. Widen d_min and d_max, or raise S or T"
        return ""

    def within(self, d_min: Vector, d_max: Vector, max_features: int) -> "ExponentGrid":
        """The members that also meet these limits."""
        d_min, d_max = np.maximum(d_min, self.lower / self.T), np.minimum(d_max, self.upper / self.T)
        return self.of(d_min, d_max, self.radius / self.T, self.T, min(max_features, self.max_features))

    @property
    def n_features(self) -> int:
        return len(self.lower)

    @cached_property
    def base(self) -> Indices:
        """The point of the box nearest to 0. Every member is this plus steps away from 0."""
        return np.clip(0, self.lower, self.upper)

    @cached_property
    def room(self) -> int:
        """How many steps a member may take from `base`."""
        return self.radius - int(np.abs(self.base).sum())

    @cached_property
    def count(self) -> int:
        """The exact number of members, from their generating function, at a cost that does not grow with T."""
        # A run of magnitudes a..b is (x^a − x^(b+1)) / (1 − x). Keys are (nonzero entries, power of x on top).
        numerator = Counter({(0, 0): 1})
        for lower, upper in zip(self.lower.tolist(), self.upper.tolist(), strict=True):
            runs = [(a, b) for a, b in ((max(lower, 1), upper), (max(-upper, 1), -lower)) if a <= b]
            factor = [end for a, b in runs for end in ((a, 1), (b + 1, -1))]
            product = numerator.copy() if lower <= 0 <= upper else Counter()
            for (used, power), coefficient in numerator.items():
                for step, sign in factor:
                    if used < self.max_features and power + step <= self.radius:
                        product[used + 1, power + step] += sign * coefficient
            numerator = product
        return sum(c * math.comb(self.radius - power + used, used) for (used, power), c in numerator.items() if used)

    def listed(self) -> Terms:
        """Every member. Raises `SizeError` past `MAX_LISTED_ENTRIES` exponents in all."""
        if self.count * self.n_features > MAX_LISTED_ENTRIES:
            raise SizeError(
                f"The exponent set has {self.size_text} terms of {self.n_features} features, too many to list. "
                "Lower T, S or max_features, or pass an array of exponents, such as the `columns` of an sscr result."
            )
        return np.concatenate(list(self.batches(self.count + 1)))

    @property
    def size_text(self) -> str:
        return f"{self.count:.3g}" if self.count < 1e300 else "over 1e300"

    def __iter__(self) -> Iterator[Vector]:
        return (term for batch in self.batches(4096) for term in batch)

    def batches(self, size: int) -> Iterator[Terms]:
        """Every member once, in lexicographic order, at most `size` at a time."""
        stack = [self._extend(0, np.array([self.room]), np.array([self._free_features]), size)]
        path: list[tuple[Indices, Indices]] = []
        while stack:
            feature = len(stack) - 1
            if (children := next(stack[-1], None)) is None:
                stack.pop()
                continue
            parents, values, room, free = children
            path[feature:] = [(parents, values)]
            if feature + 1 < self.n_features:
                stack.append(self._extend(feature + 1, room, free, size))
                continue
            steps, rows = np.empty((len(values), self.n_features)), np.arange(len(values))
            for column, (parents, values) in reversed(list(enumerate(path))):
                steps[:, column], rows = values[rows], parents[rows]
            if len(steps := steps[steps.any(axis=1)]):
                yield steps / self.T

    def _extend(self, feature: int, room: Indices, free: Indices, size: int) -> Iterator[tuple[Indices, ...]]:
        """Each value of one feature after each prefix: its prefix, itself, and the steps and features then left."""
        base = self.base[feature]
        reach = room if base else room * (free > 0)
        low, high = np.maximum(self.lower[feature], base - reach), np.minimum(self.upper[feature], base + reach)
        ends = np.cumsum(high - low + 1)
        for first in range(0, ends[-1], size):
            positions = np.arange(first, min(first + size, ends[-1]))
            parents = np.searchsorted(ends, positions, side="right")
            values = high[parents] + 1 - (ends[parents] - positions)
            yield parents, values, room[parents] - np.abs(values - base), free[parents] - (values != 0) * (base == 0)

    @cached_property
    def _free_features(self) -> int:
        return self.max_features - int(np.count_nonzero(self.base))

    def contains(self, exponents: Matrix) -> NDArray[np.bool_]:
        """Whether each row is a member, up to rounding error."""
        scaled = np.asarray(exponents, dtype=float) * self.T
        steps = np.rint(scaled)
        fits = (
            (np.abs(scaled - steps) <= _SLACK + 1e-14 * np.abs(steps)) & (self.lower <= steps) & (steps <= self.upper)
        )
        used = (steps != 0).sum(axis=-1)
        return (
            fits.all(axis=-1) & (np.abs(steps).sum(axis=-1) <= self.radius) & (used > 0) & (used <= self.max_features)
        )

    def project(self, points: Matrix) -> Matrix:
        """The nearest points within the bounds and the L1 ball, off the grid. Only the largest features are kept."""
        return (self.base + self._projected_steps(points)) / self.T

    def _projected_steps(self, points: Matrix) -> Matrix:
        """The projection, in steps from `base`."""
        offset = points * self.T - self.base
        size = np.abs(offset)
        cap = np.where(offset > 0, self.upper - self.base, self.base - self.lower) if self._box_binds else None
        if self.max_features < self.n_features:
            merit = np.where(self.base != 0, np.inf, size if cap is None else np.minimum(size, cap))
            np.put_along_axis(size, np.argsort(-merit, axis=1)[:, self.max_features :], 0.0, axis=1)
        size -= _water_level(size, cap, self.room)
        np.maximum(size, 0.0, out=size)
        return np.copysign(size if cap is None else np.minimum(size, cap), offset)

    @cached_property
    def _box_binds(self) -> bool:
        return bool(min((self.upper - self.base).min(), (self.base - self.lower).min()) < self.room)

    def round(self, points: Matrix) -> Terms:
        """A member near each row."""
        points = np.asarray(points, dtype=float)
        offset = self._projected_steps(points)
        size = np.abs(offset)
        steps = np.rint(size)
        excess = steps.sum(axis=1, keepdims=True) - self.room
        # Where the steps overshoot the ball, take back those that were rounded up the most; likewise on its surface.
        rank = np.argsort(np.argsort(size - steps, axis=1), axis=1)
        steps -= rank < excess
        on_surface = size.sum(axis=1, keepdims=True) > self.room - 1e-6
        steps += on_surface & (rank >= self.n_features + excess) & (size > steps + 1e-6)
        terms = self.base + np.copysign(steps, offset)
        if (zero := ~terms.any(axis=1)).any():
            allowed = np.concatenate([self.upper > 0, self.lower < 0])
            best = np.where(allowed, np.hstack([points[zero], -points[zero]]), -np.inf).argmax(axis=1)
            terms[zero, best % self.n_features] = np.where(best < self.n_features, 1.0, -1.0)
        return terms / self.T + 0.0


def _steps_within(scaled: Matrix) -> Indices:
    return np.floor(scaled + _SLACK + 1e-14 * np.abs(scaled)).astype(np.int64)


def _water_level(size: Matrix, cap: Matrix | None, total: int) -> Matrix:
    """For each row, the least level ≥ 0 at which Σ clip(size − level, 0, cap) ≤ total."""
    if cap is None:
        sums = np.sort(size, axis=1).T[::-1].cumsum(axis=0)
        return ((sums - total) / np.arange(1.0, len(sums) + 1)[:, None]).max(axis=0, initial=0.0)[:, None]
    # The sum is piecewise linear in the level, with a knot where each entry leaves 0 and where it meets its cap.
    knots = np.hstack([size, size - cap])
    order = np.argsort(-knots, axis=1, kind="stable")
    rows = np.arange(len(size))
    knots = knots[rows[:, None], order]
    slopes = np.where(order < size.shape[1], 1, -1).cumsum(axis=1)[:, :-1]
    sums = (slopes * (knots[:, :-1] - knots[:, 1:])).cumsum(axis=1)
    piece = (sums > total).argmax(axis=1)
    level = knots[rows, piece + 1] + (sums[rows, piece] - total) / np.maximum(slopes[rows, piece], 1)
    return np.where(sums[:, -1] > total, np.maximum(level, 0.0), 0.0)[:, None]
