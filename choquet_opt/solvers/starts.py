"""An earlier solution as a starting point for an integer program."""

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Start
from choquet_opt.solvers.slacks import Slacks


def starting_point(program: Program, start: Start | None) -> Vector | None:
    """The earlier values by column label, with new columns as near zero as they may be. It need not be feasible."""
    if start is None or start.solution.x is None or not program.integer.any():
        return None
    _, now, before = np.intersect1d(program.column_ids, start.program.column_ids, return_indices=True)
    x = np.zeros(len(program.cost))
    x[now] = start.solution.x[before]
    x = np.clip(np.where(program.integer, np.round(x), x), program.lower, program.upper)
    return Slacks.of(program).reset(program, x)
