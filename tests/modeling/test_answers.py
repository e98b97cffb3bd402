"""Duals, slacks, conflicts, ranges and warm starts."""

from itertools import pairwise

import numpy as np
import pytest

import choquet_opt as co

CONIC = [name for name in ("newton", "clarabel", "ecos", "scs") if name in co.solvers.available()]
COARSE = co.ExponentSet(T=2)


def assert_between_differences(build, at, dual, step=1e-3):
    middle = build(at).solve().objective
    slopes = [(build(at + h).solve().objective - middle) / h for h in (-step, step)]
    assert abs(dual) > 0.05
    assert min(slopes) - 2e-3 * abs(dual) <= dual <= max(slopes) + 2e-3 * abs(dual)


@pytest.mark.parametrize("solver", CONIC)
@pytest.mark.parametrize(
    ("rule", "at"),
    [
        (lambda m, t: m["mu"].shapley(1) <= t, 0.3),
        (lambda m, t: m["mu"].shapley(2) >= t, 0.3),
        (lambda m, t: m["mu"]([0, 1]) == t, 0.5),
        (lambda m, t: co.between(t, m["beta"], 0.95), 0.8),
        (lambda m, t: m["gamma"] <= t, 5.0),
        (lambda m, t: -co.norm1(m["gamma"] * m["mu"].moebius()) >= t, -8.0),
    ],
)
def test_capacity_duals_are_derivatives_of_the_optimum(lev, solver, rule, at):
    model = co.choquistic(*lev)

    def build(limit):
        return model.add(rule=rule(model, limit))

    assert_between_differences(build, at, build(at).solve(solver).duals["rule"])


@pytest.mark.parametrize("solver", [name for name in co.solvers.available() if name != "search"])
def test_duals_under_generation_lie_between_the_one_sided_differences(bupa, solver):
    model = co.sscr(*bupa, exponents=COARSE)

    def build(limit):
        return model.add(rule=model["f"].derivative(0, np.full((1, 6), 3.0)) >= limit)

    assert_between_differences(build, 0.2, build(0.2).solve(solver).duals["rule"], step=1e-2)


def test_the_dual_belongs_to_the_side_that_was_written_on_the_right():
    gamma, x = co.Scale("gamma"), co.Variable("x")
    model = co.Model({"cost": 2 * x}, {"above": x + 0 >= gamma, "fixed": gamma == 3})
    assert dict(model.solve().duals) == pytest.approx({"above": 2, "fixed": 2})


def test_slacks_and_the_table_of_what_binds(lev):
    model = co.choquistic(*lev)
    result = model.add(cap=model["mu"].shapley() <= 0.35).solve()
    np.testing.assert_allclose(result.slacks["cap"], 0.35 - result["mu"].shapley(), atol=1e-9)
    assert result.slacks["threshold"] == pytest.approx(min(result["beta"], 1 - result["beta"]))
    table = result.binding()
    assert table.loc["cap", ["rows", "binding"]].tolist() == [4, np.sum(result["mu"].shapley() > 0.34999)]
    assert table.loc["cap", "largest_dual"] < -1
    assert table.loc["threshold", "binding"] == 0
    with pytest.raises(co.NoSolutionError, match="absorbs"):
        result.duals["monotone"]


@pytest.mark.parametrize("k", [1, 2, None])
@pytest.mark.parametrize("solver", CONIC)
def test_contradictory_importances_are_infeasible_and_the_conflict_is_minimal(lev, solver, k):
    model = co.choquistic(*lev, k=k)
    mu = model["mu"]
    result = model.add(first=mu.shapley(0) >= 0.7, harmless=mu.orness() <= 0.9, second=mu.shapley(1) >= 0.7).solve(
        solver
    )
    assert result.status == "infeasible"
    assert result.conflict() == ["monotone", "normalized", "first", "second"]
    with pytest.raises(co.NoSolutionError, match="infeasible"):
        result["mu"]


def test_a_conflict_on_a_signomial_holds_over_the_whole_family(bupa):
    model = co.sscr(*bupa, exponents=co.ExponentSet(0, 1, 1, 3))
    f, point = model["f"], np.full((1, 6), 2.0)
    model = model.add(positive=f.weights >= 0, level=f(point) == 0, falls=f.derivative(0, point) <= -1)
    assert model.conflict() == ["positive", "falls"]
    assert model.drop("falls").conflict() == []


