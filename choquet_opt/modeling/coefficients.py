"""Linear maps from a leaf's entries to an expression's entries.

A one-dimensional array multiplies elementwise (a leaf of size one is broadcast). Anything else is a matrix, dense or
CSR. Most coefficients stay one-dimensional, which keeps building a model cheap.
"""

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector

ROUNDING = 1e-14


def apply(coefficient: Matrix, values: Matrix) -> Matrix:
    """The map applied to a vector, or to each column of a matrix."""
    if coefficient.ndim == 2:
        return coefficient @ values
    if values.ndim == 1:
        return coefficient * values
    if values.shape[0] != len(coefficient):
        return coefficient[:, None] * (values.toarray() if sparse.issparse(values) else values)
    return values if (coefficient == 1).all() else scale_rows(values, coefficient)


def pull_back(coefficient: Matrix, multipliers: Vector, leaf_size: int) -> Vector:
    """The transposed map applied to a vector."""
    if coefficient.ndim == 2:
        return multipliers @ coefficient
    return np.array([multipliers @ coefficient]) if leaf_size == 1 else multipliers * coefficient


def scale_rows(coefficient: Matrix, factors: Vector) -> Matrix:
    if coefficient.ndim == 1:
        return coefficient * factors
    if not sparse.issparse(coefficient):
        return coefficient * factors[:, None]
    scaled = coefficient.tocsr().astype(float)
    scaled.data *= np.repeat(factors, np.diff(scaled.indptr))
    return scaled


def compose(matrix: Matrix, coefficient: Matrix, leaf_size: int) -> Matrix:
    """`matrix` after the map."""
    if coefficient.ndim == 2 or leaf_size == 1:
        product = matrix @ coefficient
        is_sum = matrix.shape[0] == 1 and not sparse.issparse(coefficient)
        return _cancelled(product, abs(matrix) @ np.abs(coefficient)) if is_sum else product
    if not sparse.issparse(matrix):
        return matrix * coefficient
    if (coefficient == 1).all():
        return matrix
    return sparse.csr_array((matrix.data * coefficient[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)


def add(left: Matrix, right: Matrix) -> Matrix:
    if left.ndim == right.ndim == 1:
        return _cancelled(left + right, np.abs(left))
    return as_sparse(left) + as_sparse(right)


def _cancelled(sums: Matrix, sizes: Matrix) -> Matrix:
    """Zero where a sum is rounding error beside its summands. A solver would scale that up to a real coefficient."""
    return np.where(np.abs(sums) <= ROUNDING * sizes, 0.0, sums)


def as_sparse(coefficient: Matrix, leaf_size: int | None = None) -> sparse.csr_array:
    if coefficient.ndim == 2:
        return coefficient if isinstance(coefficient, sparse.csr_array) else sparse.csr_array(coefficient)
    return sparse.csr_array(coefficient[:, None]) if leaf_size == 1 else sparse.diags_array(coefficient, format="csr")


def entries(coefficient: Matrix) -> Vector:
    return coefficient if isinstance(coefficient, np.ndarray) else coefficient.data
