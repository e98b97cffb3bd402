"""Monomials as a term family, and the linear measurements of a signomial."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.errors import SizeError, UnsupportedModelError
from choquet_opt.core.family import Functional, TermFamily, distinct
from choquet_opt.signomial.grid import ExponentGrid
from choquet_opt.signomial.signomial import Signomial


class AtPoints(Functional):
    """A signomial's values at positive points, without its bias; or its partial derivatives in one `feature`."""

    def __init__(self, points: Matrix, feature: int | None = None) -> None:
        self.points = points
        self.logs = np.log(points)
        self.feature = feature
        self.size = len(points)

    def evaluate(self, function: Signomial) -> Vector:
        if self.feature is None:
            return Signomial(function.exponents, function.weights)(self.points)
        return function.gradient(self.points)[:, self.feature]


class Monomials(TermFamily):
    """Terms Π_i x_i^d_i, each spelled as its row of exponents d."""

    def __init__(self, names: Sequence[str] | None) -> None:
        self.names = names

    def columns(self, functional: Functional, terms: Terms) -> Matrix:
        measured = at_points(functional)
        if measured.size * len(terms) > MAX_VALUES:
            gigabytes = 72e-9 * measured.size * len(terms)
            raise SizeError(
                f"{len(terms):,} terms at {measured.size:,} points need about {gigabytes:.1f} GB "
                f"in a solver; the limit is {MAX_VALUES:,} values. Use fewer rows, or fewer terms."
            )
        logs = measured.logs @ terms.T
        if measured.feature is None:
            return np.exp(logs, out=logs)
        return np.exp(logs - measured.logs[:, [measured.feature]]) * terms[:, measured.feature]

    def function(self, terms: Terms, weights: Vector) -> Signomial:
        return Signomial(terms, weights, names=self.names)


class MonomialPool(Monomials):
    """An explicit list of distinct exponents."""

    def __init__(self, terms: Terms, names: Sequence[str] | None = None) -> None:
        super().__init__(names)
        self.terms = terms
        self.count = len(terms)

    def listed(self) -> Terms:
        return self.terms

    def initial(self) -> Terms:
        return self.terms[:1]


class MonomialGrid(Monomials):
    """The members of an exponent set."""

    def __init__(self, grid: ExponentGrid, names: Sequence[str] | None = None) -> None:
        super().__init__(names)
        self.grid = grid
        self.count = grid.count if grid.count < 1e300 else math.inf
        self.exchange_pricer = "swap" if self.count > _MAX_LISTED_UNDER_INTEGERS else None

    def listed(self) -> Terms:
        return self.grid.listed()

    def batches(self, size: int) -> Iterator[Terms]:
        return self.grid.batches(size)

    def initial(self) -> Terms:
        """Each feature alone, to the powers nearest to 1 and −1."""
        axes = np.eye(self.grid.n_features)[:_MAX_INITIAL_FEATURES]
        return distinct(self.grid.round(np.vstack([axes, -axes])))

    def admit(self, terms: Terms) -> Terms:
        if np.ndim(terms) != 2 or np.shape(terms)[1] != self.grid.n_features:
            return np.empty((0, self.grid.n_features))
        return np.rint(np.asarray(terms)[self.grid.contains(terms)] * self.grid.T) / self.grid.T + 0.0


MAX_VALUES = 25_000_000
_MAX_INITIAL_FEATURES = 100
_MAX_LISTED_UNDER_INTEGERS = 500


def at_points(functional: Functional) -> AtPoints:
    if not isinstance(functional, AtPoints):
        raise UnsupportedModelError(
            f"A signomial cannot be measured by {type(functional).__name__}. Use f(points) or f.derivative(...)."
        )
    return functional
