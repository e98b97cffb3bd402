"""Minimise a quadratic over the free columns, with some rows held as equalities."""

import numpy as np
from scipy.linalg import lapack

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.solvers.newton.gram import cholesky
from choquet_opt.solvers.newton.hessian import Hessian


class Face:
    """Factors for min ½ dᵀHd − pull·d subject to A d = shortfall, where H and A may both be singular.

    Adding `stiffness` AᵀA to H changes no solution, and gives curvature to columns that stand only in rows.
    """

    def __init__(self, hessian: Hessian, free: Indices, rows: Matrix) -> None:
        """`rows` is A on the columns `free`, each row of length at most one."""
        self._rows = rows
        self._stiffness = stiffness = hessian.typical_curvature()

        def assemble() -> Matrix:
            matrix = hessian.on(free)
            matrix += rows.T @ (stiffness * rows)
            return matrix.T

        self._factor = cholesky(assemble, 1e-14 * stiffness, 1e-11)[0]
        if len(rows):
            self._across = across = lapack.dtrtrs(self._factor, rows.T, 1)[0]
            self._coupling = cholesky(lambda: (across.T @ across).T, 1e-13 / stiffness, 1e-12)[0]

    def solve(self, pull: Vector, shortfall: Vector) -> tuple[Vector, Vector]:
        """d, and the multipliers of the rows."""
        step = lapack.dtrtrs(self._factor, pull + self._stiffness * shortfall @ self._rows, 1)[0]
        multipliers = np.zeros(len(shortfall))
        for _ in range(2 if len(shortfall) else 0):  # the second pass undoes the ridge in the coupling
            change = lapack.dpotrs(self._coupling, shortfall - step @ self._across, 1)[0]
            multipliers += change
            step += self._across @ change
        return lapack.dtrtrs(self._factor, step, 1, 1)[0], multipliers
