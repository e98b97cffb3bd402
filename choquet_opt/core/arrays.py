"""Array types used throughout, and products with a matrix's magnitudes."""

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


def absolute_product(matrix: Matrix, vector: Vector) -> Vector:
    """|matrix| @ vector. A dense one goes a block at a time, since a copy would cost more than the product."""
    if not isinstance(matrix, np.ndarray) or matrix.size <= _BLOCK:
        return abs(matrix) @ vector
    by_column = matrix.flags.f_contiguous
    lines = matrix.T if by_column else matrix
    step = max(1, _BLOCK // lines.shape[1])
    blocks = [slice(first, first + step) for first in range(0, len(lines), step)]
    if by_column:
        return sum((vector[block] @ np.abs(lines[block]) for block in blocks), np.zeros(len(matrix)))
    return np.concatenate([np.abs(lines[block]) @ vector for block in blocks])
