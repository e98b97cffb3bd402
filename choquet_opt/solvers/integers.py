"""What it takes to believe an integer solution: a point without trickle flow, and a bound without big-M error."""

from dataclasses import replace

import numpy as np

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.program import Program

MAX_LEVERAGE = 1e6


def leverage(program: Program) -> float:
    """How far a unit change in one integer can move any row or curve, directly or through a continuous column.

    For |w| ≤ M·z it is M times the largest coefficient of w. Branch and bound works to absolute tolerances, and with
    a large leverage it prunes the optimum and reports a bound above it.
    """
    entries = program.rows.tocoo()
    sizes, on_integer = np.abs(entries.data), program.integer[entries.col]
    integer_size = np.zeros(entries.shape[0])
    np.maximum.at(integer_size, entries.row[on_integer], sizes[on_integer])
    column_size = np.zeros(entries.shape[1])
    np.maximum.at(column_size, entries.col, sizes)
    for curve in program.curves:
        if curve.matrix.shape[0]:
            largest = abs(curve.matrix).max(axis=0)
            column_size = np.maximum(column_size, largest if isinstance(largest, np.ndarray) else largest.toarray())
    linked = ~on_integer & (sizes > 0)
    # A coefficient that is negligible in its row, and in its column too, links nothing.
    linked &= sizes >= 1e-3 * np.minimum(column_size[entries.col], _row_sizes(entries.row, sizes * linked, program))
    through = integer_size[entries.row[linked]] / sizes[linked] * column_size[entries.col[linked]]
    return float(max(integer_size.max(initial=0.0), through.max(initial=0.0)))


def _row_sizes(rows: Indices, sizes: Vector, program: Program) -> Vector:
    largest = np.zeros(len(program.row_lower))
    np.maximum.at(largest, rows, sizes)
    return largest[rows]


def relaxed(program: Program) -> Program:
    return replace(program, integer=np.zeros_like(program.integer))


def with_integers_fixed(program: Program, values: Vector) -> Program:
    """The continuous program left when the integers take these values.

    A row that its columns can meet only at their bounds, like w⁺ + w⁻ ≤ M·0, fixes those columns exactly.
    """
    lower, upper = np.where(program.integer, values, program.lower), np.where(program.integer, values, program.upper)
    entries = program.rows.tocoo()
    entries.eliminate_zeros()
    for sign, side in ((1.0, program.row_upper), (-1.0, -program.row_lower)):
        ends = np.where(sign * entries.data > 0, lower[entries.col], upper[entries.col])
        least = np.bincount(entries.row, sign * entries.data * ends, minlength=len(side))
        forced = (least >= side)[entries.row]
        lower[entries.col[forced]] = upper[entries.col[forced]] = ends[forced]
    return replace(relaxed(program), lower=lower, upper=upper)


def without_fixed_columns(program: Program) -> Program:
    """The program in its other columns, in order. No big-M coefficient of a fixed integer is left in it."""
    free = np.flatnonzero(program.lower < program.upper)
    fixed = np.where(program.lower < program.upper, 0.0, program.lower)
    shift = program.rows @ fixed
    return replace(
        program,
        cost=program.cost[free],
        rows=program.rows[:, free],
        row_lower=program.row_lower - shift,
        row_upper=program.row_upper - shift,
        lower=program.lower[free],
        upper=program.upper[free],
        integer=program.integer[free],
        column_ids=program.column_ids[free],
        constant=program.constant + float(program.cost @ fixed),
        curves=tuple(replace(c, matrix=c.matrix[:, free], offset=c.argument(fixed)) for c in program.curves),
        lineage=object(),
    )
