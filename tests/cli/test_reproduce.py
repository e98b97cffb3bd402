import pandas as pd
import pytest


def test_both_papers_are_printed_written_and_resumed(run, tmp_path):
    command = "reproduce --quick --only lev --only bupa --splits 2 --runs 1 --mip-seconds 0.05 --workers 1"

    first = run(command)

    folder = tmp_path / "reproduction-quick"
    assert first.status == 0
    assert all(text in first.out for text in ("CYD", "0.1340 ± 0.0011", "Table 6", "SC0 by MIP", "had 0.05 s"))
    losses = pd.read_csv(folder / "choquistic/runs.csv")["CR"]
    row = pd.read_csv(folder / "choquistic/table-2.csv").iloc[0]
    assert row["CR ours"] == pytest.approx(losses.mean()) == pytest.approx(0.134, abs=0.03)
    assert row["CR ours s.e."] == pytest.approx(abs(losses[0] - losses[1]) / 2)
    assert (folder / "choquistic-and-signomial.html").read_text(encoding="utf-8").count("<img") == 3

    stored = (folder / "signomial/runs.jsonl").read_bytes()
    again = run(f"{command} --json --quiet")

    assert again.err == ""
    assert again.json["choquistic"]["tables"]["table-2"][0]["CR ours"] == pytest.approx(row["CR ours"])
    assert (folder / "signomial/runs.jsonl").read_bytes() == stored


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("signomial --only esl", 1, "Choose from: breast_cancer"),
        ("--data nowhere", 1, "dbs.csv"),
        ("--mip-seconds 0", 2, "--mip-seconds"),
    ],
)
def test_mistakes_are_caught_before_any_work(run, tmp_path, arguments, code, message):
    outcome = run(f"reproduce {arguments}")
    assert outcome.status == code and message in outcome.err
    assert not list(tmp_path.iterdir())
