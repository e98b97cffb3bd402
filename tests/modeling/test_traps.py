"""Statements that are easy to get silently wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import choquet_opt as co


def test_per_term_rows_that_bind_unlisted_terms_list_the_family(bupa):
    X, y = bupa[0].iloc[::5, :2], bupa[1][::5]
    model = co.sc0(X, y, C=0.1, exponents=co.ExponentSet(T=16), big_m=10)
    edited = model.add(forced=model["used"] >= model["f"].uses(0))
    assert edited.solve(time_limit=5).objective >= 16 * 16 * 2  # the terms that use feature 0
    with pytest.raises(co.UnsupportedModelError, match="'forced'"):
        edited.solve(pricer="swap")


def test_another_models_variables_are_refused(lev, bupa):
    for build, names in ((lambda: co.choquistic(*lev), ["beta", "gamma"]), (lambda: co.sscr(*bupa), ["slack"])):
        result, other = build().solve(), build()
        for name in names:
            with pytest.raises(co.ModelError, match="not a variable of this result's model"):
                result.value(other[name].sum())
    with pytest.raises(co.ModelError, match="'f'"):
        result.value(other["f"].weights)


def test_a_series_is_matched_to_the_criteria_by_name(lev):
    model = co.choquistic(*lev)
    shares = model["mu"].shapley()
    caps = pd.Series({"rating_2": 0.2, "rating_4": 1, "rating_3": 1, "rating_1": 1})
    only = (caps < 1).astype(float)
    for rule in (
        shares <= caps,
        abs(shares) / caps <= 1,
        shares @ only <= 0.2,
        (only * shares).sum() <= 0.2,
        shares["rating_2"] <= 0.2,
    ):
        assert model.add(rule=rule).solve()["mu"].shapley("rating_2") == pytest.approx(0.2, abs=1e-6)
    with pytest.raises(co.DataError, match="make them agree"):
        shares - caps.rename({"rating_1": "other"})


def test_a_number_that_is_both_a_name_and_a_position_is_refused(lev):
    X = (0.1 + 0.9 * lev[0]).set_axis([1, 2, 3, 4], axis=1)
    with pytest.raises(co.DataError, match="'1'"):
        co.choquistic(X, lev[1])["mu"].shapley(1)
    with pytest.raises(co.DataError, match="'1'"):
        co.sscr(X, lev[1])["f"].uses(1)
    assert list(co.ChoquisticClassifier(k=2, alpha=1.0).fit(X, lev[1]).explain(X).columns)[:4] == ["1", "2", "3", "4"]


def test_a_threshold_can_run_off_where_the_scale_may_vanish(lev):
    model = co.choquistic(*lev).drop("threshold")
    assert model.solve().range(model["beta"], slack=1.0)[1] == np.inf


def test_links_that_only_a_zero_scale_satisfies_are_infeasible(lev):
    model = co.choquistic(lev[0][:60], lev[1][:60], k=1)
    mu, chosen = model["mu"], co.Binary("chosen", 4)
    model = model.replace(loss=co.hinge(model["gamma"] * (mu.choquet(lev[0][:60]) - model["beta"]), lev[1][:60]))
    model = model.add(
        link=model["gamma"] * mu.shapley() <= 50 * chosen, few=chosen.sum() <= 2, floor=mu.shapley() >= 0.1
    )
    assert model.solve().status == "infeasible"
    assert model.drop("floor").solve().status == "optimal"


def test_a_contradiction_is_not_exported_as_a_solvable_model(lev):
    model = co.choquistic(*lev)
    with pytest.raises(co.ModelError, match="conflict"):
        model.add(both=model["mu"].shapley()[:2] >= 0.7).to_cvxpy()


def test_a_distant_lazy_row_is_not_taken_for_unboundedness():
    x = co.Variable("x")

    class Far:
        def separate(self, point):
            return x <= 5e9 if point.value(x) > 5e9 else None

    assert co.Model({"gain": -x}, {"far": Far()}).solve().objective == -5e9


def test_a_floor_on_the_scale_does_not_hide_separable_data():
    X = np.random.default_rng(0).random((60, 3))
    model = co.choquistic(X, X.mean(axis=1) > 0.5, alpha=0)
    with pytest.warns(co.FitWarning, match="separable"):
        assert model.add(floor=model["gamma"] >= 1).solve().status == "unbounded"
    assert model.add(cap=model["gamma"] <= 20).solve().status == "optimal"


def test_a_scalar_beside_the_weights_keeps_its_side():
    f, z = co.SignomialVariable("f", [[2.0]], [[1.0]], fit_intercept=False), co.Variable("z")
    result = co.Model({"top": z}, {"above": z >= f.weights + 1, "fit": f([[2.0]]) == 4}).solve()
    assert (result.objective, result.duals["above"]) == pytest.approx((3, 1))


def test_a_pricer_is_held_to_its_own_bound(bupa):
    class Best:
        name = "best"

        def __init__(self, bound):
            self.bound = bound

        def price(self, problem, deadline, rng):
            terms = problem.family.listed()
            return co.Priced(terms[problem.price(terms).argmax()], self.bound)

    model = co.sscr(*bupa, exponents=co.ExponentSet(T=2))
    assert model.solve(pricer=Best(np.inf)).objective == pytest.approx(213.2142, rel=1e-6)
    with pytest.raises(co.DataError, match="claims the bound 0"):
        model.solve(pricer=Best(0.0))


def test_a_conflict_leaves_out_a_normalisation_that_plays_no_part(lev):
    model = co.choquistic(*lev)
    model = model.add(cap=model["mu"].shapley(0) <= 0.3, high=model["gamma"] >= 5, low=model["gamma"] <= 3)
    assert model.conflict() == model.conflict(pricer="pairs") == ["high", "low"]


def test_entries_keep_their_names_when_indexed():
    X, y = co.datasets.load("lev").scaled(), co.datasets.load("lev").y
    model = co.choquistic(X, y)
    caps = model["mu"].shapley()[["rating_3", "rating_2"]] <= pd.Series({"rating_2": 0.1, "rating_3": 0.9})
    shapley = model.add(caps=caps).solve()["mu"].shapley()
    assert shapley["rating_2"] == pytest.approx(0.1, abs=1e-5) and shapley["rating_3"] > 0.11


def test_a_rating_without_weight_does_not_part_its_neighbours():
    X = np.random.default_rng(0).random((24, 3))
    rating = np.argsort(np.argsort(X[:, 0] + X[:, 1:].min(axis=1))) // 6
    kept = rating != 1
    weighted = co.preference_logistic(X, rating, sample_weight=1.0 * kept).solve()
    assert weighted.objective == pytest.approx(co.preference_logistic(X[kept], rating[kept]).solve().objective)


def test_arguments_that_would_be_ignored_or_cannot_fit_are_refused():
    with pytest.raises(co.DataError, match="quantile"):
        co.choquet_regression([[0, 1], [1, 0]], [0, 1], level=0.9)
    with pytest.raises(co.ModelError, match="'b'"):
        co.Variable("b", 2, lower=[1, 2, 3])
    with pytest.raises(co.DataError, match="start"):
        co.Model({"cost": co.Variable("x", lower=0)}).solve(start={"x": 1})


def test_data_that_change_in_place_between_warm_solves_are_read_again():
    X, y = co.datasets.load("bupa").scaled(1, 10), co.datasets.load("bupa").y
    model, result, extra = co.sscr(X, y, exponents=np.vstack([np.eye(6), -np.eye(6)])), None, [0]
    for extra[0] in (20, 20, 0, 5):
        cost = co.TermData(lambda terms: 1 + extra[0] * (terms[:, 2] != 0), 1, 100)
        edited = model.add(budget=co.norm1(model["f"].weights, cost) <= 3)
        result = edited.solve(start=result)
        assert result.objective == pytest.approx(edited.to_cvxpy().solve("HIGHS"))

    A, x, result = sparse.csr_array([[1.0]]), co.Variable("x"), None
    for A.data[0] in (1, 1, 2, 4):
        result = co.Model({"cost": x}, {"floor": A @ x >= 1}).solve(start=result)
        assert result.objective == pytest.approx(1 / A.data[0])


def test_a_stopped_fit_is_monotone_and_no_worse_than_predicting_nothing():
    X = np.random.default_rng(0).random((300, 16))
    y = X[:, :3].mean(axis=1) + 0.1 * np.random.default_rng(1).normal(size=300) > 0.5

    result = co.choquistic(X, y, k=3).solve(callback=lambda record: True)

    assert result.status == "limit"
    assert result.bound <= result.objective <= 300 * np.log(2) + 1e-9
    assert result["mu"].is_monotone()
