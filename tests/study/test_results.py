"""Reads format_1/, a stored study with invented figures. It must load in every later version."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.study import Study
from choquet_opt.study.results import SAVED

FOLDER = Path(__file__).parent / "format_1"
SLOW = "_<i>慢</i> $x^$"


@pytest.fixture(scope="module")
def study():
    return Study.load(FOLDER)


@pytest.fixture
def ax():
    return pytest.importorskip("matplotlib.figure").Figure().subplots()


def edited(folder, change):
    shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
    records = change([json.loads(line) for line in (FOLDER / "runs.jsonl").read_text().splitlines()])
    (folder / "runs.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return Study.load(folder)


def test_runs_are_judged_against_each_other_and_the_time_limit(study):
    assert study.runs["status"].tolist() == ["optimal", "converged", "optimal", "wrong", "optimal", "timeout"]
    assert study.runs["solved"].tolist() == [True, True, True, False, False, False]
    assert study.runs["primal_integral"].tolist() == pytest.approx([1, 2 + 2 * 0.5, 2, 10, 10, 10])
    assert study.runs["bound"][1] == -np.inf


@pytest.mark.parametrize(
    ("rival", "own", "status"),
    [
        ({"violation": 1e-4}, {}, "optimal"),
        ({}, {"tolerance": 0.05}, "optimal"),
        ({}, {"status": "converged", "bound": "-inf"}, "converged"),
        ({}, {"status": "converged", "bound": "-inf", "priced": False}, "wrong"),
        ({}, {"status": "limit", "claimed": "limit", "bound": 55.0}, "wrong"),
        ({}, {"status": "limit", "claimed": "limit", "bound": 45.0}, "limit"),
    ],
)
def test_only_a_false_claim_is_wrong(tmp_path, rival, own, status):
    study = edited(tmp_path, lambda records: [records[2] | rival, records[3] | own])

    assert study.runs["status"][1] == status


def test_tables(study):
    summary = study.summary(shift=0)

    assert summary["mean_seconds"].tolist() == pytest.approx([20 ** (1 / 3), 400 ** (1 / 3)])
    assert summary.loc["fast", ["reached", "solved"]].tolist() == [3, 2]
    assert summary.loc[SLOW, ["runs", "solved", "proved", "wrong"]].tolist() == [3, 1, 0, 1]
    assert study.table().to_numpy().tolist() == [[1, 4], [2, np.inf], [np.inf, np.inf]]
    assert np.isnan(study.table("objective").loc["medium", SLOW])
    assert study.profile().reset_index().to_numpy() == pytest.approx(np.array([[1, 2 / 3, 0], [4, 2 / 3, 1 / 3]]))


def test_the_gap_plot_follows_the_history(study, ax):
    times, gaps = study.plot_gap("small", ax=ax).lines[1].get_data()

    assert np.interp([1.5, 3, 5], times, gaps) == pytest.approx([1, 0.5, 0], abs=1e-7)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["fast", SLOW]


def test_the_scaling_plot_marks_unsolved_sizes_at_the_limit(study, ax):
    solved, unsolved, *_ = study.plot_scaling("rows", ax=ax).lines

    assert solved.get_xydata()[:2].tolist() == [[100, 1], [1000, 2]]
    assert unsolved.get_xydata().tolist() == [[10000, 10]]


def test_the_report_is_one_file_that_keeps_names_as_text(study, ax, tmp_path):
    html = study.save(tmp_path).read_text(encoding="utf-8")

    assert [bool(SAVED.fullmatch(file.name)) for file in tmp_path.iterdir()] == [True] * 12
    assert [source[:5] for source in re.findall(r'src="([^"]*)"', html)] == ["data:"] * 4
    assert "<i>" not in html and "&lt;i&gt;慢" in html
    for fact in ("Wrong answers: 1", "killed at the hard deadline", "Example CPU", "highspy 1.16.1"):
        assert fact in html


@pytest.mark.parametrize("kept", [slice(0), slice(5, 6)])
def test_an_unfinished_study_without_any_answer_still_reports(tmp_path, kept):
    study = edited(tmp_path, lambda records: records[kept])

    assert f"{study.pending} runs are still to be made" in study.save(tmp_path).read_text(encoding="utf-8")
    assert study.pending == 6 - len(study.runs) >= 5


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "study.json").write_text('{"format": "choquet-opt study", "version": 2}')

    with pytest.raises(co.DataError, match="version 2"):
        Study.load(tmp_path)


def test_an_unknown_name_lists_the_known_ones(study):
    for call, known in [(study.table, "seconds"), (study.plot_gap, "medium"), (study.plot_scaling, "rows")]:
        with pytest.raises(co.DataError, match=f"'nothing'.*{known}"):
            call("nothing")
