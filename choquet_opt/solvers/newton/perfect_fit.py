"""The proof for a fit with nothing left to gain."""

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Solution
from choquet_opt.core.status import Status


def perfect_fit(program: Program, x: Vector, objective: float, allowed: float, steps: int) -> Solution | None:
    """An optimal solution at a feasible x whose losses and costs are each at their least, if zero duals prove it.

    Its own slopes never would: they shrink together, on separable data for ever, and stay out of balance.
    """
    duals, slopes = np.zeros(len(program.row_ids)), tuple(np.zeros(len(curve.offset)) for curve in program.curves)
    if not objective - dual_bound(program, x, duals, slopes) <= allowed:
        return None
    return Solution(Status.OPTIMAL, np.clip(x, program.lower, program.upper), duals, slopes, iterations=steps)
