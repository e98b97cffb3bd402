"""The dual simplex method on a dense tableau, for a linear objective."""

import numpy as np
from scipy.linalg import blas

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.solvers.newton.dual_method import NOISE, DualMethod

POOL, TAKEN = 80, 80
"""A pass over all rows puts so many of the tightest in the tableau, and at most so many pivots follow."""
PIVOTS_PER_WEIGHING = 4
FAR = 1e2
"""A missing bound is invented, this many times as far out as the farthest limit."""


class DualSimplex(DualMethod):
    """Starts with each column at the bound that its cost prefers, and swaps a held limit for a violated one.

    The tableau has a column for the slack of each held limit, and a last one for the values. Its rows are the
    objective, and the slacks of a pool of limits and of the `first` limits of the `loose` columns. Between passes only
    the last remain, as the `edges` along which those columns move.

    Vertices swing far about the optimum, so the pool is of the limits that are tightest at a running mean of them.
    """

    def _begin(self) -> None:
        program, width = self.program, self.width
        is_upper = (program.cost < 0) | ((program.cost == 0) & (program.lower == -np.inf))
        self.signs, self.first = 1.0 - 2.0 * is_upper, np.arange(width) + is_upper * self.factors.shape[1]
        self.invented = self.first[self.limits[self.first] == -np.inf]
        self.limits[self.invented] = -FAR * (np.abs(self.limits[self.limits > -np.inf]).max(initial=0.0) or 1.0)
        self.corner, self.held = self.limits[self.first], self.first.tolist()
        self.is_first = np.zeros(len(self.limits), dtype=bool)
        self.is_first[self.first] = True
        self.loose, self.edges = self.first[:0], np.zeros((0, width))
        self.y = np.abs(program.cost)
        # Multipliers below the floor tie, and then the largest pivot wins. The values never win.
        self.floor = np.full(width + 1, np.inf)
        self.floor[:width][~self.is_equation[self.first]] = 1e-10 * self.y.max() or 1.0
        own = np.vecdot(self.rows.T, self.rows.T)
        self.noise_weights = own * (NOISE**2 / (own.max() or 1.0))
        self.equations = self.is_equation.nonzero()[0]
        normals = self._normals(self.equations)
        central = self.x + (self.limits[self.equations] - normals @ self.x) @ normals / 2  # each comes with its twin
        self.tightness, self.x = self._excess(central), self.signs * self.corner

    def _take(self, excess: Vector, noise: float) -> None:
        width, held, floor, loose = self.width, self.held, self.floor, self.loose
        if self.steps:
            self.tightness = 0.4 * self.tightness + 0.6 * excess
        rank = self.tightness.copy()
        rank[self.equations] = np.where(excess[self.equations] > noise, np.inf, -np.inf)
        rank[excess.argmax()] = np.inf
        rank[places := np.array(held)] = rank[self.first] = -np.inf
        pool = rank.argpartition(-min(POOL, len(rank)))[-POOL:]
        pool = pool[rank[pool] > -np.inf]
        limits, before = np.concatenate((self.first[loose], pool)), self.signs * self.x - self.corner
        tableau = np.empty((1 + len(limits), width + 1))
        np.concatenate(
            (self.y[None], self.edges, self._along_edges(self._normals(pool), places)), out=tableau[:, :width]
        )
        np.concatenate(((0.0,), before[loose], -excess[pool]), out=tableau[:, width])
        y, slopes, values, transposed = tableau[0], tableau[1:], tableau[1:, width], tableau.T
        urgency, least = np.where(self.is_equation[limits], 1e9, 1.0), np.full(slopes.shape, 1e-100)
        for step in range(TAKEN):
            positive = np.maximum(y, floor)
            if not step % PIVOTS_PER_WEIGHING:  # a limit's violation times its weight is about what it would gain
                rates = np.reciprocal(positive + 0.03 * blas.dasum(y, width) / width)
                weights = urgency / np.maximum(slopes, least).dot(rates)
            best = (values * weights).argmin()
            if not values.item(worst := best if values.item(best) < -noise else values.argmin()) < -noise / 2:
                break
            row = slopes[worst].copy()
            pivot = row.item(place := (row / positive).argmax())
            if not pivot > NOISE or floor.item(place) == np.inf:
                raise FloatingPointError("the limits contradict each other")
            column = transposed[place].copy()
            row[place], column[worst + 1] = pivot - 1.0, pivot + 1.0
            held[place], limits[worst] = limits.item(worst), held[place]
            if urgency.item(worst) > 1:
                floor[place], urgency[worst], weights[worst] = np.inf, 1.0, 0.0
            blas.dger(-1.0 / pivot, row, column, 1, 1, transposed, 1, 1, 1)  # in place
        self.steps += step + 1
        kept, after = self.is_first[limits].nonzero()[0], np.zeros(width)
        self.y, self.loose, self.edges = y[:width], limits[kept] % self.factors.shape[1], slopes[kept, :width]
        after[self.loose] = values[kept]
        self.x += self.signs * (after - before)

    def _along_edges(self, normals: Matrix, held: Indices) -> Matrix:
        """How fast each normal·x changes with the slack of each held limit."""
        by_column = normals.T * self.signs[:, None]
        rates = by_column.take(held % self.factors.shape[1], axis=0, mode="clip")
        rates[~self.is_first[held]] = 0.0
        rates += self.edges.T @ by_column[self.loose]
        return rates.T

    def _recentre(self) -> None:
        inverse = self._along_edges(np.eye(self.width), np.array(self.held))
        self.y += self.residual @ inverse
        self.x += inverse @ self.shortfall

    def _is_stationary(self) -> bool:
        if set(self.invented.tolist()).intersection(self.held):
            raise FloatingPointError("the optimum is far away, if there is one")
        self.y[(self.y < 0) & (self.floor[:-1] < np.inf)] = 0.0
        return super()._is_stationary()
