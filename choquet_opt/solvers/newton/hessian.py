"""The Hessian of the curves on just the columns that are asked for, at curvatures that may lag behind the point."""

import numpy as np
from numpy.typing import NDArray

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.solvers.newton.gram import CHUNK, check_order

NEGLIGIBLE = 1e-5
"""Rows with less than this share of the mean curvature are left out of a wide Hessian."""
FEW_FLOPS = 1e6
"""A Hessian as cheap as this covers every column at once."""


class Hessian:
    """`block` = Σ Mᵀ diag(`curvatures`) M on `columns`. It is never changed in place, so solves may share it."""

    def __init__(self, curvatures: Vector, columns: Indices | None = None, block: Matrix = None) -> None:
        self.curvatures = curvatures
        self.columns = np.zeros(0, dtype=int) if columns is None else columns
        self.block = np.zeros((0, 0)) if block is None else block

    def relabelled(self, places: Indices) -> "Hessian":
        """The same Hessian in a program where column j stands at `places`[j], or is gone if that is negative."""
        columns = places[self.columns]
        kept = (columns >= 0).nonzero()[0]
        return Hessian(self.curvatures, columns[kept], self.block[kept][:, kept])

    def covering(self, wanted: NDArray[np.bool_], matrices: list[Matrix], deadline: Deadline) -> "Hessian":
        """With the columns in the mask `wanted` added: O(rows × columns) for each new one."""
        if len(self.columns) == len(wanted):
            return self
        missing = wanted | (len(self.curvatures) * len(wanted) ** 2 < FEW_FLOPS)
        missing[self.columns] = False
        new = missing.nonzero()[0]
        if not len(new):
            return self
        check_order(len(self.columns) + len(new), copies=4)
        old, columns = len(self.columns), np.concatenate((self.columns, new))
        block = np.zeros((len(columns), len(columns)))
        block[:old, :old] = self.block
        negligible = np.sqrt(NEGLIGIBLE * self.curvatures.mean()) if len(columns) > 150 else 0.0
        height, first = max(2048, CHUNK // len(columns)), 0
        for matrix in matrices:
            roots = np.sqrt(self.curvatures[first : first + matrix.shape[0]])
            first += len(roots)
            for top in range(0, len(roots), height):
                deadline.check()
                part = matrix[top : top + height]
                scaled = part.T[columns] if isinstance(part, np.ndarray) else part[:, columns].toarray().T
                root = roots[top : top + height]
                if negligible:
                    curved = (root > negligible).nonzero()[0]
                    scaled, root = scaled.take(curved, 1), root[curved]
                scaled *= root
                block[old:] += scaled[old:] @ scaled.T
        block[:old, old:] = block[old:, :old].T
        return Hessian(self.curvatures, columns, block)

    def on(self, columns: Indices) -> Matrix:
        """A fresh copy of the square block on these columns."""
        places = np.empty(self.columns.max() + 1, dtype=int)
        places[self.columns] = np.arange(len(self.columns))
        places = places[columns]
        return self.block.take(places, 0).take(places, 1)

    def typical_curvature(self) -> float:
        return float(self.block.trace()) / len(self.block) or 1.0

    def times(self, step: Vector) -> Vector:
        """H step on the covered columns, for a step within them."""
        part, product = step[self.columns], np.zeros(len(step))
        moved = part.nonzero()[0]
        product[self.columns] = part[moved] @ self.block[moved] if 4 * len(moved) < len(part) else part @ self.block
        return product
