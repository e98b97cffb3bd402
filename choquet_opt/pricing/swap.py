"""Pricing under a fixed charge per term: find whole sets of monomials, anywhere in the exponent set."""

import math
from dataclasses import dataclass

import numpy as np

from choquet_opt.core.arguments import require_positive
from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.family import distinct
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.pricing.ascent import Ascent, exponent_grid
from choquet_opt.pricing.refit import Refit, Sets
from choquet_opt.pricing.wide_pool import wide_pool

_STARTS = 12
_CANDIDATES = 300
_STEPS = 25
_FRESH_TERMS = 5
"""Sets are built up from nothing to this size. Larger ones grow from the master's own."""
_MANY_TERMS = 8
"""From here on the solver gains more from a wide choice of single terms than from exchanges made here."""
_MAX_POOL = 1500
_MOVING_EXPONENTS = 64
_BATCH_WORK = 3e7
"""Sets × rows × unknowns² in one step, past which fewer starts are taken."""
_SAMPLE_ROWS = 1500
_SMOOTH, _SHARP = 1.0, 6.0


@dataclass(frozen=True)
class Swap:
    """Offers the best sets of terms that it finds, for the solver to add or exchange. It proves nothing.

    Sets grow by one term at a time, and each term in turn is taken out and replaced. After every such move all
    exponents and weights are refitted together. `effort` multiplies the number of starts.
    """

    effort: float = 1.0
    name = "swap"
    for_relaxation = Ascent()

    def __post_init__(self) -> None:
        require_positive("effort", self.effort)

    def price(self, problem: PricingProblem, deadline: Deadline, rng: np.random.Generator) -> Priced:
        grid, exchange = exponent_grid(problem, self.name), problem.exchange
        if exchange is None:
            raise UnsupportedModelError(
                "Pricer 'swap' exchanges terms that binaries switch on, and this model has none. Use 'ascent'."
            )
        if not exchange.maps or not exchange.cap:
            return Priced(problem.known[:0])
        lower = 0.0 if math.isinf(problem.cost_down.low) else -exchange.cap
        upper = 0.0 if math.isinf(problem.cost_up.low) else exchange.cap
        with np.errstate(all="ignore"):
            whole = Refit(exchange, grid, lower, upper, deadline)
            search = _Search(Refit(exchange.sampled(_SAMPLE_ROWS, rng), grid, lower, upper, deadline), self.effort, rng)
            present = problem.known[problem.weights != 0]
            is_first = len(problem.known) <= len(problem.family.initial())
            search.run(present[rng.permutation(len(present))], afresh=is_first or not len(present))
            if deadline.expired:
                return Priced(problem.known[:0])
            rounding = _Search(whole, self.effort, rng)
            offers = [rounding.on_grid(sets.exponents[0], search.gain) for sets in search.finalists()]
            offers.sort(key=lambda offer: offer[0])
            terms = [terms for _, terms in offers] + [search.spare_terms(present)]
            capped = np.abs(problem.weights).max(initial=0.0) >= 0.99 * exchange.cap
            crowded = min(len(present), search.leader()) >= (_MANY_TERMS // 2 if capped else _MANY_TERMS)
            if crowded and search.most > _MANY_TERMS and len(problem.known) < _MAX_POOL:
                terms.append(wide_pool(problem, search.refit, present, rng))
        return Priced(distinct(np.concatenate(terms)))


class _Search:
    """The best set found of each size, with its exponents off the grid."""

    def __init__(self, refit: Refit, effort: float, rng: np.random.Generator) -> None:
        self.refit, self.exchange, self.grid, self.effort, self.rng = refit, refit.exchange, refit.grid, effort, rng
        self.features = self.grid.n_features
        self.empty = refit.weighted(np.empty((1, 0, self.features)), self.exchange.offset, _SMOOTH, 6)
        self.best = {0: self.empty}
        self.charge = max(self.exchange.charge.low, 0.0)
        limits = [limit / data.low for data, limit in self.exchange.budgets if data.low > 0]
        self.most = int(min([1e9, *limits]) + 1e-9)

    @property
    def gain(self) -> float:
        """A smaller fall in the loss is not worth another step."""
        least = min(sets.loss[0] for sets in self.best.values())
        return max(2e-3 * self.charge, 5e-5 * least, 1e-9 * self.empty.loss[0])

    def run(self, present: Terms, afresh: bool) -> None:
        """Improve on the `present` terms and, if `afresh`, on sets built up from nothing."""
        if afresh:
            self._grow(0, _FRESH_TERMS)
        if not afresh or (len(present) and self.leader() >= _FRESH_TERMS - 1):
            self._keep(self._fitted(present[None], self.empty.values))
            self._grow(len(present), len(present) + (3 if len(present) < _MANY_TERMS else 1))
        if (size := self.leader()) > _MANY_TERMS:
            return
        for changed in (size + 1, size, size - 1):
            if changed + 1 in self.best and changed > 0:
                self._keep(self._without_one(self.best[changed + 1]))
            for _ in range(2):
                if changed not in self.best or not 0 < changed <= self.most or not self._replace(changed):
                    break

    def finalists(self) -> list[Sets]:
        sizes = sorted((size for size in self.best if 0 < size <= self.most), key=self._objective)[:3]
        return [
            self.best[size] for size in sizes if self._objective(size) <= self._objective(sizes[0]) + 2 * self.charge
        ]

    def on_grid(self, exponents: Matrix, gain: float) -> tuple[float, Terms]:
        """Members of the exponent set near these terms, and their objective.

        Exponents are rounded a few at a time, the nearest first, and the rest make up for them. Some attempts first
        zero the small exponents, which pays where the charge grows with a term's features.
        """
        refit, T = self.refit, self.grid.T
        start = refit.improved(refit.weighted(exponents[None], self.empty.values, _SMOOTH, 8), False, _SHARP, 10, gain)
        exponents = start.exponents[0]
        floors = np.array([0.0, 0.02, 0.05, 0.1, 0.2, 0.35])[: self._batch(len(exponents), 6)]
        frozen = (np.abs(exponents) < floors[:, None, None] * np.abs(exponents).max(axis=1, keepdims=True)) & (
            self.grid.base == 0
        )
        points, values = np.where(frozen, 0.0, exponents), start.values
        for share in (0.4, 0.6, 0.75, 0.9, 1.0):
            sets = refit.improved(refit.weighted(points, values, _SHARP, 1), frozen, _SHARP, 4, gain)
            rounded = self.grid.round(sets.exponents.reshape(-1, self.features)).reshape(points.shape)
            miss = np.where(frozen, 0.0, np.abs(sets.exponents - rounded) * T)
            frozen = miss <= np.quantile(miss, share, axis=(1, 2), keepdims=True)
            points, values = np.where(frozen, rounded, sets.exponents), sets.values
        best = self._cheapest(refit.weighted(rounded, values, _SHARP, 3))
        for _ in range(4):
            moved = self._cheapest(refit.weighted(self._neighbours(best.exponents[0]), best.values, _SHARP, 2))
            if not self._objectives(moved)[0] < self._objectives(best)[0] - gain or refit.deadline.expired:
                break
            best = moved
        return float(self._objectives(best)[0]), best.exponents[0]

    def spare_terms(self, present: Terms) -> Terms:
        """Single terms, for constraints that only the master knows: some to add, and some on the features in use."""
        base = self.refit.weighted(present[None], self.empty.values, _SMOOTH, 6)
        anywhere = self._additions(base, 4)
        if not 0 < (used := present.any(axis=0)).sum() < self.features:
            return self.grid.round(anywhere)
        kept = self.refit.improved(base, ~used, _SHARP, 12, self.gain).exponents[0]
        return self.grid.round(np.concatenate([kept, self._additions(base, 4, used), anywhere]))

    def _objectives(self, sets: Sets) -> Vector:
        def total(data: Matrix) -> Vector:
            return data(sets.exponents.reshape(-1, self.features)).reshape(sets.exponents.shape[:2]).sum(axis=1)

        excess = sum(np.maximum(total(data) - limit - 1e-9, 0.0) for data, limit in self.exchange.budgets)
        return sets.loss + total(self.exchange.charge) + excess * 1e3 * (1 + self.empty.loss[0])

    def _cheapest(self, sets: Sets) -> Sets:
        return sets[[np.argmin(self._objectives(sets))]]

    def _objective(self, size: int) -> float:
        return self.best[size].loss[0] + size * self.charge if size <= self.most else math.inf

    def leader(self) -> int:
        return min(self.best, key=self._objective)

    def _keep(self, sets: Sets) -> bool:
        """Record the best of these sets if it is the best of its size. True if it is a clear gain."""
        size, found = sets.exponents.shape[1], sets[[np.argmin(sets.loss)]]
        before = self.best[size].loss[0] if size in self.best else math.inf
        if found.loss[0] < before or size not in self.best:
            self.best[size] = found
        return bool(found.loss[0] < before - 50 * self.gain)

    def _grow(self, first: int, last: int) -> None:
        """Add a term at a time, until two in a row have not paid."""
        for size in range(first + 1, min(last, self.most + 1) + 1):
            base = self.best[size - 1]
            if (
                self.refit.deadline.expired
                or size * self.charge > self._objective(self.leader())
                or size > self.leader() + 2 > first + 1
            ):
                return
            self._keep(self._with_one_more(base, self._batch(size, _STARTS)))

    def _replace(self, size: int) -> bool:
        """Take out each term in turn and put others in its place."""
        if self.refit.deadline.expired:
            return False
        bases = self._without_one(self.best[size], steps=4)
        count = max(1, self._batch(size, _STARTS * 3 // 2) // len(bases))
        starts = [self._extended(bases[[i]], count) for i in range(len(bases))]
        return self._keep(self._fitted(np.concatenate(starts), np.repeat(bases.values, [*map(len, starts)], axis=0)))

    def _without_one(self, sets: Sets, steps: int = _STEPS) -> Sets:
        terms = sets.exponents[0]
        leaving = self.rng.permutation(len(terms))[: self._batch(len(terms), _STARTS)]
        return self._fitted(np.array([np.delete(terms, term, axis=0) for term in leaving]), sets.values, steps)

    def _with_one_more(self, base: Sets, count: int) -> Sets:
        return self._fitted(self._extended(base, count), base.values)

    def _extended(self, base: Sets, count: int) -> Matrix:
        added = self._additions(base, count)
        return np.concatenate([np.repeat(base.exponents, len(added), axis=0), added[:, None]], axis=1)

    def _fitted(self, exponents: Matrix, values: Matrix, steps: int = _STEPS) -> Sets:
        """In a large set only the last few terms move. Halfway, the worse half of the starts is given up."""
        refit, size = self.refit, exponents.shape[1]
        sets = refit.weighted(exponents, values, _SMOOTH, 2)
        if not size:
            return sets
        frozen = (np.arange(size) < size - max(3, _MOVING_EXPONENTS // self.features))[:, None]
        sets = refit.improved(sets, frozen, _SMOOTH, min(steps, _STEPS // 3), self.gain)
        if steps < _STEPS:
            return sets
        sets = refit.improved(sets[np.argsort(sets.loss)[: 1 + len(sets) // 3]], frozen, _SMOOTH, steps, self.gain)
        return refit.improved(sets[[np.argmin(sets.loss)]], frozen, _SHARP, 6, self.gain)

    def _batch(self, size: int, wanted: int) -> int:
        unknowns = size + min(size * self.features, max(3 * self.features, _MOVING_EXPONENTS))
        return math.ceil(
            self.effort * min(wanted, max(2.0, _BATCH_WORK / (len(self.exchange.offset) * unknowns**2 + 1)))
        )

    def _additions(self, base: Sets, count: int, allowed: Matrix = True) -> Matrix:
        """Unlike one another, the random terms that add most beyond what the base can do by moving its own."""
        refit, points = self.refit, self._random_points(base.exponents[0], allowed)
        _, _, (slope,), (curvature,) = refit.model(base.values, _SMOOTH, True)
        root = np.sqrt(curvature)
        known = np.concatenate([refit.design(base.exponents), refit.jacobian(base.exponents[:, -4:])], axis=1)[0]
        basis = np.linalg.qr(np.nan_to_num(known * root).T)[0]
        columns = refit.columns(points) * root
        columns -= columns @ basis @ basis.T
        columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-300
        pull = columns @ np.divide(-slope, root, out=np.zeros_like(root), where=root > 0)
        merit = np.nan_to_num(np.maximum(pull * (refit.upper > 0), -pull * (refit.lower < 0)))
        chosen = []
        for _ in range(count):
            chosen.append(best := np.argmax(merit))
            merit *= 1 - np.nan_to_num(columns @ columns[best]) ** 2
            merit[best] = 0.0
            if refit.deadline.expired:
                break
        return points[chosen]

    def _random_points(self, present: Matrix, allowed: Matrix) -> Matrix:
        """Terms on one to three features, of all degrees, and relatives of the present terms."""
        rng, grid, count = self.rng, self.grid, math.ceil(_CANDIDATES * self.effort)
        points = np.zeros((count, self.features))
        span = np.minimum(np.maximum(grid.upper, -grid.lower), grid.radius) / grid.T
        features = rng.choice(np.flatnonzero(np.broadcast_to(allowed, self.features)), (count, 3))
        sizes = (
            rng.uniform(-1, 1, (count, 3)) * rng.uniform(0.3, 1, (count, 1)) * (rng.random((count, 3)) < [0.5, 0.8, 1])
        )
        points[np.arange(count)[:, None], features] = sizes * span[features]
        if len(present):
            relatives = present[rng.integers(len(present), size=count // 3)]
            points[: len(relatives)] = relatives * (rng.random(relatives.shape) < 0.7) + 0.5 * points[: len(relatives)]
        return grid.project(points + grid.base / grid.T)

    def _neighbours(self, terms: Terms) -> Matrix:
        """The set itself, and sets with one exponent moved by a step of the grid or to zero."""
        units = np.eye(terms.size)[self.rng.permutation(terms.size)[:_MOVING_EXPONENTS]].reshape(-1, *terms.shape)
        moved = np.concatenate([terms + units / self.grid.T, terms - units / self.grid.T, terms * (1 - units)])
        moved = moved[self.grid.contains(moved).all(axis=1) & (moved != terms).any(axis=(1, 2))]
        affordable = max(8, int(10 * _BATCH_WORK / (len(self.exchange.offset) * (10 + len(terms)) ** 2)) // 20)
        return np.concatenate(
            [terms[None], np.rint(self.rng.permutation(moved)[:affordable] * self.grid.T) / self.grid.T + 0.0]
        )
