"""A change of origin, for targets whose errors are far smaller than they are, as at a level of 1e9."""

from dataclasses import replace

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Start
from choquet_opt.solvers.slacks import Slacks

_HIGH, _FAR_SMALLER, _MOST_INTERCEPTS = 2.0**7, 2.0**-6, 8
_HUGE, _DROWNED = 2.0**13, 2.0**-10


def intercepts(program: Program) -> Vector | None:
    """The point at which free columns take up the level of a linear program's sides, if it dwarfs their spread."""
    free = np.flatnonzero(np.isneginf(program.lower) & np.isposinf(program.upper) & ~program.integer)
    sides = np.where(np.isfinite(program.row_lower), program.row_lower, program.row_upper)
    if not 0 < len(free) <= _MOST_INTERCEPTS or not np.abs(sides).max(initial=0.0, where=np.isfinite(sides)) > _HIGH:
        return None
    origin = np.zeros(len(program.cost))
    for column in free:
        span = slice(*program.rows.indptr[column : column + 2])
        rows, entries = program.rows.indices[span], program.rows.data[span]
        rows, entries = rows[used := np.isfinite(sides[rows]) & (entries != 0)], entries[used]
        if len(rows) > 2:
            level = np.median(levels := sides[rows] / entries)
            if 0 < _typical(np.abs(levels - level)) < _FAR_SMALLER * abs(level):
                origin[column] = level
                sides[rows] -= level * entries
    return origin if origin.any() else None


def close_fit(program: Program, x: Vector) -> Vector | None:
    """The large entries of a solution, if they meet huge targets so nearly that the rest drowns in tolerances."""
    if not (np.abs(x).max(initial=0.0) > _HUGE and (target := _typical_target(program)) > _HUGE):
        return None
    origin = np.where((np.abs(x) > _DROWNED * target) & ~program.integer, x, 0.0)
    origin[Slacks.of(program).columns] = 0.0
    return origin if _typical_target(moved(program, origin)) < _DROWNED * target else None


def moved(program: Program, origin: Vector) -> Program:
    """The same program in x − origin."""
    shift = program.quick_rows @ origin
    return replace(
        program,
        constant=program.constant + float(program.cost @ origin),
        row_lower=program.row_lower - shift,
        row_upper=program.row_upper - shift,
        lower=program.lower - origin,
        upper=program.upper - origin,
        curves=tuple(replace(curve, offset=curve.argument(origin)) for curve in program.curves),
        lineage=object(),
    )


def moved_start(start: Start, program: Program, origin: Vector) -> Start | None:
    if start.solution.x is None:
        return None
    own = np.zeros(len(start.solution.x))
    _, theirs, ours = np.intersect1d(start.program.column_ids, program.column_ids, return_indices=True)
    own[theirs] = origin[ours]
    return Start(moved(start.program, own), replace(start.solution, x=start.solution.x - own))


def _typical_target(program: Program) -> float:
    sides = [program.row_lower, program.row_upper, *(curve.offset for curve in program.curves)]
    return _typical(np.abs(np.concatenate(sides)))


def _typical(sizes: Vector) -> float:
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    return float(np.median(sizes)) if len(sizes) else 0.0
