import numpy as np
import pytest

import choquet_opt as co
from tests.oracles.few_terms import feature_selection_case, sc0_case, sc0_regression_case


def regression(big_m, columns):
    """Written by hand, with a row that `search` cannot read. The optimum's weights are below 10."""
    rng = np.random.default_rng(0)
    A = rng.normal(size=(30, columns))
    y = A[:, :3] @ [3, -2, 1] + 0.3 * rng.normal(size=30)
    w, z = co.Variable("w", columns), co.Binary("z", columns)
    rows = {"up": w <= big_m * z, "down": w >= -big_m * z, "either": w[0] + w[1] <= 0.5 + big_m * (1 - z[2])}
    return co.Model(minimize={"loss": co.absolute(A @ w, y).sum(), "terms": 2 * z.sum()}, subject_to=rows)


@pytest.mark.parametrize("solver", [None, "search"])
@pytest.mark.parametrize("big_m", [1e7, 1e9, 1e12])
def test_a_huge_big_m_gives_the_proved_optimum_of_an_ample_one(solver, big_m):
    result = regression(big_m, 6).solve(solver)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(regression(100, 6).solve().objective, rel=1e-6)


def test_the_point_is_still_good_when_the_binaries_are_too_many_to_branch_on(monkeypatch):
    monkeypatch.setattr("choquet_opt.solvers.big_m.MAX_NODES", 3)
    result, best = regression(1e12, 10).solve(), regression(100, 10).solve().objective
    assert result.status == "converged" and "big-M" in result.message
    assert result.bound <= best == pytest.approx(result.objective, rel=1e-6)


def test_rules_that_conflict_are_proved_to_under_a_huge_big_m():
    assert feature_selection_case(139, extreme=True).model.solve().status == "infeasible"


@pytest.mark.parametrize("solver", [None, "highs", "cbc"])
def test_rounding_error_in_large_weights_is_not_charged_as_loss(solver):
    case = feature_selection_case(608, extreme=True)  # weights near 1e4, and C = 1e6
    result = case.model.solve(solver)
    assert (result.status, result.objective) == ("optimal", pytest.approx(case.optimum, rel=1e-6))


def test_a_general_integer_with_a_fractional_bound():
    x, z = co.Variable("x", lower=0, upper=7), co.Integer("z", lower=0, upper=1.5)
    result = co.Model(minimize={"cost": z - x}, subject_to={"link": x <= 1e9 * z}).solve()
    assert (result.status, result.objective) == ("optimal", pytest.approx(-6))


@pytest.mark.parametrize(("make", "seed"), [(sc0_case, 328), (sc0_regression_case, 304), (sc0_regression_case, 420)])
def test_a_big_m_that_would_crash_highs(make, seed):
    case = make(seed, extreme=True)
    assert case.model.solve("highs").objective == pytest.approx(case.optimum, rel=1e-6)
