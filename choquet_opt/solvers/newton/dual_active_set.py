"""Goldfarb and Idnani's dual method, for a quadratic objective over few columns and any number of rows."""

import math

import numpy as np
from scipy.linalg import blas, lapack, qr_delete

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.certificate import DUAL_TOLERANCE
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status
from choquet_opt.solvers.newton.cholesky import cholesky
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.gram import Gram

RIDGE = 1e-10
"""As a share of each column's curvature."""
MOST_CENTRES = 8
POOL, TAKEN = 48, 8
"""A pass over all rows keeps so many of the most violated, and at most so many of those are taken before the next."""
NOISE = 1e-11


class DualActiveSet:
    """Starts at the unconstrained minimum, and takes in one violated limit at a time, keeping the multipliers ≥ 0.

    A step costs O(K²) for K columns, so rows that never bind cost next to nothing. Each limit reads normal·x ≥ limit,
    with a normal of length one: first the lower sides of all columns and rows, then their upper sides. A ridge makes
    the objective strictly convex, and moving its centre to each answer removes it again. With H for the Hessian plus
    ridge and A for the normals of the `held` limits, `basis`ᵀ H `basis` = I and `basis`ᵀ Aᵀ = `triangle`.
    """

    def __init__(self, program: Program, curves: Curves, settings: Settings, guess: Vector) -> None:
        self.program, self.curves, self.deadline = program, curves, settings.deadline
        self.width = width = len(program.cost)
        self.rows = program.dense_rows()
        norms = np.concatenate((np.ones(width), np.sqrt(np.einsum("ij,ij->i", self.rows, self.rows))))
        norms[norms == 0] = 1.0
        self.factors = 1.0 / np.stack((norms, -norms))
        self.limits = np.concatenate((program.lower, program.row_lower, program.upper, program.row_upper))
        self.limits *= self.factors.ravel()
        self.x, self.steps = guess.copy(), 0
        self.held: list[int] = []
        self.y, self.floor = np.zeros(width), np.full(width, np.inf)
        """The multipliers; and next to nothing where one must stay positive, otherwise infinity."""
        self.triangle = np.eye(width, order="F")

    def run(self) -> Solution:
        """Optimal, stopped by the deadline, or failed. No point before the last is feasible."""
        try:
            self._factor()
            self._measure()
            self._recentre()
            for _ in range(MOST_CENTRES):
                while self._take_violated():
                    pass
                if self._is_stationary():
                    return self._solution(Status.OPTIMAL)
                self._recentre()
        except TimeoutError as limit:
            return Solution(Status.LIMIT, iterations=self.steps, message=str(limit))
        except FloatingPointError:
            return Solution(Status.FAILED, iterations=self.steps)
        return self._solution(Status.FAILED)

    def _factor(self) -> None:
        curves = self.curves
        hessian = Gram(curves.matrices, self.width)(curves.weights * curves.curvature(curves.offset), self.deadline)
        own, typical = hessian.diagonal(), hessian.trace() / self.width or 1.0
        own = np.where(own > 1e-26 * typical, own, typical)
        self.noise_weights = NOISE**2 * own / own.max()
        factor = cholesky(lambda: hessian.copy("F"), RIDGE * own, 1e-15, self.deadline)[0]
        self.basis = lapack.dtrtri(np.tril(factor).T, overwrite_c=1)[0]

    def _noise(self) -> float:
        """A violation that is rounding error, even in a limit on the column with the smallest unit."""
        return math.sqrt(self.noise_weights @ (self.x * self.x))

    def _normals(self, limits: Indices) -> Matrix:
        rows = limits % self.factors.shape[1] - self.width
        normals, is_row = np.zeros((len(limits), self.width)), rows >= 0
        normals[is_row], normals[~is_row, rows[~is_row]] = self.rows[rows[is_row]], 1.0
        normals *= self.factors.take(limits)[:, None]
        return normals

    def _measure(self) -> None:
        """The held `normals`, the curves' `slopes`, and the `residual` and `shortfall` that must come to zero."""
        curves, held = self.curves, np.array(self.held, dtype=np.int64)
        self.normals = self._normals(held)
        self.slopes = curves.weights * curves.slope(curves.times(self.x) + curves.offset)
        self.residual = self.program.cost + curves.transposed_times(self.slopes) - self.y[: len(held)] @ self.normals
        self.shortfall = np.zeros(self.width)
        self.shortfall[: len(held)] = self.limits[held] - self.normals @ self.x

    def _recentre(self) -> None:
        """With the ridge centred here, go to the minimum on the held limits, less any that then push the wrong way."""
        while True:
            count, move = len(self.held), -self.residual @ self.basis
            change = blas.dtrsv(self.triangle, self.shortfall, trans=1) - move
            change[count:] = 0.0
            self.y += blas.dtrsv(self.triangle, change)
            self.x += self.basis @ (move + change)
            signed = self.y * (self.floor < 1)
            if not signed.min() < -NOISE * np.abs(self.y).max():
                return
            self._release(int(signed.argmin()))
            self._measure()

    def _take_violated(self) -> bool:
        """One pass over all limits. False if none is violated."""
        self.deadline.check()
        excess = self.limits - (np.concatenate((self.x, self.rows @ self.x)) * self.factors).ravel()
        noise = self._noise()
        if not math.isfinite(noise) or self.steps > 100 + 10 * self.width:
            raise FloatingPointError("the active set does not settle")
        held = np.array(self.held, dtype=np.int64)
        excess[held] = excess[held[self.floor[: len(held)] > 1] - self.factors.shape[1]] = 0.0  # an equation's twin too
        pool = (excess > noise).nonzero()[0]
        if not len(pool):
            return False
        if len(pool) > POOL:
            pool = pool[excess[pool].argpartition(-POOL)[-POOL:]]
        normals, limits, excess = self._normals(pool), self.limits[pool], excess[pool]
        for _ in range(TAKEN):
            if not (most := excess.item(worst := excess.argmax())) > noise:
                break
            self._hold(pool.item(worst), normals[worst], most)
            limits[worst] = -np.inf
            excess = limits - normals.dot(self.x)
        return True

    def _hold(self, limit: int, normal: Vector, excess: float) -> None:
        """Raise this limit's multiplier until it is met, releasing each other one whose multiplier reaches zero."""
        multiplier = 0.0
        while True:
            self.steps += 1
            count, image = len(self.held), normal.dot(self.basis)
            free, rest = self.basis[:, count:], image[count:].copy()
            direction, energy = free.dot(rest), float(rest.dot(rest))
            image[count:] = 0.0
            length = excess / energy if energy > 1e-24 * image.dot(image) else math.inf
            fall = blas.dtrsv(self.triangle, image)
            rates = fall / np.maximum(self.y, self.floor)
            rate = rates.item(first := rates.argmax())
            if is_blocked := rate * length > 1:
                length = 1 / rate
            if not length < math.inf:
                raise FloatingPointError("the limits contradict each other")
            self.y, self.x = blas.daxpy(fall, self.y, a=-length), blas.daxpy(direction, self.x, a=length)
            multiplier, excess = multiplier + length, excess - length * energy
            if not is_blocked:
                break
            self._release(int(first))
        # A reflection of the free columns leaves only the first of them with any part along the normal.
        size = math.copysign(math.sqrt(energy), rest[0])
        rest[0] = head = rest.item(0) + size
        blas.dger(-1 / (size * head), blas.daxpy(free[:, 0], direction, a=size), rest, a=free, overwrite_a=1)
        image[count] = -size
        self.triangle[:, count], self.y[count] = image, multiplier
        if self.limits[limit] != -self.limits[limit - self.factors.shape[1]]:
            self.floor[count] = 1e-300
        self.held.append(limit)

    def _release(self, place: int) -> None:
        last = len(self.held) - 1
        qr_delete(self.basis, self.triangle[:, : last + 1], place, 1, "col", True, False)  # rotates both in place
        self.triangle[:, last], self.triangle[last, last] = 0.0, 1.0
        self.y[place:last], self.y[last] = self.y[place + 1 : last + 1], 0.0
        self.floor[place:last], self.floor[last] = self.floor[place + 1 : last + 1], np.inf
        del self.held[place]

    def _is_stationary(self) -> bool:
        """Whether the held limits are met, and `dual_bound` will take the reduced costs for rounding."""
        self.y[np.abs(self.y) < NOISE * np.abs(self.y).max()] = 0.0
        self._measure()
        magnitude = np.abs(self.program.cost) + self.curves.magnitude(self.slopes)
        magnitude += np.abs(self.y[: len(self.held)]) @ np.abs(self.normals)
        met = np.abs(self.shortfall).max() <= self._noise()
        return bool(met and (np.abs(self.residual) <= 0.1 * DUAL_TOLERANCE * magnitude).all())

    def _solution(self, status: Status) -> Solution:
        held, levels = np.array(self.held, dtype=np.int64), self.factors.shape[1]
        places, factors = held % levels, self.factors.take(held)
        x, at_bound = np.minimum(np.maximum(self.x, self.program.lower), self.program.upper), places < self.width
        x[places[at_bound]] = (self.limits[held] * factors)[at_bound]
        duals = np.zeros(levels)
        duals[places] = self.y[: len(held)] * factors
        return Solution(status, x, duals[self.width :], self.curves.split(self.slopes), iterations=self.steps)
