"""An objective seen as a sum of convex losses, one on each row, with the slacks eliminated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.smooth import SmoothFunction

_HARD = 30.0
"""A row without a slack is modelled as this many times steeper than the steepest row that has one."""


@dataclass(frozen=True, eq=False)
class RowLosses:
    """A row pays `below` for each unit under `lower`, and `above` for each unit over `upper`; a hard side pays +inf.

    The arguments of the `curves`, each a function with its weights, follow the rows. Heuristics steer by a smoothed
    copy of these losses, and never report its values. Methods take the rows' values along the last axis.
    """

    lower: Vector
    upper: Vector
    below: Vector
    above: Vector
    curves: tuple[tuple[SmoothFunction, Vector], ...] = ()

    def distances(self, values: Matrix) -> Matrix:
        """How far each row is from its nearer kink."""
        rows = values[..., : len(self.lower)]
        return np.minimum(np.abs(rows - self.lower), np.abs(rows - self.upper))

    def total(self, values: Matrix) -> Matrix:
        """The sum of the losses, with a high price on the hard sides."""
        total, first = np.zeros(values.shape[:-1]), len(self.lower)
        for side, weight, tilt in self.kinks:
            excess = values[..., :first] - side
            total += np.abs(excess) @ weight + excess @ tilt
        for function, weights in self.curves:
            z = values[..., first : (first := first + len(weights))]
            total += function.value(z.ravel()).reshape(z.shape) @ weights
        return total

    def smoothed(self, values: Matrix, width: Matrix, bold: Matrix = True) -> tuple[Matrix, Matrix, Matrix]:
        """Each row's loss, slope and curvature, with each kink max(0, r) rounded to (r + √(r² + width²)) / 2.

        A kink's curvature is that of a parabola above it, with which no step overshoots; or, where `bold`, between
        that and the true one.
        """
        loss, slope, curvature = np.zeros((3, *values.shape))
        first = len(self.lower)
        for side, weight, tilt in self.kinks:
            excess = values[..., :first] - side
            square = excess * excess + width * width + 1e-300
            size = np.sqrt(square)
            loss[..., :first] += weight * size + tilt * excess
            slope[..., :first] += weight * excess / size + tilt
            curvature[..., :first] += weight * np.where(bold, width, size) / square
        for function, weights in self.curves:
            rows = slice(first, first := first + len(weights))
            z = values[..., rows]
            for total, part in ((loss, function.value), (slope, function.slope), (curvature, function.curvature)):
                total[..., rows] = weights * part(z.ravel()).reshape(z.shape)
        return loss, slope, curvature

    @cached_property
    def hard_price(self) -> float:
        """What a unit of violation of a hard side is taken to cost."""
        prices = np.concatenate([self.below, self.above, *(weights for _, weights in self.curves)])
        return _HARD * float(prices[np.isfinite(prices)].max(initial=0.0) or 1.0)

    @cached_property
    def kinks(self) -> list[tuple[Vector, Vector, Vector]]:
        """The rows' losses as sums of weight·|r| + tilt·r, where r is the excess over a side."""
        below, above = np.minimum(self.below, self.hard_price) / 2, np.minimum(self.above, self.hard_price) / 2
        lower, upper = np.where(below > 0, self.lower, 0.0), np.where(above > 0, self.upper, 0.0)
        if ((lower == upper) | (below == 0) | (above == 0)).all():
            return [(np.where(below > 0, lower, upper), below + above, above - below)]
        return [(lower, below, -below), (upper, above, above)]
