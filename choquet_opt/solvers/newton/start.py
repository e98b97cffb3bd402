"""Carry an earlier solution over to the present program."""

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Start
from choquet_opt.solvers.newton.hessian import Hessian
from choquet_opt.solvers.newton.interior import Frame
from choquet_opt.solvers.newton.systems import Kept
from choquet_opt.solvers.starts import carry


def carried_point(program: Program, start: Start | None) -> tuple[Vector, Vector] | None:
    """The earlier point and duals by label, with zeros for new columns and rows."""
    if start is None or start.solution.x is None or not np.isfinite(start.solution.x).all():
        return None
    x = carry(start.solution.x, start.program.column_ids, program.column_ids, 0.0)
    duals = start.solution.duals
    if duals is None or not np.isfinite(duals).all():
        return x, np.zeros(len(program.row_ids))
    return x, carry(duals, start.program.row_ids, program.row_ids, 0.0)


def carried_hessian(program: Program, start: Start | None) -> Hessian | None:
    """The earlier Hessian on the columns that remain, if the curves have kept their rows."""
    if start is None or start.program.lineage is not program.lineage:
        return None
    hessian = start.solution.memory
    if not isinstance(hessian, Hessian) or _heights(start.program) != _heights(program):
        return None
    places = carry(np.arange(len(program.column_ids)), program.column_ids, start.program.column_ids, -1)
    return hessian.relabelled(places)


def carried_memory(program: Program, start: Start | None) -> Frame | Kept | None:
    """The earlier Hessian if the curves are the same, or the frame if only costs and weights have changed."""
    if start is None or not isinstance(memory := start.solution.memory, Frame | Kept):
        return None
    old = start.program
    if len(old.curves) != len(program.curves):
        return None
    for before, curve in zip(old.curves, program.curves, strict=True):
        if before.matrix is not curve.matrix or before.function != curve.function or curve.row_weights is not None:
            return None
        if not np.array_equal(before.offset, curve.offset):
            return None
    limits = ("lower", "upper", "row_lower", "row_upper")
    same = old.rows is program.rows and all(np.array_equal(getattr(old, n), getattr(program, n)) for n in limits)
    return memory if same or isinstance(memory, Kept) else None


def _heights(program: Program) -> list[int]:
    return [len(curve.offset) for curve in program.curves]
