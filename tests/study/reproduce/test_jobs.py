from functools import partial

import pytest

import choquet_opt as co
from choquet_opt.files import plain
from choquet_opt.study.reproduce.jobs import Jobs, versions
from choquet_opt.study.store import Store


def test_an_edited_formulation_makes_stored_answers_stale(tmp_path, monkeypatch):
    (tmp_path / "formulations").mkdir()
    versions()  # it is cached, so it must see the real package
    monkeypatch.setattr("choquet_opt.study.environment._PACKAGE", tmp_path)
    with Jobs(tmp_path, ".", 1, False) as jobs:
        for source in ("alpha = 1", "alpha = 1", "alpha = 2"):
            (tmp_path / "formulations" / "model.py").write_text(source)
            jobs.run("job", {("a",): partial(plain, 1.5)})

    assert len(Store(tmp_path).read_runs()) == 2


def test_answers_are_kept_and_failures_are_named_and_tried_again(tmp_path):
    work = {("a", 1): partial(plain, 1.5), ("b", 2): partial(plain), ("c", 3): partial(plain, [3])}
    with Jobs(tmp_path, ".", 1, False) as jobs:
        assert jobs.run("first", work) == {("a", 1): 1.5, ("c", 3): [3]}
        assert len(jobs.failures) == 1 and jobs.failures[0].startswith("b / 2: TypeError")

        log = tmp_path / "runs.jsonl"
        log.write_text(log.read_text().replace('"answer": 1.5', '"answer": "stored"')[:-9])  # as after a kill
        assert jobs.run("second", work | {("d", 4): partial(plain, 2.5)}) == {
            ("a", 1): "stored",
            ("c", 3): [3],
            ("d", 4): 2.5,
        }
        assert len(jobs.failures) == 2 and len(Store(tmp_path).read_runs()) == 3

        with pytest.raises(co.ChoquetOptError, match="every job"):
            jobs.run("third", {("b", 2): partial(plain)})
