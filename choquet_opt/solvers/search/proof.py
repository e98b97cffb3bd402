"""Prove a set of terms optimal by listing every set that could beat it, and striking them out with dual bounds."""

import math
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.certificate import dual_bound
from choquet_opt.solvers.integers import with_columns
from choquet_opt.solvers.search.restriction import Fit
from choquet_opt.solvers.search.walk import Walk

MAX_SETS = 600_000
_SMALL_POOL = 40


class Proof:
    """Any duals y bound the value of every set S by base(y) − Σ over S of gain(y, term).

    A term's gain is its big-M times its dual infeasibility. So the duals of one fit with many terms on strike out all
    the subsets whose own cost brings them up to the best objective. Bounds are computed from the duals alone.
    """

    def __init__(self, walk: Walk, tol: float) -> None:
        self.walk, self.tol, self.restriction = walk, tol, walk.restriction
        self.structure = self.restriction.structure
        self.base = with_columns(self.structure.continuous, self.structure.others)
        self.size = len(self.structure.switches)
        self.floor = -math.inf
        """A bound on the value with every term on."""
        self.bound = -math.inf

    @property
    def target(self) -> float:
        objective = self.walk.best.objective
        return objective - 0.5 * self.tol * max(1.0, abs(objective))

    @property
    def is_complete(self) -> bool:
        return self.bound >= self.target

    def run(self, work: float) -> None:
        """Raise `bound`, and improve the walk's best set if it is not optimal."""
        self._raise_floor(self.restriction.work + work / 4)
        logic = self.walk.logic
        if logic.is_monotone:
            self.bound = self.floor + logic.judge(np.empty((1, 0), dtype=int))[0][0]
        if self.is_complete or self.floor == -math.inf or (listed := self._rivals()) is None:
            return
        sets, costs = listed
        self._strike(sets, costs, work)

    def _certificate(self, fit: Fit) -> tuple[float, Vector]:
        """base(y), and each term's gain followed by a zero for "no term"."""
        base, forecast = self.base, self.walk.forecast
        duals = base.signed(fit.duals)
        slopes = tuple(s * (c.multipliers(duals) > 0) for c, s in zip(base.curves, fit.slopes, strict=True))
        up, down = forecast.pulls(duals, slopes)
        gains = np.maximum(up, 0.0) * forecast.rise + np.maximum(down, 0.0) * forecast.fall
        self.restriction.work += 200 + forecast.effects.size / 2000
        return dual_bound(base, fit.x[self.structure.others], duals, slopes), np.append(gains, 0.0)

    def _raise_floor(self, limit: float) -> None:
        """Add terms until none helps, or until it is plain that a large pool leaves room for three."""
        walk, fit = self.walk, self.walk.best.fit
        zero = Fit(fit.terms, 0.0, fit.x, 0 * fit.duals, tuple(0 * slopes for slopes in fit.slopes))
        base, gains = self._certificate(zero)
        self.floor = max(self.floor, base - gains.sum())
        three = np.sort(walk.logic.term_costs[:-1])[:3].sum()
        if self.size <= _SMALL_POOL:
            fit = self.restriction.fit(np.arange(self.size), fit)
        while fit.x is not None:
            base, gains = self._certificate(fit)
            self.floor = max(self.floor, base - gains.sum())
            gains[fit.terms] = 0.0
            settled = not (fit.value + three >= self.target > self.floor + three)
            if settled or gains.max() <= 0 or self.restriction.work > limit or walk.deadline.expired:
                return
            change = walk.changes(fit)[-1, :-1]
            change[fit.terms] = np.inf
            used = fit.terms[self.structure.weights(fit.x)[fit.terms] != 0]
            fit = self.restriction.fit(np.union1d(used, np.argsort(change)[: 8 + len(used) // 2]), fit)

    def _rivals(self) -> tuple[Indices, Vector] | None:
        """Every allowed set whose cost leaves it a chance, smallest first, and that cost; `None` for too many."""
        logic, room = self.walk.logic, self.target - self.floor
        level = np.empty((1, 0), dtype=int)
        costs, violations = logic.judge(level)
        dearest = logic.term_costs.max()
        if (
            not logic.size
            and dearest > 0
            and math.comb(self.size, int(np.clip(room / dearest, 0, self.size // 2))) > MAX_SETS
        ):
            return None
        levels, count = [], 0
        while len(level):
            allowed = (violations == 0) & (costs < room)
            levels.append((level[allowed], costs[allowed]))
            if logic.is_monotone and costs.min() + logic.term_costs[:-1].min() >= room:
                break
            if level.shape[1] >= logic.most_terms:
                break
            if len(level) * self.size > 4 * MAX_SETS or self.walk.deadline.expired:
                return None
            costs, violations = logic.judge_with_each_term(level)
            grows = np.arange(self.size) > level.max(axis=1, initial=-1)[:, None]
            if logic.is_monotone:
                grows &= (violations == 0) & (costs < room)
            if (count := count + int(grows.sum())) > MAX_SETS:
                return None
            parents, added = np.nonzero(grows)
            level, costs, violations = np.column_stack([level[parents], added]), costs[grows], violations[grows]
        width = max((sets.shape[1] for sets, _ in levels if len(sets)), default=0)
        padded = [np.full((len(sets), width), -1) for sets, _ in levels]
        for block, (sets, _) in zip(padded, levels, strict=True):
            block[:, : sets.shape[1]] = sets[:, :width]
        return np.concatenate(padded), np.concatenate([costs for _, costs in levels])

    def _strike(self, sets: Indices, costs: Vector, work: float) -> None:
        """Fit each surviving set together with as many companions as have lately left it struck out."""
        walk, restriction = self.walk, self.restriction
        bounds, first, total = costs + self.floor, restriction.work, len(sets)
        unsettled, companions = math.inf, float(min(self.size, 16))
        near: Any = walk.best.fit
        while len(sets) and not walk.deadline.expired:
            spent = (restriction.work - first) / work
            if spent > 1 or (spent > 0.03 and 1 - len(sets) / total < spent / 2):
                break
            terms, count = sets[-1][sets[-1] >= 0], int(companions)
            fit = (
                restriction.fit(self._with_companions(terms, sets, count), near)
                if count
                else walk.visit(terms, near).fit
            )
            restriction.work += sets.size / 100
            if fit.x is not None:
                near, (base, gains) = fit, self._certificate(fit)
                bounds = np.maximum(bounds, costs + base - gains[sets].sum(axis=1))
            alive = bounds < self.target
            companions = companions * 0.7 if alive[-1] else min(companions * 1.1 + 0.3, self.size)
            if alive[-1] and not count:  # rounding error keeps its own duals from settling it
                unsettled, alive[-1] = min(unsettled, bounds[-1]), False
            sets, costs, bounds = sets[alive], costs[alive], bounds[alive]
        self.bound = max(self.bound, min(self.target, unsettled, bounds.min(initial=math.inf)))

    def _with_companions(self, terms: Indices, sets: Indices, count: int) -> Indices:
        """The set, and the terms that most often complete its parts to other surviving sets."""
        sample = sets[-4000:]
        inside = np.zeros(self.size + 1, dtype=bool)
        inside[terms] = inside[-1] = True
        for share in np.array_split(np.arange(count), min(count, 3)):
            missing = (~inside[sample]).sum(axis=1)
            votes = np.bincount(sample.ravel() % len(inside), np.repeat(0.1**missing, sample.shape[1]), len(inside))
            votes = np.where(inside, 0.0, votes * self.walk.rng.uniform(0.7, 1.0, len(votes)))
            chosen = np.argsort(-votes)[: len(share)]
            inside[chosen[votes[chosen] > 0]] = True
        self.restriction.work += 100 + sample.size / 20
        return np.flatnonzero(inside[:-1])
