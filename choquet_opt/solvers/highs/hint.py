"""What an earlier solution says of the program at hand."""

from typing import NamedTuple

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Start
from choquet_opt.solvers.highs.basis import Basis
from choquet_opt.solvers.scaling import Scaling
from choquet_opt.solvers.starts import carry, earlier_point


class Hint(NamedTuple):
    """Values and duals are in the units of the scaled program."""

    x: Vector | None = None
    duals: Vector | None = None
    basis: Basis | None = None
    rough: bool = False
    new_columns: int = 0

    @classmethod
    def of(cls, start: Start | None, program: Program, scaling: Scaling) -> "Hint":
        if start is None:
            return cls()
        old, solution, duals = start.program, start.solution, None
        if (x := earlier_point(program, start)) is not None:
            x = x / scaling.columns
        if solution.duals is not None:
            duals = carry(solution.duals, old.row_ids, program.row_ids, 0.0) * scaling.rows
        basis = solution.memory.carried(old, program) if isinstance(solution.memory, Basis) else None
        new_columns = int(np.count_nonzero(program.column_ids > old.column_ids.max(initial=-1)))
        return cls(x, duals, basis, solution.rough, new_columns)
