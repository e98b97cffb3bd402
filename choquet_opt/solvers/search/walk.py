"""A tabu search over sets of terms."""

import math
from typing import NamedTuple

import numpy as np

from choquet_opt.core.arrays import Indices, Matrix
from choquet_opt.core.solver import Settings
from choquet_opt.solvers.search.forecast import Forecast
from choquet_opt.solvers.search.logic import Logic
from choquet_opt.solvers.search.restriction import Fit, Restriction

P = dict(tries=3, stale=6, lo=0.6, hi=2.0, kick=3, tenure=4, T=0.3)


class Choice(NamedTuple):
    """A set of terms. The violation of the rows among integers counts first, and then the objective."""

    violation: float
    objective: float
    fit: Fit

    def beats(self, other: "Choice", margin: float = 0.0) -> bool:
        if abs(self.violation - other.violation) > 1e-9:
            return self.violation < other.violation
        return self.objective + 1e-9 * (1 + abs(self.objective)) < other.objective + margin


class Walk:
    """Tries the moves with the best forecasts, and is kicked away from each local optimum. No set is fitted twice."""

    def __init__(self, restriction: Restriction, logic: Logic, forecast: Forecast, settings: Settings) -> None:
        self.restriction, self.logic, self.forecast, self.deadline = restriction, logic, forecast, settings.deadline
        self.rng = np.random.default_rng(settings.seed)
        self.seen: set[bytes] = set()
        self.best = Choice(math.inf, math.inf, Fit(np.arange(0), math.inf))
        self.improved_at, self.limit, self.patience = 0, math.inf, math.inf

    def visit(self, terms: Indices, near: Fit | None = None, cutoff: float = math.inf) -> Choice:
        terms = np.sort(terms)
        self.seen.add(terms.tobytes())
        (cost,), (violation,) = self.logic.judge(terms[None])
        fit = self.restriction.fit(terms, near, cutoff - cost)
        choice = Choice(violation if fit.x is not None else math.inf, cost + fit.value, fit)
        if fit.x is not None and choice.beats(self.best):
            self.best, self.improved_at = choice, len(self.seen)
        return choice

    def run(self, work: float, patience: float) -> None:
        """Search until `work` is spent, or `patience` fits in a row have gained nothing."""
        self.limit, self.patience = self.restriction.work + work, patience
        self.improved_at = len(self.seen)
        home = self.descend(self.best)
        idle = 0
        while not self.spent and idle < 20:
            before = len(self.seen)
            found = self.descend(*self.kicked(home))
            idle = idle + 1 if len(self.seen) <= before + 1 else 0
            if found.beats(home, P["T"] * self.rng.exponential()):
                home = found

    @property
    def spent(self) -> bool:
        stalled = len(self.seen) - self.improved_at > self.patience
        return stalled or self.restriction.work > self.limit or self.deadline.expired

    def descend(self, choice: Choice, barred: Indices | None = None) -> Choice:
        while choice.fit.x is not None and not self.deadline.expired and (choice is self.best or not self.spent):
            moves = self.moves(choice, P["tries"] * (3 if choice is self.best else 1), barred)
            cutoff = math.inf if choice.violation else choice.objective
            tried = (self.visit(terms, choice.fit, cutoff) for terms in moves)
            better = next((other for other in tried if other.beats(choice)), None)
            if better is None:
                if barred is None:
                    break
                barred = None
            choice = better or choice
        return choice

    def kicked(self, choice: Choice) -> tuple[Choice, Indices]:
        terms = choice.fit.terms
        size = self.rng.integers(1, P["kick"] + 1)
        if len(terms) and self.rng.random() < 0.6:
            leaving = self.rng.permutation(terms)[:size]
            kicked = self.visit(np.setdiff1d(terms, leaving), choice.fit)
            return (kicked if kicked.fit.x is not None else choice), leaving
        for step in range(size):
            gains = self.changes(choice.fit, 1.0)[-1, :-1]
            gains[choice.fit.terms] = np.inf
            order = np.argsort(gains)[: len(gains) - len(choice.fit.terms)]
            if len(order):
                term = order[int(len(order) ** self.rng.random()) - 1 if step == 0 else 0]
                kicked = self.visit(np.append(choice.fit.terms, term), choice.fit)
                choice = kicked if kicked.fit.x is not None else choice
        return choice, None

    def changes(self, fit: Fit, breadth: float) -> Matrix:
        change = self.forecast.changes(fit, breadth)
        self.restriction.work += 400 + change.size / 20 + self.forecast.effects.size / 700
        return change

    def moves(self, choice: Choice, count: int, barred: Indices | None) -> list[Indices]:
        """Up to `count` unseen neighbours, the most promising first."""
        terms = choice.fit.terms
        change = self.changes(choice.fit, P["lo"] * (P["hi"] / P["lo"]) ** self.rng.random())
        bases = np.tile(terms, (len(terms) + 1, 1))
        np.fill_diagonal(bases, -1)
        costs, violations = self.logic.judge_with_each_term(bases)
        cost, violation = self.logic.judge(bases)
        change[:, :-1] += costs + 1e9 * violations
        change[:, -1] += cost + 1e9 * violation
        change[:, terms], change[-1, -1] = np.inf, np.inf
        if barred is not None:
            change[:, barred] = np.inf
        flat = change.ravel()
        best = np.argpartition(flat, min(8 * count, len(flat) - 1))[: 8 * count]
        moves = []
        for move in best[np.argsort(flat[best])]:
            if flat[move] == np.inf or len(moves) == count:
                break
            row, term = divmod(move, change.shape[1])
            moved = np.append(bases[row], term if term < change.shape[1] - 1 else -1)
            moved = np.sort(moved[moved >= 0])
            if moved.tobytes() not in self.seen:
                moves.append(moved)
        return moves
