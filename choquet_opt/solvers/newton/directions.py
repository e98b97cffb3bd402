"""The direction of an interior-point step: a predictor and its correctors, all from one factorisation."""

from typing import NamedTuple

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.solvers.newton.iterate import Iterate
from choquet_opt.solvers.newton.systems import System


class Direction(NamedTuple):
    """A step, with the primal and dual lengths, at most one, that keep s and y positive."""

    dx: Vector
    ds: Vector
    dy: Vector
    primal: float
    dual: float


class Directions:
    """`system` has been factored at these `curvatures`, and inequality i yields by `give`[i] per unit of dy."""

    def __init__(self, point: Iterate, system: System, curvatures: Vector, give: Vector) -> None:
        self.point, self.system, self.curvatures, self.give = point, system, curvatures, give
        self.count = count = len(point.s)
        self.y = point.y[:count]
        self.gradient_side = point.dual_residual
        if point.shift is not None:
            self.gradient_side = self.gradient_side + point.curves.transposed_times(curvatures * point.shift)
        self.row_side = point.residual.copy()
        self.row_side[:count] -= point.s

    def corrected(self, least_gap: float, corrections: int) -> Direction:
        """Mehrotra's direction, then up to so many of Gondzio's correctors, which also allow for third derivatives."""
        point, count, y = self.point, self.count, self.y
        step = self._solve(self.gradient_side, 1.0)
        if not count:
            return step
        ratio = min(1.0, float((point.s + step.primal * step.ds) @ (y + step.dual * step.dy[:count])) / point.gap)
        # The gap must not run ahead of Newton's method on the curves, or the point jams against the boundary.
        pace = min(0.5 * point.gap, (0.1 if corrections else 0.3) * abs(float(point.dual_residual @ step.dx)))
        target = max(ratio**3 * point.gap, pace, least_gap) / count
        fraction = max(0.99, 1.0 - max(ratio, 1e-4))
        trust = min(1.0, 3.0 * step.primal, 3.0 * step.dual)
        self.row_side[:count] += (target - trust * step.ds * step.dy[:count]) / y
        step = self._solve(self._gradient_beyond(step) if corrections else self.gradient_side, fraction)
        for _ in range(corrections):
            primal, dual = min(1.0, step.primal + 0.25), min(1.0, step.dual + 0.25)
            products = (point.s + primal * step.ds) * (y + dual * step.dy[:count])
            change = np.clip(products, 0.2 * target, 5.0 * target) - products
            self.row_side[:count] += np.maximum(change, -5.0 * target) / y
            trial = self._solve(self._gradient_beyond(step), fraction)
            if not trial.primal + trial.dual >= step.primal + step.dual - 0.1:
                break
            step = trial
        return step

    def plain(self, least_gap: float) -> Direction:
        """The textbook direction, towards a fraction of the gap and with one length: slower, but always downhill."""
        if self.count:
            imbalance = float(np.abs(self.point.dual_residual) @ self.point.sizes)
            share = 0.2 if imbalance < 100.0 * self.point.gap else 0.9
            self.row_side[: self.count] += max(share * self.point.gap, least_gap) / self.count / self.y
        step = self._solve(self.gradient_side, 0.99)
        return step._replace(primal=min(step.primal, step.dual), dual=min(step.primal, step.dual))

    def _solve(self, gradient_side: Vector, fraction: float) -> Direction:
        count = self.count
        dx, moved, dy = self.system.solve(gradient_side, self.row_side)
        ds = moved[:count] - self.point.residual[:count] + self.give * dy[:count]
        return Direction(dx, ds, dy, _longest(self.point.s, ds, fraction), _longest(self.y, dy[:count], fraction))

    def _gradient_beyond(self, step: Direction) -> Vector:
        """The gradient side, less what the quadratic model misses at the end of the step."""
        point, curves = self.point, self.point.curves
        if point.shift is not None:
            return self.gradient_side
        dz = step.primal * curves.times(step.dx)
        missed = point.weights * curves.slope(point.z + dz) - point.slopes - self.curvatures * dz
        if not np.abs(missed).sum() < np.abs(self.curvatures * dz).sum():
            return self.gradient_side
        return self.gradient_side - curves.transposed_times(missed) / max(step.primal, 0.5)


def _longest(values: Vector, change: Vector, fraction: float) -> float:
    """The step, at most one, that goes `fraction` of the way to the first zero."""
    worst = -float((change / values).min(initial=0.0))
    return fraction / worst if worst > fraction else 1.0
