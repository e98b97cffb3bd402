"""What every way of storing a capacity can answer. The defaults need only its values, and sample what is too large."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from choquet_opt.capacity.coalitions import Members, blocks, chain_members, chains, unpad
from choquet_opt.capacity.indices import Influence, Kind, Measured, influence
from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.errors import SizeError

SAMPLES = 2000
MAX_SAMPLED_ORDER = 12


class Form(ABC):
    """A set function on m criteria that is zero on the empty coalition. Points are finite and match the criteria."""

    m: int
    is_sparse = False
    """It holds its Möbius masses, so that sums over them are the cheap way to measure it."""

    @abstractmethod
    def values(self, members: Members) -> Vector: ...

    @abstractmethod
    def table(self) -> Vector:
        """All 2^m values, indexed by mask."""

    @abstractmethod
    def masses(self) -> tuple[Indices, Vector]:
        """The coalitions with a nonzero Möbius mass, and their masses."""

    @abstractmethod
    def dual(self) -> "Form": ...

    @abstractmethod
    def shortfall(self, order: int, sign: int) -> float:
        """The most by which sign · Δ_S v(A) falls below zero, over all A and all S of size `order`."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def describe(self) -> str: ...

    def chain_values(self, order: Indices) -> Vector:
        """The value of each row's first 1, 2, …, m criteria."""
        return self.values(chain_members(order).reshape(-1, self.m)).reshape(order.shape)

    def choquet(self, X: Vector) -> Vector:
        result = np.empty(len(X))
        for rows in blocks(len(X), self.m):
            order, drops = chains(X[rows])
            result[rows] = np.einsum("ij,ij->i", drops, self.chain_values(order))
        return result

    def contributions(self, X: Vector) -> Vector:
        """Each criterion's value times what it adds to the coalition of the better criteria."""
        result = np.empty(X.shape)
        for rows in blocks(len(X), self.m):
            order = chains(X[rows])[0]
            np.put_along_axis(result[rows], order, np.diff(self.chain_values(order), prepend=0.0), axis=1)
        return result * X

    def order(self, tolerance: float) -> int:
        subsets, masses = self.masses()
        return int((subsets[np.abs(masses) > tolerance] >= 0).sum(axis=1).max(initial=1))

    def interactions(self, kind: Kind, coalitions: Indices) -> Measured:
        """The mean of Δ_S v(A): at A = ∅ for Möbius, over all A for Banzhaf, and over sizes first for Shapley."""
        if coalitions.shape[1] > MAX_SAMPLED_ORDER:
            raise SizeError(f"This capacity gives indices of up to {MAX_SAMPLED_ORDER} criteria. Name fewer.")
        if kind == "shapley" and coalitions.shape[1] == 1:
            return _mean(self._random_marginals()[:, coalitions[:, 0]].T)
        base = np.zeros((1, self.m), dtype=bool) if kind == "moebius" else self._random_coalitions(kind)
        samples = np.zeros((len(coalitions), len(base)))

        @lru_cache(maxsize=4 * self.m)  # pairs share the flips of single criteria
        def flipped(criteria: tuple[int, ...]) -> Vector:
            return self.values(base ^ np.isin(np.arange(self.m), criteria))

        for sample, coalition in zip(samples, unpad(coalitions), strict=True):
            for size in range(len(coalition) + 1):
                sample += (-1) ** size * sum(flipped(part) for part in combinations(coalition, size))
            sample *= (-1) ** np.count_nonzero(~base[:, coalition], axis=1)
        return Measured(samples[:, 0]) if kind == "moebius" else _mean(samples)

    def influence(self, kind: Influence) -> Measured:
        """Each sample is a coalition and its complement, whose errors nearly cancel."""
        base, alone = self._random_coalitions("shapley"), np.eye(self.m, dtype=bool)
        at_zero = np.array([self.values(base & ~one) + self.values(~base & ~one) for one in alone]) / 2
        at_one = np.array([self.values(base | one) + self.values(~base | one) for one in alone]) / 2
        return _mean(influence(kind, self.total(), at_zero, at_one))

    def chain_mean(self, function: Callable[[Vector], Vector]) -> Measured:
        """The mean, over all orders of the criteria, of the sum of `function` of their marginal contributions."""
        return _mean(function(self._random_marginals()).sum(axis=1)[None])

    def total(self) -> float:
        return float(self.values(np.ones((1, self.m), dtype=bool))[0])

    def _random_coalitions(self, kind: Kind) -> Members:
        rng = np.random.default_rng(0)
        chance = rng.random((SAMPLES, 1)) if kind == "shapley" else 0.5
        return rng.random((SAMPLES, self.m)) < chance

    def _random_marginals(self) -> Vector:
        X = 1 + np.random.default_rng(0).random((SAMPLES, self.m))
        return Form.contributions(self, X) / X


def _mean(samples: Vector) -> Measured:
    return Measured(samples.mean(axis=1), samples.std(axis=1, ddof=1) / np.sqrt(samples.shape[1]))
