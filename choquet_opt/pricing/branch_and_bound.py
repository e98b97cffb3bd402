"""Branch and bound on the price of a monomial."""

import heapq
import math

import numpy as np

from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.pricing.cells import Cell, Encloser, Peak
from choquet_opt.pricing.cover import Cover
from choquet_opt.pricing.landscape import Landscape, crude_bound

_LEAF_POINTS = 512  # a cell whose bounding box has no more grid points has them all scored
_STAGE = 8.0  # each visit to a root aims to divide its excess over the threshold by this
_FUZZ = 1e-7  # in grid steps


class BranchAndBound:
    """Proves that no unlisted term prices above threshold + tolerance, or finds one that pays.

    It works depth first, so memory stays small, and always on the root with the worst bound, so that the bound it
    returns when stopped keeps falling.
    """

    def __init__(self, problem: PricingProblem, cover: Cover, landscape: Landscape, deadline: Deadline) -> None:
        self.problem, self.cover, self.grid, self.landscape = problem, cover, cover.grid, landscape
        self.deadline = deadline
        self._enclose = Encloser(landscape, self.grid.T)
        self._found: Terms = problem.known[:0]
        self._roots: list[tuple[float, bytes, Matrix]] = []
        self._seen: set[bytes] = set()

    def run(self) -> Priced:
        threshold, tolerance = self.problem.threshold, self.problem.tolerance
        crude = crude_bound(self.problem, self.grid, self.landscape)
        if crude <= threshold + tolerance:
            return Priced(self._found, crude)
        for root in self.cover:
            if self._stopped:
                return Priced(self._found, crude)
            self._add(root, crude)
        while self._roots and -self._roots[0][0] > threshold + tolerance and not self._stopped:
            negated, key, root = heapq.heappop(self._roots)
            excess = (min(-negated, 1e100) - threshold) / _STAGE
            bound, vertex = self._refine(root, threshold + (excess if excess > 3 * tolerance else tolerance))
            if vertex is None:
                heapq.heappush(self._roots, (max(negated, -bound), key, root))
            else:
                for part in self.cover.peel(root, vertex):
                    self._add(part, -negated)
        return Priced(self._found, max(-self._roots[0][0], threshold) if self._roots else threshold)

    @property
    def _stopped(self) -> bool:
        return bool(len(self._found)) or self.deadline.expired

    def _add(self, root: Matrix, ceiling: float) -> None:
        key = (root + 0.0).tobytes()
        if key not in self._seen:  # neighbouring roots share faces
            self._seen.add(key)
            bound = self._scan(root)
            bound = self._enclose(root).peak(self.problem).bound if bound is None else bound
            heapq.heappush(self._roots, (-min(bound, ceiling), key, root))

    def _refine(self, root: Matrix, target: float) -> tuple[float, int | None]:
        """A bound on the root, infinite if the search ends first; and a vertex to peel it at, if that is better."""
        proved, stack = -math.inf, [self._enclose(root)]
        while stack:
            if self._stopped:
                return math.inf, None
            cell = stack.pop()
            peak = cell.peak(self.problem)
            bound = peak.bound if peak.bound <= target else self._scan(cell.vertices)
            if bound is not None:
                proved = max(proved, bound)
            elif isinstance(parts := self._branch(root, cell, peak, target), int):
                return math.inf, parts
            else:
                stack += parts
        return proved, None

    def _branch(self, root: Matrix, cell: Cell, peak: Peak, target: float) -> list[Cell] | int:
        """Cells to replace one whose bound is too high, chosen by the cause; or a vertex to peel the root at."""
        point = cell.point(peak.position)
        outside = np.maximum(point - self.grid.upper, self.grid.lower - point)
        if outside.max() > _FUZZ:
            return self._cut(cell, int(outside.argmax()))
        excess = (peak.bound - target) * (peak.cost if self.problem.threshold else 1.0)
        pairs, overshoots = cell.basis.overshoots(cell.coefficients, peak.position)
        overshoots *= peak.sign
        curvature = overshoots.sum()
        if 0 < excess - curvature <= 2 * cell.error and cell.splits > len(root) // 2:
            return [self._enclose(cell.vertices)]
        if curvature > excess / 4:
            return cell.split(*pairs[overshoots.argmax()].tolist())
        if cell.error < excess / 2:
            # The excess is real: a term pays, or the point is off the grid, or its term cost was understated.
            self._try(self.grid.round(point[None] / self.grid.T))
            if (vertex := self._vertex_to_peel(root, point, peak)) is not None:
                return vertex
        # Halving an edge that does not touch the point's face would leave the point in both halves.
        lengths = np.square(cell.vertices[:, None] - cell.vertices).sum(axis=2) * (cell.basis.powers[peak.position] > 0)
        return cell.split(*divmod(int(lengths.argmax()), len(lengths)))

    def _vertex_to_peel(self, root: Matrix, point: Vector, peak: Peak) -> int | None:
        """Deciding whether a feature is used moves the point to fewer dimensions, and settles a cost that jumps."""
        features = np.abs(root[1:] - root[0]).argmax(axis=1)
        undecided = np.flatnonzero(root[0, features] == self.grid.base[features])
        if not len(undecided):
            return None
        distances = np.abs(point - root[0])[features[undecided]]
        cost = self.problem.cost_up if peak.sign > 0 else self.problem.cost_down
        if cost.concave and cost(point[None] / self.grid.T)[0] > peak.cost + 1e-9:
            return 1 + int(undecided[distances.argmax()])
        return 1 + int(undecided[distances.argmin()]) if distances.min() < 1 else None

    def _cut(self, cell: Cell, feature: int) -> list[Cell]:
        """Split an edge where it leaves the bounds of `feature`."""
        values = cell.vertices[:, feature]
        inner, outer = int(np.abs(values).argmin()), int(np.abs(values).argmax())
        limit = self.grid.upper[feature] if values[outer] > 0 else self.grid.lower[feature]
        if abs(values[inner]) >= abs(limit) - _FUZZ:
            return []  # it meets the box in a face at most, which a cell inside shares
        return cell.split(inner, outer, (limit - values[inner]) / (values[outer] - values[inner]))

    def _scan(self, vertices: Matrix) -> float | None:
        """The best price in a simplex's bounding box, or `None` if that has too many grid points."""
        low = np.maximum(np.ceil(vertices.min(axis=0) - _FUZZ), self.grid.lower)
        high = np.minimum(np.floor(vertices.max(axis=0) + _FUZZ), self.grid.upper)
        if np.any(low > high):
            return -math.inf
        if np.prod(high - low + 1) > _LEAF_POINTS:
            return None
        wide = np.flatnonzero(high > low)
        shape = (high - low + 1)[wide].astype(int)
        steps = np.tile(low, (shape.prod(), 1))
        steps[:, wide] += np.indices(shape).reshape(len(wide), len(steps)).T
        terms = steps / self.grid.T + 0.0
        return self._try(terms[self.grid.contains(terms)])

    def _try(self, terms: Terms) -> float:
        """A bound on the price of the unlisted ones among `terms`. The best is kept if it pays."""
        prices = self.problem.price(terms, self.landscape.score(terms))
        paying = np.flatnonzero(prices > self.problem.threshold)
        prices[paying[~self.problem.is_new(terms[paying])]] = -math.inf
        best = float(prices.max(initial=-math.inf))
        if best > self.problem.threshold + self.problem.tolerance / 2:
            self._found = terms[[prices.argmax()]]
        return best
