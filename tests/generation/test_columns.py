"""How many rounds generation takes, when a heuristic stops, and what a large master keeps."""

import math

import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.generation import columns, loop

THIRDS = co.ExponentSet(T=3)
OPTIMUM, BEST_KNOWN = 212.1913, 211.7963


class LateProver:
    """Gives one term and no bound while it sees a price above the tolerance, and only then the bound."""

    name = "late prover"

    def price(self, problem, deadline, rng):
        priced = co.Enumerate(1).price(problem, deadline, rng)
        if priced.bound > 1 + problem.tolerance:
            return co.Priced(priced.terms)
        return co.Priced(priced.terms[:0], priced.bound)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("tol", "excess"), [(None, 5e-4), (1e-6, 1e-5)])
def test_a_heuristic_ends_within_tol_of_the_best_known_value(bupa, seed, tol, excess):
    assert co.sscr(*bupa).solve(tol=tol, seed=seed).objective == pytest.approx(BEST_KNOWN, rel=excess)


def test_a_pricer_that_proves_only_at_the_end_is_held_to_tol(bupa):
    result = co.sscr(*bupa, exponents=THIRDS).solve(pricer=LateProver(), tol=0.01)
    assert result.status == "optimal"
    assert 0.99 * result.objective <= result.bound <= OPTIMUM + 1e-4


def test_hard_rows_that_all_bind_cost_few_idle_rounds(bupa):
    model = co.sscr(*bupa)
    result = model.add(falling=model["f"].derivative(4, np.asarray(bupa[0])[:100]) <= 0).solve()
    assert np.count_nonzero(result.history["objective"] < result.objective * (1 + 1e-6)) <= 6


def test_a_large_master_takes_fewer_columns_and_keeps_its_answer(bupa, monkeypatch):
    for module in (columns, loop):
        monkeypatch.setattr(module, "LARGE_MASTER", 0)
    model = co.sscr(*bupa, C=100)

    stopped = model.solve(callback=lambda record: record.terms > 60)

    assert stopped.history["columns_added"].max() == 20
    assert (stopped.status, stopped.bound) == ("limit", -math.inf)
    assert stopped.objective == pytest.approx(stopped.history["objective"].iloc[-1])
