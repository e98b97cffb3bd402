"""Cholesky factors of Fortran-ordered matrices, of which only the lower triangle is read."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.deadline import Deadline

WHOLE = 3000
PANEL = 768
"""Past `WHOLE` columns, this many are factored at a time, so that the deadline and Ctrl-C are seen in between."""


def cholesky(
    assemble: Callable[[], Matrix], ridge: Vector | float, shift: float, deadline: Deadline
) -> tuple[Matrix, float]:
    """The lower factor of a semidefinite matrix plus diag(ridge), and the relative shift of the diagonal it took.

    The factor overwrites the matrix, so a failed attempt assembles it again.
    """
    while shift < 1.0:
        if (factor := _in_place(assemble(), ridge, shift, deadline)) is not None:
            return factor, shift
        shift *= 30.0
    raise FloatingPointError("the Newton system is not finite")


def rough_cholesky(matrix: Matrix, ridge: Vector, deadline: Deadline) -> Matrix | None:
    """The factor in single precision, in half the time, if that precision is enough to give one."""
    deadline.check()
    factor = _in_place(matrix.astype(np.float32), ridge, 2e-7, deadline)
    return factor if factor is not None and np.isfinite(factor.diagonal()).all() else None


def cholesky_solve(factor: Matrix, side: Vector) -> Vector:
    """For one vector, two triangular solves take a third of the time of LAPACK's routine."""
    solve = blas.dtrsv if factor.itemsize == 8 else blas.strsv
    return solve(factor, solve(factor, side, lower=1), lower=1, trans=1, overwrite_x=1).astype(float, copy=False)


def _in_place(matrix: Matrix, ridge: Vector | float, shift: float, deadline: Deadline) -> Matrix | None:
    diagonal = matrix.reshape(-1, order="F")[:: len(matrix) + 1]
    diagonal *= 1.0 + shift
    diagonal += ridge
    potrf, trsm = (lapack.dpotrf, blas.dtrsm) if matrix.itemsize == 8 else (lapack.spotrf, blas.strsm)
    if len(matrix) <= WHOLE:
        factor, failed = potrf(matrix, 1, 0, 1)
        return None if failed else factor
    for first in range(0, len(matrix), PANEL):
        deadline.check()
        panel, done = matrix[first:, first : first + PANEL], matrix[first:, :first]
        panel -= (done[:PANEL] @ done.T).T
        panel[:PANEL], failed = potrf(panel[:PANEL], 1, 0)
        if failed:
            return None
        if len(panel) > PANEL:
            panel[PANEL:] = trsm(1.0, panel[:PANEL], panel[PANEL:], side=1, lower=1, trans_a=1)
    return matrix
