"""Pricing of monomials by gradient ascent from many starts at once."""

import math
from dataclasses import dataclass

import numpy as np

from choquet_opt.core.arguments import require_positive
from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.family import distinct
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.generation.options import Generation
from choquet_opt.pricing.enumerate import Enumerate
from choquet_opt.pricing.landscape import Landscape, crude_bound
from choquet_opt.signomial.family import MonomialGrid, MonomialPool
from choquet_opt.signomial.grid import ExponentGrid

_EFFORTS = ((48, 6), (96, 20))  # (starts, steps): each is tried only if those before it found nothing
_COLUMNS = 40
_SPACING = 0.1  # between the columns of one round, as a share of the set's radius
_WALKERS = 12
_MOVES = 200


@dataclass(frozen=True)
class Ascent:
    """Dissimilar local maxima of the price. It gives a bound only where that is trivial.

    Unless `columns_per_round` is set, it offers 40, or half the terms in use if that is more.
    `effort` multiplies the number of starts. A step costs starts × features × points that have a multiplier.
    """

    effort: float = 1.0
    name = "ascent"
    tolerance = 5e-4
    generation = Generation(drop_after=2)

    def __post_init__(self) -> None:
        require_positive("effort", self.effort)

    def price(self, problem: PricingProblem, deadline: Deadline, rng: np.random.Generator) -> Priced:
        if isinstance(problem.family, MonomialPool):
            return Priced(Enumerate().price(problem, deadline, rng).terms)
        search = _Search(problem, exponent_grid(problem, self.name), Landscape.of(problem), deadline, rng)
        wanted = problem.max_columns or max(_COLUMNS, int(np.count_nonzero(problem.weights)) // 2)
        effort = self.effort * max(1.0, wanted / _COLUMNS)
        for starts, steps in _EFFORTS:
            peaks, scores = search.climb(*search.starts(math.ceil(starts * effort)), steps)
            terms = search.grid.round(peaks)
            if len(found := search.dissimilar(terms if search.costs_are_flat else search.walk(terms), wanted)):
                return Priced(found)
        # Where rows contradict each other or the signs of the weights, no search is needed for a proof.
        if (bound := crude_bound(problem, search.grid, search.landscape)) <= problem.threshold + 1e-9:
            return Priced(found, bound)
        # A peak that pays may still have a neighbour on the grid that does, though the nearest does not.
        promising = problem.price(terms, scores) > problem.threshold + problem.tolerance
        return Priced(search.dissimilar(search.walk(terms[promising]), wanted))


def exponent_grid(problem: PricingProblem, pricer: str) -> ExponentGrid:
    """The exponent set that a pricer of monomials is to search."""
    if not isinstance(problem.family, MonomialGrid):
        raise UnsupportedModelError(
            f"Pricer {pricer!r} searches the exponents of a signomial, not {type(problem.family).__name__}. "
            "Leave the pricer out, or use 'enumerate'."
        )
    return problem.family.grid


@dataclass(frozen=True)
class _Search:
    problem: PricingProblem
    grid: ExponentGrid
    landscape: Landscape
    deadline: Deadline
    rng: np.random.Generator

    @property
    def reach(self) -> float:
        return max(self.grid.room, 1) / self.grid.T

    @property
    def costs_are_flat(self) -> bool:
        return self.problem.cost_up.is_constant and self.problem.cost_down.is_constant

    def price(self, terms: Terms) -> Vector:
        """The price of each term. A listed one that seems to pay has its weight at a bound, and is ruled out."""
        prices = self.problem.price(terms, self.landscape.score(terms))
        paying = np.flatnonzero(prices > self.problem.threshold + self.problem.tolerance)
        prices[paying[~self.problem.is_new(terms[paying])]] = -math.inf
        return prices

    def starts(self, count: int) -> tuple[Matrix, Vector]:
        """Points to climb from, with the sign of each: the terms in use, and the best of some random sparse points."""
        problem, width, rng = self.problem, self.grid.n_features, self.rng
        active = problem.known[problem.weights != 0]
        if len(active) > count:
            active = active[rng.permutation(len(active))[:count]]
        draws = 3 * count
        points = np.zeros((draws, width))
        features = rng.integers(width, size=(draws, 3))
        growing = np.sign(self.landscape.logs[:64].sum(axis=0))  # most hills lie where the monomials are large
        sizes = rng.standard_normal((draws, 3)) + 0.5 * growing[features]
        sizes *= self.reach * rng.uniform(0.5, 1.5, (draws, 1)) / np.abs(sizes).sum(axis=1, keepdims=True)
        points[np.arange(draws)[:, None], features] = sizes
        points = np.concatenate([active, self.grid.project(points + self.grid.base / self.grid.T)])
        scores = self.landscape.score(points)
        signs = np.where(scores > 0, 1.0, -1.0)
        if math.isinf(problem.cost_up.low) or math.isinf(problem.cost_down.low):
            signs[:] = 1.0 if math.isinf(problem.cost_down.low) else -1.0
        merit = signs * scores
        merit[: len(active) + count // 2] = math.inf  # some are taken unseen, since the best crowd onto the same hills
        kept = np.argsort(-merit)[: len(active) + count]
        return points[kept], signs[kept]

    def climb(self, points: Matrix, signs: Vector, steps: int) -> tuple[Matrix, Vector]:
        """Projected gradient ascent on sign · score, with Barzilai–Borwein steps. Gives the ends and their scores."""
        scores, gradients = self.landscape.score_and_gradient(points)
        values, slopes = signs * scores, signs[:, None] * gradients
        lengths = 0.5 * self.reach / (np.abs(slopes).max(axis=1) + 1e-100)
        longest = 1e4 * lengths
        for _ in range(steps):
            if self.deadline.expired:
                break
            trials = self.grid.project(points + lengths[:, None] * slopes)
            moves = trials - points
            distances = np.einsum("ij,ij->i", moves, moves)
            if distances.max() * self.grid.T**2 < 1e-3:
                break
            scores, gradients = self.landscape.score_and_gradient(trials)
            scores *= signs
            gradients *= signs[:, None]
            better = scores > values
            bends = np.einsum("ij,ij->i", moves, slopes - gradients)
            limits = np.minimum(lengths * np.where(better, 8.0, 0.4), longest)
            lengths = np.divide(distances, bends, out=limits, where=bends * limits > distances)
            np.copyto(points, trials, where=better[:, None])
            np.copyto(slopes, gradients, where=better[:, None])
            np.maximum(values, scores, out=values)
        return points, signs * values

    def walk(self, terms: Terms) -> Terms:
        """The terms, and where the best of them get to on the grid itself, judged by the price with its term costs."""
        terms = distinct(terms)
        prices = self.price(terms)
        best = np.argsort(-np.where(prices > -math.inf, prices, math.inf))[:_WALKERS]  # those ruled out are on hills
        walkers, prices = terms[best], prices[best]
        seen = [terms]
        while len(walkers) and not self.deadline.expired:
            trials = self._neighbours(walkers, 1 if self.costs_are_flat else self.grid.room)
            flat = trials.reshape(-1, self.grid.n_features)
            inside = self.grid.contains(flat)
            trial_prices = np.full(len(flat), -math.inf)
            trial_prices[inside] = self.price(flat[inside])
            trial_prices = trial_prices.reshape(trials.shape[:2])
            moved = np.flatnonzero(trial_prices.max(axis=1) > prices + 1e-12)
            choice = trial_prices[moved].argmax(axis=1)
            walkers, prices = trials[moved, choice], trial_prices[moved, choice]
            seen.append(walkers)
        return np.concatenate(seen)

    def _neighbours(self, terms: Terms, longest: int) -> Matrix:
        """Terms × moves × features: some steps taken from a feature in use, given to any feature, or both."""
        shape, rng = (len(terms), _MOVES), self.rng
        steps = np.repeat(np.rint(terms * self.grid.T)[:, None], _MOVES, axis=1)
        term, move = np.indices(shape, sparse=True)
        used = np.argsort(terms == 0, axis=1, kind="stable")
        donor = used[term, (rng.random(shape) * np.count_nonzero(terms, axis=1)[:, None]).astype(int)]
        taker = np.where(rng.random(shape) < 0.5, rng.permuted(donor, axis=1), rng.integers(terms.shape[1], size=shape))
        held, kind = steps[term, move, donor], rng.random(shape)
        size = np.minimum(np.rint(max(longest, 1) ** rng.uniform(0, 1.3, shape)), np.abs(held))
        steps[term, move, donor] -= np.sign(held) * size * (kind < 0.85)
        steps[term, move, taker] += rng.choice([-1.0, 1.0], shape) * size * (kind > 0.15)
        return steps / self.grid.T + 0.0

    def dissimilar(self, terms: Terms, count: int) -> Terms:
        """The best new terms that pay, no two of them close together."""
        prices = self.price(terms)
        order = np.argsort(-prices)[: np.count_nonzero(prices > self.problem.threshold + self.problem.tolerance)]
        terms = terms[order]
        squares = np.einsum("ij,ij->i", terms, terms)
        close = squares[:, None] + squares - 2 * terms @ terms.T <= (_SPACING * self.reach) ** 2
        chosen: list[int] = []
        covered = np.zeros(len(terms), dtype=bool)
        for candidate in range(len(terms)):
            if len(chosen) < count and not covered[candidate]:
                chosen.append(candidate)
                covered |= close[candidate]
        return terms[chosen]
