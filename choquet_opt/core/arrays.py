"""Array types used throughout, cheap sparse arrays, and products with a matrix's magnitudes."""

from collections.abc import Iterator
from functools import cache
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


def compressed(kind: type, entries: Vector, positions: Matrix, starts: Matrix, shape: tuple[int, int]) -> Matrix:
    """A CSR or CSC array of parts that are known to fit. SciPy's checks of them cost more than a small product."""
    matrix: Matrix = object.__new__(kind)
    starts = starts.astype(positions.dtype, copy=False)
    matrix.__dict__.update(_blank(kind).__dict__, data=entries, indices=positions, indptr=starts, _shape=shape)
    return matrix


@cache
def _blank(kind: type, transpose: bool = False) -> Matrix:
    return kind((1, 1)).T if transpose else kind((1, 1))


def with_entries(matrix: Matrix, entries: Vector) -> Matrix:
    """A CSR or CSC array with other entries in the same places, which the two share."""
    return compressed(type(matrix), entries, matrix.indices, matrix.indptr, matrix.shape)


def transposed(matrix: Matrix) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix.T
    kind: type = type(matrix)
    return compressed(
        type(_blank(kind, transpose=True)), matrix.data, matrix.indices, matrix.indptr, matrix.shape[::-1]
    )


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
    return with_entries(matrix, np.abs(matrix.data))


def _absolute_rows(matrix: Matrix, rows: Indices) -> Iterator[tuple[Indices, Matrix]]:
    step = max(1, _BLOCK // matrix.shape[1])
    for first in range(0, len(rows), step):
        chosen = rows[first : first + step]
        is_run = chosen[-1] - chosen[0] == len(chosen) - 1
        yield chosen, np.abs(matrix[chosen[0] : chosen[-1] + 1] if is_run else matrix[chosen])
