"""A model in small units has the optimum of the same model in ordinary ones, times a power of the unit."""

import numpy as np
import pytest

import choquet_opt as co

DATA = co.datasets.planted_capacity(80, 4)
X, CLEAN = np.asarray(DATA.X), np.asarray(DATA.target)
Y = CLEAN + 0.05 * np.random.default_rng(0).normal(size=80)
PAIRS = np.argwhere(CLEAN[:30, None] > CLEAN[:30] + 0.02)
MODELS = {
    "targets": (2, lambda s: co.choquet_regression(X, s * Y, fit_scale=True, fit_intercept=True)),
    "criteria and targets": (2, lambda s: co.choquet_regression(s * X, s * Y)),
    "criteria and targets, absolute": (1, lambda s: co.choquet_regression(s * X, s * Y, loss="absolute")),
    "weights": (1, lambda s: co.choquet_regression(X, Y, k=None, loss="absolute", sample_weight=np.full(80, s))),
    "margin": (1, lambda s: co.preference_margin(s * X, PAIRS)),
    "soft margin": (1, lambda s: co.preference_margin(s * X, PAIRS, k=None, C=0.1)),
}


@pytest.mark.parametrize("unit", [1e-6, 1e-9])
@pytest.mark.parametrize("name", MODELS)
def test_the_optimum_follows_the_unit(name, unit):
    power, build = MODELS[name]
    result = build(unit).solve()

    assert result.status == "optimal"
    assert result.objective / unit**power == pytest.approx(build(1.0).to_cvxpy().solve("CLARABEL"), rel=1e-4)


def test_duals_bounds_and_history_are_in_the_models_units():
    build, seen = MODELS["weights"][1], []
    plain, small = build(1.0).solve(), build(1e-9).solve(callback=seen.append)

    assert small.outcome.master.unit < 1e-6
    assert 1e9 * small.duals["normalized"] == pytest.approx(plain.duals["normalized"], rel=1e-4)
    for value in (small.bound, seen[-1].objective, small.history["objective"].iloc[-1]):
        assert 1e9 * value == pytest.approx(plain.objective, rel=1e-5)


def test_a_second_pass_reports_the_work_of_both():
    seen = []
    result = MODELS["weights"][1](1e-9).solve(callback=seen.append)

    assert result.outcome.master.unit < 1e-6
    assert list(result.history["seconds"]) == [record.seconds for record in seen]
    assert [record.round for record in seen] == list(range(1, len(seen) + 1))
    assert result.timings["master"] == pytest.approx(sum(record.master_seconds for record in seen))
    assert result.timings["compile"] >= 0 and result.timings["recheck"] >= 0
