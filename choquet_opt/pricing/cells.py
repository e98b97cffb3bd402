"""A simplex of exponents with an enclosure of the score on it, and the bound on the price that follows."""

import math
from dataclasses import dataclass

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.pricer import PricingProblem
from choquet_opt.core.term_data import TermData
from choquet_opt.pricing.bernstein import BernsteinBasis
from choquet_opt.pricing.landscape import Landscape

_MAX_COEFFICIENTS = 20_000
_MAX_DEGREE = 10


@dataclass(slots=True)
class Peak:
    """A bound on the price in a cell, with the sign of the weight, the coefficient and the term cost that give it."""

    bound: float
    sign: float
    position: int
    cost: float


@dataclass(slots=True)
class Cell:
    """The score is within `error` of a polynomial on the simplex, whose vertices count grid steps of 1 / T."""

    vertices: Matrix
    T: float
    basis: BernsteinBasis
    coefficients: Vector
    error: float
    splits: int = 0
    """Since the enclosure was computed from the data."""

    def point(self, position: int) -> Vector:
        """Where a coefficient sits."""
        return self.basis.coordinates[position] @ self.vertices

    def split(self, first: int, second: int, share: float = 0.5) -> list["Cell"]:
        """The cells on either side of a point this share of the way from one vertex to another."""
        middle = self.vertices[first] + share * (self.vertices[second] - self.vertices[first])
        parts = []
        for vertex, other, part in ((first, second, share), (second, first, 1 - share)):
            vertices = self.vertices.copy()
            vertices[vertex] = middle
            coefficients = self.basis.moved(self.coefficients, vertex, other, part)
            parts.append(Cell(vertices, self.T, self.basis, coefficients, self.error, self.splits + 1))
        return parts

    def peak(self, problem: PricingProblem) -> Peak:
        sides = ((1.0, problem.cost_up), (-1.0, problem.cost_down))
        peaks = [self._peak(sign, cost, bool(problem.threshold)) for sign, cost in sides if cost.low < math.inf]
        return max(peaks, key=lambda peak: peak.bound)

    def _peak(self, sign: float, cost: TermData, ratio: bool) -> Peak:
        position = int(self.coefficients.argmax() if sign > 0 else self.coefficients.argmin())
        score = float(sign * self.coefficients[position] + self.error)
        peak = Peak(max(score, 0.0) / cost.low if ratio else score - cost.low, sign, position, cost.low)
        if cost.is_constant or not cost.concave:
            return peak
        corners = cost(self.vertices / self.T)
        if not np.isfinite(corners).all() or (ratio and corners.min() <= 0):
            return peak
        # A concave cost lies above the linear function that agrees with it at the vertices.
        scores, costs = sign * self.coefficients + self.error, self.basis.coordinates @ corners
        prices = np.maximum(scores, 0.0) / costs if ratio else scores - costs
        best = int(prices.argmax())
        return Peak(float(prices[best]), sign, best, costs[best]) if prices[best] < peak.bound else peak


class Encloser:
    """Makes cells from the data, of the highest degree that their dimension affords."""

    def __init__(self, landscape: Landscape, T: float) -> None:
        self._landscape, self._T = landscape, T
        self._bases: dict[int, BernsteinBasis] = {}

    def __call__(self, vertices: Matrix) -> Cell:
        dimension = len(vertices) - 1
        if dimension not in self._bases:
            degrees = [n for n in range(_MAX_DEGREE + 1) if math.comb(dimension + n, n) <= _MAX_COEFFICIENTS]
            self._bases[dimension] = BernsteinBasis(dimension, max(degrees))
        basis = self._bases[dimension]
        return Cell(vertices, self._T, basis, *basis.enclose(self._landscape, vertices / self._T))
