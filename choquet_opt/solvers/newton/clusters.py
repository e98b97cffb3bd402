"""Groups of sparse rows that are dense on a few shared columns."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix


class Cluster(NamedTuple):
    rows: Indices
    columns: Indices
    block: Matrix


def split_clusters(matrix: sparse.csr_array, flops_per_pair: float) -> tuple[list[Cluster], sparse.csr_array]:
    """The clusters whose Gram matrix is quicker through BLAS, and the matrix with their rows emptied.

    Rows that start in the same column are candidates, since a family of constraints often shares its first column.
    """
    if matrix.nnz < 20_000 or matrix.nnz < 15 * matrix.shape[0]:
        return [], matrix
    lengths = np.diff(matrix.indptr)
    pairs = lengths * (lengths + 1.0) / 2
    leading = np.where(lengths > 0, matrix.indices.take(matrix.indptr[:-1], mode="clip"), 0)
    found, left = [], np.ones(len(lengths), dtype=bool)
    for column in np.flatnonzero(np.bincount(leading, pairs) > 5e4):
        rows = np.flatnonzero(leading == column)
        part = matrix[rows]
        columns = np.flatnonzero(np.bincount(part.indices))
        quicker = len(rows) * len(columns) * (len(columns) + 100) < 0.5 * flops_per_pair * pairs[rows].sum()
        if quicker and len(rows) * len(columns) < 8 * part.nnz:
            found.append(Cluster(rows, columns, part[:, columns].toarray()))
            left[rows] = False
    if not found:
        return [], matrix
    kept, starts = np.repeat(left, lengths), np.append(0, np.cumsum(lengths * left))
    return found, sparse.csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)
