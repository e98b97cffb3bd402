"""A capacity stored as its nonzero Möbius masses."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.form import Form
from choquet_opt.capacity.indices import Influence, Kind, Measured, incidence, influence_columns, interaction_columns
from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import SizeError

MAX_EXACT_NEIGHBOURS = 20


def minima(X: Matrix, subsets: Indices) -> Iterator[tuple[slice, Matrix]]:
    """min x_i over i in T, for a block of points at a time: one row for each coalition T, one column for each point.

    Each block overwrites the last, since allocating it would cost more than filling it.
    """
    members = np.where(subsets >= 0, subsets, subsets[:, :1]).T
    least = other = np.empty((0, 0))
    for rows in sets.blocks(len(X), len(subsets) + X.shape[1], 2**15):
        columns = np.ascontiguousarray(X[rows].T, dtype=float)
        if least.shape[1] != columns.shape[1]:
            least, other = np.empty((2, len(subsets), columns.shape[1]))
        columns.take(members[0], axis=0, out=least, mode="clip")  # the default mode would copy `out`
        for member in members[1:]:
            np.minimum(least, columns.take(member, axis=0, out=other, mode="clip"), out=least)
        yield rows, least


class Masses(Form):
    """Distinct nonempty coalitions and their masses. A Choquet integral is Σ m(T) · min x_T, linear in their number."""

    is_sparse = True

    def __init__(self, m: int, subsets: Indices, masses: Vector) -> None:
        self.m = m
        kept = masses != 0
        self._masses, subsets = masses[kept], subsets.compress(kept, axis=0)
        self._sizes = sets.sizes_of(subsets)
        self._subsets = subsets[:, : self._sizes.max(initial=1)]

    @classmethod
    def summed(cls, m: int, subsets: Indices, masses: Vector) -> "Masses":
        """From coalitions that may repeat."""
        if not len(masses):
            return cls(m, subsets, masses)
        order = np.lexsort((*subsets.T[::-1], sets.sizes_of(subsets)))
        subsets = subsets[order]
        first = np.flatnonzero(np.concatenate([[True], (subsets[1:] != subsets[:-1]).any(axis=1)]))
        return cls(m, subsets[first], np.add.reduceat(masses[order], first))

    def values(self, members: sets.Members) -> Vector:
        return self.choquet(members)

    def total(self) -> float:
        return float(self._masses.sum())

    def table(self) -> Vector:
        sets.require_table(self.m, "Listing the values", "Ask for single coalitions, or for mu.moebius().")
        return sets.sparse_zeta(sets.masks_of(self._subsets), self._masses, self.m)

    def masses(self) -> tuple[Indices, Vector]:
        return self._subsets, self._masses

    def choquet(self, X: Any) -> Vector:
        result = np.empty(len(X))
        for rows, least in minima(X, self._subsets):
            result[rows] = self._masses @ least
        return result

    def contributions(self, X: Vector) -> Vector:
        shares = incidence(self._subsets, self.m).T * (self._masses / self._sizes)
        result = np.empty(X.shape)
        for rows, least in minima(X, self._subsets):
            result[rows] = (shares @ least).T
        return result

    def dual(self) -> "Masses":
        return self.spread(lambda size, extra: (-1.0) ** (size + 1))

    def spread(self, factor: Callable[[int, int], float]) -> "Masses":
        """Gives each nonempty S ⊆ T the mass m(T) · factor(|S|, |T ∖ S|), and sums over T."""
        count = np.exp2(self._sizes).sum()
        if count > sets.MAX_SUBSETS:
            raise SizeError(
                f"The result has up to {count:.3g} Möbius masses ({sets.gigabytes(count)}); the limit is "
                f"{sets.MAX_SUBSETS:,}. Work with smaller coalitions."
            )
        width = self._subsets.shape[1]
        padded = np.pad(self._subsets, ((0, 0), (0, 1)), constant_values=-1)
        subsets, masses = [self._subsets[:0]], [self._masses[:0]]
        for size in np.unique(self._sizes).tolist():
            places = sets.all_subsets(size, range(1, size + 1))
            factors = np.array([factor(inner, size - inner) for inner in range(1, size + 1)])
            masses.append(np.outer(self._masses[self._sizes == size], factors[sets.sizes_of(places) - 1]).ravel())
            places = np.pad(places, ((0, 0), (0, width - size)), constant_values=-1)
            subsets.append(padded[self._sizes == size][:, places].reshape(-1, width))
        return Masses.summed(self.m, np.vstack(subsets), np.concatenate(masses))

    def derivative(self, coalition: tuple[int, ...]) -> tuple[Indices, Vector]:
        """The neighbours of S, which share a mass with it, and Δ_S v(A) for each mask A over them."""
        neighbours, left, right = self._derivative_factors(coalition)
        return neighbours, (left @ right).ravel()

    def _derivative_factors(self, coalition: tuple[int, ...]) -> tuple[Indices, Matrix, Matrix]:
        rest, masses = self._around(coalition)
        neighbours = np.unique(rest[rest >= 0])
        sets.require_table(
            len(neighbours),
            f"Checking a capacity in which a criterion interacts with {len(neighbours)} others",
            "Use a 2-additive capacity, whose check has a closed form.",
        )
        masks = sets.masks_of(np.where(rest >= 0, np.searchsorted(neighbours, rest), -1))
        return neighbours, *sets.zeta_factors(masks, masses, len(neighbours))

    def _around(self, coalition: tuple[int, ...]) -> tuple[Indices, Vector]:
        """T ∖ S, with gaps, and m(T), for each T ⊇ S."""
        inside = (self._subsets[:, :, None] == coalition).any(axis=2)
        holds = inside.sum(axis=1) == len(coalition)
        return np.where(inside[holds], -1, self._subsets[holds]), self._masses[holds]

    def least_marginals(self) -> Vector:
        """min over A of v(A ∪ i) − v(A), for each criterion i."""
        if self._subsets.shape[1] > 2:
            return np.array([self._least_derivative((i,), 1) for i in range(self.m)])
        worst = np.where(self._sizes == 1, self._masses, np.minimum(self._masses, 0.0))
        return np.bincount(self._subsets[self._subsets >= 0], np.repeat(worst, self._sizes), self.m).astype(float)

    def _least_derivative(self, coalition: tuple[int, ...], sign: int) -> float:
        rest, masses = self._around(coalition)
        sizes, masses = sets.sizes_of(rest), sign * masses
        if sizes.max(initial=0) <= 1 or np.all(masses[sizes > 0] >= 0):
            return float(np.where(sizes == 0, masses, np.minimum(masses, 0.0)).sum())
        _, left, right = self._derivative_factors(coalition)
        return min(float((sign * left[rows] @ right).min()) for rows in sets.blocks(len(left), right.shape[1]))

    def shortfall(self, order: int, sign: int) -> float:
        if (order, sign) == (1, 1):
            return max(0.0, float(-self.least_marginals().min()))
        if self._subsets.shape[1] <= order:
            return float((-sign * self._masses[self._sizes == order]).max(initial=0.0))
        suspects = sets.unpad(self._subsets[sign * self._masses < 0])
        coalitions = {inner for outer in suspects for inner in combinations(outer, order)}
        return max([0.0, *(-self._least_derivative(coalition, sign) for coalition in coalitions)])

    def interactions(self, kind: Kind, coalitions: Indices) -> Measured:
        return Measured(interaction_columns(kind, coalitions, self._subsets, self.m) @ self._masses)

    def influence(self, kind: Influence) -> Measured:
        result = np.zeros(1 if kind == "orness" else self.m)
        for terms in sets.blocks(len(self._masses), self.m):
            result += influence_columns(kind, self._subsets[terms], self.m) @ self._masses[terms]
        return Measured(result)

    def chain_mean(self, function: Callable[[Vector], Vector]) -> Measured:
        rests = (self._around((i,))[0] for i in range(self.m))
        if any(len(np.unique(rest[rest >= 0])) > MAX_EXACT_NEIGHBOURS for rest in rests):
            return super().chain_mean(function)
        derivatives = (self.derivative((i,)) for i in range(self.m))
        means = [function(table) @ sets.shapley_weights(len(neighbours)) for neighbours, table in derivatives]
        return Measured(np.array([sum(means)]))

    def chain_values(self, order: Indices) -> Vector:
        steps = np.empty(order.shape)
        for rows, least in minima(-np.argsort(order, axis=1), self._subsets):
            completed = -least.T.astype(np.int64)
            cells = (completed + self.m * np.arange(len(completed))[:, None]).ravel()
            totals = np.bincount(cells, np.tile(self._masses, len(completed)), len(completed) * self.m)
            steps[rows] = totals.reshape(-1, self.m)
        return np.cumsum(steps, axis=1)

    def to_dict(self) -> dict[str, Any]:
        coalitions = [list(coalition) for coalition in sets.unpad(self._subsets)]
        return {"form": "moebius", "coalitions": coalitions, "values": self._masses.tolist()}

    def describe(self) -> str:
        return f"{self._subsets.shape[1]}-additive, {len(self._masses):,} Möbius masses"
