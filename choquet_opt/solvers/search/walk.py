"""An iterated local search over sets of terms."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from choquet_opt.core.arrays import Indices, Matrix
from choquet_opt.core.solver import Settings
from choquet_opt.solvers.search.forecast import Forecast
from choquet_opt.solvers.search.homotopy import Homotopy
from choquet_opt.solvers.search.logic import Logic
from choquet_opt.solvers.search.restriction import Fit, Restriction

_TRIES, _HARDER = 3, 9
"""Failed moves that end a descent: an ordinary one, and one from the best set or with fewer terms."""
_MANY_TERMS = 8
_ROOM = 16
"""A loss of this many charges may hide a large set that pays, even where no single term does."""
_DWARFING = 15
_STRENGTH = 0.42
_SWAP_DOUBT = 0.3
"""Charges added to a swap's forecast, since the best of so many is mostly luck."""
_TEMPERATURE = 0.3
_LEAP_ENTRIES = 2e9
"""Rows × terms² past which a leap looks at only part of the pool."""


class Choice(NamedTuple):
    """A set of terms. The violation of the rows among integers counts first, and then the objective."""

    violation: float
    objective: float
    fit: Fit

    def beats(self, other: "Choice", margin: float = 0.0) -> bool:
        if self.fit.x is None or abs(self.violation - other.violation) > 1e-9:
            return self.violation < other.violation
        return self.objective + 1e-9 * (1 + abs(self.objective)) < other.objective + margin


