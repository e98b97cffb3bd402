"""Columns that stand in one row only, as the slacks of a piecewise-linear loss do."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.program import Program
from choquet_opt.core.row_losses import RowLosses


class Slacks(NamedTuple):
    """Continuous columns with a cost ≥ 0, a lower bound, no upper bound, and one entry, which is in a row."""

    columns: Indices
    rows: Indices
    entries: Vector

    @classmethod
    def of(cls, program: Program) -> "Slacks":
        starts = program.rows.indptr
        if not np.count_nonzero(is_slack := starts[1:] - starts[:-1] == 1):
            return cls(starts[:0], starts[:0], program.cost[:0])
        is_slack &= (program.cost >= 0) & ~program.integer & (program.upper == np.inf) & (program.lower > -np.inf)
        for curve in program.curves:
            if is_slack.any():
                if isinstance(curve.matrix, np.ndarray):
                    is_slack &= ~curve.matrix[:8].any(axis=0)  # a few rows rule out most columns
                is_slack[is_slack] = abs(curve.matrix[:, is_slack]).sum(axis=0) == 0
        columns = np.flatnonzero(is_slack)
        columns = columns[program.rows.data[starts[columns]] != 0]
        return cls(columns, program.rows.indices[starts[columns]], program.rows.data[starts[columns]])

    def reset(self, program: Program, x: Vector) -> Vector:
        """`x` with the cheapest slacks that satisfy their rows."""
        if not len(self.columns):
            return x
        best = x.copy()
        best[self.columns] = program.lower[self.columns]
        activity = program.activity(best)
        shortfall = np.minimum(np.maximum(activity, program.row_lower), program.row_upper) - activity
        steps = shortfall[self.rows] / self.entries
        useful = np.flatnonzero(steps > 0)
        if np.bincount(self.rows[useful]).max(initial=0) > 1:
            useful = useful[np.argsort(steps[useful] * program.cost[self.columns[useful]])]
            useful = useful[np.unique(self.rows[useful], return_index=True)[1]]
        best[self.columns[useful]] += steps[useful]
        return np.where(np.abs(best - x) > 1e-13, best, x)  # rounding error must not turn a zero into a term

    def dual_range(self, program: Program) -> tuple[Vector, Vector]:
        """For each row, the duals that have the right sign and at which no slack pays."""
        low = np.where(program.row_upper < np.inf, -np.inf, 0.0)
        high = np.where(program.row_lower > -np.inf, np.inf, 0.0)
        ends, rising = program.cost[self.columns] / self.entries, self.entries > 0
        np.minimum.at(high, self.rows[rising], ends[rising])
        np.maximum.at(low, self.rows[~rising], ends[~rising])
        return low, high


def with_relief(program: Program, below: Matrix, above: Matrix, price: float) -> Program:
    """The program with slacks at this price, which let the rows marked `below` fall short and those `above` exceed."""
    each = sparse.eye_array(len(program.row_ids), format="csc")
    rows = sparse.hstack([program.rows, each[:, below], -each[:, above]], format="csc")
    extra = 0, rows.shape[1] - len(program.cost)
    return replace(
        program,
        cost=np.pad(program.cost, extra, constant_values=price),
        rows=rows,
        lower=np.pad(program.lower, extra),
        upper=np.pad(program.upper, extra, constant_values=np.inf),
        integer=np.pad(program.integer, extra),
        column_ids=np.arange(rows.shape[1]),
        curves=tuple(replace(c, matrix=resized(c.matrix, len(c.offset), rows.shape[1])) for c in program.curves),
    )


def resized(matrix: Matrix, height: int, width: int) -> sparse.csr_array:
    padded = sparse.csr_array(matrix, copy=True)
    padded.resize(height, width)
    return padded


def row_losses(program: Program, slacks: Slacks) -> tuple[RowLosses, Vector]:
    """The losses that the slacks and curves put on the rows, and the rows' values with every other column at zero."""
    low, high = slacks.dual_range(program)
    curves = tuple((curve.function, curve.weights) for curve in program.curves)
    resting = np.bincount(slacks.rows, slacks.entries * program.lower[slacks.columns], len(low))
    offset: Vector = np.concatenate([resting, *(curve.offset for curve in program.curves)], dtype=float)
    return RowLosses(program.row_lower, program.row_upper, high, -low, curves), offset
