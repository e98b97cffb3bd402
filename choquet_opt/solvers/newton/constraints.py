"""Every row, bound and domain of a program as one system G x ≥ h, with the equalities last."""

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.program import Program
from choquet_opt.solvers.newton.curves import Curves

DENSE_ENTRIES = 25_000


class Constraints:
    """`matrix` @ x − the curves of `bends` ≥ `rhs` in the first `inequalities` rows, and = in the rest.

    Each row is a side of one of the program's, times `factor`, so that its largest entry is one when each column
    is measured in its `units`.
    """

    def __init__(self, program: Program, curves: Curves) -> None:
        height, width = program.rows.shape
        limited = [curve for curve in program.curves if curve.function.domain_lower > -np.inf]
        lower = np.concatenate(
            [program.row_lower, program.lower, *(curve.function.domain_lower - curve.offset for curve in limited)]
        )
        upper = np.full(len(lower), np.inf)
        upper[:height], upper[height : height + width] = program.row_upper, program.upper
        blocks = [program.quick_rows, *(curve.matrix for curve in limited)]
        if len(lower) * width <= max(DENSE_ENTRIES, 3 * program.rows.nnz):
            blocks = [block if isinstance(block, np.ndarray) else block.toarray() for block in blocks]
            stack = np.concatenate([blocks[0], np.eye(width), *blocks[1:]])
        else:
            blocks.insert(1, sparse.eye_array(width, format="csr"))
            stack = sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
            stack.sum_duplicates()
        sizes = abs(stack)
        self.units = _units(sizes[:height], curves)
        norms = _largest(sizes * self.units, 1)
        for curve in program.curves:
            if curve.row_weights is not None:
                # A limit far below the weights would be lost in the tolerance.
                limits = np.where(program.row_upper > 0, 1e3 * program.row_upper, np.inf)
                norms[:height] = np.maximum(norms[:height], np.minimum(_largest(curve.row_weights, 1), limits))
        empty = norms == 0
        if empty.any():
            norms[empty] = 1.0
            lower[empty & (lower <= 0)], upper[empty & (upper >= 0)] = -np.inf, np.inf
        equal = lower == upper
        below, above = ((lower > -np.inf) & ~equal).nonzero()[0], ((upper < np.inf) & ~equal).nonzero()[0]
        equalities = equal.nonzero()[0]

        self.inequalities = len(below) + len(above)
        self.source = np.concatenate([below, above, equalities])
        """For each row, the program's row, or past those its column, or past those an argument of a curve."""
        self.factor = 1.0 / norms[self.source]
        self.factor[len(below) : self.inequalities] *= -1.0
        self.rhs = np.concatenate([lower[below], upper[above], lower[equalities]]) * self.factor
        self.matrix: Matrix = stack[self.source]
        if isinstance(stack, np.ndarray):
            self.matrix *= self.factor[:, None]
        else:
            self.matrix.data *= np.repeat(self.factor, np.diff(self.matrix.indptr))
        self._height = height
        self.transpose, self.sizes = self.matrix.T, abs(self.matrix)
        self.bends = [
            (span, self._bend(curve.row_weights), matrix)
            for curve, span, matrix in zip(program.curves, curves.spans, curves.matrices, strict=True)
            if curve.row_weights is not None
        ]
        """For each curve that stands in rows: its span, its weights in these rows, and its matrix."""
        self.is_bent, self.bend_weights = np.zeros(len(self.rhs), dtype=bool), np.zeros(len(curves.offset))
        for span, bend, _ in self.bends:
            self.is_bent |= np.diff(bend.indptr) > 0
            self.bend_weights[span] = bend.sum(axis=0)

    def _bend(self, row_weights: sparse.csr_array) -> sparse.csr_array:
        rows = np.flatnonzero((self.source < self._height) & (self.factor < 0))
        shape = (len(self.source), self._height)
        return sparse.csr_array((-self.factor[rows], (rows, self.source[rows])), shape=shape) @ row_weights

    def duals(self, multipliers: Vector) -> Vector:
        """The duals of the program's rows."""
        return np.bincount(self.source, self.factor * multipliers, self._height)[: self._height].astype(float)

    def multipliers(self, duals: Vector, reduced_costs: Vector) -> Vector:
        """The inverse of `duals`, with those of the bounds taken from the reduced costs."""
        known = np.concatenate([duals, reduced_costs, [0.0]])
        multipliers = known[np.minimum(self.source, len(known) - 1)] / self.factor
        multipliers[: self.inequalities] = np.maximum(multipliers[: self.inequalities], 0.0)
        return multipliers


def _units(sizes: Matrix, curves: Curves) -> Vector:
    """For each column, the change in it that moves a curve's argument, or a row of `sizes` once balanced, by one."""
    largest = _largest(sizes * (1.0 / np.sqrt(_largest(sizes, 1) + 1e-300))[:, None], 0)
    for matrix in curves.matrices:
        largest = np.maximum(largest, _largest(matrix, 0))
    largest[largest == 0] = 1.0
    return 1.0 / largest


def _largest(matrix: Matrix, axis: int) -> Vector:
    """The largest magnitudes along an axis."""
    if isinstance(matrix, np.ndarray):
        return np.maximum(matrix.max(axis, initial=0.0), -matrix.min(axis, initial=0.0))
    matrix = matrix.tocsr()
    largest = np.zeros(matrix.shape[1 - axis])
    places = np.repeat(np.arange(len(largest)), np.diff(matrix.indptr)) if axis else matrix.indices
    np.maximum.at(largest, places, np.abs(matrix.data))
    return largest
