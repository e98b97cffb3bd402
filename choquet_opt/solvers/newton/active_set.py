"""Newton steps on a guessed set of active constraints: quick from a good start, and exact at the bounds."""

import math

import numpy as np
from scipy.linalg import lapack

from choquet_opt.core.arrays import Vector
from choquet_opt.core.certificate import DUAL_TOLERANCE
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.gram import cholesky
from choquet_opt.solvers.newton.hessian import Hessian

Q = dict(steps=80, trace=0, stale=0.15, rel=0.5, few=10, shift=1e-11, rows=60, after=2.0, end=1e-9, snap=1e-8)
COUNT = dict(face=0, gram=0, fail=0, steps=0)


class Stuck(Exception):
    """The guesses do not settle, and the interior-point method must take over."""


class ActiveSet:
    """Each step frees the constraints whose multipliers have the wrong sign, then holds all that the step violates.

    Bounds and rows are treated alike, as limits on `levels` = (x, rows @ x). `held` is −1 at a lower limit, +1 at an
    upper one and 0 between. The rows are dense, and there must be few.
    """

    def __init__(self, program: Program, curves: Curves, settings: Settings) -> None:
        self.program, self.curves, self.settings = program, curves, settings
        self.width = len(program.cost)
        rows = program.rows.toarray()
        self.norms = np.sqrt((rows * rows).sum(axis=1))
        self.norms[self.norms == 0] = 1.0
        self.rows = rows / self.norms[:, None]
        self.sizes = np.abs(self.rows)
        self.lower = np.concatenate((program.lower, program.row_lower / self.norms))
        self.upper = np.concatenate((program.upper, program.row_upper / self.norms))
        self.movable = self.lower < self.upper
        self.reach = 1e-3
        self.face: tuple[bytes, Vector] | None = None

    def run(self, x: Vector, duals: Vector, hessian: Hessian | None) -> Solution:
        program, curves, width = self.program, self.curves, self.width
        self.x, self.y = np.minimum(np.maximum(x, program.lower), program.upper), duals * self.norms
        near = Q["snap"] * np.abs(self.x).max()
        self.x = np.where(self.x < program.lower + near, program.lower, self.x)
        self.z = curves.times(self.x) + curves.offset
        self.loss = float(curves.weights @ curves.value(self.z))
        if not math.isfinite(self.loss):
            raise Stuck
        self._measure()
        slack = np.concatenate((np.zeros(width), np.full(len(duals), 100 * near))) + self.room
        self.held = (self.levels >= self.upper - slack) * 1.0
        self.held[self.levels <= self.lower + slack] = -1.0
        self.held[width:][(self.y == 0) & self.movable[width:]] = 0.0
        self.hessian = hessian or Hessian(np.zeros_like(self.z))
        decrease, slow, idle = math.inf, False, 0
        for step in range(Q["steps"]):
            slopes = curves.weights * curves.slope(self.z)
            self.gradient = program.cost + curves.transposed_times(slopes)
            multipliers = np.concatenate((self.gradient - self.y @ self.rows, self.y))
            wrong = self.held * multipliers * self.movable
            objective = float(program.cost @ self.x) + self.loss + program.constant
            allowed = 0.03 * self.settings.tol * max(1.0, abs(objective))
            if Q["trace"]: print(step, f"{objective:.10g} dec={decrease:.1e} free={(self.held[:width]==0).sum()} rows={(self.held[width:]!=0).sum()} wrong={(wrong>0).sum()} {wrong.max():.1e} res={np.abs(multipliers[:width]*(self.held[:width]==0)).max():.1e}", self.feasible, COUNT)
            if decrease < 1e3 * allowed:
                magnitude = np.abs(program.cost) + np.abs(self.y) @ self.sizes + curves.magnitude(slopes)
                wrong[:width] -= 0.1 * DUAL_TOLERANCE * magnitude
                if self.feasible and wrong.max() <= 0 and self._is_stationary(multipliers, magnitude, allowed):
                    return Solution(Status.OPTIMAL, self.x, self.y / self.norms, curves.split(slopes), iterations=step, memory=self.hessian)
            if self.settings.deadline.expired:
                return Solution(Status.LIMIT, self.x if self.feasible else None, self.y / self.norms, iterations=step, message="time limit")
            COUNT["steps"] += 1
            self._refresh(slow)
            before, previous = self.held, decrease
            decrease = self._step(self._released(wrong))
            if decrease < 1e-22 * allowed and (before == self.held).all():
                idle += 1
                if idle > 2:
                    break
            slow = bool((before == self.held).all()) and decrease * min(1.0, decrease / (previous + 1e-300)) ** self._steps_per_hessian() > Q["end"] * allowed
        raise Stuck

    def _steps_per_hessian(self) -> float:
        """What a new Hessian and the steps after it cost, in steps with the old one."""
        rows, used = len(self.z), len(self.hessian.columns)
        return Q["after"] + rows * used * (2.0 + used / 50) / (1e5 + rows * (30 + 0.6 * self.width))

    def _measure(self) -> None:
        size = np.abs(self.x)
        self.levels = np.concatenate((self.x, self.rows @ self.x))
        self.room = np.concatenate((np.zeros(self.width), 1e-11 * (self.sizes @ size + self.reach)))
        self.feasible = bool((np.maximum(self.lower - self.levels, self.levels - self.upper) <= 10 * self.room).all())

    def _is_stationary(self, multipliers: Vector, magnitude: Vector, allowed: float) -> bool:
        residual = np.abs(multipliers[: self.width]) * (self.held[: self.width] == 0)
        if (residual > 0.3 * DUAL_TOLERANCE * magnitude).any():
            return False
        limit = np.where(multipliers > 0, self.lower, self.upper)
        distance = np.abs(self.levels - np.where(np.isinf(limit), 0.0, limit))
        return bool(np.abs(multipliers) @ distance <= allowed)

    def _refresh(self, slow: bool) -> None:
        """Start a new Hessian if the curvatures have moved far, or the old one makes slow progress."""
        curvatures = self.curves.weights * self.curves.curvature(self.z)
        drift = float(np.abs(curvatures - self.hessian.curvatures).sum())
        if drift > (0.0 if slow else Q["stale"] * curvatures.sum()):
            COUNT["gram"] += 1
            self.hessian, self.face = Hessian(curvatures), None

    def _released(self, wrong: Vector) -> Vector:
        """`held` without the worst of the constraints that push the wrong way. Too many at once upset the guess."""
        freed = (wrong > 0).nonzero()[0]
        most = max(Q["few"], int(Q["rel"] * np.count_nonzero(self.held == 0)))
        if len(freed) > most:
            freed = freed[np.argpartition(-wrong[freed], most)[:most]]
        held = self.held.copy()
        held[freed] = 0.0
        return held

    def _step(self, held: Vector) -> float:
        """Move to a feasible point that is better, and return the decrease that the slope promised."""
        wanted = (held[: self.width] == 0) | (self.held[: self.width] == 0)
        self.hessian = self.hessian.covering(wanted, self.curves.matrices)
        self.stiffness = float(self.hessian.block.trace()) / max(1, len(self.hessian.block)) or 1.0
        guess = held.copy()
        for _ in range(30):
            target, y, side = self._minimise(guess)
            if not side.any():
                break
            guess += side
        change = target - self.levels
        dx = change[: self.width]
        noise = 1e-13 * float(np.abs(self.gradient) @ np.abs(self.x)) + float(np.abs(y) @ self.room[self.width :])
        missed = np.maximum(self.lower - target, target - self.upper).max() > 1e-7 * (np.abs(target).max() + self.reach)
        if missed or (self.feasible and self.gradient @ dx + 0.5 * self.hessian.energy(dx) > noise):
            if not self.feasible:
                raise Stuck
            target, y, guess = self._cautious(held)
            dx = target[: self.width] - self.x

        dz, slope, length = self.curves.times(dx), float(self.gradient @ dx), 1.0
        linear = float(self.program.cost @ dx)
        while True:
            z = self.z + length * dz
            loss = float(self.curves.weights @ self.curves.value(z))
            rise = loss - self.loss + length * linear
            if rise <= 0.1 * length * slope + 10 * noise + 1e-13 * abs(loss) or (not self.feasible and loss < math.inf):
                break
            length *= 0.4
            if length < 1e-4:
                raise Stuck
        if length == 1.0:
            self.x, self.held = target[: self.width], guess
        else:
            self.x, self.held = self.x + length * dx, np.where(guess == self.held, guess, 0.0)
        self.y, self.z, self.loss = y * np.abs(self.held[self.width :]), z, loss
        self._measure()
        return abs(slope)

    def _cautious(self, held: Vector) -> tuple[Vector, Vector, Vector]:
        """The classical rule, which cannot go uphill: walk towards the minimum, holding each limit as it is met."""
        levels = self.levels
        for _ in range(30):
            target, y, side = self._minimise(held)
            crossed = side.nonzero()[0]
            if not len(crossed):
                return target, y, held
            limits = np.where(side[crossed] < 0, self.lower[crossed], self.upper[crossed])
            shares = np.maximum((limits - levels[crossed]) / (target - levels)[crossed], 0.0)
            levels = np.minimum(np.maximum(levels + shares.min() * (target - levels), self.lower), self.upper)
            met = shares <= shares.min() + 1e-12
            held[crossed[met]], levels[crossed[met]] = side[crossed[met]], limits[met]
        if levels is self.levels or not (levels - self.levels).any():
            raise Stuck
        return levels, y, held

    def _minimise(self, held: Vector) -> tuple[Vector, Vector, Vector]:
        """The minimum of the quadratic model with these limits held: its levels, multipliers and crossed limits."""
        width = self.width
        move = np.where(held != 0, np.where(held < 0, self.lower, self.upper), self.levels)
        x = move[:width].copy()
        move -= self.levels
        free, tight = (held[:width] == 0).nonzero()[0], held[width:].nonzero()[0]
        rows, y = self.rows[tight], np.zeros(len(self.y))
        y[tight] = self.y[tight]
        if len(free):
            pull = self.y[tight] @ rows - self.gradient
            pull[self.hessian.columns] -= self.hessian.block @ move[self.hessian.columns]
            shortfall = move[width:][tight] - rows @ move[:width]
            rows = rows[:, free]
            if self.face is None or self.face[0] != held.tobytes():
                self.face = held.tobytes(), self._factor(free, rows)
            factor, stiffness, across, coupling = self.face[1]
            step = lapack.dtrtrs(factor, pull[free] + stiffness * shortfall @ rows, 1)[0]
            for _ in range(2 if len(tight) else 0):  # the second pass removes the error of the ridge in `coupling`
                dy = lapack.dpotrs(coupling, shortfall - step @ across, 1)[0]
                y[tight] += dy
                step += across @ dy
            x[free] += lapack.dtrtrs(factor, step, 1, 1)[0]
        target = np.concatenate((x, self.rows @ x))
        side = ((target > self.upper + self.room) * 1.0 - (target < self.lower - self.room)) * (held == 0)
        return target, y, side

    def _factor(self, free: Vector, rows: Vector) -> tuple:
        """L with L Lᵀ = H + stiffness AᵀA on the free columns, L⁻¹Aᵀ, and the factor of its Gram matrix."""
        COUNT["face"] += 1
        stiffness = self.stiffness

        def assemble():
            matrix = self.hessian.on(free, self.width)
            matrix += rows.T @ (stiffness * rows)
            return matrix.T

        factor, _ = cholesky(assemble, 1e-14 * stiffness, Q["shift"])
        if not len(rows):
            return factor, stiffness, None, None
        across = lapack.dtrtrs(factor, rows.T, 1)[0]
        return factor, stiffness, across, cholesky(lambda: (across.T @ across).T, 1e-13 / stiffness, 1e-12)[0]
