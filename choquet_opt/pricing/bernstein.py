"""Polynomial enclosures of the score on a simplex of exponents.

On a simplex, each point's exponential is replaced by a polynomial with a known error. Their weighted sum is formed
exactly, so the cancellation between the classes is kept. In the Bernstein basis it lies between its least and greatest
coefficient, and the coefficients on half of the simplex follow from those on the whole without reading the data again.
"""

import math
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.polynomial import chebyshev
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.pricing.landscape import Landscape

_SERIES_TERMS = 24
_POINTS_PER_BLOCK = 256
_COMPLEX_STEP = 1e-100
_ROUNDING = 1e-13  # relative to the sum of the magnitudes that went into a coefficient


class BernsteinBasis:
    """Polynomials of one degree on simplices of one dimension.

    Coefficient i belongs to the point `powers[i] / degree`, in barycentric coordinates.
    """

    def __init__(self, dimension: int, degree: int) -> None:
        self.degree = degree
        # A monomial is one in the first half of the coordinates times one in the rest, so moments are matrix products.
        self._left, self._right = _Monomials(dimension // 2, degree), _Monomials(dimension - dimension // 2, degree)
        blocks = []
        for order in range(degree + 1):
            left, right = self._left.powers[self._left.of_degree(order)], self._right.powers[self._rest(order)]
            blocks.append(np.hstack([np.repeat(left, len(right), axis=0), np.tile(right, (len(left), 1))]))
        powers = np.concatenate(blocks)
        self.powers: Indices = np.column_stack([degree - powers.sum(axis=1), powers])
        self.coordinates: Matrix = self.powers / degree
        self._places = np.concatenate([[0], (degree + 1) ** np.arange(dimension)])
        self._keys = self.powers @ self._places
        self._order = np.argsort(self._keys)
        self._sorted_keys = self._keys[self._order]
        self._binomials = np.array([[math.comb(n, k) for k in range(degree + 1)] for n in range(degree + 1)], float)
        self._blends: dict[tuple[int, int, float, float], sparse.csr_array] = {}

    def enclose(self, landscape: Landscape, vertices: Matrix) -> tuple[Vector, float]:
        """Coefficients of a polynomial, and how far the score can be from it, on the simplex with these vertices."""
        moments, error, edges = np.zeros(len(self.powers)), 0.0, vertices[1:] - vertices[0]
        with np.errstate(all="ignore"):
            for first in range(0, len(landscape.logs), _POINTS_PER_BLOCK):
                rows = slice(first, first + _POINTS_PER_BLOCK)
                logs, tilts = landscape.logs[rows], landscape.tilts[rows]
                rises, height, tilted = edges @ logs.T, np.exp(logs @ vertices[0]), slice(len(tilts))
                weights = landscape.weights[rows].copy()
                weights[tilted] += tilts @ vertices[0]
                series, errors = _exponential(rises, self.degree)
                moments += self._moments(rises, series * (weights * height))
                error += errors @ np.abs(weights * height)
                if len(tilts):
                    # s·q(t) is the derivative along s of q's antiderivative, which a complex step gives exactly.
                    slopes = edges @ tilts.T * height[tilted]
                    series, errors = _exponential(rises[:, tilted], self.degree - 1)
                    integral = np.vstack([np.zeros(len(tilts)), series / np.arange(1, self.degree + 1)[:, None]])
                    size = np.abs(slopes).max(axis=0) + 1e-300
                    stepped = rises[:, tilted] + 1j * _COMPLEX_STEP * (slopes / size)
                    moments += self._moments(stepped, integral * size).imag / _COMPLEX_STEP
                    error += errors @ size
            coefficients = moments / self._binomials[self.degree, self.powers[:, 0]]
            for vertex in range(1, len(vertices)):
                coefficients = self._blend(vertex, 0, 1.0, 1.0) @ coefficients
        if math.isfinite(error) and np.isfinite(coefficients).all():
            return coefficients, float(error)
        return np.zeros(len(coefficients)), math.inf

    def moved(self, coefficients: Vector, vertex: int, towards: int, share: float) -> Vector:
        """The coefficients once `vertex` has moved this share of the way `towards` another (de Casteljau)."""
        return self._blend(vertex, towards, 1.0 - share, share) @ coefficients

    def overshoots(self, coefficients: Vector, position: int) -> tuple[Indices, Vector]:
        """Pairs of vertices, and how much the curvature along each puts one coefficient above the polynomial."""
        powers = self.powers[position]
        support = np.flatnonzero(powers)
        pairs = support[_pairs(len(support))]
        step = self._places[pairs[:, 0]] - self._places[pairs[:, 1]]
        sides = coefficients[self._position(self._keys[position] + np.array([step, -step]))]
        return pairs, (coefficients[position] - sides.mean(axis=0)) * powers[pairs].prod(axis=1) / self.degree

    def _rest(self, order: int) -> slice:
        return slice(self._right.of_degree(self.degree - order).stop)

    def _moments(self, rises: Matrix, series: Matrix) -> Matrix:
        """For each monomial β, Σ_j series[|β|, j] · Π_i rises[i, j]^β_i."""
        left, right = self._left.values(rises[: len(rises) // 2]), self._right.values(rises[len(rises) // 2 :])
        blocks = []
        for order in range(self.degree + 1):
            rest = self._rest(order)
            weighted = right[rest] * series[order + self._right.degrees[rest]]
            blocks.append((left[self._left.of_degree(order)] @ weighted.T).ravel())
        return np.concatenate(blocks)

    def _position(self, keys: Indices) -> Indices:
        return self._order[np.searchsorted(self._sorted_keys, keys)]

    def _blend(self, vertex: int, other: int, keep: float, take: float) -> sparse.csr_array:
        """The change of coefficients when `vertex` is replaced by keep·itself + take·`other`."""
        key = (vertex, other, keep, take)
        if key in self._blends:
            return self._blends[key]
        counts = self.powers[:, vertex] + 1
        starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
        rows = np.repeat(np.arange(len(counts)), counts)
        taken, power = np.arange(len(rows)) - starts[rows], counts[rows] - 1
        columns = self._position(self._keys[rows] + taken * (self._places[other] - self._places[vertex]))
        orders = np.arange(self.degree + 1)
        entries = self._binomials[power, taken] * (take**orders)[taken] * (keep**orders)[power - taken]
        matrix = sparse.csr_array((entries, columns.astype(np.int32), starts), shape=(len(counts), len(counts)))
        if keep == take:  # the others are used once
            self._blends[key] = matrix
        return matrix


class _Monomials:
    """Every monomial in some variables up to a degree, the lowest degrees first."""

    def __init__(self, variables: int, degree: int) -> None:
        words = [word for n in range(degree + 1) for word in combinations_with_replacement(range(variables), n)]
        positions = {word: position for position, word in enumerate(words)}
        self.powers = np.array([[word.count(i) for i in range(variables)] for word in words], dtype=np.int64)
        self.degrees = self.powers.sum(axis=1)
        self._starts = np.searchsorted(self.degrees, np.arange(degree + 2)).tolist()
        self._parents = np.array([positions[word[:-1]] for word in words])
        self._factors = np.array([word[-1] if word else 0 for word in words])

    def of_degree(self, degree: int) -> slice:
        return slice(self._starts[degree], self._starts[degree + 1])

    def values(self, variables: Matrix) -> Matrix:
        """Monomials by points, from variables by points."""
        values = np.empty((len(self.powers), variables.shape[1]), dtype=variables.dtype)
        values[0] = 1.0
        for degree in range(1, len(self._starts) - 1):
            rows = self.of_degree(degree)
            np.multiply(values[self._parents[rows]], variables[self._factors[rows]], out=values[rows])
        return values


def _exponential(rises: Matrix, degree: int) -> tuple[Matrix, Vector]:
    """For each point, the power series of a near-best polynomial for exp between 0 and its rises, and the error."""
    low, high = rises.min(axis=0, initial=0.0), rises.max(axis=0, initial=0.0)
    middle, half = (high + low) / 2, (high - low) / 2
    table, dropped = _economized(degree)
    powers = np.vander(half, _SERIES_TERMS + 1, increasing=True).T
    series = table @ powers[:-1]
    errors = dropped @ powers[:-1] + powers[-1] * np.exp(half) / float(math.factorial(_SERIES_TERMS))
    for first in range(degree):  # from powers of t − middle to powers of t
        series[degree - first - 1 : degree] -= middle * series[degree - first :]
    scale = np.exp(middle)
    return series * scale, (errors + _ROUNDING * np.exp(3 * half)) * scale


@cache
def _economized(degree: int) -> tuple[Matrix, Vector]:
    """The Taylor series of exp(t) on [−h, h], less its Chebyshev terms above `degree`.

    Entry [r, i] of the table multiplies t^r·h^i. Entry i of the vector times h^i sums to a bound on what was dropped.
    """
    table, dropped = np.zeros((degree + 1, _SERIES_TERMS)), np.zeros(_SERIES_TERMS)
    for order in range(_SERIES_TERMS):
        expansion = chebyshev.poly2cheb(np.eye(order + 1)[order]) / math.factorial(order)
        kept = chebyshev.cheb2poly(expansion[: degree + 1])
        table[np.arange(len(kept)), order - np.arange(len(kept))] = kept
        dropped[order] = np.abs(expansion[degree + 1 :]).sum()
    return table, dropped


@cache
def _pairs(count: int) -> Indices:
    return np.column_stack(np.triu_indices(count, 1))
