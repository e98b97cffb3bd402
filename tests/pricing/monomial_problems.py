"""Random pricing problems over monomials, with prices computed from the definition."""

import math

import numpy as np

import choquet_opt as co
from choquet_opt.signomial.family import AtPoints, MonomialGrid

SETS = [
    (3, co.ExponentSet(T=14)),
    (4, co.ExponentSet(T=9)),
    (2, co.ExponentSet(-3, 3, S=5, T=20)),
    (3, co.ExponentSet([-0.3, 0.2, -2], [1, 1.5, -0.1], S=2.5, T=20)),
    (4, co.ExponentSet([-1 / 6, -1, 0, -1], [1 / 6, 0.5, 2, 1 / 6], S=2, T=6)),
    (5, co.ExponentSet(-1, 1, S=1.5, T=25, max_features=2)),
    (3, co.ExponentSet([0.5, 0, -1], [0.5, 1, 1], S=2, T=60)),
    (1, co.ExponentSet(-2, 2, S=2, T=2000)),
]


def random_problem(seed, tolerance=1e-3):
    """A problem scaled so that its best price is near the threshold, its unlisted terms, and their prices."""
    rng = np.random.default_rng(seed)
    m, exponents = SETS[seed % len(SETS)]
    grid, X = exponents.over(m), rng.uniform(0.3, 5, (30, m))
    X[-3:] = X[:3]
    terms = grid.listed()
    values = np.exp(np.log(X) @ terms.T)
    # Like the duals of a master, these are orthogonal to some terms, so most of the score cancels.
    basis = np.column_stack([np.ones(30), values[:, rng.integers(len(terms), size=4)]])
    duals = rng.normal(size=30)
    duals -= basis @ np.linalg.lstsq(basis, duals)[0]
    measured, scores = [(AtPoints(X), duals)], duals @ values
    for feature in rng.integers(m, size=rng.integers(3)):
        duals = rng.normal(size=10) * rng.integers(2, size=10) * 0.2
        measured.append((AtPoints(X[:10], feature), duals))
        scores = scores + (duals / X[:10, feature]) @ values[:10] * terms[:, feature]

    f = co.SignomialVariable("f", X, exponents)
    one, zero, never = (co.TermData.of(value) for value in (1, 0, math.inf))
    costs = [one, one, 1 + f.degree, 0.5 * f.n_features + f.uses(0), 1 + f.degree * f.degree, zero, f.uses(0)]
    cost = costs[rng.integers(len(costs))]
    up, down = [(cost, cost), (cost, cost), (cost, never), (never, cost), (cost, 2 * one)][rng.integers(5)]
    known = rng.integers(len(terms), size=4)
    if rng.random() < 0.3:
        known[0] = np.abs(scores).argmax()
    unlisted = np.setdiff1d(np.arange(len(terms)), known)
    known, terms, scores = terms[known], terms[unlisted], scores[unlisted]
    if cost.low > 0:
        prices = np.maximum(scores / up(terms), -scores / down(terms))
        factor = rng.choice([0.7, 1.0, 1.005, 1.005, 3]) / max(prices.max(), 1e-3)
        prices = prices * factor
    else:
        factor = rng.choice([1e-4, 1]) / np.abs(scores).max()
        prices = np.maximum(factor * scores - up(terms), -factor * scores - down(terms))
    scaled = tuple((functional, factor * duals) for functional, duals in measured)
    return co.PricingProblem(MonomialGrid(grid), scaled, up, down, known, np.ones(4), None, tolerance), terms, prices
