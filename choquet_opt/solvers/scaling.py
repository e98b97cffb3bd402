"""A program restated in other units. Solvers' tolerances are absolute, and mean nothing on tiny or huge numbers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Huber
from choquet_opt.core.solver import Solution


@dataclass(frozen=True, eq=False)
class Scaling:
    """The unit of each row and column, of the objective, and of each curve's argument. Curves must be quadratic.

    Units are powers of two, so that nothing is rounded.
    """

    rows: Vector
    columns: Vector
    objective: float = 1.0
    arguments: tuple[float, ...] = ()

    def apply(self, program: Program) -> Program:
        rows, columns, objective, matrix = self.rows, self.columns, self.objective, program.rows
        if (rows == 1).all() and (columns == 1).all() and {objective, *self.arguments} == {1}:
            return program
        entries = matrix.data / rows[matrix.indices] * np.repeat(columns, np.diff(matrix.indptr))
        curves = (
            Curve(
                Huber(curve.function.delta / unit) if isinstance(curve.function, Huber) else curve.function,
                curve.matrix if (columns == unit).all() else curve.matrix @ sparse.diags_array(columns / unit),
                curve.offset / unit,
                curve.weights * (unit**2 / objective),
                None if curve.row_weights is None else sparse.csr_array(curve.row_weights * (unit**2 / rows)[:, None]),
            )
            for curve, unit in zip(program.curves, self.arguments, strict=True)
        )
        return replace(
            program,
            cost=program.cost * columns / objective,
            constant=program.constant / objective,
            rows=sparse.csc_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape),
            row_lower=program.row_lower / rows,
            row_upper=program.row_upper / rows,
            lower=program.lower / columns,
            upper=program.upper / columns,
            curves=tuple(curves),
            lineage=object(),
        )

    def undo(self, solution: Solution) -> Solution:
        """A solution of the restated program, as one of the original."""
        slopes = zip(solution.slopes or (), self.arguments, strict=False)
        return replace(
            solution,
            x=None if solution.x is None else solution.x * self.columns,
            duals=None if solution.duals is None else solution.duals * self.objective / self.rows,
            slopes=solution.slopes and tuple(slope * self.objective / unit for slope, unit in slopes),
            bound=solution.bound * self.objective,
        )

    def inverse(self) -> "Scaling":
        return Scaling(1 / self.rows, 1 / self.columns, 1 / self.objective, tuple(1 / unit for unit in self.arguments))
