"""Branch and bound on the price, over simplices that cover an exponent set."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.core.term_data import TermData
from choquet_opt.pricing.bernstein import BernsteinBasis
from choquet_opt.pricing.landscape import Landscape, crude_bound
from choquet_opt.signomial.grid import ExponentGrid

_MAX_COEFFICIENTS = 15_000
_MAX_DEGREE = 10
_LEAF_POINTS = 512  # a cell whose bounding box has no more grid points has them all scored
_STAGE = 8.0  # each visit to a root aims to divide its excess over the threshold by this
_FUZZ = 1e-7  # in grid steps


class Cover:
    """The root simplices: one for each choice of features and of their signs. Vertices count grid steps."""

    def __init__(self, grid: ExponentGrid) -> None:
        self.grid = grid
        self._signs = [
            [sign for sign, end in ((1, upper), (-1, lower)) if end != base]
            for lower, base, upper in zip(grid.lower, grid.base, grid.upper, strict=True)
        ]
        movable = [i for i, signs in enumerate(self._signs) if signs]
        self._forced, self._free = [i for i in movable if grid.base[i]], [i for i in movable if not grid.base[i]]
        self._chosen = min(len(self._free), grid.max_features - int(np.count_nonzero(grid.base)))
        self.dimension = len(self._forced) + self._chosen
        both = sum(len(self._signs[i]) == 2 for i in self._free)
        self.count = sum(
            2**k * math.comb(both, k) * math.comb(len(self._free) - both, self._chosen - k)
            for k in range(self._chosen + 1)
        )

    def __iter__(self) -> Iterator[Matrix]:
        grid = self.grid
        for chosen in combinations(self._free, self._chosen):
            features = [*self._forced, *chosen]
            for signs in map(np.array, product(*(self._signs[i] for i in features))):
                ends = np.where(signs > 0, grid.upper[features], grid.lower[features])
                reach = min(grid.room, np.abs(ends - grid.base[features]).sum())
                vertices = np.tile(grid.base.astype(float), (self.dimension + 1, 1))
                vertices[np.arange(1, self.dimension + 1), features] += reach * signs
                yield vertices


@dataclass(slots=True)
class _Cell:
    vertices: Matrix
    coefficients: Vector
    error: float
    splits: int = 0
    """Since the enclosure was last computed from the data."""


class BranchAndBound:
    """Proves that no unlisted term prices above threshold + tolerance, or finds one that pays.

    It works depth first, so memory stays small, and always on the root with the worst bound, so that the bound it
    returns when stopped keeps falling.
    """

    def __init__(self, problem: PricingProblem, cover: Cover, landscape: Landscape, deadline: Deadline) -> None:
        self.problem, self.cover, self.grid, self.landscape = problem, cover, cover.grid, landscape
        self.deadline = deadline
        fitting = [n for n in range(2, _MAX_DEGREE + 1) if math.comb(cover.dimension + n, n) <= _MAX_COEFFICIENTS]
        self.basis = BernsteinBasis(cover.dimension, max(fitting))
        self.found: Terms = problem.known[:0]
        self.cells = 0

    def run(self) -> Priced:
        threshold, level = self.problem.threshold, self.problem.threshold + self.problem.tolerance
        crude = crude_bound(self.problem, self.grid, self.landscape)
        roots = []
        for number, vertices in enumerate(self.cover):
            if self.deadline.expired:
                return Priced(self.found, crude)
            roots.append((-min(crude, self._bound(self._cell(vertices))[0]), number, vertices))
        heapq.heapify(roots)
        while (worst := -roots[0][0]) > level and not (len(self.found) or self.deadline.expired):
            _, number, vertices = roots[0]
            target = threshold + (min(worst, 1e100) - threshold) / _STAGE
            bound = self._refine(vertices, level if target < level + 2 * self.problem.tolerance else target)
            heapq.heapreplace(roots, (-min(worst, bound), number, vertices))
        return Priced(self.found, max(-roots[0][0], threshold))

    def _refine(self, root: Matrix, target: float) -> float:
        """A bound on the root that is at most `target`; or infinity, if a term is found or time runs out first."""
        proved, stack = -math.inf, [self._cell(root)]
        while stack:
            if len(self.found) or self.deadline.expired:
                return math.inf
            cell = stack.pop()
            self.cells += 1
            bound, sign, position, cost = self._bound(cell)
            if bound <= target:
                proved = max(proved, bound)
                continue
            low = np.maximum(np.ceil(cell.vertices.min(axis=0) - _FUZZ), self.grid.lower)
            high = np.minimum(np.floor(cell.vertices.max(axis=0) + _FUZZ), self.grid.upper)
            if np.any(low > high) or np.maximum(np.maximum(low, -high), 0).sum() > self.grid.radius:
                continue
            if np.prod(high - low + 1) <= _LEAF_POINTS:
                proved = max(proved, self._score_box(low, high))
                continue
            excess = (bound - target) * (cost if self.problem.threshold else 1.0)
            if cell.splits > self.cover.dimension // 2 and cell.error >= excess / 2:
                stack.append(self._cell(cell.vertices))
            else:
                stack += self._split(cell, *self._edge(cell, sign, position, excess))
        return proved

    def _cell(self, vertices: Matrix) -> _Cell:
        return _Cell(vertices, *self.basis.enclose(self.landscape, vertices / self.grid.T))

    def _bound(self, cell: _Cell) -> tuple[float, float, int, float]:
        """A bound on the price in the cell; and the sign, the coefficient and the term cost that give it."""
        worst = (-math.inf, 1.0, 0, 1.0)
        for sign, data in ((1.0, self.problem.cost_up), (-1.0, self.problem.cost_down)):
            if data.low == math.inf:
                continue
            position = int(cell.coefficients.argmax() if sign > 0 else cell.coefficients.argmin())
            cost, score = data.low, sign * cell.coefficients[position] + cell.error
            bound = max(score, 0.0) / cost if self.problem.threshold else score - cost
            if (costs := self._least_costs(data, cell.vertices)) is not None:
                scores = sign * cell.coefficients + cell.error
                prices = np.maximum(scores, 0.0) / costs if self.problem.threshold else scores - costs
                if prices[best := int(prices.argmax())] < bound:
                    bound, position, cost = prices[best], best, costs[best]
            worst = max(worst, (float(bound), sign, position, cost))
        return worst

    def _least_costs(self, data: TermData, vertices: Matrix) -> Vector | None:
        """Coefficients of a linear function below the term cost: a concave cost lies above its chords."""
        if data.is_constant or not data.concave:
            return None
        costs = data(vertices / self.grid.T)
        usable = np.isfinite(costs).all() and (costs.min() > 0 or not self.problem.threshold)
        return self.basis.coordinates @ costs if usable else None

    def _edge(self, cell: _Cell, sign: float, position: int, excess: float) -> tuple[int, int, int | None]:
        """The vertices to split between, and the feature at whose bound to cut, or `None` to halve the edge."""
        vertices = cell.vertices
        point = self.basis.coordinates[position] @ vertices
        outside = np.maximum(point - self.grid.upper, self.grid.lower - point)
        if outside[feature := int(outside.argmax())] > _FUZZ:
            return int(vertices[:, feature].argmin()), int(vertices[:, feature].argmax()), feature
        if cell.error < excess / 2:
            pairs, overshoots = self.basis.overshoots(cell.coefficients, position)
            if (sign * overshoots).sum() > excess / 4:
                return *pairs[(sign * overshoots).argmax()].tolist(), None
            self._try(self.grid.round(point[None] / self.grid.T))  # curvature does not explain the excess
        lengths = np.square(vertices[:, None] - vertices).sum(axis=2)
        return *divmod(int(lengths.argmax()), len(vertices)), None

    def _split(self, cell: _Cell, first: int, second: int, feature: int | None) -> list[_Cell]:
        start, end = cell.vertices[first], cell.vertices[second]
        share, middle = 0.5, (start + end) / 2
        if feature is not None:
            inner, outer = sorted((start[feature], end[feature]), key=abs)
            limit = self.grid.upper[feature] if outer > 0 else self.grid.lower[feature]
            if abs(inner) >= abs(limit) - _FUZZ:
                return []  # it meets the box in a face at most, which a cell inside shares
            share = (limit - start[feature]) / (end[feature] - start[feature])
            middle = start + share * (end - start)
        halves = []
        for vertex, other, part in ((first, second, share), (second, first, 1 - share)):
            vertices = cell.vertices.copy()
            vertices[vertex] = middle
            coefficients = self.basis.moved(cell.coefficients, vertex, other, part)
            halves.append(_Cell(vertices, coefficients, cell.error, cell.splits + 1))
        return halves

    def _score_box(self, low: Vector, high: Vector) -> float:
        wide = np.flatnonzero(high > low)
        shape = (high - low + 1)[wide].astype(int)
        steps = np.tile(low, (shape.prod(), 1))
        steps[:, wide] += np.indices(shape).reshape(len(wide), len(steps)).T
        terms = steps / self.grid.T + 0.0
        return self._try(terms[self.grid.contains(terms)])

    def _try(self, terms: Terms) -> float:
        """A bound on the price of the unlisted ones among `terms`. The best is kept if it pays."""
        prices = self.problem.price(terms, self.landscape.score(terms))
        if prices.max(initial=-math.inf) <= self.problem.threshold:
            return float(prices.max(initial=-math.inf))
        prices[~self.problem.is_new(terms)] = -math.inf
        if prices.max() > self.problem.threshold + self.problem.tolerance / 2:
            self.found = terms[[prices.argmax()]]
        return float(prices.max())
