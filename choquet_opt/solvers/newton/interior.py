"""A primal-dual interior-point method with Mehrotra's corrector, from an infeasible start."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.certificate import DUAL_TOLERANCE, dual_bound
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.newton.constraints import Constraints
from choquet_opt.solvers.newton.curves import Curves, absolute_product
from choquet_opt.solvers.newton.gram import canonical
from choquet_opt.solvers.newton.systems import system_for

MOST_STEPS = 300
PATIENCE = 25
"""Steps without progress before giving up."""
FEASIBILITY = 1e-9
STATIONARITY = 2e-7
"""Reduced costs beside the numbers that they are summed from; `dual_bound` accepts five times this."""
P = dict(s0=5.0, y0=0.1, eq=1e2, tie=0.3, same=0, aim=0.03, trace=0, frac=0.99, warm=1e-2, soft=1e-11, so=0, clip=1, trig=0.1, floor=1e-4, when=1, ws=0.3, wy=0.3, L=100., land=0.2, ft=1e-11)


class InteriorPoint:
    """Minimises the program under G x − s = h, s ≥ 0, following s·y = μ down to zero.

    An equality is a row whose weight grows as 1 / μ, like that of an active inequality. This is a proximal step in its
    multiplier, so redundant equalities do no harm.
    """

    def __init__(self, program: Program, curves: Curves, settings: Settings) -> None:
        self.program, self.curves, self.settings = program, curves, settings
        self.rows = Constraints(program, curves)
        self.bends = [(k, bend) for k, bend in enumerate(self.rows.bends) if bend is not None]
        self.jacobian, self.transpose = self.rows.matrix, self.rows.matrix.T
        if not self.bends:
            self.system = system_for(curves.matrices, self.jacobian)
        self.count = self.rows.inequalities
        self.sizes = abs(self.rows.matrix)
        self.depth = 1e-4
        self.damping = 0.0
        self.softness = P['soft']
        self.errors = math.inf, math.inf
        self.magnitude: Vector | None = None

    def run(self, guess: tuple[Vector, Vector] | None = None) -> Solution:
        """Solve, from `guess` (a point and the duals of the rows) if there is one."""
        self._start(guess)
        best_error, best, progress_error, progress_step = math.inf, (self.x, self.y), math.inf, 0
        progress_doubt = math.inf
        incumbent, incumbent_objective = None, math.inf
        status, message = Status.FAILED, "no further progress"
        for step in range(MOST_STEPS):
            self._linearise()
            error = self._error()
            if P["trace"]:
                print(
                    step,
                    f"f={self.objective:.9g} gap={self.gap:.1e} rp={self.infeasibility:.1e} rd={np.abs(self.dual_residual).max():.1e} err={error:.1e} x={np.abs(self.x).max():.1e} y={np.abs(self.y).max(initial=0):.1e} damp={self.damping:.0e}",
                    getattr(self, "last", ""),
                )
            if error <= 1.0:
                return replace(self._solution(Status.OPTIMAL, self.x, self.y, step), slopes=self.curves.split(self.slopes))
            if not math.isfinite(error):
                message = "the iterates overflowed"
                break
            if error < best_error:
                best_error, best = error, (self.x, self.y)
            if error < 0.8 * progress_error or (error > 2.0 and self.doubt < 0.8 * progress_doubt):
                progress_error, progress_doubt, progress_step = min(error, progress_error), min(self.doubt, progress_doubt), step
            if self.objective < incumbent_objective and self._feasible():
                incumbent, incumbent_objective = self.x, self.objective
            if self.settings.deadline.expired:
                return self._solution(Status.LIMIT, incumbent, self.y, step, "time limit")
            if step > 4 and (verdict := self._divergence()) is not None:
                return Solution(verdict, iterations=step)
            if step - progress_step > PATIENCE:
                break
            try:
                self._step()
            except FloatingPointError as failure:
                message = str(failure)
                break
        return self._solution(status, *best, step, message)

    def _solution(self, status: Status, x: Vector | None, y: Vector, steps: int, message: str = "") -> Solution:
        if x is not None:
            x = np.minimum(np.maximum(x, self.program.lower), self.program.upper)
        return Solution(status, x, self.rows.duals(y), iterations=steps, message=message)

    def _start(self, guess: tuple[Vector, Vector] | None) -> None:
        program, curves, rows, count = self.program, self.curves, self.rows, self.count
        self.x = np.zeros(len(program.cost)) if guess is None else guess[0]
        self.z = curves.times(self.x) + curves.offset
        excess = rows.matrix @ self.x - rows.rhs
        self.reach = max(P["s0"], -excess[:count].min(initial=0.0), np.abs(excess[count:]).max(initial=0.0))
        self.shift = None
        if curves.domain_lower is not None:
            # The arguments start inside their domains, and meet M x + offset as the rows become feasible.
            self.shift = np.maximum(curves.domain_lower + self.reach - self.z, 0.0)
            self.z = self.z + self.shift
        self.values = curves.value(self.z)
        for k, bend in self.bends:
            excess = excess - bend @ self.values[curves.spans[k]]
        gradient = program.cost + curves.transposed_times(curves.weights * curves.slope(self.z))
        gradient *= rows.units
        self.force = P["y0"] * math.sqrt(gradient @ gradient / len(gradient)) or 1.0
        self.unit_cost = min(1.0, self.force * self.reach)
        self.s = np.maximum(np.abs(excess[:count]), self.reach)
        self.y = np.zeros(len(rows.rhs))
        self.y[:count] = self.force * self.reach / self.s
        if guess is not None and count and P["warm"]:
            reduced = gradient / rows.units - guess[1] @ program.rows
            y = rows.multipliers(guess[1], reduced)
            s = np.maximum(excess[:count], 0.0)
            pull = (gradient / rows.units - y @ rows.matrix) * rows.units
            size = max(float(np.abs(self.x / rows.units).max()), 1e-3)
            ds = P["warm"] * (float(s.mean()) + 1e-2 * size) + P["ws"] * float((s - excess[:count]).max())
            dy = P["warm"] * float(y[:count].mean()) + P["wy"] * math.sqrt(pull @ pull / len(pull)) + 1e-6 * self.force
            mu = ds * dy
            y0 = y[:count]
            tight = s / ds < y0 / dy
            self.s = np.maximum(s, mu / np.maximum(y0, dy))
            y[:count] = np.maximum(y0, mu / self.s)
            self.y = y
        self.row_scale = 1.0 + np.abs(rows.rhs)

    def _linearise(self) -> None:
        """Derivatives and residuals at the current point."""
        curves, rows, count = self.curves, self.rows, self.count
        slopes = curves.slope(self.z)
        self.weights = curves.weights
        self.residual = rows.rhs - rows.matrix @ self.x
        if self.bends:
            self._linearise_bends(slopes)
        self.residual[:count] += self.s
        self.slopes = self.weights * slopes
        self.dual_residual = rows.matrix.T @ self.y if self.bends else self.transpose @ self.y
        self.dual_residual -= self.program.cost + curves.transposed_times(self.slopes)
        self.objective = float(self.program.cost @ self.x + curves.weights @ self.values) + self.program.constant
        self.products = self.s * self.y[:count]
        self.gap = float(self.s @ self.y[:count])

    def _linearise_bends(self, slopes: Vector) -> None:
        curves = self.curves
        self.weights = curves.weights.copy()
        jacobian: Matrix = sparse.csr_array(self.rows.matrix)
        for k, bend in self.bends:
            span = curves.spans[k]
            self.weights[span] += bend.T @ self.y
            self.residual += bend @ self.values[span]
            if self.shift is not None:
                self.residual -= bend @ (slopes[span] * self.shift[span])
            jacobian = jacobian - sparse.csr_array((bend * slopes[span]) @ curves.matrices[k])
        self.jacobian = canonical(jacobian)
        self.system = system_for(curves.matrices, self.jacobian)

    def _error(self) -> float:
        """How many times too large the worst of gap, infeasibility and reduced costs is."""
        self.allowed = allowed = P["aim"] * self.settings.tol * max(self.unit_cost, abs(self.objective))
        size = np.abs(self.x)
        self.size = float((size / self.rows.units).max())
        self.spread = self.sizes @ size
        self.infeasibility = float((np.abs(self.residual) / (self.row_scale + P["ft"] / FEASIBILITY * self.spread)).max(initial=0.0))
        residual = np.abs(self.dual_residual)
        self.doubt = gap = self.gap + float(residual @ size) + abs(float(self.residual @ self.y))
        error = max(gap / allowed, self.infeasibility / FEASIBILITY)
        errors = self.infeasibility / FEASIBILITY, float(residual @ size) / allowed
        if self.gap < allowed * P["when"]:
            if errors[0] > max(1.0, errors[1], 0.5 * self.errors[0]):
                self.softness = max(1e-14, 0.1 * self.softness)
            elif errors[1] > max(0.1, errors[0], 0.5 * self.errors[1]):
                self.softness = min(1e-7, 10.0 * self.softness)
        self.errors = errors
        if error > 1.0:
            return error + 1.0
        magnitude = np.abs(self.program.cost) + np.abs(self.y) @ self.sizes + self.curves.magnitude(self.slopes)
        if (residual <= 0.3 * DUAL_TOLERANCE * magnitude).all():
            return error
        bound = dual_bound(self.program, self.x, self.rows.duals(self.y), self.curves.split(self.slopes))
        if relative_gap(self.objective, bound) <= 0.3 * self.settings.tol:
            return error
        self.depth = max(1e-16, 0.03 * self.depth)
        ratio = float((residual / (magnitude + 1e-300)).max())
        return 2.0 - 1.0 / (3.0 + math.log(ratio / DUAL_TOLERANCE))

    def _feasible(self) -> bool:
        if self.infeasibility <= FEASIBILITY:
            return True
        shortfall = np.abs(self.residual)
        shortfall[: self.count] = self.residual[: self.count] - self.s
        return bool((shortfall <= FEASIBILITY * self.row_scale).all())

    def _divergence(self) -> Status | None:
        """Infeasible if the multipliers are close to a Farkas ray; unbounded if a feasible point has run off."""
        if self.objective < -1e11 * self.force * self.reach and self.infeasibility < 1e-9 * self.size:
            return Status.UNBOUNDED
        if self.infeasibility > FEASIBILITY and self.y.max(initial=0.0) > 1e6 * self.force:
            pull = self.jacobian.T @ self.y
            violation = self.residual @ self.y - self.gap
            if violation > 1e6 * (np.abs(pull) @ self.rows.units) * max(self.size, self.reach):
                return Status.INFEASIBLE
        return None

    def _step(self) -> None:
        curves, count, s, y = self.curves, self.count, self.s, self.y[: self.count]
        mu = self.gap / max(count, 1)
        curvatures = self.weights * curves.curvature(self.z)
        if self.damping:
            distance = np.abs(self.z)
            curvatures += self.damping * (np.abs(self.slopes) + 1e-3 * np.abs(self.slopes).mean()) / (distance + 0.1 * distance.mean() + 1e-300)
        room = self.softness * (self.spread + 1e-2 * self.reach)
        weights = np.abs(self.y)
        if count < len(weights):
            weights[count:] += P["eq"] * 1e-4 * (weights.max() + np.abs(self.dual_residual * self.rows.units).max()) + 1e-12 * self.force
        give = room[:count] / y
        room[:count] += s
        weights /= room
        self.system.factor(curvatures, weights, (mu or self.allowed * 1e-6) / (P["L"] * self.reach * self.rows.units) ** 2)

        gradient_side = self.dual_residual
        if self.shift is not None:
            gradient_side = gradient_side + curves.transposed_times(curvatures * self.shift)
        row_side = self.residual.copy()
        row_side[:count] -= s
        dx, moved, dy = self.system.solve(gradient_side, row_side)
        ds = moved[:count] - self.residual[:count] + give * dy[:count]
        primal = dual = 1.0
        if count:
            primal, dual = _longest(s, ds, 1.0), _longest(y, dy[:count], 1.0)
            ratio = float((s + primal * ds) @ (y + dual * dy[:count])) / self.gap
            target = max(min(ratio, 1.0) ** 3 * mu, self.depth * self.allowed / count)
            if P["tie"]:
                target = max(target, min(0.5 * mu, P["tie"] * abs(self.dual_residual @ dx) / count))
            row_side[:count] += (target - [min(1.0, 3 * min(primal, dual)), primal*dual, min(1.0, 10*primal*dual), min(primal,dual)][P["so"]] * ds * dy[:count]) / y
            dx, moved, dy = self.system.solve(gradient_side, row_side)
            ds = moved[:count] - self.residual[:count] + give * dy[:count]
            fraction = max(P["frac"], 1.0 - max(ratio, 1e-4))
            primal, dual = _longest(s, ds, fraction), _longest(y, dy[:count], fraction)
            if P["same"]:
                primal = dual = min(primal, dual)

        dz = curves.times(dx)
        if self.shift is not None:
            dz -= self.shift
        barrier = float(weights[:count] @ moved[:count] ** 2)
        length = self._search(dz, primal, float(curvatures @ (dz * dz)), barrier)
        if length < primal:
            dual = min(dual, length)
        self.last = f"{primal:.2f} {length:.2f} {dual:.2f}"
        self.x = self.x + length * dx
        self.s = s + length * ds
        self.y = self.y + dual * dy
        if self.shift is not None:
            self.shift = self.shift * (1.0 - length)

    def _search(self, dz: Vector, length: float, energy: float, barrier: float) -> float:
        """Move the arguments as far along dz, up to `length`, as the curves stay near their quadratic model.

        This is Armijo's rule for the curves plus the model of the barrier, whose second derivative is `energy`. A short
        step adds curvature to the next model, which carries it across the flat parts of losses such as Huber's.
        """
        before, slope, longest = float(self.weights @ self.values), float(self.slopes @ dz), length
        short, long, found = 0.0, math.inf, None
        for _ in range(200):
            z = self.z + length * dz
            values = self.curves.value(z)
            remainder = float(self.weights @ values) - before - length * slope
            allowed = 0.9 * length * (energy + barrier) + 1e-13 * abs(before)
            if remainder <= allowed:
                short, found = length, (z, values, remainder)
                if length == longest or remainder >= P["land"] * allowed:
                    break
            else:
                long = length
            if long < 1.001 * short:
                break
            length = (short + long) / 2 if short else long * (0.5 if remainder < 10 * allowed else 0.1)
        if found is None:
            raise FloatingPointError("no step decreases the objective")
        length, (z, values, remainder) = short, found
        if length < 0.5 * longest or remainder > length**2 * energy + P["trig"] * self.gap + 1e-13 * abs(before):
            self.damping = min(1.0, max(10.0 * self.damping, 1e-2))
        else:
            self.damping *= 0.2 if self.damping > 1e-12 else 0.0
        self.z, self.values = z, values
        return length


def _longest(values: Vector, change: Vector, fraction: float) -> float:
    """The step, at most one, that goes `fraction` of the way to the first zero."""
    worst = -float((change / values).min())
    return fraction / worst if worst > fraction else 1.0
