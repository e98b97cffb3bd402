"""The dual simplex method on a dense tableau, for a linear objective."""

import numpy as np
from scipy.linalg import blas

from choquet_opt.core.arrays import Vector
from choquet_opt.solvers.newton.dual_method import NOISE, DualMethod

POOL, TAKEN = 80, 40
"""A pass over all rows puts so many of the tightest in the tableau, and at most so many pivots follow."""
PIVOTS_PER_WEIGHING = 4
FAR = 1e3
"""A missing bound is invented, this many times as far out as the farthest limit."""


class DualSimplex(DualMethod):
    """Starts with each column at the bound that its cost prefers, and swaps a held limit for a violated one.

    The `tableau` has a column for the slack of each held limit, and a last one for the values. Its rows are the
    objective, the slacks of the `first` limits (the `edges`, from which x follows), and those of a pool of others.
    """

    def _begin(self) -> None:
        program, width = self.program, self.width
        is_upper = (program.cost < 0) | ((program.cost == 0) & (program.lower == -np.inf))
        self.signs, self.first = 1.0 - 2.0 * is_upper, np.arange(width) + is_upper * self.factors.shape[1]
        self.invented = self.first[self.limits[self.first] == -np.inf]
        self.limits[self.invented] = -FAR * (np.abs(self.limits[self.limits > -np.inf]).max(initial=0.0) or 1.0)
        self.corner, self.held = self.limits[self.first], self.first.tolist()
        self.tableau = np.zeros((1 + width + min(POOL, len(self.limits)), width + 1))
        self.y, self.edges = self.tableau[0, :width], self.tableau[1 : width + 1]
        self.y[:] = np.abs(program.cost)
        np.fill_diagonal(self.edges, 1.0)
        # Multipliers below the floor tie, and then the largest pivot wins.
        self.floor[~self.is_equation[self.first]] = 1e-10 * self.y.max() or 1.0
        self.urgency = np.where(self.is_equation, 1e9, 1.0)
        own = np.einsum("ij,ij->j", self.rows, self.rows)
        self.x, self.noise_weights = self.signs * self.corner, NOISE**2 * own / (own.max() or 1.0)

    def _take(self, excess: Vector, noise: float) -> None:
        width, tableau, held, y, floor = self.width, self.tableau, self.held, self.y, self.floor
        slopes, values, pooled = tableau[1:, :width], tableau[1:, width], tableau[width + 1 :]
        excess[self.first] = -np.inf
        pool = (excess * self.urgency).argpartition(-len(pooled))[-len(pooled) :]
        np.matmul(self._normals(pool) * self.signs, self.edges, out=pooled)
        before = self.signs * self.x - self.corner
        values[:width], values[width:] = before, np.minimum(-excess[pool], 1e100)
        limits, transposed = np.concatenate((self.first, pool)), tableau.T
        urgency = self.urgency[limits]
        for step in range(TAKEN):
            if not step % PIVOTS_PER_WEIGHING:  # the steepest edge
                weights = urgency / np.sqrt(np.einsum("ij,ij->i", slopes, slopes) + 1e-3)
            steepest = (values * weights).argmin()
            if not values.item(worst := steepest if values.item(steepest) < -noise else values.argmin()) < -noise / 2:
                break
            row = tableau[worst + 1].copy()
            pivot = row.item(place := (row[:width] / np.maximum(y, floor)).argmax())
            if not pivot > NOISE or floor.item(place) == np.inf:
                raise FloatingPointError("the limits contradict each other")
            row[place], held[place] = pivot - 1.0, limits.item(worst)
            if urgency.item(worst) > 1:
                floor[place] = np.inf
            blas.dger(-1.0 / pivot, row, tableau[:, place], 1, 1, transposed, 1, 1, 1)  # in place
        self.steps += step + 1
        self.x += self.signs * (values[:width] - before)

    def _recentre(self) -> None:
        inverse = self.edges[:, :-1]
        self.y += (self.residual * self.signs) @ inverse
        self.x += self.signs * (inverse @ self.shortfall)

    def _is_stationary(self) -> bool:
        if set(self.invented.tolist()).intersection(self.held):
            raise FloatingPointError("the optimum is far away, if there is one")
        self.y[(self.y < 0) & (self.floor < np.inf)] = 0.0
        return super()._is_stationary()
