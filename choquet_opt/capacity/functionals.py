"""Linear measurements of a capacity. Each can be written in Möbius masses and in values, so it suits every basis."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from choquet_opt.capacity import coalitions as sets, indices
from choquet_opt.capacity.capacity import Capacity
from choquet_opt.capacity.masses import minima
from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import SizeError
from choquet_opt.core.family import Functional

MAX_ENTRIES = 2**25


@dataclass(frozen=True, eq=False)
class ValueRows:
    """Rows of Σ coefficient · v(coalition), laid out as in a CSR matrix. The empty coalition does not occur."""

    pointers: Indices
    words: sets.Words
    coefficients: Vector

    @classmethod
    def of(cls, words: sets.Words, coefficients: Vector) -> "ValueRows":
        """From equally many entries a row, of which the zeros are dropped."""
        pointers = coefficients.shape[1] * np.arange(len(coefficients) + 1)
        if coefficients.all():
            return cls(pointers, words, coefficients.ravel())
        kept = np.flatnonzero(coefficients != 0)
        return cls(kept.searchsorted(pointers), words.take(kept, axis=0), coefficients.take(kept))

    @classmethod
    def of_table(cls, coefficients: Vector) -> "ValueRows":
        """From one coefficient for each row and mask."""
        masks = np.tile(np.arange(1, coefficients.shape[1]), len(coefficients))
        return cls.of(sets.words_of_masks(masks), coefficients[:, 1:])

    def matrix(self, columns: Indices, width: int) -> sparse.csr_array:
        """The rows, given the column of each entry's coalition."""
        shape = (len(self.pointers) - 1, width)
        return sparse.csr_array((self.coefficients.copy(), columns, self.pointers.copy()), shape=shape)


class CapacityFunctional(Functional):
    m: int
    touches_all = False
    """It depends on the value of every coalition."""

    @abstractmethod
    def on_masses(self, subsets: Indices) -> Matrix:
        """The coefficient of each coalition's Möbius mass."""

    @abstractmethod
    def on_values(self) -> ValueRows: ...

    def on_rays(self, rays: Indices) -> Matrix:
        """The measurement of each of `PairRays`' terms, by max(a, b) = a + b − min(a, b)."""
        first, second = rays.T
        masses = self.on_masses(sets.pairs_of(np.concatenate([np.arange(self.m).repeat(2).reshape(-1, 2), rays])))
        is_max = 1.0 * (first > second)
        return (masses[:, first] + masses[:, second]) * is_max + masses[:, self.m :] * (1 - 2 * is_max)

    def add_pair_scores(self, scores: Matrix, multipliers: Vector, deadline: Deadline) -> None:
        """Adds the weighted coefficient of the mass of {i, j} at [i, j], for i ≤ j."""
        subsets = sets.all_subsets(self.m, [1, 2])
        for part in sets.blocks(len(subsets), self.m, 2**22):
            deadline.check()
            scores[subsets[part, 0], subsets[part].max(axis=1)] += multipliers @ self.on_masses(subsets[part])

    def _require_room(self, entries: float) -> None:
        if entries > MAX_ENTRIES:
            raise SizeError(
                f"{self.size:,} indices of a full capacity on {self.m} criteria have {entries:.3g} coefficients "
                f"({sets.gigabytes(2 * entries)}); the limit is {MAX_ENTRIES:,}. Use fewer of them, or k=2."
            )


class ChoquetAt(CapacityFunctional):
    """The Choquet integral of each point. At a coalition's 0/1 point it is the coalition's value."""

    def __init__(self, points: Vector) -> None:
        self.points = points
        self.size, self.m = points.shape
        self.unit = float(max(points.max(initial=0.0), -points.min(initial=0.0))) or 1.0

    def evaluate(self, function: Capacity) -> Vector:
        return function.form.choquet(self.points)

    def on_masses(self, subsets: Indices) -> Matrix:
        by_term = np.empty((len(subsets), self.size))
        for rows, least in minima(self.points, subsets):
            by_term[:, rows] = least
        return by_term.T

    def on_rays(self, rays: Indices) -> Matrix:
        by_term, columns = np.empty((len(rays), self.size)), np.ascontiguousarray(self.points.T)
        for row, (i, j) in zip(by_term, rays.tolist(), strict=True):
            (np.minimum if i < j else np.maximum)(columns[i], columns[j], out=row)
        return by_term.T

    def on_values(self) -> ValueRows:
        order, drops = sets.chains(self.points)
        return ValueRows.of(sets.chain_words(order), drops)

    def add_pair_scores(self, scores: Matrix, multipliers: Vector, deadline: Deadline) -> None:
        used = np.flatnonzero(multipliers)
        for rows in sets.blocks(len(used), self.m):
            deadline.check()
            columns, weights = np.ascontiguousarray(self.points[used[rows]].T), multipliers[used[rows]]
            least = np.empty_like(columns)
            for i, column in enumerate(columns):
                scores[i, i:] += np.minimum(columns[i:], column, out=least[i:]) @ weights


