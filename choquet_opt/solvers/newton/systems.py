"""The linear system of an interior-point step.

With curve matrices M, their curvatures D, constraint rows J and row weights Θ, it is

    (Mᵀ D M + diag(ridge)) dx − Jᵀ dy = gradient_side,        J dx + dy / Θ = row_side.
"""

from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import SizeError
from choquet_opt.solvers.newton.gram import Gram, canonical, cholesky

MOST_COLUMNS = 11_000
"""Two dense matrices of this order take 2 GB."""
FEWEST_SLACKS = 40


class System(Protocol):
    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector) -> None: ...

    def solve(self, gradient_side: Vector, row_side: Vector) -> tuple[Vector, Vector, Vector]:
        """dx, J dx and dy."""


def system_for(curves: list[Matrix], rows: Matrix) -> System:
    """The cheapest way to solve with these matrices."""
    if not isinstance(rows, np.ndarray):
        slacks = _slack_columns(curves, rows)
        if len(slacks) >= FEWEST_SLACKS:
            return SlackSystem(curves, rows, slacks)
    return NormalSystem(curves, rows)


def check_order(order: int) -> None:
    if order > MOST_COLUMNS:
        raise SizeError(
            f"solver 'newton' would need {16 * order**2 / 1e9:.1f} GB for {order:,} coupled variables; its limit is "
            f"{MOST_COLUMNS:,}. Generate the terms with a pricer, list fewer, or use a sparse solver such as 'clarabel'."
        )


class NormalSystem:
    """Eliminates dy, and factors the dense matrix Mᵀ D M + Jᵀ Θ J."""

    def __init__(self, curves: list[Matrix], rows: Matrix) -> None:
        check_order(rows.shape[1])
        self._rows, self._transpose = rows, rows.T
        self._gram = Gram([*curves, rows], rows.shape[1])
        self._shift = 1e-15

    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector) -> None:
        self._weights = weights
        self._factor = None  # frees its memory for the next one
        both = np.concatenate((curvatures, weights))
        self._factor, self._shift = cholesky(lambda: self._gram(both), ridge, max(1e-15, 0.3 * self._shift))

    def solve(self, gradient_side: Vector, row_side: Vector) -> tuple[Vector, Vector, Vector]:
        dx = lapack.dpotrs(self._factor, gradient_side + self._transpose @ (self._weights * row_side), 1, 1)[0]
        moved = self._rows @ dx
        return dx, moved, self._weights * (row_side - moved)


class SlackSystem:
    """Eliminates bounded columns that stand in one row and no curve: each only softens the weight of its row."""

    def __init__(self, curves: list[Matrix], rows: sparse.csr_array, slacks: Indices) -> None:
        self._rows, self._slacks = rows, slacks
        self._core = np.delete(np.arange(rows.shape[1]), slacks)
        entries = rows[:, slacks].tocoo()
        alone = np.diff(rows.indptr)[entries.row] == 1
        self._bounds, self._bounded, self._signs = entries.row[alone], entries.col[alone], entries.data[alone]
        self._kept = np.delete(np.arange(rows.shape[0]), self._bounds)
        self._hosts, self._entries = np.zeros(len(slacks), dtype=int), np.zeros(len(slacks))
        self._hosts[entries.col[~alone]] = np.searchsorted(self._kept, entries.row[~alone])
        self._entries[entries.col[~alone]] = entries.data[~alone]
        core_curves = [canonical(matrix[:, self._core]) for matrix in curves]
        self._inner = NormalSystem(core_curves, canonical(rows[self._kept][:, self._core]))

    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector) -> None:
        self._bound_weights = weights[self._bounds]
        self._stiffness = np.bincount(self._bounded, self._bound_weights * self._signs**2, len(self._slacks))
        self._stiffness += ridge[self._slacks]
        give = np.bincount(self._hosts, self._entries**2 / self._stiffness, len(self._kept))
        self._inner.factor(curvatures, 1.0 / (1.0 / weights[self._kept] + give), ridge[self._core])

    def solve(self, gradient_side: Vector, row_side: Vector) -> tuple[Vector, Vector, Vector]:
        pull = np.bincount(self._bounded, self._signs * self._bound_weights * row_side[self._bounds], len(self._slacks))
        free_move = (gradient_side[self._slacks] + pull) / self._stiffness
        side = row_side[self._kept] - np.bincount(self._hosts, self._entries * free_move, len(self._kept))
        dx, dy = np.empty(len(gradient_side)), np.empty(len(row_side))
        dx[self._core], _, kept = self._inner.solve(gradient_side[self._core], side)
        dx[self._slacks] = free_move + self._entries * kept[self._hosts] / self._stiffness
        moved = self._rows @ dx
        dy[self._kept] = kept
        dy[self._bounds] = self._bound_weights * (row_side[self._bounds] - moved[self._bounds])
        return dx, moved, dy


def _slack_columns(curves: list[Matrix], rows: sparse.csr_array) -> Indices:
    width = rows.shape[1]
    lengths = np.diff(rows.indptr)
    bounds = np.bincount(rows.indices[rows.indptr[:-1][lengths == 1]], minlength=width)
    slack = (bounds > 0) & (np.bincount(rows.indices, minlength=width) - bounds <= 1)
    for matrix in curves:
        if isinstance(matrix, np.ndarray):
            slack &= ~matrix.any(axis=0)
        else:
            slack[matrix.indices] = False
    slack[0] &= not slack.all()  # LAPACK wants at least one column
    return np.flatnonzero(slack)
