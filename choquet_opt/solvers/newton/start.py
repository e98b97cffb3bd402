"""Carry an earlier solution over to the present program."""

import numpy as np

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Start
from choquet_opt.solvers.newton.hessian import Hessian


def carried_point(program: Program, start: Start | None) -> tuple[Vector, Vector] | None:
    """The earlier point and duals by label, with zeros for new columns and rows."""
    if start is None or start.solution.x is None or not np.isfinite(start.solution.x).all():
        return None
    x = _carried(start.solution.x, start.program.column_ids, program.column_ids)
    duals = start.solution.duals
    if duals is None or not np.isfinite(duals).all():
        return x, np.zeros(len(program.row_ids))
    return x, _carried(duals, start.program.row_ids, program.row_ids)


def carried_hessian(program: Program, start: Start | None) -> Hessian | None:
    """The earlier Hessian on the columns that remain, if the curves have kept their rows."""
    if start is None or start.program.lineage is not program.lineage:
        return None
    hessian = start.solution.memory
    if not isinstance(hessian, Hessian) or _heights(start.program) != _heights(program):
        return None
    return hessian.relabelled(_places(start.program.column_ids, program.column_ids))


def _heights(program: Program) -> list[int]:
    return [len(curve.offset) for curve in program.curves]


def _places(labels: Indices, among: Indices) -> Indices:
    """Where each label stands among the ascending others, or −1."""
    if not len(among):
        return np.full(len(labels), -1)
    places = np.minimum(np.searchsorted(among, labels), len(among) - 1)
    return np.where(among[places] == labels, places, -1)


def _carried(values: Vector, old: Indices, new: Indices) -> Vector:
    return np.append(values, 0.0)[_places(new, old)]
