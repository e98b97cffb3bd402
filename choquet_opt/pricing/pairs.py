"""Exact pricing for monotone 2-additive capacities: a scan of their m² extreme rays."""

from typing import Any

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.bases import PairRays
from choquet_opt.core.arrays import Matrix
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.pricer import Priced, PricingProblem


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
        paying = new > (prices[-1] if len(prices) == count else problem.threshold)
        best, prices = np.concatenate([best, terms[paying]]), np.concatenate([prices, new[paying]])
        order = np.argsort(-prices)[:count]
        best, prices = best[order], prices[order]
    return Priced(best, float(prices.max(initial=problem.threshold)))
