"""The units in which HiGHS is given a linear program whose entries are very large or very small."""

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.program import Program
from choquet_opt.solvers.scaling import Scaling

TAME = 10
"""A row or column whose largest entry is within 2^±TAME is left alone."""
_BLOCK = 1 << 14


def taming(program: Program) -> Scaling:
    """Centre the wild columns, then the rows that are still wild. Integer columns keep their unit."""
    matrix = program.rows
    height, width = matrix.shape
    if _is_tame(matrix):
        return Scaling(np.ones(height), np.ones(width))
    sizes = np.abs(matrix.data)
    stored = sizes > 0
    logs = np.log2(sizes[stored])
    column_of = np.repeat(np.arange(width), np.diff(matrix.indptr))[stored]
    column_shift = np.where(program.integer, 0.0, _centres(logs, column_of, width))
    # A big-M row must keep its unit, or the tolerance on it would grow with M.
    continuous = ~program.integer[column_of]
    logs -= column_shift[column_of]
    row_shift = _centres(logs[continuous], matrix.indices[stored][continuous], height)
    return Scaling(2.0**row_shift, 2.0**-column_shift)


def _is_tame(matrix: sparse.csc_array) -> bool:
    """A test that most programs pass, without a copy of the entries: each row and column has a moderate largest one."""
    starts = matrix.indptr[:-1][np.diff(matrix.indptr) > 0]
    entries = matrix.data[: matrix.nnz]
    largest = np.maximum(np.maximum.reduceat(entries, starts), -np.minimum.reduceat(entries, starts))
    if largest.max(initial=1.0) > 2.0**TAME or largest.min(initial=1.0) < 2.0**-TAME:
        return False
    moderate = np.zeros(matrix.shape[0], dtype=bool)
    for first in range(0, len(entries), _BLOCK):
        block = slice(first, first + _BLOCK)
        moderate[matrix.indices[block][np.abs(entries[block]) >= 2.0**-TAME]] = True
        if moderate.all():
            break
    return bool(moderate.all())


def _centres(logs: Vector, group: Indices, count: int) -> Vector:
    """The mean of each wild group's logarithms, raised so that rounding noise in a group cannot inflate the rest."""
    sizes = np.bincount(group, minlength=count)
    largest = np.where(sizes > 0, -np.inf, 0.0)
    np.maximum.at(largest, group, logs)
    mean = np.bincount(group, logs, count) / np.maximum(sizes, 1)
    return np.where(np.abs(largest) > TAME, np.round(np.maximum(mean, largest - 2 * TAME)), 0.0)
