"""Simplices that cover an exponent set. Each has a corner, its first vertex, and edges of equal length along axes."""

import math
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from choquet_opt.core.arrays import Matrix
from choquet_opt.signomial.grid import ExponentGrid


class Cover:
    """The root simplices: one for each choice of features and of their signs. Vertices count grid steps."""

    def __init__(self, grid: ExponentGrid) -> None:
        self.grid = grid
        self._signs = [
            [sign for sign, end in ((1, upper), (-1, lower)) if end != base]
            for lower, base, upper in zip(grid.lower, grid.base, grid.upper, strict=True)
        ]
        movable = [i for i, signs in enumerate(self._signs) if signs]
        self._forced, self._free = [i for i in movable if grid.base[i]], [i for i in movable if not grid.base[i]]
        self._chosen = min(len(self._free), grid.max_features - int(np.count_nonzero(grid.base)))
        self.dimension = len(self._forced) + self._chosen
        both = sum(len(self._signs[i]) == 2 for i in self._free)
        self.count = sum(
            2**k * math.comb(both, k) * math.comb(len(self._free) - both, self._chosen - k)
            for k in range(self._chosen + 1)
        )

    def __iter__(self) -> Iterator[Matrix]:
        grid = self.grid
        for chosen in combinations(self._free, self._chosen):
            features = [*self._forced, *chosen]
            for signs in map(np.array, product(*(self._signs[i] for i in features))):
                ends = np.where(signs > 0, grid.upper[features], grid.lower[features])
                reach = min(grid.room, np.abs(ends - grid.base[features]).sum())
                vertices = np.tile(grid.base.astype(float), (self.dimension + 1, 1))
                vertices[np.arange(1, self.dimension + 1), features] += reach * signs
                yield vertices

    def peel(self, root: Matrix, vertex: int) -> list[Matrix]:
        """The face opposite `vertex`, and what lies a step or more from it. Together they hold every grid point."""
        directions = np.sign(root - root[0])
        rest, feature = root + directions[vertex] - directions, np.abs(directions[vertex]).argmax()
        if rest[0, feature] in (self.grid.lower[feature], self.grid.upper[feature]):
            rest = np.delete(rest, vertex, axis=0)  # no root may meet the box in a face alone
        return [np.delete(root, vertex, axis=0), rest]
