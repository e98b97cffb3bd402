import pickle

import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.pricing.refit import Refit
from choquet_opt.solvers import Search

LAWS = co.ExponentSet(-3, 3, S=6, T=4)


def law_model(seed, terms, exponents=LAWS, rows=200):
    X, y, law = co.datasets.planted_law(rows, 4, terms=terms, seed=seed)
    return co.sc0_regression(X, y, exponents=exponents, big_m=1e4, C=10, relative=True), law, X, y


def rows_of(signomial):
    return sorted(signomial.exponents.tolist())


@pytest.mark.parametrize(("seed", "terms"), [(0, 1), (1, 2), (2, 3)])
def test_a_planted_law_is_recovered_without_claiming_a_proof(seed, terms):
    model, law, _, _ = law_model(seed, terms)
    result = model.solve()
    assert (result.pricer, result.status, result.bound) == ("swap", "converged", -np.inf)
    assert rows_of(result["f"]) == rows_of(law)


def test_a_squared_loss_on_many_rows_with_a_charge_for_features():
    model, law, X, y = law_model(3, 1, co.ExponentSet(-3, 3, S=6, T=20), rows=1600)
    f = model["f"]
    model = model.replace(loss=100 * co.sum_squares((f(X) - y) / y), penalty=((1 + f.n_features) * model["used"]).sum())
    assert rows_of(model.solve(Search(0.3), pricer=co.Swap(0.4))["f"]) == rows_of(law)


def test_a_term_budget_gives_the_best_single_term():
    small = co.ExponentSet(-2, 2, S=3, T=1)
    model, *_ = law_model(4, 3, small, rows=80)
    model = model.add(budget=model["used"].sum() <= 1)
    proved = model.solve()
    assert proved.status == "optimal" and proved.pricer is None
    assert model.solve(pricer="swap").objective == pytest.approx(proved.objective, rel=1e-6)


@pytest.mark.parametrize("rule", ["nine terms", "a close fit"])
def test_rows_that_the_first_terms_cannot_meet_bring_more(rule):
    model, _, X, y = law_model(1, 2, rows=40)
    rules = {"nine terms": model["used"].sum() >= 9, "a close fit": abs(model["f"](X[:12]) / y[:12] - 1) <= 0.02}
    result = model.add(rule=rules[rule]).solve(Search(0.05), pricer=co.Swap(0.2))
    assert result.status == "converged"
    assert result["used"].sum() >= 9 or np.abs(result["f"](X[:12]) / y[:12] - 1).max() <= 0.02 + 1e-6


def test_moving_exponents_beats_the_proved_optimum_of_a_coarser_grid(bupa):
    result = co.sc0(*bupa, C=0.1, big_m=10, exponents=co.ExponentSet()).solve()
    assert result.objective < 26.16393 - 0.3
    assert co.ExponentSet().over(6).contains(result["f"].exponents).all()


def test_the_exchange_restates_the_model_and_its_derivatives():
    model, law, X, y = law_model(5, 2, rows=50)
    model = model.add(rising=model["f"].derivative(1, X[:5]) >= -1e3)
    problems = []
    model.solve(callback=lambda record: problems.extend(record.problems) or True)
    problem = pickle.loads(pickle.dumps(problems[0]))
    refit = Refit(problem.exchange, problem.family.grid, -1e4, 1e4, co.Deadline())
    terms = law.exponents[None]
    values = problem.exchange.offset + law.weights @ refit.columns(terms)[0]
    assert problem.exchange.losses.total(values) == pytest.approx(10 * np.abs(law(X) / y - 1).sum())
    step = np.zeros_like(terms)
    step[0, 0, 1] = 1e-6
    difference = (refit.columns(terms + step) - refit.columns(terms - step))[0, 0] / 2e-6
    assert refit.jacobian(terms)[0, 1] == pytest.approx(difference, rel=1e-5, abs=1e-7)


def test_a_model_without_binaries_is_refused(bupa):
    with pytest.raises(co.UnsupportedModelError, match="ascent"):
        co.sscr(*bupa).solve(pricer="swap")


