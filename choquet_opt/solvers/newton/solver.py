"""The `newton` back end."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.newton.active_set import COUNT, Q, ActiveSet, Stuck
from choquet_opt.solvers.newton.start import carried_hessian, carried_point
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.interior import InteriorPoint
from choquet_opt.solvers.newton.threads import one_blas_thread


@dataclass(frozen=True)
class Newton:
    """Newton's method for any smooth convex loss under linear constraints."""

    name: ClassVar[str] = "newton"
    capabilities: ClassVar[Capabilities] = Capabilities(
        frozenset({"logistic", "squared", "squared_hinge", "huber", "log_gap", "custom"}), curved_rows=True
    )

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        with one_blas_thread(), np.errstate(all="ignore"):
            curves, guess = Curves(program), carried_point(program, start)
            if program.curves and len(program.row_ids) <= (Q["rows"] if guess else max(12, min(60, len(program.cost) // 4))) and all(c.row_weights is None for c in program.curves):
                x, duals = guess or (np.zeros(len(program.cost)), np.zeros(len(program.row_ids)))
                try:
                    return ActiveSet(program, curves, settings).run(x, duals, carried_hessian(program, start))
                except (Stuck, FloatingPointError):
                    COUNT["fail"] += 1
            solution = InteriorPoint(program, curves, settings).run(guess)
            return _salvaged(program, settings, solution) if solution.status == Status.FAILED else solution


def _is_feasible(program: Program, x: np.ndarray) -> bool:
    activity = program.activity(x)
    room = 1e-8 * (1.0 + abs(program.rows) @ np.abs(x))
    return bool(np.all((activity >= program.row_lower - room) & (activity <= program.row_upper + room)))


def _salvaged(program: Program, settings: Settings, solution: Solution) -> Solution:
    """A stalled run may still be within the tolerance. After a perfect fit, only zero slopes can prove it."""
    x, duals = solution.x, solution.duals
    if x is None or duals is None or not _is_feasible(program, x):
        return replace(solution, x=None)
    slopes = program.slopes(x, duals)
    for scale in (1.0, 0.0):
        scaled = tuple(scale * slope for slope in slopes)
        if relative_gap(program.objective(x), dual_bound(program, x, scale * duals, scaled)) <= settings.tol:
            return replace(solution, status=Status.OPTIMAL, duals=scale * duals, slopes=scaled, message="")
    return solution
