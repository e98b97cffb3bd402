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

    @cached_property
    def _steepness(self) -> tuple[Vector, Vector]:
        prices = np.concatenate([self.below, self.above, *(weights for _, weights in self.curves)])
        hard = _HARD * (prices[np.isfinite(prices)].max(initial=0.0) or 1.0)
        return np.minimum(self.below, hard), np.minimum(self.above, hard)

    def distances(self, values: Matrix) -> Matrix:
        """How far each row is from its nearer kink."""
        rows = values[..., : len(self.lower)]
        return np.minimum(np.abs(rows - self.lower), np.abs(rows - self.upper))

    def smoothed(self, values: Matrix, width: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """Each row's loss, slope and curvature, with each kink rounded by a parabola over ±`width`."""
        first = len(self.lower)
        rows, parts = values[..., :first], []
        loss, slope, curvature = np.zeros((3, *rows.shape))
        for sign, side, price in zip((-1.0, 1.0), (self.lower, self.upper), self._steepness, strict=True):
            if price.any():
                excess = sign * (rows - side)
                share = np.clip(0.5 + excess / (2 * width), 0.0, 1.0)
                loss += price * np.maximum(width * share * share, excess * (share == 1) if np.isfinite(side).all() else np.where(share == 1, excess, 0.0))
                slope += sign * price * share
                curvature += price / (2 * width) * ((share > 0) & (share < 1))
        for function, weights in self.curves:
            z = values[..., first : first + len(weights)]
            first += len(weights)
            parts.append([weights * f(z.ravel()).reshape(z.shape) for f in (function.value, function.slope, function.curvature)])
        if parts:
            loss, slope, curvature = (np.concatenate(part, axis=-1) for part in zip((loss, slope, curvature), *parts, strict=True))
        return loss, slope, curvature