@pytest.mark.parametrize("seed", range(5))
def test_planted_laws_keep_their_promises(seed):
    X, y, law = co.datasets.planted_law(4000, seed=seed)
    assert 1 <= law.n_terms <= 3 and np.count_nonzero(law.exponents, axis=1).max() <= 3
    assert np.abs(law.exponents).max() <= 2 and not (4 * law.exponents % 1).any()
    assert (np.exp(np.log(X) @ law.exponents.T) * law.weights).var(axis=0).min() > 0.07 * law(X).var()
    assert (y / law(X)).std() == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("conflict", ["values", "budgets", "signs", "half a term", "no term", "dear terms", "cap"])
def test_rules_that_conflict_are_proved_to_over_the_whole_set(conflict):
    X, y = co.datasets.planted_signomial(40, 3, seed=0)
    model = co.sc0(X, y, exponents=co.ExponentSet(), big_m=10, fit_intercept=False)
    f, count = model["f"], model["used"].sum()
    first, second = {
        "values": (f(X[:3]) >= 1, f(X[2:4]) <= 0),
        "budgets": (count >= 3, count <= 2),
        "signs": (f.weights >= 0, f(X[:1]) <= -1),
        "half a term": (count >= 1.2, count <= 1.8),
        "no term": (count <= 0.9, f(X[:1]) >= 1),
        "dear terms": (((1 + f.degree) * model["used"]).sum() <= 1, f(X[:1]) >= 1),
        "cap": (count <= 2, f([[2, 2, 2]]) >= 41),  # a term is at most 2 there, and its weight at most 10
    }[conflict]
    assert model.add(first=first, second=second).solve().status == "infeasible"


@pytest.mark.parametrize(("budget", "status"), [(1, "limit"), (2, "converged")])
def test_a_conflict_that_cannot_be_proved_is_not_claimed(budget, status):
    def with_a_hump(X, y, C=1.0):
        """One monomial is monotone along an axis, so a hump takes two."""
        model = co.sc0(X, y, C=C, exponents=co.ExponentSet(), big_m=10)
        f = model["f"]
        hump = f([[2, 1, 1], [2, 1, 1]]) >= f([[1, 1, 1], [3, 1, 1]]) + 0.1
        return model.add(hump=hump, budget=model["used"].sum() <= budget)

    X, y = co.datasets.planted_signomial(40, 3, seed=0)
    result = with_a_hump(X, y).solve()
    assert (result.status, result.has_solution) == (status, budget == 2)
    if budget == 1:
        assert "cannot prove" in result.message
        with pytest.raises(co.NoSolutionError, match="cannot prove"):
            co.SignomialClassifier(formulation=with_a_hump, C=1).fit(X, y)


def test_a_rule_far_beyond_the_budget_is_given_up():
    X, y = co.datasets.planted_signomial(40, 3, seed=0)
    model = co.sc0(X, y, exponents=co.ExponentSet(), big_m=10, fit_intercept=False)
    edited = model.add(budget=model["used"].sum() <= 1, far=model["f"]([[2, 1, 1]]) >= 1e7)
    result = edited.solve(callback=lambda round: round.round > 40)
    assert result.status in ("infeasible", "limit") and len(result.history) < 40


def test_a_count_that_only_an_unlisted_term_can_meet_is_not_called_infeasible():
    X, y = co.datasets.planted_signomial(40, 3, seed=0)
    model = co.sc0(X, y, exponents=co.ExponentSet(), big_m=10)
    used = model["used"]
    edited = model.add(one=used.sum() == 1, degree=(model["f"].degree * used).sum() == 0.02)
    assert edited.solve().status != "infeasible"


def test_a_rule_that_only_unlisted_terms_can_meet_is_met():
    X, y = co.datasets.planted_signomial(40, 3, seed=0)
    model = co.sc0(X, y, exponents=co.ExponentSet(), big_m=10)
    assert model.add(many=model["used"].sum() >= 60).solve(co.solvers.Search(0.05)).objective >= 60
