"""The extreme rays of the cone of all capacities: the 0/1 capacities, seen on the coalitions that a model touches."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from choquet_opt.capacity import coalitions as sets, rounding
from choquet_opt.capacity.bases import Basis
from choquet_opt.capacity.capacity import Capacity
from choquet_opt.capacity.criteria import Criteria
from choquet_opt.capacity.envelope import Envelope
from choquet_opt.capacity.functionals import CapacityFunctional, ValueRows
from choquet_opt.capacity.table import Table
from choquet_opt.core.arrays import Indices, Matrix, Terms, Vector
from choquet_opt.core.errors import SizeError, UnsupportedModelError


class UpSets(Basis):
    """A term is a set of `nodes` that holds every superset of its members, as one bit for each node.

    The nodes are the nonempty coalitions that the functionals touch, or all of them if there are no `functionals`.
    A coalition outside them gets its value from `Envelope`.
    """

    lower = 0.0
    count = math.inf
    default_pricer = "mincut"

    def __init__(self, criteria: Criteria, functionals: Iterable[CapacityFunctional] | None) -> None:
        super().__init__(criteria)
        rows = {functional: functional.on_values() for functional in functionals or ()}
        if functionals is None:
            words = sets.words_of_masks(np.arange(1, 2**self.m))
        else:
            words = np.vstack([sets.words_of(np.ones((1, self.m), dtype=bool)), *(r.words for r in rows.values())])
        self._keys = np.unique(sets.keys_of(words))
        self.nodes: sets.Words = self._keys.view(np.uint64).reshape(len(self._keys), -1)
        self.is_complete = len(self.nodes) == 2**self.m - 1
        self._matrices = {functional: self._matrix_of(value_rows) for functional, value_rows in rows.items()}

    def matrix(self, functional: Any) -> sparse.csr_array:
        """The functional's coefficient on the value of each node."""
        if functional not in self._matrices:
            self._matrices[functional] = self._matrix_of(functional.on_values())
        return self._matrices[functional]

    def _matrix_of(self, rows: ValueRows) -> sparse.csr_array:
        places, found = self._locate(rows.words)
        if not found.all():
            raise UnsupportedModelError("This expression touches coalitions that the model's up-sets do not cover.")
        return rows.matrix(places, len(self.nodes))

    def _locate(self, words: sets.Words) -> tuple[Indices, sets.Members]:
        keys = sets.keys_of(words)
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return places, self._keys[places] == keys

    @cached_property
    def steps(self) -> Indices:
        """Two rows: every pair of nodes A and A ∪ {i}."""
        found = []
        for single in sets.words_of(np.eye(self.m, dtype=bool)):
            lacking = np.flatnonzero(~(self.nodes & single).any(axis=1))
            places, present = self._locate(self.nodes[lacking] | single)
            found.append([lacking[present], places[present]])
        return np.hstack(found)

    def terms_of(self, holds: sets.Members) -> Terms:
        """Terms from rows that say which nodes each holds."""
        return sets.words_of(holds)

    def holds(self, terms: Terms) -> sets.Members:
        return sets.members_of_words(terms, len(self.nodes))

    def listed(self) -> Terms:
        raise SizeError("The 0/1 capacities are too many to list. Use the pricer 'mincut'.")

    def initial(self) -> Terms:
        """The single criteria, the minimum and the maximum."""
        members = sets.members_of_words(self.nodes, self.m).T
        terms = self.terms_of(np.vstack([members, members.all(axis=0), members.any(axis=0)]))
        return terms[np.sort(np.unique(sets.keys_of(terms), return_index=True)[1])]

    def admit(self, terms: Terms) -> Terms:
        """Those that are nonempty and closed along `steps`. The finished capacity is monotone in any case."""
        if terms.dtype != np.uint64 or terms.shape[1:] != (-(-len(self.nodes) // 64),):
            return self.initial()[:0]
        holds = self.holds(terms)
        by_node = sets.words_of(holds.T)
        broken = np.bitwise_or.reduce(by_node[self.steps[0]] & ~by_node[self.steps[1]], axis=0, keepdims=True)
        return terms[~sets.members_of_words(broken, len(terms))[0] & holds[:, -1]]

    def columns(self, functional: Any, terms: Terms) -> Matrix:
        matrix = self.matrix(functional)
        columns = np.empty((matrix.shape[0], len(terms)))
        for part in sets.blocks(len(terms), len(self.nodes), 2**20):
            columns[:, part] = matrix @ np.ascontiguousarray(self.holds(terms[part]).T)
        return columns

    def values(self, terms: Terms, weights: Vector) -> Vector:
        """The weighted sum of the terms at each node."""
        values, used = np.zeros(len(self.nodes)), np.flatnonzero(weights)
        for part in sets.blocks(len(used), len(self.nodes), 2**20):
            values += weights[used[part]] @ self.holds(terms[used[part]])
        return values

    def function(self, terms: Terms, weights: Vector) -> Capacity:
        values = np.concatenate([[0.0], self.values(terms, rounding.exact_weights(weights))])
        if self.is_complete:
            return Capacity(Table(values), self.criteria)
        return Capacity(Envelope(self.m, np.pad(self.nodes, ((1, 0), (0, 0))), values), self.criteria)
