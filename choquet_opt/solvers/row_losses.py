"""The losses that a program's slacks and curves put on its rows."""

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.row_losses import RowLosses
from choquet_opt.solvers.slacks import Slacks


def row_losses(program: Program, slacks: Slacks) -> tuple[RowLosses, Vector]:
    """The losses that the slacks and curves put on the rows, and the rows' values with every other column at zero."""
    low, high = slacks.dual_range(program)
    curves = tuple((curve.function, curve.weights) for curve in program.curves)
    resting = np.bincount(slacks.rows, slacks.entries * program.lower[slacks.columns], len(low))
    offset: Vector = np.concatenate([resting, *(curve.offset for curve in program.curves)], dtype=float)
    return RowLosses(program.row_lower, program.row_upper, high, -low, curves), offset
