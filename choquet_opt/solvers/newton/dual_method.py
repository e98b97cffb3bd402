"""What the dual methods share: few columns, any number of dense rows, and limits taken in as they are violated."""

import math
from abc import ABC, abstractmethod

import numpy as np

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.certificate import DUAL_TOLERANCE
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status
from choquet_opt.solvers.newton.curves import Curves

MOST_CENTRES = 8
NOISE, HARMLESS = 1e-11, 1e-9


class DualMethod(ABC):
    """Keeps `x` optimal under the `held` limits, with multipliers `y` ≥ 0, until it meets all the others too.

    A step costs O(K²) for K columns, so rows that never bind cost next to nothing. Each limit reads normal·x ≥ limit,
    with a normal of length one: first the lower sides of all columns and rows, then their upper sides.
    """

    noise_weights: Vector
    """Of the squares of x, in the square of a violation that is rounding error."""

    def __init__(self, program: Program, curves: Curves, settings: Settings, guess: Vector) -> None:
        self.program, self.curves, self.deadline = program, curves, settings.deadline
        self.width = width = len(program.cost)
        self.rows = program.dense_rows()
        norms = np.concatenate((np.ones(width), np.sqrt(np.einsum("ij,ij->i", self.rows, self.rows))))
        norms[norms == 0] = 1.0
        self.factors = 1.0 / np.array((norms, -norms))
        self.limits = np.concatenate((program.lower, program.row_lower, program.upper, program.row_upper))
        self.limits *= self.factors.ravel()
        self.is_equation = self.limits == -np.concatenate((self.limits[len(norms) :], self.limits[: len(norms)]))
        self.x, self.steps, self.slopes = guess.copy(), 0, curves.offset[:0]
        self.held: list[int] = []
        self.y, self.floor = np.zeros(width), np.full(width, np.inf)
        """The multipliers; and next to nothing where one must stay positive, otherwise infinity."""

    @abstractmethod
    def _begin(self) -> None:
        """Go to a point that is optimal under no limits, or under some that are easy to hold."""

    @abstractmethod
    def _take(self, excess: Vector, noise: float) -> None:
        """Take in some of the limits, given by how much each is violated."""

    @abstractmethod
    def _recentre(self) -> None:
        """Remove the `residual` and the `shortfall`."""

    def run(self) -> Solution:
        """Optimal, converged but still to be checked, stopped, or failed. No point before the last is feasible."""
        try:
            self._begin()
            for _ in range(MOST_CENTRES):
                while self._take_violated():
                    pass
                if self._is_stationary():
                    # Beside one huge value, a real violation among the small ones passes for rounding error.
                    return self._solution(Status.OPTIMAL if self._noise() <= HARMLESS else Status.CONVERGED)
                self._recentre()
        except TimeoutError as limit:
            return Solution(Status.LIMIT, iterations=self.steps, message=str(limit))
        except FloatingPointError:
            return Solution(Status.FAILED, iterations=self.steps)
        return self._solution(Status.FAILED)

    def _noise(self) -> float:
        """A violation that is rounding error, even in a limit on the column with the smallest unit."""
        return math.sqrt(self.noise_weights @ (self.x * self.x))

    def _normals(self, limits: Indices) -> Matrix:
        rows = limits % self.factors.shape[1] - self.width
        normals = self.rows.T.take(rows, axis=1, mode="clip") if len(self.rows) else np.empty((self.width, len(rows)))
        if len(bounds := (rows < 0).nonzero()[0]):
            normals[:, bounds] = 0.0
            normals[rows[bounds], bounds] = 1.0
        normals *= self.factors.take(limits)
        return normals.T

    def _excess(self, x: Vector) -> Vector:
        return self.limits - (np.concatenate((x, self.rows.dot(x))) * self.factors).ravel()

    def _measure(self) -> None:
        """The held `normals`, the curves' `slopes`, and the `residual` and `shortfall` that must come to zero."""
        curves, held = self.curves, np.array(self.held, dtype=np.int64)
        self.normals = self._normals(held)
        self.residual = self.program.cost - self.y[: len(held)] @ self.normals
        if curves.spans:
            self.slopes = curves.weights * curves.slope(curves.times(self.x) + curves.offset)
            self.residual += curves.transposed_times(self.slopes)
        self.shortfall = np.zeros(self.width)
        self.shortfall[: len(held)] = self.limits[held] - self.normals @ self.x

    def _take_violated(self) -> bool:
        """One pass over all limits. False if none is violated."""
        self.deadline.check()
        excess, noise = self._excess(self.x), self._noise()
        if not math.isfinite(noise) or self.steps > 100 + 10 * self.width:
            raise FloatingPointError("the active set does not settle")
        held = np.array(self.held, dtype=np.int64)
        excess[held] = excess[held[self.is_equation[held]] - self.factors.shape[1]] = 0.0  # an equation's twin too
        if not excess.max() > noise:
            return False
        self._take(excess, noise)
        return True

    def _is_stationary(self) -> bool:
        """Whether the held limits are met, and `dual_bound` will take the reduced costs for rounding."""
        self.y[np.abs(self.y) < NOISE * np.abs(self.y).max()] = 0.0
        self._measure()
        magnitude = np.abs(self.program.cost) + self.curves.magnitude(self.slopes)
        magnitude += np.abs(self.y[: len(self.held)]) @ np.abs(self.normals)
        met = np.abs(self.shortfall).max() <= 0.1 * self._noise()
        return bool(met and (np.abs(self.residual) <= 0.1 * DUAL_TOLERANCE * magnitude).all())

    def _solution(self, status: Status) -> Solution:
        held, levels = np.array(self.held, dtype=np.int64), self.factors.shape[1]
        places, factors = held % levels, self.factors.take(held)
        x, at_bound = np.minimum(np.maximum(self.x, self.program.lower), self.program.upper), places < self.width
        x[places[at_bound]] = (self.limits[held] * factors)[at_bound]
        duals = np.zeros(levels)
        duals[places] = self.y[: len(held)] * factors
        return Solution(status, x, duals[self.width :], self.curves.split(self.slopes), iterations=self.steps)