class Total(ChoquetAt):
    """The value of all criteria together."""

    def __init__(self, m: int) -> None:
        self.points, self.size, self.m = np.ones((1, m)), 1, m

    def evaluate(self, function: Capacity) -> Vector:
        return np.array([function.total])

    def on_masses(self, subsets: Indices) -> Matrix:
        return np.ones((1, len(subsets)))

    def on_rays(self, rays: Indices) -> Matrix:
        return np.ones((1, len(rays)))


class Derivatives(CapacityFunctional):
    """Δ_S v(A) for pairs of disjoint coalitions S and A. At A = ∅ it is the Möbius mass of S."""

    def __init__(self, coalitions: Indices, bases: sets.Members) -> None:
        self.coalitions, self.bases = coalitions, bases
        self.size, self.m = bases.shape

    def __reduce__(self) -> tuple[type, tuple[Indices, sets.Members]]:
        return Derivatives, (self.coalitions, self.bases)

    def evaluate(self, function: Capacity) -> Vector:
        if function.form.is_sparse:
            subsets, masses = function.form.masses()
            return self.on_masses(subsets) @ masses
        rows = self.on_values()
        values = function.form.values(sets.members_of_words(rows.words, self.m))
        return np.add.reduceat(rows.coefficients * values, rows.pointers[:-1]) if self.size else values

    def on_masses(self, subsets: Indices) -> Matrix:
        rows, columns = indices.containment(self.coalitions, subsets, self.m)
        outside = ~sets.words_of(self.bases | sets.members_of(self.coalitions, self.m))
        kept = ~(sets.words_of(sets.members_of(subsets, self.m))[columns] & outside[rows]).any(axis=1)
        return indices.matrix_of(kept.astype(float), rows, columns, (self.size, len(subsets)))

    def on_values(self) -> ValueRows:
        return self._value_rows

    @cached_property
    def _value_rows(self) -> ValueRows:
        self._require_room(self.size * 2 ** self.coalitions.shape[1])
        singles = sets.words_of(np.eye(self.m + 1, self.m, dtype=bool))  # padding picks the last row, which is empty
        words, signs = sets.words_of(self.bases)[:, None], np.ones((self.size, 1))
        for member in self.coalitions.T:
            present = (member >= 0)[:, None]
            words = np.hstack([words, words | singles[member][:, None]])
            signs = np.hstack([np.where(present, -signs, signs), signs * present])
        return ValueRows.of(words.reshape(-1, words.shape[2]), signs * words.any(axis=2))


class Interactions(CapacityFunctional):
    """The Shapley or Banzhaf interaction of each coalition; of one criterion, its importance."""

    touches_all = True

    def __init__(self, m: int, kind: indices.Kind, coalitions: Indices) -> None:
        self.m, self.kind, self.coalitions, self.size = m, kind, coalitions, len(coalitions)

    def evaluate(self, function: Capacity) -> Vector:
        return function.form.interactions(self.kind, self.coalitions).values

    def on_masses(self, subsets: Indices) -> Matrix:
        return indices.interaction_columns(self.kind, self.coalitions, subsets, self.m)

    def on_values(self) -> ValueRows:
        self._require_room(self.size * 2**self.m)
        masks = np.arange(2**self.m)
        table = np.empty((self.size, len(masks)))
        for row, mask in zip(table, sets.masks_of(self.coalitions).tolist(), strict=True):
            others = self.m - mask.bit_count()
            chances = sets.shapley_chances(others) if self.kind == "shapley" else np.full(others + 1, 0.5**others)
            row[:] = (-1.0) ** np.bitwise_count(mask & ~masks) * chances[np.bitwise_count(masks & ~mask)]
        return ValueRows.of_table(table)


class Influences(CapacityFunctional):
    """The veto or favour index of the chosen criteria, or orness (whose one entry is chosen as 0)."""

    touches_all = True

    def __init__(self, m: int, kind: indices.Influence, chosen: Indices) -> None:
        self.m, self.kind, self.chosen, self.size = m, kind, chosen, len(chosen)

    def evaluate(self, function: Capacity) -> Vector:
        return function.form.influence(self.kind).values[self.chosen]

    def on_masses(self, subsets: Indices) -> Matrix:
        return indices.influence_columns(self.kind, subsets, self.m)[self.chosen]

    def on_values(self) -> ValueRows:
        masks = np.arange(2**self.m)
        holds = sets.members_of_masks(masks, self.m).T
        chances = sets.shapley_chances(self.m - 1)[sets.table_sizes(self.m) - holds]
        table = indices.influence(self.kind, masks == masks[-1], chances * ~holds, chances * holds)
        return ValueRows.of_table(table[self.chosen])