class Walk:
    """Tries the moves with the best forecasts, and is kicked away from each local optimum. No move is tried twice."""

    def __init__(self, restriction: Restriction, logic: Logic, forecast: Forecast, settings: Settings) -> None:
        self.restriction, self.logic, self.forecast, self.deadline = restriction, logic, forecast, settings.deadline
        self.rng = np.random.default_rng(settings.seed)
        self.size = len(logic.switches)
        self.seen: set[bytes] = set()
        self.best = Choice(math.inf, math.inf, Fit(np.arange(0), math.inf))
        self.limit, self.patience, self.idle = math.inf, math.inf, 0
        self.first_leap: Choice | None = None

    @property
    def spent(self) -> bool:
        return self.idle > self.patience or self.restriction.work > self.limit or self.deadline.expired

    @property
    def loss_dwarfs_terms(self) -> bool:
        fit = self.best.fit
        return len(fit.terms) >= _MANY_TERMS and fit.value > _DWARFING * self.forecast.charge * len(fit.terms)

    def allow(self, limit: float, patience: float) -> None:
        """Stop when the work done reaches `limit`, or when `patience` fits in a row have gained nothing."""
        self.limit, self.patience, self.idle = limit, patience, 0

    def visit(self, terms: Indices, near: Fit | None = None, cutoff: float = math.inf) -> Choice:
        """Fit these terms, and switch off those left without weight if that is no worse."""
        terms = np.sort(terms)
        self.seen.add(terms.tobytes())
        self.idle += 1
        (cost,), (violation,) = self.logic.judge(terms[None])
        fit = self.restriction.fit(terms, near, cutoff - cost)
        if fit.x is None:
            return Choice(math.inf, math.inf, fit)
        choice = Choice(violation, cost + fit.value, fit)
        used = terms[self.forecast.structure.weights(fit.x)[terms] != 0]
        if len(used) < len(terms):
            (cost,), (violation,) = self.logic.judge(used[None])
            lean = Choice(violation, cost + fit.value, replace(fit, terms=used))
            choice = lean if lean.beats(choice) else choice
        if choice.beats(self.best):
            self.best, self.idle = choice, 0
        return choice

    def begin(self) -> None:
        """Reach a first local optimum or, where many terms may pay, leap to a large set. Only a deadline stops it."""
        self.allow(math.inf, math.inf)
        home = self.descend(self.best, until_size=_MANY_TERMS)
        has_room = _ROOM * self.forecast.charge < home.fit.value < math.inf and self.logic.most_terms > _ROOM
        if (len(home.fit.terms) >= _MANY_TERMS or has_room) and not self.spent:
            self.first_leap = self._leap(home, self.size, _STRENGTH)

    def run(self) -> None:
        if self.first_leap is not None:
            self.descend(self.first_leap)
        home, self.first_leap = self.descend(self.best), None
        while not self.spent:
            found = self.descend(*self._kicked(home))
            if found.beats(home, _TEMPERATURE * self.forecast.charge * self.rng.exponential()):
                home = found

    def descend(self, choice: Choice, barred: Indices | None = None, until_size: float = math.inf) -> Choice:
        """Take improving moves while there are any.

        With `barred`, the set at first may neither grow nor take those terms, so that swaps make up for their loss.
        """
        while choice.fit.x is not None and len(choice.fit.terms) < until_size and not self.spent:
            moves = self._moves(choice, _HARDER if choice is self.best or barred is not None else _TRIES, barred)
            cutoff = math.inf if choice.violation else choice.objective
            tried = (self.visit(terms, choice.fit, cutoff) for terms in moves if not self.spent)
            better = next((other for other in tried if other.beats(choice)), None)
            if better is None:
                if barred is None:
                    break
                barred = None
            choice = better or choice
        return choice

    def changes(self, fit: Fit, breadth: float = 1.0) -> Matrix:
        """The forecast of every move."""
        change = self.forecast.changes(fit, breadth)
        self.restriction.work += 400 + change.size / 20 + self.forecast.effects.size / 700
        return change

    def _leap(self, choice: Choice, size: int, strength: float) -> Choice:
        """Choose afresh among `size` terms: the present ones, and others that look good as additions or swaps."""
        size = min(size, max(len(choice.fit.terms) + 20, int(math.sqrt(_LEAP_ENTRIES / len(self.forecast.offset)))))
        terms = np.arange(self.size)
        if size < self.size:
            change = self.changes(choice.fit)[:, :-1]
            merit = np.minimum(change[-1] + self.logic.term_costs[:-1], change[:-1].min(axis=0, initial=np.inf))
            rank = (1 + np.argsort(np.argsort(merit))) * self.rng.exponential(size=self.size)
            rank[choice.fit.terms] = -1
            terms = np.sort(np.argsort(rank)[:size])
        charges = self.logic.charges(choice.fit.terms)[terms]
        charges *= np.exp(0.12 * self.rng.standard_normal(len(terms))) if size < self.size else 1.0
        if not (allowed := np.isfinite(charges)).any():
            return choice
        with np.errstate(all="ignore"):
            homotopy = Homotopy(self.forecast, terms[allowed], charges[allowed])
            slow = size == self.size and homotopy.matrix.size * size < _LEAP_ENTRIES / 2
            near = homotopy.run(strength, 26 if slow else 14, self.deadline)
        self.restriction.work += homotopy.work
        return self.visit(near.terms, near)

    def _kicked(self, choice: Choice) -> tuple[Choice, Indices | None]:
        """A set some way off, and the terms that it must at first do without."""
        terms, rng = choice.fit.terms, self.rng
        self.idle += 1
        if len(terms) >= _MANY_TERMS and rng.random() < 0.6:
            return self._leap(
                choice, min(4 * len(terms), len(terms) + 100) + 30, _STRENGTH * rng.uniform(0.9, 2.8)
            ), None
        count = min(rng.geometric(0.7), 4)
        if len(terms) and rng.random() < 0.8:
            harm = 1 + np.argsort(np.argsort(self.changes(choice.fit)[:-1, -1]))
            leaving = terms[np.argsort(harm * rng.exponential(size=len(terms)))[:count]]
            if len(sharing := self.logic.sharing_a_follower(leaving[0], rng)) and rng.random() < 0.5:
                leaving = sharing
            return self.visit(np.setdiff1d(terms, leaving), choice.fit), leaving
        for step in range(min(count, self.size - len(terms))):
            gains = self.changes(choice.fit)[-1, :-1]
            gains[choice.fit.terms] = np.inf
            rank = 0 if step else int((self.size - len(terms) + 1) ** rng.random()) - 1
            choice = self.visit(np.append(choice.fit.terms, np.argsort(gains)[rank]), choice.fit)
            if choice.fit.x is None:
                break
        return choice, None

    def _moves(self, choice: Choice, count: int, barred: Indices | None) -> list[Indices]:
        """Up to `count` unseen neighbours, the most promising first."""
        terms = choice.fit.terms
        change = self.changes(choice.fit, 0.5 * 4 ** self.rng.random())
        bases = np.tile(terms, (len(terms) + 1, 1))
        np.fill_diagonal(bases, -1)
        costs, violations = self.logic.judge_with_each_term(bases)
        self.restriction.work += self.logic.size * len(bases) / 200
        cost, violation = self.logic.judge(bases)
        penalty = 1e4 * (1 + abs(choice.objective))
        change[:, :-1] += costs + penalty * violations
        change[:, -1] += cost + penalty * violation
        change[:, terms], change[-1, -1] = np.inf, np.inf
        change[:-1, :-1] += _SWAP_DOUBT * self.forecast.charge
        if barred is not None:
            change[:, barred], change[-1] = np.inf, np.inf
        flat = change.ravel()
        best = np.argpartition(flat, min(8 * count, len(flat) - 1))[: 8 * count]
        moves: list[Indices] = []
        for move in best[np.argsort(flat[best])]:
            if not flat[move] < np.inf or len(moves) == count:
                break
            row, term = divmod(move, change.shape[1])
            moved = np.append(bases[row], term if term < self.size else -1)
            moved = np.sort(moved[moved >= 0])
            if moved.tobytes() not in self.seen:
                moves.append(moved)
        return moves
