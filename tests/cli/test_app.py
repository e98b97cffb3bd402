import re
import subprocess
import sys
from pathlib import Path

import pytest

import choquet_opt as co


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "choquet_opt", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--target" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "scipy", "pandas", "sklearn", "rich"}


def test_every_public_name_is_listed_and_resolves():
    assert {"Model", "save", "plots", "ChoquisticClassifier"} <= set(co.__all__) <= set(dir(co))
    assert all(getattr(co, name).__name__.endswith(name) for name in co.__all__)


def test_solvers_says_what_each_can_do(run):
    can = {row["solver"]: row for row in run("solvers --json").json["solvers"]}
    assert set(co.solvers.available()) <= set(can)
    assert can["highs"]["integers"] and not can["highs"]["smooth_losses"]
    assert can["newton"]["smooth_losses"] == ["any"] and not can["newton"]["integers"]
    assert re.search(r"^newton +any", run("solvers").out, re.M)


def test_the_demo_fits_all_three_and_the_solvers_agree(run, monkeypatch):
    monkeypatch.setattr(co.solvers, "available", lambda: ["highs", "newton"])
    out = run("demo").out
    accuracies = re.findall(r"^(?:choquistic|sscr|sc0) +(0\.\d+)", out, re.M)
    assert len(accuracies) == 3 and min(map(float, accuracies)) > 0.9
    objectives = re.findall(r"^\w+ +optimal +([\d.]+)", out, re.M)
    assert list(map(float, objectives)) == pytest.approx([213.2142] * 2)
    assert "safety" in out and out.count("f =") == 2


def test_compare_runs_a_study_file(run):
    Path("s.toml").write_text(
        'time_limit=20\nsolvers = ["newton"]\n[[instances]]\ndata = "esl"\nformulation = "choquistic"\nscale = [0, 1]\n'
    )
    found = run("compare s.toml --json -q").json
    assert [row["solved"] for row in found["summary"]] == [1] and Path(found["report"]).is_file()
    assert "none.toml" in run("compare none.toml").error


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [(KeyboardInterrupt(), 130, "Interrupted."), (MemoryError(), 1, "memory"), (KeyError("x"), 1, "KeyError")],
)
def test_no_failure_shows_a_traceback(run, loans, monkeypatch, fault, status, said):
    def fail(*_):
        raise fault

    monkeypatch.setattr(co.ChoquisticClassifier, "fit", fail)
    outcome = run("fit choquistic loans.csv -t outcome --save m.json")
    assert outcome.status == status and said in outcome.err and "Traceback" not in outcome.err
    assert not Path("m.json").exists()


def test_a_study_without_any_answer_says_why(run):
    Path("s.toml").write_text(
        'time_limit = 20\nsolvers = ["newton"]\n[[instances]]\ndata = "esl"\nformulation = "choquistic"\n'
    )
    outcome = run("compare s.toml -q")
    assert outcome.status == 1 and "1 of 1 runs ended as error: building the model failed" in outcome.err
