"""Minimise a quadratic over the free columns, with some rows held as equalities."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.solvers.newton.cholesky import cholesky, cholesky_solve
from choquet_opt.solvers.newton.hessian import Hessian

FEWEST_TO_PIN = 100
"""Below this many columns, a new factor is quicker than pinning columns in an old one."""


class Face:
    """Factors for min ½ dᵀHd − pull·d subject to A d = shortfall, where H and A may both be singular.

    Adding `stiffness` AᵀA to H changes no solution, and gives curvature to columns that stand only in rows. A column
    that stops being free is pinned at zero by one more equality, for O(K²) work instead of a new factor.
    """

    def __init__(self, hessian: Hessian, free: Indices, tight: Indices, rows: Matrix, deadline: Deadline) -> None:
        """A is `rows`[tight], each row of length at most one."""
        self.columns, self._tight, self._rows = free, tight, rows[tight][:, free]
        self._stiffness, self._deadline = hessian.typical_curvature(), deadline

        def assemble() -> Matrix:
            matrix = hessian.on(free).T
            return blas.dsyrk(self._stiffness, self._rows.T, 1.0, matrix, 0, 1, 1) if len(tight) else matrix

        self._factor = cholesky(assemble, 1e-14 * self._stiffness, 1e-10, deadline)[0]
        self._pinned = np.zeros(0, dtype=int)
        self._across, self._inner = np.zeros((0, len(free))), np.zeros((0, 0))
        self._constrain(self._rows)

    def narrow(self, is_free: NDArray[np.bool_], tight: Indices) -> bool:
        """Pin the columns that are no longer free. False, with nothing changed, if a new face is needed or quicker."""
        still = is_free[self.columns]
        if np.count_nonzero(still) < np.count_nonzero(is_free) or still[self._pinned].any():
            return False
        still[self._pinned] = True
        new = (~still).nonzero()[0]
        if len(new) and (len(still) < FEWEST_TO_PIN or 5 * (len(self._pinned) + len(new)) > len(still)):
            return False
        if len(tight) != len(self._tight) or (tight != self._tight).any():
            return False
        units = np.zeros((len(new), len(still)))
        units[np.arange(len(new)), new] = 1.0
        self._pinned = np.append(self._pinned, new)
        self._constrain(units)
        return True

    def _constrain(self, rows: Matrix) -> None:
        if not len(rows):
            return
        if len(rows) == 1:
            solved = blas.dtrsv(self._factor, rows[0], lower=1)[None]
        else:
            solved = blas.dtrsm(1.0, self._factor, rows.T, lower=1).T
        old = len(self._across)
        self._across = np.concatenate((self._across, solved))
        inner = np.zeros((len(self._across), len(self._across)))
        inner[:old, :old], inner[old:] = self._inner, solved @ self._across.T
        self._inner = inner
        self._coupling = cholesky(lambda: inner.copy("F"), 1e-13 / self._stiffness, 1e-13, self._deadline)[0]

    def solve(self, pull: Vector, shortfall: Vector) -> tuple[Vector, Vector]:
        """d on `columns`, and the multipliers of the rows."""
        side = pull[self.columns] + self._stiffness * shortfall @ self._rows
        side[self._pinned] = 0.0
        step = blas.dtrsv(self._factor, side, lower=1)
        wanted, multipliers = np.zeros(len(self._across)), np.zeros(len(self._across))
        wanted[: len(shortfall)] = shortfall
        # The later passes undo the ridge in the coupling.
        for _ in range(4 if len(self._pinned) else 2 if len(wanted) else 0):
            change = cholesky_solve(self._coupling, wanted - self._across @ step)
            multipliers += change
            step += change @ self._across
        step = blas.dtrsv(self._factor, step, lower=1, trans=1)
        step[self._pinned] = 0.0
        return step, multipliers[: len(shortfall)]
