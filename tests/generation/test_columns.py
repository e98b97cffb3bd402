"""How many rounds generation takes, when a heuristic stops, and what a large master keeps."""

import math
from dataclasses import replace

import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.generation import columns, loop
from choquet_opt.solvers.highs import Highs, dual_solve

THIRDS = co.ExponentSet(T=3)
OPTIMUM, BEST_KNOWN = 212.1913, 211.7963


class LateProver:
    """Gives one term and no bound while it sees a price above the tolerance, and only then the bound."""

    name = "late prover"

    def price(self, problem, deadline, rng):
        priced = co.Enumerate().price(replace(problem, max_columns=1), deadline, rng)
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


class Recording(Highs):
    def __init__(self):
        super().__init__()
        self.rough = []

    def solve(self, program, settings, start=None):
        solution = super().solve(program, settings, start)
        self.rough.append(solution.rough)
        return solution


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("pricer", ["enumerate", "ascent"])
def test_rough_masters_end_at_the_vertex_of_the_listed_model(pricer, edited, monkeypatch):
    X, y = map(np.asarray, co.datasets.planted_signomial(80, 5, seed=2))
    exponents = co.ExponentSet(T=3)

    def build(exponents):
        model = co.sscr(X, y, C=10, exponents=exponents)
        return model.add(rising=model["f"].derivative(0, X[:20]) >= 0) if edited else model

    listed = build(exponents.over(5).listed()).solve(Highs(solver="simplex"))
    monkeypatch.setattr(dual_solve, "SMALL", 0)
    solver = Recording()
    result = build(exponents).solve(solver, pricer=pricer, tol=1e-6)
    assert sum(solver.rough) >= 2
    assert not solver.rough[-1]
    assert result.status == ("optimal" if pricer == "enumerate" else "converged")
    assert result.objective == pytest.approx(listed.objective, rel=1e-6 if pricer == "enumerate" else 5e-4)
    assert result.bound <= listed.objective * (1 + 1e-9)
    assert result["f"].n_terms <= listed["f"].n_terms + 2


def test_a_solve_stopped_on_a_rough_master_gives_a_feasible_point(monkeypatch):
    monkeypatch.setattr(dual_solve, "SMALL", 0)
    X, y = map(np.asarray, co.datasets.planted_signomial(80, 5, seed=2))
    solver = Recording()
    result = co.sscr(X, y).solve(solver, callback=lambda _: solver.rough[-1])
    f = result["f"]
    assert result.status == "limit"
    assert result.objective == pytest.approx(np.abs(f.weights).sum() + np.maximum(0, 1 - (2 * y - 1) * f(X)).sum())


def test_terms_that_the_solver_needs_are_not_dropped():
    class Needy(Highs):
        def solve(self, program, settings, start=None):
            return replace(super().solve(program, settings, start), needed=np.ones(len(program.cost), dtype=bool))

    model = co.sscr(*co.datasets.planted_signomial(80, 5, seed=2), C=10)
    for solver, drops in ((Highs(), True), (Needy(), False)):
        history = model.solve(solver).history
        assert (history["terms"].iloc[-1] < history["terms"].iloc[0] + history["columns_added"].sum()) == drops
