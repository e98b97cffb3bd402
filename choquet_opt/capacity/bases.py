"""Families of terms that a capacity is solved in: values, Möbius masses, and the rays of the 2-additive cone."""

from typing import Any

import numpy as np

from choquet_opt.capacity import coalitions as sets, rounding
from choquet_opt.capacity.capacity import Capacity
from choquet_opt.capacity.criteria import Criteria
from choquet_opt.capacity.functionals import Total
from choquet_opt.capacity.masses import Masses
from choquet_opt.capacity.table import Table
from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.family import Functional, TermFamily

DENSE_ENTRIES = 2**17


class Basis(TermFamily):
    is_level = True
    scaled = False
    """The capacity is stored times a scale, and so is normalised."""

    def __init__(self, criteria: Criteria) -> None:
        self.criteria, self.m = criteria, criteria.m

    def is_total(self, functional: Functional) -> bool:
        return self.lower == 0 and isinstance(functional, Total)

    def repair(self, function: Capacity) -> Capacity:
        """A run that stops at scale zero has no capacity of its own, and gets the arithmetic mean."""
        if not self.scaled or function.total != 0:
            return function
        equal = rounding.exact_weights(np.full(self.m, 1 / self.m))
        return Capacity(Masses(self.m, np.arange(self.m)[:, None], equal), self.criteria)


class ValueBasis(Basis):
    """A term is a coalition's mask, and its weight the coalition's value. A Choquet row has at most m entries."""

    def __init__(self, criteria: Criteria, monotone: bool) -> None:
        super().__init__(criteria)
        self.monotone = monotone
        self.count = 2**self.m - 1

    def listed(self) -> Terms:
        return np.arange(1, 2**self.m)[:, None]

    def columns(self, functional: Any, terms: Terms) -> Matrix:
        rows, width = functional.on_values(), 2**self.m - 1
        places = rows.words[:, 0].view(np.int64) - 1
        if functional.size * width <= (DENSE_ENTRIES if self.m <= 5 else len(places)):
            matrix = np.zeros((functional.size, width), order="F")
            matrix[np.repeat(np.arange(functional.size), np.diff(rows.pointers)), places] = rows.coefficients
        else:
            matrix = rows.matrix(places, width)
        return matrix if np.array_equal(terms, self.listed()) else matrix[:, terms[:, 0] - 1]

    def function(self, terms: Terms, weights: Vector) -> Capacity:
        return Capacity(Table(np.bincount(terms[:, 0], weights, 2**self.m).astype(float)), self.criteria)

    def repair(self, function: Capacity) -> Capacity:
        if self.monotone:
            function = Capacity(Table(rounding.monotone_table(function.form.table())), self.criteria)
        return super().repair(function)


class MassBasis(Basis):
    """A term is a coalition of at most k criteria, as positions padded with −1, and its weight the Möbius mass."""

    def __init__(self, criteria: Criteria, k: int, monotone: bool, nonnegative: bool) -> None:
        super().__init__(criteria)
        self.k, self.monotone = k, monotone
        self.lower = 0.0 if nonnegative else -np.inf
        self.count = sets.count_subsets(self.m, range(1, k + 1))

    def listed(self) -> Terms:
        return sets.all_subsets(self.m, range(1, self.k + 1))

    def columns(self, functional: Any, terms: Terms) -> Matrix:
        return functional.on_masses(terms)

    def function(self, terms: Terms, weights: Vector) -> Capacity:
        weights = rounding.exact_weights(weights) if self.lower == 0 else weights
        return Capacity(Masses(self.m, terms, weights), self.criteria)

    def repair(self, function: Any) -> Capacity:
        if self.monotone and self.lower < 0:
            function = Capacity(rounding.monotone_masses(function.form), self.criteria)
        return super().repair(function)


class PairRays(Basis):
    """The extreme rays of the monotone 2-additive capacities, which need no monotonicity rows.

    The term (i, j) is the capacity whose Choquet integral is x_i if i = j, min(x_i, x_j) if i < j, and max(x_i, x_j)
    if i > j. Without the maxima the capacity is supermodular, and without the minima it is submodular.
    """

    lower = 0.0

    def __init__(self, criteria: Criteria, minima: bool, maxima: bool, generated: bool) -> None:
        super().__init__(criteria)
        i, j = np.arange(self.m)[:, None], np.arange(self.m)
        self.allowed = (maxima | (i <= j)) & (minima | (i >= j))
        self.count = int(np.count_nonzero(self.allowed))
        self.default_pricer = "pairs" if generated else None

    def listed(self) -> Terms:
        return np.array(self.allowed.nonzero()).T

    def initial(self) -> Terms:
        return np.repeat(np.arange(self.m)[:, None], 2, axis=1)

    def admit(self, terms: Terms) -> Terms:
        if terms.ndim != 2 or terms.shape[1] != 2 or terms.dtype.kind not in "iu":
            return self.initial()[:0]
        terms = terms[((terms >= 0) & (terms < self.m)).all(axis=1)].astype(np.int64)
        return terms[self.allowed[terms[:, 0], terms[:, 1]]]

    def columns(self, functional: Any, terms: Terms) -> Matrix:
        return functional.on_rays(terms)

    def function(self, terms: Terms, weights: Vector) -> Capacity:
        weights = rounding.exact_weights(weights)
        m, (i, j) = self.m, terms.T
        maxima = weights * (i > j)  # max(a, b) = a + b − min(a, b)
        cells = np.where(i == j, i, m + np.minimum(m * i + j, m * j + i))  # a row of singles, then a table of pairs
        masses = np.bincount(np.concatenate((cells, i, j)), np.concatenate((weights - 2 * maxima, maxima, maxima)))
        row, column = np.divmod(used := masses.nonzero()[0], m)
        subsets = np.where(row, (row - 1, column), (column, row - 1)).T
        return Capacity(Masses(m, subsets, masses[used].astype(float)), self.criteria)
