"""Exact pricing for monotone 2-additive capacities: a scan of their m² extreme rays."""

from typing import Any

import numpy as np

from choquet_opt.capacity.bases import PairRays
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
        weighted: Any = problem.scores
        minima = sum((f.pair_scores(multipliers) for f, multipliers in weighted), np.zeros((family.m, family.m)))
        singles = minima.diagonal()
        scores = minima + np.tril(singles[:, None] + singles - minima.T, -1)  # max(a, b) = a + b − min(a, b)
        outside = family.allowed.copy()
        outside[problem.known[:, 0], problem.known[:, 1]] = False
        terms = np.argwhere(outside)
        prices = problem.price(terms, scores[outside])
        paying = np.flatnonzero(prices > problem.threshold)
        best = paying[np.argsort(-prices[paying])[: problem.max_columns or max(family.m, 50)]]
        return Priced(terms[best], float(prices.max(initial=problem.threshold)))
