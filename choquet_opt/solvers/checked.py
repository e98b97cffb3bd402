"""A solver's claim, checked against the program."""

from dataclasses import replace

import numpy as np

from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution, Solver
from choquet_opt.core.status import Status, relative_gap


def checked(solver: Solver, program: Program, settings: Settings, solution: Solution) -> Solution:
    """The solution with a feasible point, a valid bound and the status that they prove."""
    if solution.x is None or solution.status in (Status.INFEASIBLE, Status.UNBOUNDED):
        return solution
    x = np.clip(solution.x, program.lower, program.upper)
    bound, slopes = solution.bound, solution.slopes
    if not program.integer.any() and solution.duals is not None:
        slopes = slopes or program.slopes(x, solution.duals)
        bound = dual_bound(program, x, solution.duals, slopes)
    proved = relative_gap(program.objective(x), bound) <= settings.tol
    unproved = Status.CONVERGED if solution.status == Status.OPTIMAL else solution.status
    return replace(solution, status=Status.OPTIMAL if proved else unproved, x=x, bound=bound, slopes=slopes)
