import itertools

import numpy as np
import pytest
from scipy.special import factorial

import choquet_opt as co
from choquet_opt.pricing.bernstein import BernsteinBasis
from choquet_opt.pricing.branch_and_bound import BranchAndBound
from choquet_opt.pricing.cover import Cover
from choquet_opt.pricing.landscape import Landscape
from tests.pricing.monomial_problems import random_problem


class Countdown(co.Deadline):
    """Expires after it has been asked a number of times."""

    def __init__(self, checks):
        super().__init__()
        self._checks = itertools.count(checks, -1)

    @property
    def expired(self):
        return next(self._checks) <= 0


def branch_and_bound(problem, deadline):
    return BranchAndBound(problem, Cover(problem.family.grid), Landscape.of(problem), deadline).run()


@pytest.mark.parametrize("seed", range(48))
def test_branch_and_bound_proves_the_price_or_finds_a_term(seed, monkeypatch):
    problem, _, prices = random_problem(seed)
    if all(cost.concave or cost.is_constant for cost in (problem.cost_up, problem.cost_down)):
        monkeypatch.setattr("choquet_opt.pricing.branch_and_bound._LEAF_POINTS", 16)  # or scans would decide the set
    priced = branch_and_bound(problem, co.Deadline())
    assert priced.bound >= prices.max() - 1e-9
    if len(priced.terms):
        assert problem.family.grid.contains(priced.terms).all() and problem.is_new(priced.terms).all()
        assert problem.price(priced.terms).min() > problem.threshold
    else:
        assert priced.bound <= problem.threshold + problem.tolerance


@pytest.mark.parametrize("seed", range(16))
def test_the_bound_holds_whenever_the_search_is_stopped(seed):
    problem, _, prices = random_problem(seed)
    bounds = [branch_and_bound(problem, Countdown(checks)).bound for checks in (0, 3, 20, 60)]
    assert min(bounds) >= prices.max() - 1e-9
    assert bounds == sorted(bounds, reverse=True) and np.isfinite(bounds[0])


@pytest.mark.parametrize(("dimension", "degree"), [(1, 2), (2, 3), (3, 5), (4, 8)])
def test_an_enclosure_is_within_its_error_and_survives_splitting(dimension, degree):
    rng = np.random.default_rng(degree)
    landscape = Landscape(rng.normal(size=(300, 4)), rng.normal(size=300), rng.normal(size=(270, 4)))
    basis, vertices = BernsteinBasis(dimension, degree), rng.uniform(-0.2, 0.2, (dimension + 1, 4))
    coefficients, error = basis.enclose(landscape, vertices)
    for share in (0.0, 0.3, 0.5):
        coefficients = basis.moved(coefficients, 1, 0, share)
        vertices[1] += share * (vertices[0] - vertices[1])
        for point in rng.dirichlet(np.full(dimension + 1, 0.5), 5):
            d = point @ vertices
            score = np.exp(landscape.logs @ d) @ (landscape.weights + np.pad(landscape.tilts @ d, (0, 30)))
            polynomials = factorial(degree) * np.prod(point**basis.powers / factorial(basis.powers), axis=1)
            assert abs(polynomials @ coefficients - score) <= error
    assert error < 1e4 * 0.1**degree


def test_bupa_is_proved_over_the_papers_exponents():
    data = co.datasets.load("bupa")
    result = co.sscr(data.scaled(1, 10), data.y).solve(pricer="exact", tol=0.01)
    assert result.status == "optimal"
    assert 0.99 * result.objective <= result.bound <= 211.7963


def test_too_many_features_are_refused():
    X = np.random.default_rng(0).uniform(1, 2, (10, 30))
    with pytest.raises(co.SizeError, match="max_features"):
        co.sscr(X, np.arange(10) % 2).solve(pricer="exact")
