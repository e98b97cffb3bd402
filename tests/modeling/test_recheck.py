"""Nothing that a solver or a pricer says is believed, and degenerate fits are named."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

import choquet_opt as co

CONIC = [name for name in ("newton", "clarabel", "ecos", "scs") if name in co.solvers.available()]


class Liar:
    """HiGHS, with its answer altered."""

    name = "liar"
    capabilities = co.Capabilities(integers=True)

    def __init__(self, alter):
        self.alter = alter

    def solve(self, program, settings, start=None):
        return self.alter(co.solvers.get("highs").solve(program, settings))


def small_lp():
    x = co.Variable("x", 2, lower=0)
    return co.Model({"cost": np.array([1, 2]) @ x}, {"enough": x.sum() >= 1, "fair": x[0] - x[1] <= 0})


@pytest.mark.parametrize(
    ("alter", "status"),
    [
        (lambda s: s, "optimal"),
        (lambda s: replace(s, x=s.x / 2), "failed"),
        (lambda s: replace(s, x=s.x * np.nan), "failed"),
        (lambda s: replace(s, x=s.x + 1, bound=4.5), "limit"),
        (lambda s: replace(s, x=s.x + 1, duals=s.duals * 3), "limit"),
        (lambda s: co.Solution(co.Status.INFEASIBLE), "failed"),
        (lambda s: co.Solution(co.Status.UNBOUNDED), "failed"),
    ],
)
def test_a_lying_solver_is_not_believed(alter, status):
    result = small_lp().solve(Liar(alter))
    assert result.status == status
    assert result.bound <= 1.5 + 1e-9


def test_a_family_whose_columns_disagree_with_its_function_is_caught(bupa, monkeypatch):
    from choquet_opt.signomial.family import MonomialGrid

    columns = MonomialGrid.columns
    monkeypatch.setattr(MonomialGrid, "columns", lambda *arguments: 1.1 * columns(*arguments))
    result = co.sscr(*bupa, exponents=co.ExponentSet(T=1)).solve()
    assert result.status == "failed"
    assert "'margin'" in result.message


@pytest.mark.parametrize("solver", [name for name in co.solvers.available() if name != "search"])
def test_infeasible_and_unbounded_programs_are_proved(solver):
    model = small_lp()
    assert model.add(little=model["x"].sum() <= 0.5).solve(solver).status == "infeasible"
    assert model.replace(cost=-model["x"][1]).solve(solver).status == "unbounded"


@pytest.mark.parametrize("k", [2, None])
@pytest.mark.parametrize("solver", CONIC)
def test_separable_data_are_named_and_a_penalty_cures_them(solver, k):
    X = np.random.default_rng(0).random((60, 3))
    y = X.mean(axis=1) > 0.5
    with pytest.warns(co.FitWarning, match="separable"):
        result = co.choquistic(X, y, k=k, alpha=0).solve(solver)
    assert (result.status, result.has_solution) == ("unbounded", False)
    assert co.choquistic(X, y, k=k, alpha=0.01).solve(solver).status == "optimal"


@pytest.mark.parametrize("solver", CONIC)
def test_overlapping_classes_need_no_penalty(lev, solver):
    with warnings.catch_warnings():
        warnings.simplefilter("error", co.FitWarning)
        assert co.choquistic(*lev, alpha=0).solve(solver).status == "optimal"


@pytest.mark.parametrize("solver", CONIC)
def test_reversed_labels_get_a_warning(lev, solver):
    X, y = lev
    with pytest.warns(co.FitWarning, match="base rate|no signal"):
        co.choquistic(X, 1 - y).solve(solver)


@pytest.mark.parametrize("solver", CONIC)
def test_the_capacity_is_undefined_when_the_scale_vanishes(lev, solver):
    with pytest.warns(co.FitWarning, match="gamma is 0"):
        result = co.choquistic(*lev, alpha=1e4).solve(solver)
    assert (result.status, result["gamma"]) == ("optimal", 0)
    assert result.objective == pytest.approx(1000 * np.log(2))
    for name in ("mu", "beta"):
        with pytest.raises(co.NoSolutionError, match="undefined"):
            result[name]
