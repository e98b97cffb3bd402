"""The column side of a round: ask the pricers, and keep what pays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Terms, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.core.family import distinct
from choquet_opt.core.pricer import Priced, Pricer, PricingProblem
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.generation.accuracy import Accuracy
from choquet_opt.generation.master import Duals, Master
from choquet_opt.generation.options import Generation

_NO_GAIN = 1e-9
_CHEAP_TO_LIST = 2_000_000
LARGE_MASTER = 20_000_000
"""From this many entries, memory matters more than the number of rounds."""
_FEW_COLUMNS = 20
_PRICE_NOISE = 1e-8
_SUM_NOISE = 1e-13


@dataclass(frozen=True, eq=False)
class Offer:
    """The outcome of pricing, family by family."""

    problems: list[PricingProblem]
    terms: list[Terms]
    proved_prices: list[float]
    best_price: float

    @property
    def count(self) -> int:
        return sum(map(len, self.terms))

    def at_most(self, count: int) -> "Offer":
        """The best so many terms, shared evenly among the families."""
        if count >= self.count:
            return self
        ranks = np.concatenate([np.arange(len(terms)) for terms in self.terms])
        family = np.repeat(np.arange(len(self.terms)), [len(terms) for terms in self.terms])
        taken = np.bincount(family[np.argsort(ranks, kind="stable")[: max(count, 0)]], minlength=len(self.terms))
        return replace(self, terms=[terms[:size] for terms, size in zip(self.terms, taken, strict=True)])

    @property
    def proves_none_pays(self) -> bool:
        limits = zip(self.proved_prices, self.problems, strict=True)
        return not self.count and all(price <= problem.threshold + problem.tolerance for price, problem in limits)


class ColumnSource:
    """The pricers of one solve, with the state that spans its rounds."""

    def __init__(self, pricers: Sequence[Pricer], generation: Generation, settings: Settings) -> None:
        self.pricers, self.generation, self.settings = pricers, generation, settings
        self.bound = -math.inf
        self.latest_bound = -math.inf
        """What the last round proved at the master's own duals, if no term paid: the master's own certificate."""
        self._rng = np.random.default_rng(settings.seed)
        self._center: Vector | None = None
        self._heuristic = False
        self.accuracy = Accuracy(settings.tol)

    def relaxed(self) -> "ColumnSource | None":
        """The source for the continuous relaxation of an integer master, if each pricer names one for it."""
        pricers: list[Any] = [getattr(pricer, "for_relaxation", None) for pricer in self.pricers]
        return None if None in pricers else ColumnSource(pricers, self.generation, self.settings)

    def improving(self, master: Master, solution: Solution, objective: float) -> Offer:
        """Terms that pay at the solution's duals. Raises `bound` where the pricers prove one."""
        assert solution.x is not None
        self.accuracy.record(objective)
        x = solution.x if solution.needed is None else solution.x * solution.needed
        offer = self._improving(master, x, Duals.of(master.program, solution))
        if all(problem.threshold for problem in offer.problems) and not master.program.integer.any():
            self.accuracy.narrow(bool(offer.count), offer.best_price, self.bound)
        return offer

    def _improving(self, master: Master, x: Vector, duals: Duals) -> Offer:
        problems = self._problems(master, x, duals)
        flat, stabilizer, lenient = duals.flat(), self.generation.stabilizer, self._heuristic
        if stabilizer is not None and self._center is not None and len(self._center) == len(flat):
            stable = duals.unflatten(master.program, stabilizer.stabilize(flat, self._center))
            offer = self._price_at(master, x, stable, self._problems(master, x, stable), problems)
            if offer.count or self.accuracy.is_proved(self.bound):
                return offer
        offer = self._price_at(master, x, duals, problems, problems)
        if lenient and not self._heuristic and not offer.count:
            return self._improving(master, x, duals)  # the pricer can prove after all, so hold it to `tol`
        return offer

    def restoring(self, master: Master, x: Vector, duals: Duals) -> Offer:
        """Terms that lessen the violation of an infeasible master.

        Any score at all pays here, given a large enough weight, so a price counts as zero only beside the smallest
        column. Where rounding error hides that, a small family is offered whole.
        """
        problems = master.pricing_problems(x, duals, feasibility=True)
        problems = [replace(problem, tolerance=_NO_GAIN * _smallest_column(problem)) for problem in problems]
        offer = self._offer(problems, self._ask(problems), filtered=True)
        cells = sum(problem.family.count for problem in problems) * len(duals.flat())
        if offer.count or offer.proves_none_pays or cells > _CHEAP_TO_LIST:
            return offer
        everything = [problem.family.listed() for problem in problems]
        rest = [terms[problem.is_new(terms)] for problem, terms in zip(problems, everything, strict=True)]
        return replace(offer, terms=rest, proved_prices=[-math.inf] * len(rest))

    def unpriced(self, master: Master, x: Vector) -> Offer:
        """What the pricers offer for a master that has no duals."""
        program = master.program
        zero = Duals(np.zeros(len(program.row_ids)), tuple(np.zeros(len(curve.offset)) for curve in program.curves))
        problems = master.pricing_problems(x, zero, feasibility=True)
        answers = [Priced(answer.terms) for answer in map(self._answer, self.pricers, problems)]  # no bound holds here
        return self._offer(problems, answers, filtered=False)

    def _problems(self, master: Master, x: Vector, duals: Duals) -> list[PricingProblem]:
        most = self.generation.columns_per_round
        if most is None and master.program.rows.nnz >= LARGE_MASTER:
            most = _FEW_COLUMNS
        return [
            replace(problem, tolerance=self.accuracy.price_tolerance(problem, self._heuristic), max_columns=most)
            for problem in master.pricing_problems(x, duals)
        ]

    def _price_at(
        self, master: Master, x: Vector, duals: Duals, searched: list[PricingProblem], judged: list[PricingProblem]
    ) -> Offer:
        """Search the problems at `duals`, and judge what is found by those at the master's own duals."""
        integer = bool(master.program.integer.any())
        offer = self._offer(judged, self._ask(searched), filtered=not integer)
        self._heuristic = all(price == math.inf for price in offer.proved_prices)
        proved = not integer and all(price < math.inf for price in offer.proved_prices)
        bound = master.bound(x, duals, searched, offer.proved_prices) if proved else -math.inf
        self.latest_bound = bound if searched is judged and offer.proves_none_pays else -math.inf
        if bound >= self.bound:
            self.bound, self._center = bound, duals.flat()
        return offer

    def _ask(self, problems: Sequence[PricingProblem]) -> list[Priced]:
        answers = []
        for pricer, problem in zip(self.pricers, problems, strict=True):
            least_cost = min(problem.cost_up.low, problem.cost_down.low)
            if least_cost >= 0 and not any(multipliers.any() for _, multipliers in problem.scores):
                answers.append(Priced(problem.known[:0], 0.0))  # every score is zero, whatever the pricer can prove
            else:
                answers.append(self._answer(pricer, problem))
        return answers

    def _answer(self, pricer: Pricer, problem: PricingProblem) -> Priced:
        return _vetted(pricer, problem, pricer.price(problem, self.settings.deadline, self._rng))

    def _offer(self, problems: list[PricingProblem], answers: Sequence[Priced], filtered: bool) -> Offer:
        chosen, best_price = [], -math.inf
        for problem, answer in zip(problems, answers, strict=True):
            terms = answer.terms
            if len(terms):
                prices = problem.price(terms)
                best_price = max(best_price, float(prices.max()))
                # With a proof in reach the gap decides when to stop, so even a small gain is worth a column.
                least = min(0.01 * problem.tolerance, _PRICE_NOISE) * problem.threshold
                margin = least if answer.bound < math.inf else problem.tolerance
                pays = prices > problem.threshold + margin
                terms = terms[pays] if filtered and not (answer.together and pays.any()) else terms
            chosen.append(terms[: problem.max_columns])
        return Offer(problems, chosen, [a.bound for a in answers], best_price if best_price > -math.inf else math.nan)


