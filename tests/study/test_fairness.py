import sys
import threading
from contextlib import closing

import cloudpickle
import numpy as np
import psutil
import pytest

import choquet_opt as co
from choquet_opt.study import sandbox
from tests.study.plugins import Acting, calls, cover, hung_processes, is_gone, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the misbehaving solvers use the C library")


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    return str(tmp_path_factory.mktemp("fairness") / "diary")


@pytest.fixture(scope="module")
def claims(diary):
    acts = ["honest", "violates", "settles", "admits", "denies", "raises", "allocates", "imports_late", "improves"]
    solvers = [*(Acting(act, diary) for act in [*acts, "counts_threads"]), "newton"]
    return co.compare({"lp": cover(), "mip": cover(integer=True)}, solvers, time_limit=30, workers=1)


def rows(study, method):
    return study.runs[study.runs["method"] == method]


def test_an_honest_solver_is_solved_and_timed(claims):
    runs = rows(claims, "honest")

    assert runs["status"].tolist() == ["optimal"] * 2 and runs["solved"].all()
    assert runs["objective"].tolist() == runs["bound"].tolist() == pytest.approx([7, 7])
    assert (runs["seconds"] >= runs["seconds_master"]).all() and (runs["seconds_master"] > 0).all()


@pytest.mark.parametrize(
    ("liar", "reason"),
    [("violates", "claimed optimal, but"), ("settles", "optimal at 154, .* at 7"), ("denies", "claimed infeasible")],
)
def test_a_liar_is_wrong_and_not_fast(claims, liar, reason):
    runs = rows(claims, liar)

    assert runs["status"].tolist() == ["wrong"] * 2
    assert runs["reason"].str.contains(reason).all()
    assert claims.summary().loc[liar, ["solved", "mean_seconds", "primal_integral"]].tolist() == pytest.approx(
        [0, 30, 30]
    )
    assert claims.profile()[liar].max() == 0


def test_a_heuristic_that_claims_nothing_is_unsolved_but_not_wrong(claims):
    assert rows(claims, "admits")[["status", "solved"]].to_numpy().tolist() == [["converged", False]] * 2


def test_an_exception_and_an_incapable_solver_are_rows_with_reasons(claims):
    assert rows(claims, "raises")["reason"].str.startswith("ZeroDivisionError: no pivot (plugins.py, line").all()
    assert rows(claims, "newton")["status"].tolist() == ["optimal", "unsupported"]
    assert "'newton' cannot handle" in rows(claims, "newton")["reason"].iloc[1]


def test_threads_are_fixed(claims):
    assert rows(claims, "counts_threads")["reason"].str.startswith("RuntimeError: {1} ").all()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere memory is only sampled")
def test_peak_memory_belongs_to_one_run(claims):
    assert rows(claims, "allocates")["peak_memory_mb"].between(35, 60).all()
    assert rows(claims, "improves")["peak_memory_mb"].max() < 20


def test_a_run_that_imports_is_timed_again(claims, diary):
    made = [name for name, *_ in calls(diary)]

    assert made.count("imports_late") == made.count("settles") + 1


def test_an_integer_solver_is_credited_with_its_early_point(claims):
    steps = claims.history[claims.history["run"] == rows(claims, "improves").index[1]]

    assert steps["objective"].iloc[[0, -1]].tolist() == [154, 7]
    assert steps["seconds"].is_monotonic_increasing


def test_runs_on_a_tiny_objective_are_judged_in_its_own_unit():
    X = co.datasets.planted_capacity(20, 2).X
    tiny = co.choquet_regression(X, X.mean(axis=1) + 0.05, k=1, loss="absolute", sample_weight=np.full(20, 1e-8))
    runs = co.compare({"tiny": tiny}, ["highs", Acting("any_vertex")], time_limit=30, workers=1).runs

    assert 0 < runs["objective"][0] < runs["objective"][1] / 1.01 < 1e-6
    assert runs["reached"].tolist() == [True, False] and runs["primal_integral"][1] > 0.3


