"""A simplex basis, read off a solution or carried from one program to the next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.solvers.starts import carry

if TYPE_CHECKING:
    from choquet_opt.solvers.highs.dual_form import WideProgram

Statuses: TypeAlias = NDArray[np.int8]
LOWER, BASIC, UPPER = 0, 1, 2
"""Where a column or row stands, in HiGHS's numbering."""


@dataclass(frozen=True, eq=False)
class Basis:
    """The status of each column and row. It never changes, so any number of solves and threads may start from it."""

    columns: Statuses
    rows: Statuses

    @classmethod
    def at(cls, program: "Program | WideProgram", x: Vector, duals: Vector) -> "Basis":
        """A guess from a solution: the least reduced costs are basic, and among ties the values furthest from a bound.

        It is exact at a vertex that is not degenerate.
        """
        reduced = np.abs(np.concatenate([program.cost - duals @ program.rows, duals]))
        values = np.concatenate([x, program.rows @ x])
        above = np.abs(values - np.concatenate([program.lower, program.row_lower]))
        below = np.abs(values - np.concatenate([program.upper, program.row_upper]))
        statuses = np.where(below < above, UPPER, LOWER).astype(np.int8)
        statuses[np.lexsort((-np.minimum(above, below), np.maximum(reduced, 1e-9)))[: len(duals)]] = BASIC
        return cls(statuses[: len(x)], statuses[len(x) :])

    def carried(self, old: Program, new: Program) -> "Basis":
        """The statuses under the labels of another program. New columns rest at a bound, and new rows are slack."""
        return Basis(
            carry(self.columns, old.column_ids, new.column_ids, LOWER),
            carry(self.rows, old.row_ids, new.row_ids, BASIC),
        )
