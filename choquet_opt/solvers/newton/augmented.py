"""The system of an interior-point step with nothing eliminated: slow, but it does not square the condition number."""

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.solvers.newton.systems import System

MOST_ORDER = 3000
"""Rows plus columns. Pivoting may fill the whole factor."""
CORNER = 1e-8
SHIFT = 1e-28


class AugmentedSystem(System):
    """Factors [[ridge / α, Aᵀ], [A, −α]] with pivoting, where A is √weights · (M, J) with columns of length one.

    A small α = `CORNER` makes the pivots come from A, so that nearly dependent columns keep their difference. The rows
    of the curves, however many, enter through their QR triangle.
    """

    flops = 0.0

    def __init__(self, curves: list[Matrix], rows: Matrix) -> None:
        self._rows = sparse.csr_array(rows)
        self._curves = np.vstack([np.zeros((0, rows.shape[1])), *(sparse.csr_array(m).toarray() for m in curves)])

    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector, deadline: Deadline) -> None:
        from scipy.sparse.linalg import splu

        self._roots = np.sqrt(weights)
        heaviest_first = np.argsort(-curvatures)  # or QR would lose the light rows
        triangle = np.linalg.qr((self._curves * np.sqrt(curvatures)[:, None])[heaviest_first], mode="r")
        stack = sparse.vstack([self._rows * self._roots[:, None], sparse.csr_array(triangle)], format="csr")
        self._units = 1.0 / np.sqrt(stack.power(2).sum(axis=0) + ridge + 1e-300)
        stack = stack * self._units
        top, bottom = (ridge * self._units**2 + SHIFT) / CORNER, np.full(stack.shape[0], -CORNER)
        blocks = [[sparse.diags_array(top), stack.T], [stack, sparse.diags_array(bottom)]]
        self._matrix = sparse.block_array(blocks, format="csc")
        try:
            self._factor = splu(self._matrix)
        except RuntimeError as error:
            raise FloatingPointError("the Newton system is singular") from error

    def solve(self, gradient_side: Vector, row_side: Vector) -> tuple[Vector, Vector, Vector]:
        width, rows = len(gradient_side), slice(len(gradient_side), len(gradient_side) + len(row_side))
        side = np.zeros(self._matrix.shape[0])
        side[:width], side[rows] = gradient_side * self._units / CORNER, self._roots * row_side
        answer = self._factor.solve(side)
        answer += self._factor.solve(side - self._matrix @ answer)
        dx = answer[:width] * self._units
        return dx, self._rows @ dx, -CORNER * self._roots * answer[rows]
