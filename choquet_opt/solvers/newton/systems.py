"""The linear system of an interior-point step.

With curve matrices M, their curvatures D, constraint rows J and row weights Θ, it is

    (Mᵀ D M + diag(ridge)) dx − Jᵀ dy = gradient_side,        J dx + dy / Θ = row_side.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.solvers.newton.cholesky import cholesky, cholesky_solve, rough_cholesky
from choquet_opt.solvers.newton.gram import Gram, canonical, check_order

FEWEST_SLACKS = 40
FEWEST_LOCALS = 250
LOCAL = 6
"""The most entries of a local column, and the most local columns in an ordinary row."""
FEWEST_FLOPS_KEPT, MOST_COLUMNS_KEPT = 2e7, 1000


class Kept(NamedTuple):
    """Mᵀ D M at these curvatures. It is never changed in place, so solves may share it."""

    curvatures: Vector
    matrix: Matrix


class System(Protocol):
    flops: float
    """The dense arithmetic in one factorisation."""
    rough: bool = False
    """It factors in single precision, until that fails or the caller clears this."""
    kept: Kept | None = None
    """A factorisation at these very curvatures need not pass over the curves."""

    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector, deadline: Deadline) -> None: ...

    def solve(self, gradient_side: Vector, row_side: Vector) -> tuple[Vector, Vector, Vector]:
        """dx, J dx and dy."""


def cheapest_system(curves: list[Matrix], rows: Matrix) -> System:
    if isinstance(rows, np.ndarray):
        return NormalSystem(curves, rows)
    width = rows.shape[1]
    lengths = np.diff(rows.indptr)
    bounds = np.bincount(rows.indices[rows.indptr[:-1][lengths == 1]], minlength=width)
    in_rows = np.bincount(rows.indices, minlength=width) - bounds
    if np.count_nonzero(in_rows <= LOCAL) < FEWEST_SLACKS:
        return NormalSystem(curves, rows)
    in_curves = sum((_column_counts(matrix) for matrix in curves), np.zeros(width, dtype=int))
    slack, local = (bounds > 0) & (in_rows <= 1) & (in_curves == 0), in_rows + in_curves <= LOCAL
    slack[0] = local[0] = False  # LAPACK wants at least one column
    if np.count_nonzero(local & ~slack) >= max(FEWEST_LOCALS, int(np.count_nonzero(~local))):
        return BlockSystem(curves, rows, local)
    if np.count_nonzero(slack) >= FEWEST_SLACKS:
        return SlackSystem(curves, rows, np.flatnonzero(slack))
    return NormalSystem(curves, rows)


class NormalSystem(System):
    """Eliminates dy, and factors the dense matrix Mᵀ D M + Jᵀ Θ J."""

    def __init__(self, curves: list[Matrix], rows: Matrix) -> None:
        check_order(rows.shape[1], copies=2)
        self._rows, self._transpose = rows, rows.T
        thin = isinstance(rows, np.ndarray) and rows.size > 5000 and 20 * np.count_nonzero(rows) < rows.size
        rows, width, curved = sparse.csr_array(rows) if thin else rows, rows.shape[1], sum(m.shape[0] for m in curves)
        apart = width <= MOST_COLUMNS_KEPT and width * sum(matrix.size for matrix in curves) > FEWEST_FLOPS_KEPT
        self._curves = Gram(curves, width, curved) if apart else None
        self._gram = Gram([rows], width) if apart else Gram([*curves, rows], width, curved)
        self._shift, products = 1e-15, self._gram.flops + (self._curves.flops if self._curves else 0)
        self.flops = products + width**3 / 3
        self.rough = width > 200 and self.flops > 2 * products

    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector, deadline: Deadline) -> None:
        self._weights = weights
        self._factor = None  # frees its memory for the next one
        if self._curves and (self.kept is None or self.kept.curvatures is not curvatures):
            self.kept = Kept(curvatures, self._curves(curvatures, deadline))

        def assemble() -> Matrix:
            if self.kept is None:
                return self._gram(np.concatenate((curvatures, weights)), deadline)
            return np.add(matrix := self._gram(weights, deadline), self.kept.matrix, out=matrix)

        if self.rough:
            self._factor = rough_cholesky(assemble(), ridge, deadline)
            self.rough = self._factor is not None
        if not self.rough:
            shift = max(1e-15, 0.3 * self._shift)
            self._factor, self._shift = cholesky(assemble, ridge, shift, deadline)

    def solve(self, gradient_side: Vector, row_side: Vector) -> tuple[Vector, Vector, Vector]:
        dx = cholesky_solve(self._factor, gradient_side + self._transpose @ (self._weights * row_side))
        moved = self._rows @ dx
        return dx, moved, self._weights * (row_side - moved)


class SlackSystem(System):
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
        self.flops, self._inner.rough = self._inner.flops, False

    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector, deadline: Deadline) -> None:
        self._bound_weights = weights[self._bounds]
        bounds = np.bincount(self._bounded, self._bound_weights * self._signs**2, len(self._slacks))
        self._stiffness = bounds + ridge[self._slacks]
        give = np.bincount(self._hosts, self._entries**2 / self._stiffness, len(self._kept))
        self._inner.factor(curvatures, 1.0 / (1.0 / weights[self._kept] + give), ridge[self._core], deadline)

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


class BlockSystem(System):
    """Eliminates local columns, which have few entries, with a sparse factor: a slack of a slack, say.

    A row over many of them, such as a budget, would fill that factor. It joins the dense block as a border instead.
    """

    def __init__(self, curves: list[Matrix], rows: sparse.csr_array, local: NDArray[np.bool_]) -> None:
        self._rows, self._local, self._core = rows, np.flatnonzero(local), np.flatnonzero(~local)
        stack = sparse.vstack([*(sparse.csr_array(matrix) for matrix in curves), rows], format="csr")
        near, far = stack[:, self._local], stack[:, self._core]
        self._is_border = np.diff(near.indptr) > LOCAL
        check_order(len(self._core) + int(self._is_border.sum()), copies=4, height=len(self._local))
        self._border = near[self._is_border].toarray(), far[self._is_border].toarray()
        self._near, self._far = near[~self._is_border], canonical(far[~self._is_border])
        self._gram = Gram([self._far], len(self._core))
        self.flops = 3.0 * self._gram.flops

    def factor(self, curvatures: Vector, weights: Vector, ridge: Vector, deadline: Deadline) -> None:
        from scipy.sparse.linalg import splu

        both = np.concatenate((curvatures, weights))
        self._weights, ordinary = weights, both[~self._is_border]
        weighted = sparse.csr_array(self._near.T * ordinary)
        block = weighted @ self._near
        block = block + sparse.diags_array(ridge[self._local] + 1e-15 * block.diagonal())
        try:
            self._sparse = splu(block.tocsc(), diag_pivot_thresh=0.0, options={"SymmetricMode": True})
        except RuntimeError as error:
            raise FloatingPointError("the Newton system is singular") from error
        links = weighted @ self._far
        self._links = np.hstack([links if isinstance(links, np.ndarray) else links.toarray(), self._border[0].T])
        self._solved_links = self._sparse.solve(self._links)
        core = self._gram(ordinary, deadline)
        core = np.tril(core, -1) + np.tril(core, -1).T + np.diag((1 + 1e-15) * core.diagonal() + ridge[self._core])
        give = np.diag(1.0 / (both[self._is_border] + 1e-100))
        dense = np.block([[core, self._border[1].T], [self._border[1], -give]]) - self._links.T @ self._solved_links
        self._dense = lapack.dgetrf(dense)[:2]

    def solve(self, gradient_side: Vector, row_side: Vector) -> tuple[Vector, Vector, Vector]:
        border = self._is_border[len(self._is_border) - len(row_side) :]
        side = gradient_side + (self._weights * row_side * ~border) @ self._rows
        border_side = np.zeros(np.count_nonzero(self._is_border))
        first = len(border_side) - np.count_nonzero(border)
        border_side[first:] = row_side[border]
        near = self._sparse.solve(side[self._local])
        dense = lapack.dgetrs(*self._dense, np.concatenate((side[self._core], border_side)) - near @ self._links)[0]
        dx = np.empty(len(side))
        dx[self._core], dx[self._local] = dense[: len(self._core)], near - self._solved_links @ dense
        moved = self._rows @ dx
        dy = self._weights * (row_side - moved)
        dy[border] = -dense[len(self._core) + first :]
        return dx, moved, dy


def _column_counts(matrix: Matrix) -> Indices:
    if isinstance(matrix, np.ndarray):
        return np.count_nonzero(matrix, axis=0)
    return np.bincount(matrix.indices, minlength=matrix.shape[1])
