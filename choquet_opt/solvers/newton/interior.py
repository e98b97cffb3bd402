"""A primal-dual interior-point method with Mehrotra's corrector, from an infeasible start."""

import copy
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.certificate import DUAL_TOLERANCE, dual_bound
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.newton.constraints import Constraints
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.directions import Directions
from choquet_opt.solvers.newton.gram import canonical
from choquet_opt.solvers.newton.iterate import Iterate
from choquet_opt.solvers.newton.perfect_fit import perfect_fit
from choquet_opt.solvers.newton.systems import Kept, NormalSystem, System, cheapest_system

MOST_STEPS = 300
PATIENCE, WARM_PATIENCE = 25, 4
"""Steps without progress before giving up."""
MOST_CORRECTIONS = 5
ROUGH_STEPS = 12
"""Early steps that may use a single-precision factor, with rows soft enough for it."""
FRAME_ENTRIES = 100_000
"""A larger program keeps no frame: it would hold much memory, and save little beside the steps."""
STALE = 0.02
"""The change in the curvatures, as a share of their sum, up to which a costly Hessian is kept while the steps gain."""
FEASIBILITY = 1e-9
AIM = 0.03
"""The share of the tolerance at which to stop."""


class Frame(NamedTuple):
    """What a run sets up from the matrices and limits alone. Solves may share it, as each factors its own copy."""

    rows: Constraints
    system: NormalSystem


