"""Choose many terms at once, by bending the continuous relaxation towards the count of terms.

Terms that pay only in large groups, whose weights nearly cancel, are out of reach of single moves.
"""

from collections.abc import Callable

import numpy as np

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.solvers.search.forecast import Forecast
from choquet_opt.solvers.search.restriction import Fit

_FIRST_MU, _LAST_MU = 0.3, 0.02
"""In charges: the barrier parameter at which bending starts, and that at which it then stays."""
_SETTLING_STEPS = 10
_STEPS = 50
_POLISHED_TERMS = 60
"""With more terms than this, steps towards the fit are cheaper than the pivots that they save."""


class Homotopy:
    """Follows the central path of the relaxation, in which a term costs charge·|w| / M, while that cost turns into a
    logarithm of |w|. Terms leave as their weights vanish. It only proposes a set, and is run to low accuracy.

    Every loss, cost and bound is a kink, with a multiplier between its two slopes. A step costs rows × terms².
    """

    def __init__(self, forecast: Forecast, terms: Indices, charges: Vector) -> None:
        program, rest = forecast.structure.continuous, forecast.rest
        self.forecast, self.terms, self.charges = forecast, terms, charges
        self.matrix = np.asfortranarray(np.hstack([forecast.effects[:, terms], forecast.rest_effects]))
        self.cost = np.concatenate([np.zeros(len(terms)), program.cost[rest]])
        height, width = self.matrix.shape
        self.work = 0.0
        self.units = np.linalg.norm(self.matrix[:, : len(terms)], axis=0) + 1e-100
        """Weights are compared by their effects, so that the units of the data do not matter."""

        # A kink reads one entry of (the rows' values, the variables). Those at zero weight come first.
        own, variables = height + np.arange(len(terms)), height + np.arange(width)
        upper = np.concatenate([forecast.rise[terms], program.upper[rest]])
        lower = np.concatenate([-forecast.fall[terms], program.lower[rest]])
        self.caps = np.maximum(upper, -lower)[: len(terms)] + 1e-100
        hard, zero = np.full(width, forecast.losses.hard_price), np.zeros(width)
        rate = charges / self.caps
        kinks = [(own, zero[: len(terms)], -rate - forecast.cost_down[terms], rate + forecast.cost_up[terms])]
        kinks += [(variables, upper, zero, hard), (variables, lower, -hard, zero)]
        kinks += [
            (np.arange(len(side)), side, tilt - weight, tilt + weight) for side, weight, tilt in forecast.losses.kinks
        ]
        entry, side, low, high = (np.concatenate(part) for part in zip(*kinks, strict=True))
        real = np.isfinite(side) & (high > low)
        real[: len(terms)] = True
        self.entry, self.side, self.low, self.high = (
            entry[real],
            side[real],
            low[real],
            np.maximum(high, low + 1e-100)[real],
        )
        self.x = np.clip(0.0, lower, upper)
        excess, half = self._excess()[1], (self.high - self.low) / 2
        on_rows = np.abs(2 * half * excess)[self.entry < height]
        self.mu = charges.mean() + (np.median(on_rows) if len(on_rows) else 0.0)
        self.over = (excess + self.mu / half + np.hypot(excess, self.mu / half)) / 2
        self.under = (-excess + self.mu / half + np.hypot(excess, self.mu / half)) / 2
        self.y = self.low + 2 * half * self.over / (self.over + self.under)

    def run(self, strength: float, ramp: int, deadline: Deadline) -> Fit:
        """The terms that are left, with a rough point. A greater `strength` leaves fewer; `ramp` steps bend."""
        bent, charge = 0, self.charges.mean()
        for _ in range(_STEPS + ramp):
            if (
                bent > ramp + _SETTLING_STEPS
                or deadline.expired
                or not len(self.terms)
                or not self._step(_LAST_MU * charge)
            ):
                break
            if bent or self.mu < _FIRST_MU * charge:
                bent += 1
                self._bend(strength, min(1.0, bent / ramp))
        if len(self.terms) > _POLISHED_TERMS:
            self._polish(deadline)
        structure, count = self.forecast.structure, len(self.terms)
        x, weights = np.zeros(len(structure.continuous.cost)), np.nan_to_num(self.x[:count])
        x[structure.minus[self.terms]] = np.maximum(-weights, 0.0)
        x[structure.plus[self.terms]] = np.where(structure.paired[self.terms], np.maximum(weights, 0.0), weights)
        x[self.forecast.rest] = np.nan_to_num(self.x[count:])
        return Fit(self.terms, np.inf, x)

    def _polish(self, deadline: Deadline) -> None:
        """Solve the fit over the terms that are left, with no charge on their weights."""
        up, down = self.forecast.cost_up[self.terms], self.forecast.cost_down[self.terms]
        for name in ("entry", "side", "low", "high", "y", "over", "under"):
            setattr(self, name, getattr(self, name)[len(self.terms) :])
        self.cost[: len(self.terms)] = np.where(self.x[: len(self.terms)] > 0, up, -down)
        for _ in range(2 * _SETTLING_STEPS):
            if self.mu < 1e-8 * self.charges.mean() or deadline.expired or not self._step(0.0):
                break

    def _reprice(self, rate: Vector) -> Vector:
        """Give each weight this cost per unit. Its multiplier keeps its place in [0, 1], which is returned."""
        count, forecast = len(self.terms), self.forecast
        place = ((self.y - self.low) / (self.high - self.low))[:count]
        self.low[:count] = -rate - forecast.cost_down[self.terms]
        self.high[:count] = np.maximum(rate + forecast.cost_up[self.terms], self.low[:count] + 1e-100)
        self.y[:count] = self.low[:count] + place * (self.high - self.low)[:count]
        return place

    def _excess(self) -> tuple[Vector, Vector]:
        values = self.matrix @ self.x + self.forecast.offset
        return values, np.concatenate([values, self.x])[self.entry] - self.side

    def _step(self, least_mu: float) -> bool:
        """One predictor-corrector step. False if the numbers break down."""
        matrix, over, under, y = self.matrix, self.over, self.under, self.y
        (height, width), (values, excess) = matrix.shape, self._excess()
        head, foot = self.high - y, y - self.low
        stiffness = 1 / (over / head + under / foot)
        diagonal, slope = np.bincount(self.entry, stiffness, height + width), np.zeros(height)
        if (losses := self.forecast.losses).curves:
            curved = slice(len(losses.lower), height)
            _, slope[curved], diagonal[curved] = (part[curved] for part in losses.smoothed(values, 1.0))
        solve = _solver(matrix * np.sqrt(diagonal[:height, None]), diagonal[height:])
        self.work += 350 + matrix.size / 400 + (height + width / 2) * width**2 / 45_000
        if solve is None:
            return False

        def direction(at_head: Matrix, at_foot: Matrix) -> tuple[Vector, Vector, Vector, Vector, float, float]:
            residual = excess - at_head / head + at_foot / foot
            force = np.bincount(self.entry, y + stiffness * residual, height + width)
            dx = solve(-((force[:height] + slope) @ matrix + force[height:] + self.cost))
            dy = stiffness * (np.concatenate([matrix @ dx, dx])[self.entry] + residual)
            d_over, d_under = (at_head + over * dy) / head - over, (at_foot - under * dy) / foot - under
            primal = 1 / max(1.0, (-d_over / over).max() / 0.99, (-d_under / under).max() / 0.99)
            dual = 1 / max(1.0, (dy / head).max() / 0.99, (-dy / foot).max() / 0.99)
            return dx, dy, d_over, d_under, primal, dual

        _, dy, d_over, d_under, primal, dual = direction(0.0, 0.0)
        self.mu = (over @ head + under @ foot) / (2 * len(y))
        reached = (over + primal * d_over) @ (head - dual * dy) + (under + primal * d_under) @ (foot + dual * dy)
        target = max(least_mu, self.mu * (reached / (2 * len(y) * self.mu)) ** 3)
        share = primal * dual
        dx, dy, d_over, d_under, primal, dual = direction(target + share * d_over * dy, target - share * d_under * dy)
        self.x, self.y = self.x + primal * dx, y + dual * dy
        self.over, self.under = over + primal * d_over, under + primal * d_under
        self.mu = (self.over @ (self.high - self.y) + self.under @ (self.y - self.low)) / (2 * len(y))
        return True

    def _bend(self, strength: float, share: float) -> None:
        """Move each weight's cost `share` of the way to the slope of the logarithm, and let the vanished ones go."""
        count = len(self.terms)
        size = np.abs(self.x[:count]) * self.units
        typical = size @ size / (size.sum() + 1e-100) + 1e-100
        rate = self.charges * self.caps ** (share - 1) * (strength * self.units / (size + 0.05 * typical)) ** share
        place = self._reprice(rate)
        stays = (size > 0.02 * typical) | (np.abs(place - 0.5) > 0.4)
        if not stays.all():
            kept = np.concatenate(
                [np.ones(len(self.matrix), dtype=bool), stays, np.ones(len(self.x) - count, dtype=bool)]
            )
            kinks, columns = kept[self.entry], kept[len(self.matrix) :]
            self.entry = (np.cumsum(kept) - 1)[self.entry[kinks]]
            for name in ("side", "low", "high", "y", "over", "under"):
                setattr(self, name, getattr(self, name)[kinks])
            self.matrix, self.x, self.cost = self.matrix[:, columns], self.x[columns], self.cost[columns]
            for name in ("terms", "charges", "caps", "units"):
                setattr(self, name, getattr(self, name)[stays])


def _solver(matrix: Matrix, ridge: Matrix) -> Callable[[Vector], Vector] | None:
    """Solves with matrixᵀ·matrix + diag(ridge): for a wide matrix, through the Gram matrix of its rows (Woodbury)."""
    from scipy.linalg.lapack import dpotrf, dpotrs

    is_wide = matrix.shape[1] > 1.2 * len(matrix)
    ridge = ridge + (1e-11 if is_wide else 1e-13) * np.einsum("ij,ij->j", matrix, matrix) + 1e-100
    root = np.sqrt(ridge)
    matrix /= root
    gram = matrix @ matrix.T if is_wide else matrix.T @ matrix
    gram.flat[:: len(gram) + 1] += 1.0
    factor, failed = dpotrf(gram.T, overwrite_a=True, clean=False)
    if failed or not np.isfinite(factor.diagonal()).all():
        return None

    def solve(side: Vector) -> Vector:
        side = side / root
        return (side - dpotrs(factor, matrix @ side)[0] @ matrix if is_wide else dpotrs(factor, side)[0]) / root

    return solve
