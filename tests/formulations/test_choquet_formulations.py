"""The other Choquet formulations against plain cvxpy models and kappalab's outputs."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import choquet_opt as co
from tests.benchmarks import baseline_choquet_formulations as plain

RNG = np.random.default_rng(0)
X = RNG.random((80, 4))
CLEAN = 0.5 * X[:, 0] + 0.3 * X[:, 1:3].min(axis=1) + 0.2 * X[:, 2:].max(axis=1)
SCORE = CLEAN + 0.1 * RNG.normal(size=80)
GRADE = np.digitize(SCORE, [0.35, 0.5, 0.65])
WEIGHT = RNG.integers(0, 3, 80).astype(float)


def pairs_by(score):
    ends = np.column_stack([np.arange(80), np.roll(np.arange(80), 1)])
    return np.where((score[ends[:, 0]] > score[ends[:, 1]])[:, None], ends, ends[:, ::-1])


CASES = [
    (co.ordinal_choquistic, plain.ordinal, GRADE, {}),
    (co.ordinal_choquistic, plain.ordinal, 10 * GRADE, {"k": None, "sample_weight": WEIGHT}),
    (co.choquet_regression, plain.regression, SCORE, {"sample_weight": WEIGHT}),
    (co.choquet_regression, plain.regression, 5 * SCORE - 9, {"fit_scale": True, "fit_intercept": True, "k": None}),
    (co.choquet_regression, plain.regression, 3 * SCORE, {"loss": "absolute", "fit_scale": True}),
    (co.choquet_regression, plain.regression, SCORE, {"loss": "quantile", "level": 0.8, "fit_intercept": True}),
    (co.preference_logistic, plain.preference_logistic, pairs_by(SCORE), {"sample_weight": WEIGHT, "k": None}),
    (co.preference_margin, plain.preference_margin, pairs_by(CLEAN), {}),
    (co.preference_margin, plain.preference_margin, pairs_by(SCORE), {"C": 0.05, "sample_weight": WEIGHT}),
    (co.preference_variance, plain.preference_variance, pairs_by(CLEAN), {"margin": 1e-3}),
    (co.sparse_choquistic, plain.sparse_interactions, 1 * (GRADE > 1), {"l1": 0.2}),
    (co.sparse_choquistic, plain.sparse_interactions, 1 * (GRADE > 1), {"l1": 0, "ridge": 0.1}),
]


@pytest.mark.parametrize(("ours", "theirs", "y", "parameters"), CASES, ids=[case[0].__name__ for case in CASES])
def test_optimum_matches_a_plain_model(ours, theirs, y, parameters):
    result = ours(X, y, **parameters).solve()
    assert result.status == "optimal"
    assert result.objective == pytest.approx(theirs(X, y, **parameters).solve("CLARABEL"), rel=2e-6, abs=2e-6)
    assert result["mu"].is_monotone(tolerance=0)


def test_the_ordinal_loss_is_the_likelihood_of_the_classes():
    grades = pd.Series(pd.Categorical.from_codes(GRADE, ["poor", "fair", "good", "best"], ordered=True))
    result = co.ordinal_choquistic(X, grades).solve()
    above = 1 / (1 + np.exp(-result["gamma"] * (result["mu"].choquet(X)[:, None] - result["beta"])))
    chances = -np.diff(above, prepend=1, append=0)
    assert result["loss"] == pytest.approx(-np.log(chances[np.arange(80), GRADE]).sum())


def test_two_ordered_classes_are_choquistic_regression(lev):
    assert co.ordinal_choquistic(*lev).solve().objective == pytest.approx(309.4735, rel=1e-6)


@pytest.mark.parametrize(("k", "error"), [(1, 0.95412122), (2, 0.12752282), (3, 0.12752282)])
def test_kappalab_least_squares(k, error):
    grid = np.array(list(product([0, 0.5, 1], repeat=3)))
    y = 0.6 * np.sqrt(grid[:, 0] * grid[:, 1]) + 0.4 * grid[:, 2] ** 2
    assert co.choquet_regression(grid, y, k=k).solve().objective == pytest.approx(error, abs=1e-6)


@pytest.mark.parametrize("y", [[(3, 0), (0, 4), (4, 1), (1, 2)], [4, 2, 1, 5, 3]], ids=["pairs", "ratings"])
def test_kappalab_minimum_variance(y):
    students = 11 + 7 * np.array([[1, 0, 1, 0, 0], [1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [1, 0, 0, 0, 1], [0, 0, 1, 0, 1]])
    result = co.preference_variance(students, y, margin=1).solve()
    assert_allclose(result["mu"].shapley(), [0.28339, 0.14518, 0.14538, 0.06890, 0.35714], atol=1e-4)
    assert result.objective == pytest.approx(result["mu"].variance())


def test_a_heavy_penalty_on_interactions_leaves_an_additive_capacity(lev):
    result = co.sparse_choquistic(*lev, k=3, l1=100).solve()
    assert result.objective == pytest.approx(326.9989, rel=1e-6)
    assert result["mu"].additivity(1e-6) == 1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: co.ordinal_choquistic(X, np.ones(80)), "one class"),
        (lambda: co.ordinal_choquistic(X, ["low", "high"] * 40), "numbers"),
        (lambda: co.choquet_regression(X, SCORE, loss="hinge"), "loss must"),
        (lambda: co.choquet_regression(X, SCORE, alpha=1), "fit_scale"),
        (lambda: co.preference_logistic(X, [[0, 80]]), "0 to 79"),
        (lambda: co.preference_logistic(X, [[3, 3]]), "row 3 to itself"),
        (lambda: co.preference_margin(X, [[0, 1]], C=0.5), "C >= 1"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(co.DataError, match=message):
        build()
