from dataclasses import replace

import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.pricing.landscape import Landscape, crude_bound
from tests.pricing.monomial_problems import random_problem


def ask(pricer, problem, seconds=None):
    return pricer.price(problem, co.Deadline(seconds), np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(16))
def test_enumeration_returns_the_best_unlisted_terms(seed):
    problem, _, prices = random_problem(seed)
    priced = ask(co.Enumerate(), replace(problem, max_columns=5))
    best = np.sort(prices)[::-1][:5]
    assert priced.bound == pytest.approx(best[0], abs=1e-8)
    np.testing.assert_allclose(problem.price(priced.terms), best[: len(priced.terms)], atol=1e-8)
    assert len(priced.terms) >= np.count_nonzero(best > problem.threshold + 1e-8)


@pytest.mark.parametrize("seed", range(64))
def test_ascent_finds_a_term_that_pays_when_there_is_one(seed):
    problem, _, prices = random_problem(seed)
    terms = ask(co.Ascent(), replace(problem, max_columns=3)).terms
    level = problem.threshold + problem.tolerance
    assert (1 <= len(terms) <= 3) if prices.max() > level else not len(terms)
    assert problem.family.grid.contains(terms).all() and problem.is_new(terms).all()
    assert np.all(problem.price(terms) > level)


@pytest.mark.parametrize("seed", range(8))
def test_the_landscape_has_the_problems_scores_and_their_gradients(seed):
    problem, terms, _ = random_problem(seed)
    landscape, terms = Landscape.of(problem), terms[::501]
    assert len(landscape.logs) == 27  # three points are repeats, and those of the derivatives are among the others
    scores, gradients = landscape.score_and_gradient(terms)
    np.testing.assert_allclose(scores, problem.score(terms), atol=1e-9)
    steps = 1e-6 * np.eye(terms.shape[1])
    differences = [(problem.score(terms + step) - problem.score(terms - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(gradients.T, differences, atol=1e-5)


def test_the_crude_bound_holds():
    for seed in range(24):
        problem, _, prices = random_problem(seed)
        assert crude_bound(problem, problem.family.grid, Landscape.of(problem)) >= prices.max()


@pytest.mark.parametrize("pricer", [co.Enumerate(), co.Ascent(), co.Exact()], ids=lambda pricer: pricer.name)
def test_a_pricer_out_of_time_claims_no_false_bound(pricer):
    problem, _, prices = random_problem(0)
    assert ask(pricer, problem, seconds=0).bound >= prices.max()


class Coordinates(co.TermFamily):
    """A family that is no signomial: term i is the i-th unit vector."""

    count = 50

    def listed(self):
        return np.arange(50)[:, None]

    def columns(self, functional, terms):
        return np.eye(50)[:, terms[:, 0]]

    def function(self, terms, weights):
        return self.columns(None, terms) @ weights


class Entries(co.Functional):
    size = 50

    def evaluate(self, function):
        return function


def test_enumeration_takes_any_family_and_ascent_refuses_it():
    one, scores = co.TermData.of(1), ((Entries(), np.linspace(-4.9, 0, 50)),)
    problem = co.PricingProblem(Coordinates(), scores, one, one, np.array([[0]]), np.ones(1), max_columns=2)
    priced = ask(co.Enumerate(), problem)
    assert (priced.terms.tolist(), priced.bound) == ([[1], [2]], pytest.approx(4.8))
    with pytest.raises(co.UnsupportedModelError, match="'ascent'"):
        ask(co.Ascent(), problem)