def test_a_crash_a_hang_and_a_hog_lose_nothing_and_leave_nothing(tmp_path):
    before, diary = psutil.Process().children(recursive=True), str(tmp_path / "diary")
    solvers = [Acting(act, diary) for act in ("crashes", "hangs", "hogs", "honest")]
    runs = co.compare({"lp": cover()}, solvers, time_limit=1, memory_limit=100, workers=2).runs

    assert runs["status"].tolist() == ["crashed", "timeout", "memory", "optimal"]
    assert "signal 11" in runs["reason"][0] and "3.1 s" in runs["reason"][1] and "100 MB" in runs["reason"][2]
    assert all(map(is_gone, hung_processes(diary)))
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_building_happens_in_a_worker_and_may_fail(capfd):
    X, y = co.datasets.load("bupa").scaled(1, 10), co.datasets.load("bupa").y
    models = {
        "bupa": co.study.Instance(co.sscr, X, y, {"C": 1, "exponents": co.ExponentSet(T=2)}),
        "negative": co.study.Instance(co.sscr, -X, y),
    }
    generations = [None, co.Generation(columns_per_round=1)]
    study = co.compare(models, ["highs"], pricers=["enumerate"], generations=generations, time_limit=30)
    rounds = study.history.groupby("run").size()

    assert study.runs["method"][1] == "highs + enumerate + columns_per_round=1"
    assert study.runs["status"].tolist() == ["optimal", "optimal", "error", "error"]
    assert study.runs["objective"][:2].tolist() == pytest.approx([213.2142] * 2, rel=1e-6)
    assert rounds[1] > rounds[0]
    assert "building the model failed: " in study.runs["reason"][2] and "mcv" in study.runs["reason"][2]
    assert study.instances.loc["bupa", ["rows", "features", "C"]].tolist() == [345, 6, 1]
    assert study.runs["build_seconds"][0] > 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": [cover()]}, "dict from names"),
        ({"models": {"f": cover}}, "must be a Model"),
        ({"solvers": []}, "solvers is empty"),
        ({"solvers": ["hihgs"]}, "'hihgs' is unknown"),
        ({"solvers": [Acting("a"), Acting("a", "b")]}, "named 'a'"),
        ({"solvers": [Acting("a", threading.Lock())]}, "cannot be sent"),
        ({"pricers": ["descent"]}, "unknown pricer"),
        ({"generations": ["plain"]}, "co.Generation"),
        ({"seeds": 3}, "seeds must list"),
        ({"seeds": [1, 1]}, "seeds must list"),
        ({"time_limit": None}, "time_limit"),
        ({"time_limit": float("inf")}, "time_limit"),
        ({"tol": 2}, "tol"),
        ({"workers": 0}, "workers"),
        ({"dask": 8786}, "[dD]ask"),
    ],
)
def test_a_bad_argument_is_refused_before_any_work(change, message):
    with pytest.raises(co.ChoquetOptError, match=message):
        co.compare(**{"models": {"lp": cover()}, "solvers": ["highs"], "time_limit": 1} | change)


def test_an_idle_worker_is_closed_and_replaced(monkeypatch):
    monkeypatch.setattr(sandbox, "_IDLE_SECONDS", 0.05)
    with closing(sandbox.Sandboxes(1, None, 1)) as sandboxes:
        job = cloudpickle.dumps(lambda stopwatch: __import__("os").getpid())
        first = sandboxes.run(job).value
        wait_until(lambda: is_gone(first), 10)
        assert sandboxes.run(job).value not in (first, None)


def test_solvers_with_different_defaults_are_held_to_one_gap(claims):
    study = co.compare({"lp": cover()}, ["highs", "scs"], time_limit=30, workers=1)
    assert (study.settings["tol"], claims.settings["tol"]) == (1e-4, None) and study.runs["solved"].all()
