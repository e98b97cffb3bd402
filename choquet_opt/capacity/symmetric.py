"""A capacity whose value depends only on the size of the coalition: an ordered weighted average."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.form import Form
from choquet_opt.capacity.indices import Influence, Kind, Measured, influence
from choquet_opt.core.arrays import Indices, Vector


class Symmetric(Form):
    """m + 1 values, by size. Every index is exact and takes O(m)."""

    def __init__(self, by_size: Vector) -> None:
        self.m = len(by_size) - 1
        self._by_size = by_size

    def values(self, members: sets.Members) -> Vector:
        return self._by_size[members.sum(axis=1)]

    def table(self) -> Vector:
        sets.require_table(self.m, "Listing the values", "Ask for single coalitions, as in mu([0, 1]).")
        return self._by_size[sets.table_sizes(self.m)]

    def masses(self) -> tuple[Indices, Vector]:
        masses = self._masses_by_size(1e-14 * np.abs(self._by_size).max())
        subsets = sets.all_subsets(self.m, np.flatnonzero(masses).tolist())
        return subsets, masses[sets.sizes_of(subsets)]

    def order(self, tolerance: float) -> int:
        return int(np.flatnonzero(self._masses_by_size(tolerance)).max(initial=1))

    def _masses_by_size(self, tolerance: float) -> Vector:
        """Differencing doubles the rounding error at each order, so it stops once all that is left is negligible."""
        masses, derivative = np.zeros(self.m + 1), self._by_size
        for size in range(1, self.m + 1):
            derivative = np.diff(derivative)
            if np.abs(derivative).max() <= tolerance:
                break
            masses[size] = derivative[0] if abs(derivative[0]) > tolerance else 0.0
        return masses

    def dual(self) -> "Symmetric":
        return Symmetric(self._by_size[-1] - self._by_size[::-1])

    def shortfall(self, order: int, sign: int) -> float:
        return float((-sign * np.diff(self._by_size, order)).max(initial=0.0))

    def chain_values(self, order: Indices) -> Vector:
        return np.broadcast_to(self._by_size[1:], order.shape)

    def contributions(self, X: Vector) -> Vector:
        share = self._by_size[1:] / np.arange(1, self.m + 1)
        result = np.empty(X.shape)
        for rows in sets.blocks(len(X), self.m):
            order, drops = sets.chains(X[rows])
            np.put_along_axis(result[rows], order, np.cumsum((drops * share)[:, ::-1], axis=1)[:, ::-1], axis=1)
        return result

    def interactions(self, kind: Kind, coalitions: Indices) -> Measured:
        sizes, position = np.unique(sets.sizes_of(coalitions), return_inverse=True)
        return Measured(np.array([self._interaction(kind, size) for size in sizes.tolist()])[position])

    def _interaction(self, kind: Kind, size: int) -> float:
        derivative, others = np.diff(self._by_size, size), self.m - size
        if kind == "banzhaf":
            return float(derivative @ [math.comb(others, count) / 2**others for count in range(others + 1)])
        return float(derivative.mean() if kind == "shapley" else derivative[0])

    def influence(self, kind: Influence) -> Measured:
        at_zero, at_one = np.full(self.m, self._by_size[:-1].mean()), np.full(self.m, self._by_size[1:].mean())
        return Measured(influence(kind, self.total(), at_zero, at_one))

    def chain_mean(self, function: Callable[[Vector], Vector]) -> Measured:
        return Measured(function(np.diff(self._by_size)).sum(keepdims=True))

    def to_dict(self) -> dict[str, Any]:
        return {"form": "symmetric", "values": self._by_size.tolist()}

    def describe(self) -> str:
        return "symmetric"
