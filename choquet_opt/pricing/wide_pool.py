"""A wide choice of monomials, for models in which terms pay only in large groups."""

from dataclasses import replace

import numpy as np

from choquet_opt.core.arrays import Terms
from choquet_opt.core.pricer import PricingProblem
from choquet_opt.pricing.ascent import Ascent
from choquet_opt.pricing.refit import Refit, solve

_ROUNDS, _COLUMNS, _STEPS = 10, 25, 3
_SHARPNESS = 6.0


def wide_pool(problem: PricingProblem, refit: Refit, present: Terms, rng: np.random.Generator) -> Terms:
    """The terms that a few rounds of column generation bring to the smoothed relaxation, where a term costs
    charge·|w| / cap. Each master is solved roughly, by reweighted least squares from the last one."""
    exchange, terms = refit.exchange, present
    start = refit.weighted(present[None], exchange.offset, 1.0, 6)
    values, weights = start.values, start.coefficients[0, : len(present)]
    reach = min(exchange.cap, 10 * np.abs(weights).max()) or 1.0
    for _ in range(_ROUNDS):
        design, own = refit.design(terms[None])[0], np.arange(len(terms))
        sizes = np.concatenate([np.abs(weights), np.full(len(terms) - len(weights), 0.3 * reach)])
        for _ in range(_STEPS):
            _, _, slope, curvature = refit.model(values, _SHARPNESS, False)
            gram = (design * curvature) @ design.T
            gram[own, own] += exchange.charge(terms) / (reach * np.clip(sizes, 0.03 * reach, 0.3 * reach))
            coefficients = solve(gram[None], (curvature * (values - exchange.offset) - slope) @ design.T)
            before, values, weights = values, exchange.offset + coefficients @ design, coefficients[0, own]
            sizes = np.abs(weights)
        duals = -(slope + curvature * (values - before))[0]
        if refit.deadline.expired or not np.isfinite(duals).all():
            break
        scores = tuple((functional, duals @ matrix) for functional, matrix in exchange.maps)
        relaxed = replace(problem, scores=scores, known=terms, weights=weights, max_columns=_COLUMNS, tolerance=0.0)
        terms = np.concatenate([terms, Ascent().price(relaxed, refit.deadline, rng).terms])
    return terms
