import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import choquet_opt as co
from choquet_opt.study.fingerprint import fingerprint
from tests.study.plugins import Acting, calls, cover, hung_processes, is_gone, wait_until

SCRIPT = """
import signal, sys
import choquet_opt as co
from tests.study.plugins import Acting, cover

signal.signal(signal.SIGINT, signal.default_int_handler)
solver = Acting("stalls_on_seed_2", sys.argv[1] + "/diary")
co.compare({"lp": cover()}, [solver], seeds=range(4), time_limit=50, workers=1, out=sys.argv[1])
"""


def lines(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_study_leaves_no_process_and_goes_on_where_it_stopped(tmp_path, stop):
    command = [sys.executable, "-c", SCRIPT, str(tmp_path)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.DEVNULL) as first:
        hung = hung_processes(tmp_path / "diary")
        wait_until(lambda: co.study.Study.load(tmp_path).pending == 2)
        family = [process.pid for process in psutil.Process(first.pid).children(recursive=True)]
        first.send_signal(getattr(signal, stop))
    assert set(hung) <= set(family)
    wait_until(lambda: all(map(is_gone, family)), 10)
    with (tmp_path / "runs.jsonl").open("a") as file:
        file.write('{"key": "cut sho')
    made = len(calls(tmp_path / "diary"))

    solver = Acting("stalls_on_seed_2", f"{tmp_path}/diary")
    study = co.compare({"lp": cover()}, [solver], seeds=range(4), time_limit=50, workers=1, out=tmp_path)

    assert [seed for _, seed, _ in calls(tmp_path / "diary")[made:]] == ["2", "3"]
    assert study.runs["status"].tolist() == ["optimal"] * 4
    assert co.study.Study.load(tmp_path).runs.equals(study.runs)


def test_a_change_reruns_only_what_it_affects(tmp_path):
    first = {"highs": "highs", "tuned": co.solvers.Highs(presolve="off")}
    co.compare({"a": cover(3), "b": cover(4)}, first, time_limit=5, out=tmp_path)

    second = {"renamed": "highs", "tuned": co.solvers.Highs(presolve="on")}
    study = co.compare({"a": cover(3), "b": cover(5)}, second, time_limit=5, out=tmp_path)

    rerun = {(record["instance"], record["method"]) for record in lines(tmp_path)[4:]}
    assert rerun == {("a", "tuned"), ("b", "renamed"), ("b", "tuned")}
    assert study.runs["method"].tolist() == ["renamed", "tuned"] * 2
    assert study.runs["objective"].tolist() == pytest.approx([7, 7, 13, 13])


def test_stale_and_interrupted_runs_are_made_again_and_failures_on_request(tmp_path):
    def rerun_seeds(**options):
        before = len(lines(tmp_path)) if (tmp_path / "runs.jsonl").exists() else 0
        co.compare({"lp": cover()}, ["highs"], seeds=range(4), time_limit=5, out=tmp_path, **options)
        return sorted(record["seed"] for record in lines(tmp_path)[before:])

    rerun_seeds(workers=1)
    records = lines(tmp_path)
    records[1]["versions"]["highspy"] = "0.1"
    records[2] |= {"status": "crashed", "interrupted": True}
    records[3] |= {"status": "crashed"}
    (tmp_path / "runs.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    assert rerun_seeds() == [1, 2]
    assert rerun_seeds(retry=True) == [3]


@pytest.mark.parametrize(
    "formulation", [co.choquistic, lambda X, y: co.sscr(1 + X, y), lambda X, y: co.sc0_procedure(1 + X, y, C1=1)]
)
def test_a_model_is_known_by_its_content_even_after_a_solve(formulation):
    X, y = co.datasets.planted_capacity(30, 3)
    solved, edited = formulation(X, y), X.copy()
    solved.solve()
    edited.iloc[7, 1] += 1e-6

    assert fingerprint(solved) == fingerprint(formulation(X.copy(), y)) != fingerprint(formulation(edited, y))


@pytest.mark.parametrize("name", ["study.json", "runs.jsonl"])
def test_a_file_that_is_not_ours_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")

    with pytest.raises(co.DataError, match="not a study's plan"):
        co.compare({"lp": cover()}, ["highs"], time_limit=1, out=tmp_path)
    assert (tmp_path / name).read_text() == "{}"
