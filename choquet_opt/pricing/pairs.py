"""Exact pricing for monotone 2-additive capacities: a scan of their m² extreme rays."""

from typing import Any

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.bases import PairRays
from choquet_opt.core.arrays import Matrix
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.pricer import Priced, PricingProblem

NEARLY = 3.0
"""Rays that miss by less than this many times the best gain come along, or each would soon cost a round of its own."""


class Pairs:
    """Scores every x_i, min(x_i, x_j) and max(x_i, x_j) in O(n m²) time and O(m²) memory, and so proves its bound."""

    name = "pairs"

    def price(self, problem: PricingProblem, deadline: Deadline, rng: np.random.Generator) -> Priced:
        family = problem.family
        if not isinstance(family, PairRays):
            raise UnsupportedModelError("pricer 'pairs' needs a monotone capacity with k=2. Leave `pricer` out.")
        try:
            return _best_rays(problem, family, _scores_of_minima(problem, family.m, deadline), deadline)
        except TimeoutError:
            return Priced(family.initial()[:0])


def _scores_of_minima(problem: PricingProblem, m: int, deadline: Deadline) -> Matrix:
    minima = np.zeros((m, m))
    weighted: Any = problem.scores
    for functional, multipliers in weighted:
        functional.add_pair_scores(minima, multipliers, deadline)
    return minima


def _best_rays(problem: PricingProblem, family: PairRays, minima: Matrix, deadline: Deadline) -> Priced:
    outside, singles = family.allowed.copy(), minima.diagonal()
    outside[problem.known[:, 0], problem.known[:, 1]] = False
    best, prices, count = family.initial()[:0], np.zeros(0), problem.max_columns or max(family.m, 50)
    for rows in sets.blocks(family.m, family.m):
        deadline.check()
        maxima = singles[rows, None] + singles - minima[:, rows].T  # max(a, b) = a + b − min(a, b)
        scores = minima[rows] + np.tril(maxima, rows.start - 1)
        terms = np.argwhere(outside[rows]) + np.array([rows.start, 0])
        new = problem.price(terms, scores[outside[rows]])
        better = new > (prices[-1] if len(prices) == count else -np.inf)
        best, prices = np.concatenate([best, terms[better]]), np.concatenate([prices, new[better]])
        order = np.argsort(-prices)[:count]
        best, prices = best[order], prices[order]
    bound = float(prices.max(initial=problem.threshold))
    return Priced(best[prices > problem.threshold - NEARLY * (bound - problem.threshold)], bound, together=True)