def _summands(problem: PricingProblem, terms: Terms) -> Vector:
    """The sum of the absolute summands in each term's score."""
    sizes = np.zeros(len(terms))
    for functional, multipliers in problem.scores:
        sizes += np.abs(multipliers) @ abs(problem.family.columns(functional, terms))
    return sizes


def _smallest_column(problem: PricingProblem) -> float:
    """The least such sum for a known or initial term, if that is below one."""
    sizes = _summands(problem, np.concatenate([problem.known, problem.family.initial()]))
    return float(sizes[sizes > 0].min(initial=1.0))


def _vetted(pricer: Pricer, problem: PricingProblem, answer: Priced) -> Priced:
    """The answer with only its new terms of the family, each once. A bound refuted past rounding is an error."""
    terms = np.atleast_2d(answer.terms) if np.size(answer.terms) else problem.known[:0]
    if terms.shape[1:] != problem.known.shape[1:]:
        raise DataError(
            f"pricer {pricer.name!r} must return one term per row, each of {problem.known.shape[1]} entries"
        )
    terms = problem.family.admit(terms) if len(terms) else terms
    terms = distinct(terms)
    terms = terms[problem.is_new(terms)]
    if len(terms) and answer.bound < math.inf:
        price = float(problem.price(terms[:1])[0])
        excess = price - answer.bound - 1e-3 * max(1.0, abs(price))
        cost = min(problem.cost_up.low, problem.cost_down.low) if problem.threshold else 1.0
        if excess > 0 and excess * cost > _SUM_NOISE * _summands(problem, terms[:1])[0]:
            raise DataError(
                f"pricer {pricer.name!r} claims the bound {answer.bound:g}, yet offers a term priced {price:g}"
            )
        return replace(answer, terms=terms, bound=max(answer.bound, price))
    return replace(answer, terms=terms)
