"""Dense and sparse matrices from blocks. The entries of a master fill memory, so each is copied as seldom as can be."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector, compressed

_FEW_CELLS = 20_000
_MANY_ROWS = 200


class Block(NamedTuple):
    """Entries for some rows from `top` on, and for `columns`. Two blocks share all their columns, or none.

    One-dimensional entries are a single column or a diagonal. Dense ones are yet to be multiplied by `factors`.
    """

    entries: Matrix
    columns: Indices
    top: int = 0
    factors: Vector | float = 1.0


def dense_matrix(height: int, width: int, blocks: Iterable[Block]) -> Matrix:
    matrix = np.zeros((height, width), order="F")  # columns come and go, and solvers gather them
    written = set()
    for entries, columns, top, factors in blocks:
        rows, first = matrix[top : top + entries.shape[0]], int(columns[0])
        if entries.ndim == 1:
            rows[(slice(None), first) if len(columns) == 1 else (np.arange(len(rows)), columns)] += entries
        else:
            entries = entries if isinstance(entries, np.ndarray) else entries.toarray()
            step = columns[1] - first if len(columns) > 1 else 1
            if (top, first) in written or (columns[1:] - columns[:-1] != step).any():
                rows[:, columns] += entries * factors
            elif isinstance(factors, float) and factors == 1:
                rows[:, first : columns[-1] + 1 : step] = entries
            else:
                np.multiply(entries.T, np.transpose(factors), out=rows[:, first : columns[-1] + 1 : step].T)
        written.add((top, first))
    return matrix


def coordinate_matrix(height: int, width: int, blocks: Sequence[Block]) -> sparse.coo_array:
    if not blocks:
        return sparse.coo_array((height, width))
    rows, columns, values = map(np.concatenate, zip(*map(_triplets, blocks), strict=True))
    return sparse.coo_array((values, (rows, columns)), shape=(height, width))


def column_matrix(height: int, width: int, blocks: Sequence[Block], first_term: int = 0) -> sparse.csc_array:
    """The columns from `first_term` on are often dense where those before, such as slacks, are not."""
    if _are_dense(height, width, blocks):
        return _by_column(dense_matrix(height, width, blocks))
    terms = [block._replace(columns=block.columns - first_term) for block in blocks if block.columns[0] >= first_term]
    if height * (width - first_term) <= 3 * _FEW_CELLS or not _are_dense(height, width - first_term, terms):
        return coordinate_matrix(height, width, blocks).tocsc()
    shared = column_matrix(height, first_term, [block for block in blocks if block.columns[0] < first_term])
    return spliced(shared, np.ones(first_term, dtype=bool), column_matrix(height, width - first_term, terms))


def spliced(left: Matrix, keep: np.ndarray, right: Matrix) -> Matrix:
    """The kept columns of `left`, then `right`."""
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False)).reshape(-1, 2)
    if isinstance(left, np.ndarray):
        return np.concatenate([*(left.T[first:last] for first, last in edges.tolist()), right.T]).T
    if left.format != "csc":
        return sparse.hstack([left if keep.all() else left[:, np.flatnonzero(keep)], right], format=left.format)
    runs = [slice(*run) for run in left.indptr[edges].tolist()]
    starts = np.cumsum(np.concatenate([[0], np.diff(left.indptr)[keep], np.diff(right.indptr)]))
    index = sparse.get_index_dtype(maxval=starts[-1])
    entries = np.concatenate([*(left.data[run] for run in runs), right.data])
    rows = np.concatenate([*(left.indices[run] for run in runs), right.indices], dtype=index)
    joined = compressed(sparse.csc_array, entries, rows, starts, (left.shape[0], len(starts) - 1))
    joined.has_canonical_format = left.has_canonical_format and right.has_canonical_format
    return joined


def _are_dense(height: int, width: int, blocks: Sequence[Block]) -> bool:
    return height * width <= max(_FEW_CELLS, 1.5 * sum(block.entries.size for block in blocks))


def _by_column(matrix: Matrix) -> sparse.csc_array:
    """A column-major array as it lies, less its zeros unless they are rare. SciPy's own conversion would sort it."""
    height, width = matrix.shape
    index = np.int32 if matrix.size < 2**31 else np.int64
    values, rows = matrix.T.ravel(), np.empty((width, height), dtype=index)
    rows[:] = np.arange(height, dtype=index)
    starts, nonzero, kept = height * np.arange(width + 1, dtype=index), values != 0, rows.ravel()
    if len(values) - np.count_nonzero(nonzero) > (height // 2 if height >= _MANY_ROWS else 0):
        starts[1:] = nonzero.reshape(width, height).sum(axis=1).cumsum()
        values, kept = values[nonzero], kept[nonzero]
    result = compressed(sparse.csc_array, values, kept, starts, (height, width))
    result.has_canonical_format = True
    return result


def _triplets(block: Block) -> tuple[Matrix, Matrix, Vector]:
    entries, height = block.entries, block.entries.shape[0]
    rows, columns = np.arange(block.top, block.top + height, dtype=np.int32), block.columns.astype(np.int32)
    if sparse.issparse(entries):
        entries = entries.tocsr()
        return np.repeat(rows, np.diff(entries.indptr)), columns[entries.indices], entries.data
    if entries.ndim == 1:
        values, columns = entries, (np.repeat(columns, height) if len(columns) == 1 else columns)
    else:
        values = (entries * block.factors).ravel(order="F")
        rows, columns = np.tile(rows, len(columns)), np.repeat(columns, height)
    if values.all():
        return rows, columns, values
    nonzero = values != 0
    return rows[nonzero], columns[nonzero], values[nonzero]
