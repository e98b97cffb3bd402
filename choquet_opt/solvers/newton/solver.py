"""The `newton` back end: which method to try, and what to say when one stops short."""

from dataclasses import dataclass, replace

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.checked import FEASIBILITY, violation
from choquet_opt.solvers.newton.perfect_fit import perfect_fit

_CAPABILITIES = Capabilities(
    frozenset({"logistic", "squared", "squared_hinge", "huber", "log_gap", "custom"}), curved_rows=True
)


@dataclass(frozen=True)
class Newton:
    """Newton's method for any smooth convex loss under linear constraints, or bounds on such losses.

    A program with few rows gets active-set steps, which leave exact zeros and need little work from a good start.
    Over few columns, however many the rows, least squares gets a dual active-set method and a linear program the dual
    simplex method. Any other program, or one on which those do not settle, gets an interior-point method. A step of
    that costs O(n K² + K³) for n dense data rows and K columns, not counting slack columns, and less for sparse rows.
    """

    @property
    def name(self) -> str:
        return "newton"

    @property
    def capabilities(self) -> Capabilities:
        return _CAPABILITIES

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        if program.integer.any():
            raise UnsupportedModelError("solver 'newton' cannot handle integer variables. Use 'highs' or 'scip'.")
        # These load scipy.linalg, which listing the solvers should not wait for.
        from choquet_opt.core.threads import one_blas_thread
        from choquet_opt.solvers.newton.methods import attempts

        if not len(program.cost):
            x = np.zeros(0)
            if not _is_feasible(program, x):
                return Solution(Status.INFEASIBLE)
            return Solution(Status.OPTIMAL, x, np.zeros(len(program.row_ids)))
        steps, unproved = 0, None
        with one_blas_thread(), np.errstate(all="ignore"):
            for solution in attempts(program, settings, start):
                steps += solution.iterations
                if solution.status in (Status.FAILED, Status.CONVERGED):
                    solution = _salvaged(program, settings, solution)
                if solution.status == Status.CONVERGED:
                    unproved = solution
                elif solution.status != Status.FAILED:
                    break
            if unproved and solution.status != Status.OPTIMAL:
                solution = unproved
            if solution.status == Status.LIMIT and solution.x is None:
                origin = np.clip(0.0, program.lower, program.upper)
                solution = replace(solution, x=origin if _is_feasible(program, origin) else None)
        return solution if solution.iterations == steps else replace(solution, iterations=steps)


def _is_feasible(program: Program, x: Vector) -> bool:
    return violation(program, x) <= 0.1 * FEASIBILITY


def _salvaged(program: Program, settings: Settings, solution: Solution) -> Solution:
    """A stalled run may still be within the tolerance."""
    x, duals = solution.x, solution.duals
    if x is None or duals is None or not _is_feasible(program, x):
        return replace(solution, status=Status.FAILED, x=None)
    objective = program.objective(x)
    if relative_gap(objective, dual_bound(program, x, duals, program.slopes(x, duals))) <= settings.tol:
        return replace(solution, status=Status.OPTIMAL, message="")
    return perfect_fit(program, x, objective, settings.tol, solution.iterations) or solution