class InteriorPoint:
    """Minimises the program under G x − s = h, s ≥ 0, following s·y = μ down to zero.

    Each step is proximal in both x and y: a ridge stops x running off where the objective is flat, and no row weighs
    more than if its slack were `softness` times its terms. So an equality is just a heavy row, and redundant rows or
    an empty interior do no harm.
    """

    def __init__(
        self,
        program: Program,
        curves: Curves,
        settings: Settings,
        guess: tuple[Vector, Vector] | None,
        bold: bool,
        system_for: Callable[[list[Matrix], Matrix], System] = cheapest_system,
        memory: Frame | Kept | None = None,
    ) -> None:
        frame = memory if isinstance(memory, Frame) else None
        self.program, self.curves, self.settings = program, curves, settings
        self.bold, self.system_for = bold, system_for
        self.rows = frame.rows if frame else Constraints(program, curves)
        self.count = self.rows.inequalities
        self.point = point = Iterate(program, curves, self.rows, guess)
        jacobian = canonical(point.jacobian) if self.rows.bends else point.jacobian
        self.system = copy.copy(frame.system) if frame else system_for(curves.matrices, jacobian)
        self.frame = frame
        if isinstance(memory, Kept) and isinstance(self.system, NormalSystem):
            self.system.kept = memory
        is_light = self.rows.matrix.size + curves.entries <= FRAME_ENTRIES
        if not frame and is_light and isinstance(self.system, NormalSystem) and not self.rows.bends:
            self.frame = Frame(self.rows, copy.copy(self.system))
        solve_flops = 5e6 + 15 * len(point.x) ** 2 + 2000 * (len(point.z) + self.count) + 30 * curves.entries
        self.corrections = min(MOST_CORRECTIONS, int(self.system.flops / (2 * solve_flops)))
        self.horizon = 100.0 * point.reach
        """The distance, in units of the columns, at which the ridge matches the barrier."""
        self.row_scale = FEASIBILITY * (1.0 + np.abs(self.rows.rhs))
        self.patience = WARM_PATIENCE if point.is_warm else PATIENCE if bold else 2 * PATIENCE
        self.rough_steps = ROUGH_STEPS if bold and not point.is_warm else 0
        self.softness = 1e-11
        self.dx = np.zeros(len(point.x))
        self.damping = 0.0
        self.depth = 1e-4
        """The share of the allowed gap below which μ is not driven."""
        self.infeasibility = self.imbalance = math.inf

    def run(self) -> Solution:
        point = self.point
        least_error, closest = math.inf, (point.x, point.y)
        incumbent, incumbent_objective = None, math.inf
        marks, progress_step = (math.inf, math.inf), 0
        message = "it made no further progress"
        for step in range(MOST_STEPS):
            error, doubt = self._measure()
            if error <= 1.0:
                return self._solution(Status.OPTIMAL, point.x, point.y, step, "", self.curves.split(point.slopes))
            drift = STALE if self.bold and error < 0.5 * least_error else 0.0
            if error < least_error:
                least_error, closest = error, (point.x, point.y)
            if error < 0.8 * marks[0] or (error > 2.0 and doubt < 0.8 * marks[1]):
                marks, progress_step = (min(error, marks[0]), min(doubt, marks[1])), step
            if point.objective < incumbent_objective and self._is_feasible():
                incumbent, incumbent_objective = point.x, point.objective
            vanished = self.infeasibility <= 1.0 and abs(point.objective - self.program.constant) <= self.allowed
            if vanished and (perfect := perfect_fit(self.program, point.x, point.objective, self.allowed, step)):
                return perfect
            if step > 4 and (verdict := self._divergence()) is not None:
                return Solution(verdict, iterations=step)
            if step - progress_step > self.patience or not math.isfinite(error):
                break
            try:
                self.settings.deadline.check()
                self.system.rough &= step < self.rough_steps and point.gap > 1e-4 * abs(point.objective)
                self._step(drift)
            except TimeoutError as limit:
                return self._solution(Status.LIMIT, incumbent, point.y, step, str(limit))
            except FloatingPointError as failure:
                message = str(failure)
                break
        # Within the tolerance by our own measure, though short of the aim or of a proof.
        return self._solution(Status.CONVERGED if least_error < 1.0 / AIM else Status.FAILED, *closest, step, message)

    def _solution(
        self,
        status: Status,
        x: Vector | None,
        y: Vector,
        steps: int,
        message: str,
        slopes: tuple[Vector, ...] | None = None,
    ) -> Solution:
        if x is not None:
            x = np.minimum(np.maximum(x, self.program.lower), self.program.upper)
        memory = self.frame or self.system.kept
        return Solution(status, x, self.rows.duals(y), slopes, iterations=steps, message=message, memory=memory)

    def _measure(self) -> tuple[float, float]:
        """How many times too large the worst of gap, infeasibility and reduced costs is; and the gap itself."""
        point, tol = self.point, self.settings.tol
        self.allowed = AIM * tol * max(min(1.0, point.force * point.reach), abs(point.objective))
        self.tolerances = self.row_scale + 1e-11 * point.spread
        residual = np.abs(point.dual_residual)
        imbalance = float(residual @ point.sizes)
        self._soften(float((np.abs(point.residual) / self.tolerances).max(initial=0.0)), imbalance / self.allowed)
        doubt = point.gap + imbalance + abs(float(point.residual @ point.y))
        error = max(doubt / self.allowed, self.infeasibility)
        if not error <= 1.0:
            return error + 1.0, doubt
        magnitude = np.abs(self.program.cost) + np.abs(point.y) @ self.rows.sizes + self.curves.magnitude(point.slopes)
        excess = float((residual / (0.3 * DUAL_TOLERANCE * magnitude + 1e-300)).max())
        if excess <= 1.0 and self.curves.domain_lower is None:  # the multipliers of a domain are no part of the proof
            return error, doubt
        bound = dual_bound(self.program, point.x, self.rows.duals(point.y), self.curves.split(point.slopes))
        if relative_gap(point.objective, bound) <= 0.3 * tol:
            return error, doubt
        # A column with no cost keeps a reduced cost of about μ, so only a smaller μ can complete the proof.
        self.depth = max(1e-16, 0.03 * self.depth)
        return 2.0 - 1.0 / (1.0 + math.log1p(excess)), doubt

    def _soften(self, infeasibility: float, imbalance: float) -> None:
        """Soft rows are met slowly, and hard rows drown the curvature in rounding: move away from whichever stalls."""
        if self.point.gap < self.allowed:
            if infeasibility > max(1.0, imbalance, 0.5 * self.infeasibility):
                self.softness = max(1e-14, 0.1 * self.softness)
            elif imbalance > max(0.1, infeasibility, 0.5 * self.imbalance):
                self.softness = min(1e-7, 10.0 * self.softness)
        self.infeasibility, self.imbalance = infeasibility, imbalance

    def _is_feasible(self) -> bool:
        if self.infeasibility <= 1.0:
            return True
        point = self.point
        shortfall = np.abs(point.residual)
        shortfall[: self.count] = point.residual[: self.count] - point.s
        return bool((shortfall <= 100.0 * self.tolerances).all())

    def _divergence(self) -> Status | None:
        """Unbounded if a feasible point has run off; infeasible if the multipliers are close to a Farkas ray."""
        point, units = self.point, self.rows.units
        size = max(float((point.sizes / units).max()), point.reach)
        if size > 1e3 * point.reach and self._is_feasible() and self._falls_for_ever(size):
            return Status.UNBOUNDED
        if self.infeasibility > 1.0 and np.abs(point.y).max() > 1e6 * point.force:
            violation = point.residual @ point.y - point.gap
            if violation > 1e5 * size * (np.abs(point.y @ point.jacobian) @ units):
                return Status.INFEASIBLE
        return None

    def _falls_for_ever(self, size: float) -> bool:
        """Whether the last step is a feasible ray, along which the objective keeps its slope far beyond the point."""
        point, curves = self.point, self.curves
        ray = self.dx / np.abs(self.dx / self.rows.units).max()
        moved = point.jacobian @ ray
        moved[self.count :] = -np.abs(moved[self.count :])
        if not moved.min(initial=0.0) > -1e-8:
            return False
        dz, linear = curves.times(ray), float(self.program.cost @ ray)
        dz[np.abs(dz) < 1e-8] = 0.0
        far_slope = linear + float((point.weights * curves.slope(point.z + 1e6 * size * dz)) @ dz)
        return far_slope < -1e-6 * point.force

    def _step(self, drift: float) -> None:
        point, curves, count = self.point, self.curves, self.count
        curvatures = point.weights * curves.curvature(point.z)
        if self.damping:
            # At full strength this is iteratively reweighted least squares, which crosses the flat parts of a loss.
            slopes, distance = np.abs(point.slopes), np.abs(point.z)
            curvatures += self.damping * (slopes + 1e-3 * slopes.mean()) / (distance + 0.1 * distance.mean() + 1e-300)
        if (kept := self.system.kept) and np.abs(curvatures - kept.curvatures).sum() <= drift * curvatures.sum():
            curvatures = kept.curvatures
        room = (1e-5 if self.system.rough else self.softness) * (point.spread + 1e-2 * point.reach)
        weights = np.abs(point.y)
        if count < len(weights):
            typical = weights.max() + np.abs(point.dual_residual * self.rows.units).max()
            weights[count:] += 1e-2 * typical + 1e-12 * point.force
        give = room[:count] / point.y[:count]
        room[:count] += point.s
        weights /= room
        mu = point.gap / count if count else 1e-6 * self.allowed
        self.system.factor(curvatures, weights, mu / (self.horizon * self.rows.units) ** 2, self.settings.deadline)

        directions, least_gap = Directions(point, self.system, curvatures, give), self.depth * self.allowed
        if self.bold:
            dx, ds, dy, primal, dual = directions.corrected(least_gap, 0 if self.damping else self.corrections)
        else:
            dx, ds, dy, primal, dual = directions.plain(least_gap)
        dz = curves.times(dx)
        if point.shift is not None:
            dz -= point.shift
        moved = ds + point.residual[:count] - give * dy[:count]
        length = self._search(
            dz, self._within_bends(dz, primal), float(curvatures @ (dz * dz)), float(weights[:count] @ (moved * moved))
        )
        point.x, self.dx = point.x + length * dx, dx
        point.s = point.s + length * ds
        point.y = point.y + (dual if length == primal else min(dual, length)) * dy
        if point.shift is not None:
            point.shift = None if length == 1.0 else point.shift * (1.0 - length)
        before = point.objective
        point.evaluate()
        if point.objective < before - 0.01 * abs(before):  # travel that pays is not running off
            self.horizon = max(self.horizon, 100.0 * float((point.sizes / self.rows.units).max()))
        if self.rows.bends:
            self.system = self.system_for(curves.matrices, canonical(point.jacobian))

    def _within_bends(self, dz: Vector, length: float) -> float:
        """Shorten the step until the curved rows leave their tangents by little more than their slacks and residuals.

        While a row's multiplier is still small, the model hardly sees its curvature, and the point would run away.
        """
        point, rows = self.point, self.rows
        if not rows.bends:
            return length
        room = point.s @ rows.is_bent[: self.count] + np.abs(point.residual) @ rows.is_bent
        room += 1e-9 * rows.bend_weights @ np.abs(point.values)
        slope = float((rows.bend_weights * self.curves.slope(point.z)) @ dz)
        for _ in range(20):
            remainder = float(rows.bend_weights @ (self.curves.value(point.z + length * dz) - point.values))
            if not remainder - length * slope > room:
                break
            length *= 0.5
        return length

    def _search(self, dz: Vector, longest: float, energy: float, barrier: float) -> float:
        """Move the arguments as far along dz, up to `longest`, as the curves stay near their quadratic model.

        This is Armijo's rule for the curves plus the model of the barrier, whose second derivatives along the step are
        `energy` and `barrier`. A shortened step ends close to the bend that stopped it, for the next model to see.
        """
        point = self.point
        before, slope = float(point.weights @ point.values), float(point.slopes @ dz)
        noise = 1e-13 * abs(before)
        length, short, long, excess = longest, 0.0, math.inf, 0.0
        start = point.z
        for _ in range(200):
            z = start + length * dz
            values = self.curves.value(z)
            remainder = float(point.weights @ values) - before - length * slope
            allowed = 0.9 * length * (energy + barrier) + noise
            if remainder <= allowed:
                short, point.z, point.values, excess = length, z, values, remainder - length**2 * energy
                if length == longest or remainder >= 0.2 * allowed:
                    break
            else:
                long = length
            if long < 1.001 * short:
                break
            length = (short + long) / 2 if short else long * (0.5 if remainder < 10 * allowed else 0.1)
        if not short:
            raise FloatingPointError("no step decreases the objective")
        if short < 0.5 * longest or excess > 0.1 * point.gap + noise:
            self.damping = min(1.0, max(10.0 * self.damping, 1e-2))
        else:
            self.damping *= 0.2 if self.damping > 1e-12 else 0.0
        return short
