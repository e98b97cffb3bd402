"""Scaling the targets, and whatever is measured like them, must not change a fit."""

import numpy as np
import pytest

import choquet_opt as co
from tests.oracles import MAKERS
from tests.oracles.capacities import choquet_regression_case
from tests.oracles.signomials import sscr_regression_case

X, y = (np.asarray(part)[:40] for part in co.datasets.planted_law(terms=2, seed=1)[:2])
POOL = np.random.default_rng(0).uniform(-0.4, 0.4, (6, X.shape[1]))


@pytest.mark.parametrize("solver", [None, "cbc", "clarabel"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_tiny_or_huge_targets_in_a_linear_program(solver, unit):
    whole, scaled = (co.sscr_regression(X, y * s, exponents=POOL).solve(solver) for s in (1.0, unit))
    assert (scaled.status, scaled.objective / unit) == ("optimal", pytest.approx(whole.objective, rel=1e-6))


@pytest.mark.parametrize("solver", [None, "highs"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_tiny_or_huge_targets_under_integers(solver, unit):
    whole, scaled = (
        co.sc0_regression(X, y * s, exponents=POOL, C=1 / s, big_m=100 * s).solve(solver) for s in (1.0, unit)
    )
    assert (scaled.status, scaled.objective) == ("optimal", pytest.approx(whole.objective, rel=1e-6))
    assert whole["f"].n_terms and scaled["f"](X) / unit == pytest.approx(whole["f"](X), rel=1e-5)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("gap", [-1, 1])
def test_rules_in_a_tiny_or_huge_unit_are_met_or_proved_to_conflict(unit, gap):
    fine = co.ExponentSet(T=10)
    for model in (
        co.sscr_regression(X, y * unit, exponents=fine),
        co.sc0_regression(X, y * unit, exponents=fine, C=0.01 / unit, big_m=100 * unit),
    ):
        value = model["f"](X[:1])
        result = model.add(above=value >= 2 * unit, below=value <= (2 + gap) * unit).solve()
        assert result.has_solution if gap > 0 else result.status == "infeasible"


@pytest.mark.parametrize("seed", [703563, 704256, 803379])
def test_huge_features_do_not_hide_a_conflict(seed):
    assert MAKERS[seed % len(MAKERS)](seed, extreme=True).model.solve().status == "infeasible"


def test_one_huge_target_does_not_set_the_unit():
    near, far = (co.sscr_regression(X, np.append(y[:-1], last), exponents=POOL).solve() for last in (1e3, 1e12))
    assert far["f"](X) == pytest.approx(near["f"](X), rel=1e-6)


def test_a_loose_cap_does_not_set_the_unit():
    x, z = co.Variable("x", lower=0, upper=1e12), co.Binary("z")
    assert co.Model({"net": x - 3 * z}, {"link": x >= 2 * z}).solve().objective == pytest.approx(-1)


def test_generated_rows_end_the_unit_of_a_loose_box():
    x = co.Variable("x", 2, lower=-1e10, upper=1e10)

    class Diamond:
        def separate(self, point):
            signs = np.sign(at := point.value(x))
            return signs @ x <= 1 if signs @ at > 1 + 1e-9 else None

    result = co.Model({"cost": 2 * x[0] + x[1]}, {"ball": Diamond()}).solve()
    assert (result.status, result.objective) == ("optimal", pytest.approx(-2))


def test_rounding_error_in_a_huge_score_does_not_refute_a_pricers_bound():
    case = sscr_regression_case(719583, extreme=True)  # features near 1e6, and C = 1e6
    assert case.model.solve().objective == pytest.approx(case.optimum, rel=1e-5)


def test_huge_targets_on_features_as_huge_keep_their_unit():
    case = choquet_regression_case(902190, extreme=True)
    result = case.model.solve()
    assert (result.status, result.objective) == ("optimal", pytest.approx(case.optimum, rel=1e-6))


CRITERIA = (X - 1) / 4
NOISY = CRITERIA @ np.full(X.shape[1], 1 / X.shape[1]) + 0.05 * np.random.default_rng(0).normal(size=len(X))


def least_squares(unit, **options):
    return co.choquet_regression(CRITERIA, NOISY * unit, fit_scale=True, fit_intercept=True, **options)


def huber(unit):
    model = least_squares(unit)
    prediction = model["gamma"] * model["mu"].choquet(CRITERIA) + model["intercept"]
    return model.replace(loss=co.huber(prediction, NOISY * unit, delta=0.03 * unit))


def least_scale(unit):
    model = least_squares(unit)
    return model.replace(loss=model["gamma"]).add(fit=model["loss"].sum() <= 0.2 * unit**2)


def worst_rows(unit):
    model = least_squares(unit)
    return model.replace(loss=co.cvar(model["loss"], 0.3))


def least_weight(unit):
    f = co.SignomialVariable("f", X[:, :3], co.ExponentSet(T=6))
    return co.Model({"l1": co.norm1(f.weights)}, {"fit": co.squared(f(X[:, :3]), NOISY * unit).sum() <= 0.4 * unit**2})


QUADRATIC = {
    "targets": (2, least_squares),
    "criteria and targets": (2, lambda unit: co.choquet_regression(CRITERIA * unit, NOISY * unit)),
    "weights": (1, lambda unit: least_squares(1.0, sample_weight=np.full(len(X), unit))),
    "huber": (2, huber),
    "bounded loss": (1, least_scale),
    "cvar": (2, worst_rows),
    "bounded loss, generated": (1, least_weight),
}


@pytest.mark.parametrize("solver", [None, "clarabel", *{"ecos"} & set(co.solvers.available())])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("name", QUADRATIC)
def test_a_quadratic_loss_in_a_tiny_or_huge_unit(name, unit, solver):
    power, build = QUADRATIC[name]
    result, plain = build(unit).solve(solver), build(1.0).to_cvxpy().solve("CLARABEL")
    assert (result.status, result.objective / unit**power) == ("optimal", pytest.approx(plain, rel=1e-5))


def test_the_dual_of_a_bounded_loss_is_in_the_models_units():
    plain, huge = (least_scale(unit).solve().duals["fit"] for unit in (1.0, 1e6))
    assert plain < 0 and huge * 1e6 == pytest.approx(plain, rel=1e-3)


def test_a_poor_point_of_a_convex_model_is_not_called_converged():
    result = least_squares(1.0).solve(co.solvers.Cvxpy("CLARABEL", tol_gap_abs=10.0, tol_gap_rel=10.0, tol_feas=10.0))
    assert result.objective > 1.1 * least_squares(1.0).solve().objective
    assert result.status == "limit" and "may be poor" in result.message


@pytest.mark.parametrize("solver", [None, "clarabel"])
@pytest.mark.parametrize(("noise", "unit"), [(1e-2, 300), (1e-3, 300), (1e-5, 1e5), (1e-5, 0.01)])
def test_a_loss_bounded_near_a_perfect_fit(noise, unit, solver):
    """The errors that the bound allows are small enough for plain cvxpy once the exact part is taken out."""
    import cvxpy as cp

    clean, errors = CRITERIA.mean(axis=1), np.random.default_rng(0).normal(size=len(X))
    model = co.choquet_regression(CRITERIA, (clean + noise * errors) * unit, k=1, fit_scale=True, fit_intercept=True)
    model = model.replace(loss=model["gamma"]).add(fit=model["loss"].sum() <= 80 * (noise * unit) ** 2)
    step, bias = cp.Variable(X.shape[1]), cp.Variable()
    rules = [cp.sum_squares(CRITERIA @ step + bias - errors) <= 80, noise * step >= -1 / X.shape[1]]
    least = 1 + noise * cp.Problem(cp.Minimize(step.sum()), rules).solve("CLARABEL")

    result = model.solve(solver)
    assert (result.status, result.objective / unit) == ("optimal", pytest.approx(least, rel=2e-6))


def fitted(targets, criteria=CRITERIA, **options):
    return co.choquet_regression(criteria, targets, **{"fit_scale": True, "fit_intercept": True, **options})


def huber_fit(targets):
    model = fitted(targets)
    return model.replace(loss=co.huber(model["gamma"] * model["mu"].choquet(CRITERIA) + model["intercept"], targets))


SPREAD = 20 * NOISY
AT_A_LEVEL = {
    "absolute": lambda level: fitted(SPREAD + level, loss="absolute"),
    "quantile": lambda level: fitted(SPREAD + level, loss="quantile", level=0.8),
    "squared": lambda level: fitted(SPREAD + level),
    "huber": lambda level: huber_fit(SPREAD + level),
    "sscr": lambda level: co.sscr_regression(X, SPREAD + level, exponents=POOL, epsilon=0.1),
    "sc0": lambda level: co.sc0_regression(X, SPREAD + level, exponents=POOL, big_m=100),
    "criteria too": lambda level: co.choquet_regression(20 * CRITERIA + level, SPREAD + level),
    "criteria too, scaled": lambda level: fitted(SPREAD + level, 20 * CRITERIA + level),
    "criteria too, absolute": lambda level: fitted(SPREAD + level, 20 * CRITERIA + level, loss="absolute"),
}


@pytest.mark.parametrize("name", AT_A_LEVEL)
def test_the_level_of_the_targets_changes_no_fit(name):
    plain = AT_A_LEVEL[name](0.0).to_cvxpy().solve("HIGHS" if name == "sc0" else "CLARABEL")
    for level in (1e7, -1e8, 1.7e9):
        result = AT_A_LEVEL[name](level).solve()
        assert result.objective == pytest.approx(plain, rel=2e-6)
        assert result.status == "optimal" or (result.status, level) == ("converged", 1.7e9)  # rounding nears `tol`
    assert AT_A_LEVEL[name](1e12).solve().objective == pytest.approx(plain, rel=1e-3)  # y itself is rounded to 1e-4


def test_small_errors_beside_a_huge_slope():
    gentle, steep = (fitted(SPREAD + slope * CRITERIA[:, 0], loss="absolute") for slope in (1e3, 1e9))
    result = steep.solve()
    assert (result.status, result.objective) == ("optimal", pytest.approx(gentle.to_cvxpy().solve("HIGHS"), rel=1e-6))


@pytest.mark.parametrize("level", [1e4, 1.7e9])
def test_swap_finds_a_law_at_a_level(level):
    law = 3 * X[:, 0] / X[:, 1]
    model = co.sc0_regression(X[:, :3], law + level, exponents=co.ExponentSet(-3, 3, S=6, T=60), big_m=100)
    assert model.solve()["f"].exponents.tolist() == [[1, -1, 0]]


@pytest.mark.parametrize("spread", [1e-5, 1e-7])
def test_a_small_spread_about_a_level_is_not_taken_for_no_signal(spread):
    result = fitted(1 + spread * NOISY).solve()
    assert result.objective / spread**2 == pytest.approx(fitted(NOISY).to_cvxpy().solve("CLARABEL"), rel=1e-4)
    with pytest.warns(co.FitWarning, match="gamma is 0"):
        fitted(1 - spread * CRITERIA.sum(axis=1)).solve()
