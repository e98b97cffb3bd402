"""Array types used throughout, and products with a matrix's magnitudes."""

import copy
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Matrix: TypeAlias = Any
"""A two-dimensional numpy array or a scipy sparse array."""
Terms: TypeAlias = NDArray[Any]
"""A two-dimensional array with one term per row. Two terms are the same when their rows are equal."""

_BLOCK = 2**15


def absolute_product(matrix: Matrix, vector: Vector, rows: Indices | None = None) -> Vector:
    """|matrix| @ vector, or some ascending `rows` of it.

    Copying a large dense matrix would cost more than the product, so it is read in blocks, and only where it counts.
    """
    wanted = slice(None) if rows is None else rows
    if not isinstance(matrix, np.ndarray):
        return (unsigned(matrix) @ vector)[wanted]
    if (matrix.size if rows is None else len(rows) * len(vector)) <= _BLOCK:
        return np.abs(matrix[wanted]) @ vector
    if matrix.flags.f_contiguous:
        products = (vector[chosen] @ block for chosen, block in _absolute_rows(matrix.T, np.flatnonzero(vector)))
        return sum(products, np.zeros(len(matrix)))[wanted]
    blocks = _absolute_rows(matrix, np.arange(len(matrix))[wanted])
    return np.concatenate([np.zeros(0), *(block @ vector for _, block in blocks)])


def unsigned(matrix: Matrix) -> Matrix:
    """What serves `absolute_product` best, for several products: a dense matrix, or the magnitudes of a sparse one."""
    if isinstance(matrix, np.ndarray) or matrix.data.min(initial=0.0) >= 0:
        return matrix
    magnitudes = copy.copy(matrix)  # shares the indices
    magnitudes.data = np.abs(matrix.data)
    return magnitudes


def _absolute_rows(matrix: Matrix, rows: Indices) -> Iterator[tuple[Indices, Matrix]]:
    step = max(1, _BLOCK // matrix.shape[1])
    for first in range(0, len(rows), step):
        chosen = rows[first : first + step]
        is_run = chosen[-1] - chosen[0] == len(chosen) - 1
        yield chosen, np.abs(matrix[chosen[0] : chosen[-1] + 1] if is_run else matrix[chosen])
