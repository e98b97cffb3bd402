"""The one standard form that every solver receives."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.smooth import SmoothFunction

_FEW_CELLS = 30_000


@dataclass(frozen=True, eq=False)
class Curve:
    """The vector function(matrix @ x + offset), and where it enters the program.

    `matrix` is a dense array or a CSR array, whichever suits its entries. `weights` ≥ 0 carry the vector into the
    objective. `row_weights` ≥ 0 (program rows by curve rows) carry it into rows, which then have no lower side.
    """

    function: SmoothFunction
    matrix: Matrix
    offset: Vector
    weights: Vector
    row_weights: sparse.csr_array | None = None

    def argument(self, x: Vector) -> Vector:
        return self.matrix @ x + self.offset

    def multipliers(self, duals: Vector) -> Vector:
        """The weight of each entry in the Lagrangian."""
        if self.row_weights is None:
            return self.weights
        return self.weights - self.row_weights.T @ np.minimum(duals, 0.0)


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise cost·x + constant + the curves, with row_lower ≤ rows @ x + curves ≤ row_upper and lower ≤ x ≤ upper.

    A missing side is ±inf. `column_ids` and `row_ids` ascend, and label columns and rows from one round of generation
    to the next. Programs with the same `lineage` object agree on the matrix entry of every pair of labels that they
    share, so a solver may keep its state and apply the difference. Costs and bounds may differ even so.
    """

    cost: Vector
    rows: sparse.csc_array
    row_lower: Vector
    row_upper: Vector
    lower: Vector
    upper: Vector
    integer: NDArray[np.bool_]
    column_ids: Indices
    row_ids: Indices
    constant: float = 0.0
    curves: tuple[Curve, ...] = ()
    lineage: object = field(default_factory=object)

    @classmethod
    def of(
        cls,
        cost: Matrix,
        rows: Matrix = None,
        row_lower: Matrix = -np.inf,
        row_upper: Matrix = np.inf,
        lower: Matrix = -np.inf,
        upper: Matrix = np.inf,
        integer: Matrix = False,
        constant: float = 0.0,
        curves: tuple[Curve, ...] = (),
    ) -> "Program":
        """A program from lists, dense arrays and scalars."""
        width = len(cost)
        matrix = sparse.csc_array((0, width) if rows is None else rows, dtype=float)
        height = matrix.shape[0]
        return cls(
            np.asarray(cost, dtype=float),
            matrix,
            np.full(height, row_lower, dtype=float),
            np.full(height, row_upper, dtype=float),
            np.full(width, lower, dtype=float),
            np.full(width, upper, dtype=float),
            np.full(width, integer, dtype=bool),
            np.arange(width),
            np.arange(height),
            constant,
            curves,
        )

    @cached_property
    def quick_rows(self) -> Matrix:
        """`rows` for products, not to be changed: dense if it is full, or so small that sparse set-up takes longer."""
        height, width = self.rows.shape
        if self.rows.nnz == height * width and self.rows.has_canonical_format:
            return self.rows.data[: height * width].reshape(width, height).T
        return self.rows.toarray() if height * width <= _FEW_CELLS else self.rows

    def dense_rows(self) -> Matrix:
        """`rows` as an array, not to be changed."""
        return self.quick_rows if isinstance(self.quick_rows, np.ndarray) else self.rows.toarray()

    def objective(self, x: Vector) -> float:
        curved = sum(curve.weights @ curve.function.value(curve.argument(x)) for curve in self.curves)
        return float(self.cost @ x + self.constant + curved)

    def activity(self, x: Vector) -> Vector:
        """The value of each row."""
        activity = self.quick_rows @ x
        for curve in self.curves:
            if curve.row_weights is not None:
                activity += curve.row_weights @ curve.function.value(curve.argument(x))
        return activity

    def signed(self, duals: Vector) -> Vector:
        """The duals, with zero for each that points to a side which its row lacks."""
        return np.where(np.isfinite(np.where(duals > 0, self.row_lower, self.row_upper)), duals, 0.0)

    def slopes(self, x: Vector, duals: Vector) -> tuple[Vector, ...]:
        """For each curve, the derivative of the Lagrangian with respect to its argument."""
        return tuple(curve.multipliers(duals) * curve.function.slope(curve.argument(x)) for curve in self.curves)
