"""Newton steps on a guessed set of active constraints: quick from a good start, and exact at the bounds."""

import math

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.certificate import DUAL_TOLERANCE
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.face import Face
from choquet_opt.solvers.newton.hessian import Hessian
from choquet_opt.solvers.newton.interior import AIM
from choquet_opt.solvers.newton.perfect_fit import perfect_fit

MOST_STEPS = 80
MOST_GUESSES = 30
MOST_STRETCHES = 6
FAR = 0.01
"""A step that gains more than this share of the loss began far from the optimum."""
STALE = 0.2
"""The change in the curvatures, as a share of their sum, past which a Hessian is not worth a try."""


class ActiveSet:
    """Each step frees the constraints whose multipliers have the wrong sign, then holds all that the step would cross.

    Bounds and rows are treated alike, as limits on `levels` = (x, rows @ x). `held` is −1 at a lower limit, +1 at an
    upper one and 0 between. The rows are dense, so there must be few. The Hessian is kept while it serves.
    """

    def __init__(
        self, program: Program, curves: Curves, settings: Settings, x: Vector, duals: Vector, hessian: Hessian | None
    ) -> None:
        self.program, self.curves, self.settings = program, curves, settings
        self.width = width = len(program.cost)
        rows = program.dense_rows()
        self.norms = np.sqrt((rows * rows).sum(axis=1))
        self.norms[self.norms == 0] = 1.0
        self.rows = rows / self.norms[:, None]
        self.sizes = np.abs(self.rows)
        self.lower = np.concatenate((program.lower, program.row_lower / self.norms))
        self.upper = np.concatenate((program.upper, program.row_upper / self.norms))
        self.movable = self.lower < self.upper

        near = 1e-8 * np.abs(x).max()  # an interior point stops this short of its limits
        self._move_to(np.where(x < program.lower + near, program.lower, np.minimum(x, program.upper)))
        self.z = curves.times(self.x) + curves.offset
        self.loss = float(curves.weights @ curves.value(self.z))
        slack = self.room.copy()
        slack[width:] += 100 * near
        self.held = np.where(self.levels <= self.lower + slack, -1.0, self.levels >= self.upper - slack)
        self.held[width:][(duals == 0) & self.movable[width:]] = 0.0
        self.y = duals * self.norms * np.abs(self.held[width:])
        self.hessian = hessian or Hessian(np.zeros_like(self.z))
        self.face: Face | None = None
        limits = np.concatenate((self.lower, self.upper))
        self.is_cone = not limits[np.isfinite(limits)].any()

    def run(self) -> Solution:
        """Optimal, stopped by the deadline, or failed with no point."""
        program, curves, width = self.program, self.curves, self.width
        decrease, push, slow, idle, step = math.inf, 0.0, False, 0, 0
        while step < MOST_STEPS and idle < 3 and math.isfinite(self.loss):
            is_far = decrease > FAR * abs(self.loss)
            if is_far and self.is_cone and self.feasible:
                self._stretch()
            slopes = curves.weights * curves.slope(self.z)
            self.gradient = program.cost + curves.transposed_times(slopes)
            objective = float(program.cost @ self.x) + self.loss + program.constant
            allowed = AIM * self.settings.tol * max(1.0, abs(objective))
            if not step and not self.x.any():  # a column in no curve, such as a scale, would block the others
                self.held[:width][(self.gradient == program.cost) & self.movable[:width]] = 0.0
            multipliers, wrong = self._multipliers()
            # On a quadratic, the step that finds the right face ends at the optimum, however long it was.
            last_push, push = push, float(np.where(self.held, wrong, np.abs(multipliers)).max())
            if decrease < 1e3 * allowed or push < 1e-6 * last_push:
                magnitude = np.abs(program.cost) + curves.magnitude(slopes)
                # A column with no cost that stands in one row is in balance only if that row's dual is exactly zero.
                self.y[np.abs(self.y) < 1e-11 * magnitude.max()] = 0.0
                multipliers, wrong = self._multipliers()
                magnitude += np.abs(self.y) @ self.sizes
                wrong[:width] -= 0.1 * DUAL_TOLERANCE * magnitude
                if self.feasible and wrong.max() <= 0 and self._is_stationary(multipliers, magnitude, allowed):
                    duals, parts = self.y / self.norms, curves.split(slopes)
                    return Solution(Status.OPTIMAL, self.x, duals, parts, iterations=step, memory=self.hessian)
            vanished = self.feasible and abs(objective - program.constant) <= 1e-3 * allowed
            if vanished and (perfect := perfect_fit(program, self.x, objective, 1e-3 * allowed, step)):
                return perfect
            self._refresh(slow)
            # A column that depends on the free ones shares their error, and freeing it would only cost a new face.
            blur = 0.0 if is_far or idle else float(np.abs(multipliers[:width] * (self.held[:width] == 0)).max())
            before, previous = self.held, decrease
            try:
                self.settings.deadline.check()
                step += 1
                decrease = self._step(self._released(wrong - blur))
            except TimeoutError as limit:
                x = self.x if self.feasible else None
                return Solution(Status.LIMIT, x, self.y / self.norms, iterations=step, message=str(limit))
            except FloatingPointError:
                break
            settled = bool((before == self.held).all())
            idle += settled and decrease < 1e-22 * allowed
            rate = min(1.0, decrease / (previous + 1e-300))
            slow = settled and decrease * rate ** self._steps_per_hessian() > 1e-9 * allowed
        return Solution(Status.FAILED, iterations=step)

    def _stretch(self) -> None:
        """Within a cone, every multiple of the point is feasible. Go to the best, at O(rows) for each Newton step."""
        curves, linear, factor = self.curves, float(self.program.cost @ self.x), 1.0
        ray = self.z - curves.offset
        weighted, z = curves.weights * ray, self.z
        for _ in range(MOST_STRETCHES):
            change = float(-(linear + weighted @ curves.slope(z)) / ((weighted * ray) @ curves.curvature(z)))
            if not (abs(change) > 0.02 * factor and -0.9 * factor < change < 10 * factor):
                break
            factor += change
            z = factor * ray + curves.offset
        if factor != 1 and (loss := float(curves.weights @ curves.value(z))) + (factor - 1) * linear < self.loss:
            self.z, self.loss = z, loss
            self._move_to(factor * self.x)

    def _multipliers(self) -> tuple[Vector, Vector]:
        """Those of all limits, and how hard each held one pushes the wrong way."""
        multipliers = np.concatenate((self.gradient - self.y @ self.rows, self.y))
        return multipliers, self.held * multipliers * self.movable

    def _move_to(self, x: Vector) -> None:
        self.x = x
        self.levels = np.concatenate((x, self.rows @ x))
        self.room = np.concatenate((np.zeros(self.width), 1e-11 * (self.sizes @ np.abs(x)) + 1e-14))
        self.feasible = bool((np.maximum(self.lower - self.levels, self.levels - self.upper) <= 10 * self.room).all())

    def _is_stationary(self, multipliers: Vector, magnitude: Vector, allowed: float) -> bool:
        """Whether `dual_bound` will take the reduced costs for rounding, and charge at most `allowed` for them."""
        residual = np.abs(multipliers[: self.width]) * (self.held[: self.width] == 0)
        if (residual > 0.3 * DUAL_TOLERANCE * magnitude).any():
            return False
        limit = np.where(multipliers > 0, self.lower, self.upper)
        return bool(np.abs(multipliers) @ np.abs(self.levels - np.where(np.isinf(limit), 0.0, limit)) <= allowed)

    def _steps_per_hessian(self) -> float:
        """What a new Hessian and the steps after it cost, in steps with the old one."""
        rows, used = len(self.z), len(self.hessian.columns)
        return 2.0 + rows * used * (2.0 + used / 50) / (1e5 + rows * (30 + 0.6 * self.width))

    def _refresh(self, slow: bool) -> None:
        """Start a new Hessian if the curvatures have moved far, or the old one makes slow progress."""
        curvatures = self.curves.weights * self.curves.curvature(self.z)
        drift = float(np.abs(curvatures - self.hessian.curvatures).sum())
        if drift > (0.0 if slow else STALE * curvatures.sum()):
            self.hessian, self.face = Hessian(curvatures), None

    def _released(self, wrong: Vector) -> Vector:
        """`held` without the worst of the constraints that push the wrong way. Too many at once upset the guess."""
        freed = (wrong > 0).nonzero()[0]
        most = max(30, int(np.count_nonzero(self.held == 0)) // 2)
        if len(freed) > most:
            freed = freed[np.argpartition(-wrong[freed], most)[:most]]
        held = self.held.copy()
        held[freed] = 0.0
        return held

    def _step(self, held: Vector) -> float:
        """Move to a better feasible point, and return the decrease that the slope promised."""
        width = self.width
        self.hessian = self.hessian.covering(held[:width] == 0, self.curves.matrices, self.settings.deadline)
        guess = held.copy()
        for _ in range(MOST_GUESSES):
            target, y, crossed = self._minimise(guess)
            if not crossed.any():
                break
            guess += crossed
        dx = target[:width] - self.x
        noise = 1e-13 * float(np.abs(self.gradient) @ np.abs(self.x)) + float(np.abs(y) @ self.room[width:])
        violation = np.maximum(self.lower - target, target - self.upper).max()
        missed = crossed.any() or not violation <= 1e-7 * np.abs(target).max() + 1e-10
        if missed or (self.feasible and self.gradient @ dx + 0.5 * dx @ self.hessian.times(dx) > noise):
            if not self.feasible:
                raise FloatingPointError("no feasible guess")
            target, y, guess = self._walk(held)
            dx = target[:width] - self.x

        slope = float(self.gradient @ dx)
        length = self._search(dx, slope if self.feasible else math.inf, 10 * noise)
        self.held = guess if length == 1.0 else np.where(guess == self.held, guess, 0.0)
        self.y = y * np.abs(self.held[width:])
        self._move_to(target[:width] if length == 1.0 else self.x + length * dx)
        return abs(slope)

    def _search(self, dx: Vector, slope: float, noise: float) -> float:
        """Move the arguments along dx by Armijo's rule."""
        dz, linear, length = self.curves.times(dx), float(self.program.cost @ dx), 1.0
        while length > 1e-4:
            z = self.z + length * dz
            loss = float(self.curves.weights @ self.curves.value(z))
            if loss - self.loss + length * linear < 0.1 * length * slope + noise + 1e-13 * abs(self.loss) + 1e-300:
                self.z, self.loss = z, loss
                return length
            length *= 0.4
        raise FloatingPointError("no step decreases the objective")

    def _walk(self, held: Vector) -> tuple[Vector, Vector, Vector]:
        """The classical rule, which cannot go uphill: walk towards the minimum, holding each limit as it is met."""
        levels = self.levels
        for _ in range(MOST_GUESSES + self.width // 8):
            target, y, sides = self._minimise(held)
            crossed = sides.nonzero()[0]
            if not len(crossed):
                return target, y, held
            limits = np.where(sides[crossed] < 0, self.lower[crossed], self.upper[crossed])
            shares = np.maximum((limits - levels[crossed]) / (target - levels)[crossed], 0.0)
            levels = np.minimum(np.maximum(levels + shares.min() * (target - levels), self.lower), self.upper)
            met = shares <= shares.min() + 1e-12
            held[crossed[met]], levels[crossed[met]] = sides[crossed[met]], limits[met]
        return levels, y, held

    def _minimise(self, held: Vector) -> tuple[Vector, Vector, Vector]:
        """The minimum of the quadratic model with these limits held: its levels, multipliers and crossed limits."""
        self.settings.deadline.check()
        width = self.width
        target = np.where(held != 0, np.where(held < 0, self.lower, self.upper), self.levels)
        move = target - self.levels
        is_free, tight = held[:width] == 0, held[width:].nonzero()[0]
        y = self.y * np.abs(held[width:])
        if is_free.any():
            if self.face is None or not self.face.narrow(is_free, tight):
                self.face = Face(self.hessian, is_free.nonzero()[0], tight, self.rows, self.settings.deadline)
            pull = y @ self.rows - self.gradient
            if move[:width].any():
                pull -= self.hessian.times(move[:width])
            step, change = self.face.solve(pull, (move[width:] - self.rows @ move[:width])[tight])
            target[self.face.columns] += step
            y[tight] += change
        target[width:] = self.rows @ target[:width]
        return target, y, ((target > self.upper + self.room) * 1.0 - (target < self.lower - self.room)) * (held == 0)
