"""Every file under models/ runs, and does what it says."""

import runpy
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.testing import check_pricer

MODELS = Path(__file__).parents[1] / "models"
FILES = sorted(str(path.relative_to(MODELS)) for path in MODELS.glob("*/*.py"))


def load(name):
    return runpy.run_path(str(MODELS / name))


def scaled(name, *interval):
    data = co.datasets.load(name)
    return data.scaled(*interval), data.y


@pytest.mark.parametrize("name", FILES)
def test_file_runs_and_reports_a_solution(name, capsys):
    assert callable(runpy.run_path(str(MODELS / name), run_name="__main__")["build"])
    printed = capsys.readouterr().out
    assert "optimal at" in printed or "converged at" in printed


def test_expert_rules_hold_and_cost_something():
    X, y = scaled("lev")
    result = load("choquistic/expert_rules.py")["build"](X, y).solve()
    assert result["mu"].shapley().max() <= 0.35 + 1e-6
    assert result["mu"].interaction([0, 1]) >= 0.1 - 1e-6
    assert result.objective > 309.4735 + 1


def test_groups_get_nearly_equal_utility():
    X, y = scaled("lev")
    groups = X.iloc[:, 1].to_numpy() > 0.5
    utility = (
        load("choquistic/cvar_parity.py")["build"](X, y, groups=np.where(groups, "f", "m")).solve()["mu"].choquet(X)
    )
    assert abs(utility[groups].mean() - utility[~groups].mean()) == pytest.approx(0.1, abs=1e-5)


def test_budgets_hold():
    X, y = scaled("bupa", 1, 10)
    assert load("sc0/term_budget.py")["build"](X, y, exponents=co.ExponentSet(T=2)).solve()["f"].n_terms == 2
    in_use = (
        load("sc0/feature_budget.py")["build"](X, y, features=2, exclusive=[2, 3]).solve()["f"].exponents.any(axis=0)
    )
    assert 1 <= in_use.sum() <= 2
    assert not (in_use[2] and in_use[3])


def test_a_pricer_of_under_thirty_lines_nearly_matches_ascent():
    own = load("sscr/own_pricer.py")
    source = (MODELS / "sscr/own_pricer.py").read_text(encoding="utf-8")
    assert source.split("class ")[1].split("\n\n\n")[0].count("\n") < 30
    result = own["build"](*scaled("bupa", 1, 10)).solve(pricer=own["RandomSteps"](100))
    assert result.status == "converged"
    assert result.objective == pytest.approx(211.7963, rel=2e-3)

    problems = []
    coarse = own["build"](*scaled("bupa", 1, 10), exponents=co.ExponentSet(T=4))
    coarse.solve(callback=lambda round: problems.extend(round.problems))
    check_pricer(own["RandomSteps"](4), problems)


def test_threshold_rules_match_lpboost_with_every_rule_listed():
    X, y = co.datasets.load("heart")
    values = X.to_numpy(dtype=float)
    votes = np.column_stack([2.0 * (column > cut) - 1 for column in values.T for cut in np.unique(column)[:-1]])
    w, b = cp.Variable(votes.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(2 * y.to_numpy() - 1, votes @ w + b)))
    expected = cp.Problem(cp.Minimize(cp.norm1(w) + 0.1 * loss)).solve("CLARABEL")

    result = load("sscr/threshold_rules.py")["build"](X, y).solve()

    assert result.status == "optimal"
    assert result.objective == pytest.approx(expected, rel=1e-6)
    assert len(result.columns) < votes.shape[1]
