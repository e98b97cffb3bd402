"""Pricing by scoring every term."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from choquet_opt.core.arrays import Terms, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import SizeError
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.pricing.landscape import Landscape
from choquet_opt.signomial.family import Monomials

MAX_TERMS = 100_000_000
_COLUMNS = 20
_BLOCK_ENTRIES = 1 << 21


@dataclass(frozen=True)
class Enumerate:
    """The best 20 terms of any family, or `columns_per_round`, and a bound. A round costs terms × points."""

    name = "enumerate"

    def price(self, problem: PricingProblem, deadline: Deadline, rng: np.random.Generator) -> Priced:
        if problem.family.count > MAX_TERMS:
            raise SizeError(
                f"Pricer 'enumerate' scores at most {MAX_TERMS:,} terms, and the family has "
                f"{float(problem.family.count):.3g}. Make it smaller, or for monomials use 'ascent' or 'exact'."
            )
        score: Callable[[Terms], Vector] = problem.score
        size = max(16, _BLOCK_ENTRIES // max([1, *(functional.size for functional, _ in problem.scores)]))
        if isinstance(problem.family, Monomials):
            score = Landscape.of(problem).score
        wanted = problem.max_columns or _COLUMNS
        best, prices, scanned = problem.known[:0], np.empty(0), math.inf
        for terms in problem.family.batches(min(size, 1 << 14)):
            if deadline.expired:
                break
            price = problem.price(terms, score(terms))
            top = np.argsort(-price, kind="stable")[: wanted + len(problem.known)]
            top = top[price[top] > prices[-1]] if len(prices) == wanted else top
            top = top[problem.is_new(terms[top])]
            best = np.concatenate([best, terms[top]]) if len(best) else terms[top]
            prices = np.concatenate([prices, price[top]])
            kept = np.argsort(-prices, kind="stable")[:wanted]
            best, prices = best[kept], prices[kept]
        else:
            scanned = float(prices[0]) if len(prices) else problem.threshold
        return Priced(best[prices > problem.threshold], scanned)
