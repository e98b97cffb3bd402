import json

import pandas as pd
import pytest

from choquet_opt.cli import main


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["reproduce", *map(str, arguments)])
    return stop.value.code, *capsys.readouterr()


def test_both_papers_are_printed_written_and_resumed(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = ["--splits", 2, "--runs", 1, "--mip-seconds", 0.05, "--workers", 1]
    arguments = ["--quick", "--only", "lev", "--only", "bupa", *sizes]

    code, printed, _ = run(capsys, *arguments)

    folder = tmp_path / "reproduction-quick"
    assert code == 0
    assert all(text in printed for text in ("CYD", "0.1340 ± 0.0011", "Table 6", "SC0 by MIP", "had 0.05 s"))
    losses = pd.read_csv(folder / "choquistic/runs.csv")["CR"]
    row = pd.read_csv(folder / "choquistic/table-2.csv").iloc[0]
    assert row["CR ours"] == pytest.approx(losses.mean()) == pytest.approx(0.134, abs=0.03)
    assert row["CR ours s.e."] == pytest.approx(abs(losses[0] - losses[1]) / 2)
    assert (folder / "choquistic-and-signomial.html").read_text(encoding="utf-8").count("<img") == 3

    stored = (folder / "signomial/runs.jsonl").read_bytes()
    code, printed, progress = run(capsys, *arguments, "--json", "--quiet")

    assert (code, progress) == (0, "")
    assert json.loads(printed)["choquistic"]["tables"]["table-2"][0]["CR ours"] == pytest.approx(row["CR ours"])
    assert (folder / "signomial/runs.jsonl").read_bytes() == stored


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("signomial --only esl", 1, "Choose from: breast_cancer"),
        ("--data nowhere", 1, "dbs.csv"),
        ("--mip-seconds 0", 2, "--mip-seconds"),
    ],
)
def test_mistakes_are_caught_before_any_work(tmp_path, capsys, arguments, code, message):
    status, _, told = run(capsys, *arguments.split(), "--out", tmp_path / "out")
    assert status == code and message in told
    assert not (tmp_path / "out").exists()