def test_range_shows_what_the_data_leave_open():
    """Criteria 0 and 1 are the same column, so only the sum of their weights is determined."""
    rng = np.random.default_rng(0)
    X = rng.random((200, 3))
    X[:, 1] = X[:, 0]
    model = co.choquistic(X, X[:, 0] + X[:, 2] + 0.3 * rng.normal(size=200) > 1, k=1)
    result = model.solve()
    third = result["mu"].shapley(2)
    least, greatest = result.range(model["mu"].shapley())
    np.testing.assert_allclose(least, [0, 0, third], atol=1e-5)
    np.testing.assert_allclose(greatest, [1 - third, 1 - third, third], atol=1e-5)


@pytest.mark.parametrize("k", [2, None])
def test_each_end_of_a_range_uses_up_the_slack(lev, k):
    model = co.choquistic(*lev, k=k)
    result, share = model.solve(), model["mu"].shapley(0)
    for end in result.range(share, slack=0.01):
        assert model.add(pin=share == end).solve("clarabel").objective == pytest.approx(
            1.01 * result.objective, rel=1e-5
        )


def test_a_range_prices_new_terms(bupa):
    model = co.sscr(*bupa, exponents=COARSE)
    result, value = model.solve(), model["f"](np.full((1, 6), 9.0))
    for end in result.range(value, slack=0.02):
        assert model.add(pin=value == end).solve().objective == pytest.approx(1.02 * result.objective, rel=1e-6)


def test_a_path_gives_the_cold_answers_in_fewer_rounds(bupa):
    def build(C):
        return co.sscr(*bupa, C=C, exponents=co.ExponentSet(T=4))

    values = np.geomspace(0.5, 2, 5)
    warm, cold = co.path(build, values), [build(C).solve() for C in values]
    assert [r.objective for r in warm] == pytest.approx([r.objective for r in cold], rel=1e-6)
    assert sum(len(r.history) for r in warm) < sum(len(r.history) for r in cold)
    assert sum(r.iterations for r in warm) < sum(r.iterations for r in cold)


def test_any_result_may_start_any_model(lev, bupa):
    full = co.choquistic(*lev, k=None).solve()
    assert co.choquistic(*lev, k=2).solve(start=full).objective == pytest.approx(309.4735, rel=1e-6)
    fine = co.sscr(*bupa, exponents=co.ExponentSet(T=3)).solve(start=full)
    assert co.sscr(*bupa, exponents=COARSE).solve("clarabel", start=fine).objective == pytest.approx(213.2142, rel=1e-6)


def test_a_stopped_solver_keeps_the_start_it_was_given(bupa):
    class Empty:
        name, capabilities = "empty", co.Capabilities(integers=True)

        def solve(self, program, settings, start=None):
            return co.Solution(co.Status.LIMIT)

    model = co.sc0(*bupa, exponents=co.ExponentSet(T=1), big_m=10, C=0.1)
    result = model.solve(Empty(), start=model.solve())
    assert result.status == "limit"
    assert result.objective == pytest.approx(26.16393, rel=1e-6)


def test_a_path_shares_its_matrices_only_where_the_data_are_the_same():
    data = co.datasets.planted_capacity(200, 4, seed=1)
    X, y = data.X.to_numpy(), np.asarray(data.y)
    nudged = X.copy()
    nudged[7, 2] = 1 - nudged[7, 2]
    steps = [(X, y, 3.0), (X, y, 1.0), (X, y, 0.1), (nudged, y, 0.1), (nudged, np.roll(y, 1) | y, 0.1)]

    def build(step):
        return co.choquistic(step[0], step[1], alpha=step[2])

    results = co.path(build, steps)

    matrices = [result.outcome.master.program.curves[0].matrix for result in results]
    assert [a is b for a, b in pairwise(matrices)] == [False, True, False, False]
    for step, result in zip(steps, results, strict=True):
        assert (result.status, result.objective) == ("optimal", pytest.approx(build(step).solve("clarabel").objective))


def test_a_linear_goal_under_a_bound_on_the_loss_does_not_run_away():
    data = co.datasets.planted_capacity(200, 4, seed=3)
    fit = co.choquistic(data.X, data.y).solve()
    model, steps = fit.model.add(near=fit.model["loss"].sum() <= 1.01 * fit.objective).drop("loss", "penalty"), 0
    for entry, value in zip(model["mu"].shapley(), fit["mu"].shapley(), strict=True):
        result = model.add(goal=model["gamma"] * (entry - value)).solve()
        assert result.status == "optimal"
        assert result.objective < 0
        steps += result.iterations
    assert steps < 200
