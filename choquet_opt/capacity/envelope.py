"""A monotone capacity known on some coalitions only, as a weighted sum of up-sets is."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.form import Form
from choquet_opt.capacity.indices import Influence, Kind, Measured
from choquet_opt.capacity.table import Table
from choquet_opt.core.arrays import Indices, Matrix, Vector

MAX_EXACT_CRITERIA = 20
WORDS_AT_ONCE = 128
"""The stretch of the list that all queries search before any goes further, so that it stays in cache."""


class Envelope(Form):
    """μ(A) is midway between the greatest known value inside A and the least known value around A.

    These are the least and the greatest monotone completions, so μ is monotone and keeps monotone known values.
    The empty and the full coalition are among the known. With N of them, a value costs about m · N / 512 word
    operations. Indices are exact up to 20 criteria, and sampled beyond.
    """

    def __init__(self, m: int, words: sets.Words, values: Vector) -> None:
        self.m = m
        order = np.argsort(values, kind="stable")
        self._words, self._values = words[order], values[order]

    def __reduce__(self) -> tuple[Any, ...]:
        return Envelope, (self.m, self._words, self._values)

    @cached_property
    def _exact(self) -> Table | None:
        return Table(self.table()) if self.m <= MAX_EXACT_CRITERIA else None

    @cached_property
    def _searches(self) -> tuple["_FirstInside", "_FirstInside"]:
        members = sets.members_of_words(self._words, self.m)
        return _FirstInside(members[::-1]), _FirstInside(~members)

    def values(self, members: sets.Members) -> Vector:
        if self._exact:
            return self._exact.values(members)
        return self._along(members[:, None])[:, 0]

    def _along(self, chains: sets.Members) -> Vector:
        """The values of rows of growing coalitions."""
        inside, around = self._searches
        return (self._values[::-1][inside(chains[:, ::-1])[:, ::-1]] + self._values[around(~chains)]) / 2

    def table(self) -> Vector:
        sets.require_table(self.m, "Listing the values", "Ask for single coalitions, as in mu([0, 1]).")
        below, above = np.full(2**self.m, -np.inf), np.full(2**self.m, np.inf)
        below[self._words[:, 0]] = above[self._words[:, 0]] = self._values
        return (sets.greatest_below(below) + sets.least_above(above)) / 2

    def masses(self) -> tuple[Indices, Vector]:
        return Table(self.table()).masses()

    def dual(self) -> "Envelope":
        complements = sets.words_of(~sets.members_of_words(self._words, self.m))
        return Envelope(self.m, complements, self.total() - self._values)

    def shortfall(self, order: int, sign: int) -> float:
        return 0.0 if (order, sign) == (1, 1) else Table(self.table()).shortfall(order, sign)

    def chain_values(self, order: Indices) -> Vector:
        return self._exact.chain_values(order) if self._exact else self._along(sets.chain_members(order))

    def contributions(self, X: Vector) -> Vector:
        return self._exact.contributions(X) if self._exact else super().contributions(X)

    def interactions(self, kind: Kind, coalitions: Indices) -> Measured:
        return self._exact.interactions(kind, coalitions) if self._exact else super().interactions(kind, coalitions)

    def influence(self, kind: Influence) -> Measured:
        return self._exact.influence(kind) if self._exact else super().influence(kind)

    def chain_mean(self, function: Callable[[Vector], Vector]) -> Measured:
        return self._exact.chain_mean(function) if self._exact else super().chain_mean(function)

    def to_dict(self) -> dict[str, Any]:
        subsets = sets.subsets_of(sets.members_of_words(self._words, self.m))
        coalitions = [list(coalition) for coalition in sets.unpad(subsets)]
        return {"form": "envelope", "coalitions": coalitions, "values": self._values.tolist()}

    def describe(self) -> str:
        return f"completed from {len(self._values) - 1:,} values"


class _FirstInside:
    """Finds the first listed coalition inside a query, by intersecting one bit set for each byte of the query."""

    def __init__(self, members: sets.Members) -> None:
        lacks = sets.words_of(~members.T)
        self._tables = []
        for first in range(0, len(lacks), 8):
            table = sets.words_of(np.ones((1, len(members)), dtype=bool))
            for criterion in lacks[first : first + 8]:
                table = np.vstack([table & criterion, table])
            self._tables.append(table)

    def __call__(self, chains: sets.Members) -> Indices:
        """For rows of shrinking queries, each of which takes up the search where the one before it ended."""
        count, length, m = chains.shape
        keys = np.packbits(chains.reshape(-1, m), axis=1, bitorder="little").T
        found, waiting = np.empty(count * length, dtype=np.int64), length * np.arange(count)
        for first in range(0, self._tables[0].shape[1], WORDS_AT_ONCE):
            tables = [np.ascontiguousarray(table[:, first : first + WORDS_AT_ONCE]) for table in self._tables]
            queries, waiting = waiting, waiting[:0]
            while len(queries):
                places = _first_common_bit(tables, keys[:, queries])
                hits, waiting = queries[places >= 0], np.append(waiting, queries[places < 0])
                found[hits] = 64 * first + places[places >= 0]
                queries = hits[(hits + 1) % length > 0] + 1
        return found.reshape(count, length)


def _first_common_bit(tables: list[sets.Words], keys: Matrix) -> Indices:
    """For each column of keys, which picks a row of each table; −1 if there is none."""
    places = np.empty(keys.shape[1], dtype=np.int64)
    for block in sets.blocks(len(places), tables[0].shape[1], 2**15):
        common = tables[0].take(keys[0, block], axis=0)
        for table, key in zip(tables[1:], keys[1:, block], strict=True):
            common &= table.take(key, axis=0)
        first = (common != 0).argmax(axis=1)
        word = common[np.arange(len(first)), first]
        places[block] = np.where(word, 64 * first + np.bitwise_count(~word & (word - np.uint64(1))), -1)
    return places
