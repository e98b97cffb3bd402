import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co

PREDICT = "predict m.json new.csv"
QUICK = "-p k=1 -p alpha=0.1 --holdout 0 --save m.json"


@pytest.fixture
def model(run, loans):
    assert run(f"fit choquistic loans.csv -t outcome {QUICK}").status == 0
    return co.load("m.json")


def test_columns_and_levels_match_in_any_order_case_and_spacing(run, loans, model):
    new = loans.assign(rating=loans["rating"].str.upper(), remark="12%").iloc[:, ::-1]
    new.rename(columns={"Annual Income": "annual_income"}).to_csv("new.csv", index=False, sep=";", decimal=",")
    table = run(f"{PREDICT} --explain").csv
    assert table["line"].tolist() == list(range(2, 122))
    assert table["prediction"].tolist() == model.predict(loans).tolist()
    assert np.allclose(table[["probability_bad", "probability_good"]], model.predict_proba(loans), rtol=0, atol=1e-14)
    assert table.filter(like="part_").sum(axis=1).to_numpy() == pytest.approx(model.predict_score(loans))


def test_a_row_with_a_gap_stops_the_command_or_stays_blank(run, loans, model):
    loans.loc[1, "debt"] = np.nan
    loans[:3].to_csv("new.csv", index=False)
    assert "line 3" in (message := run(PREDICT).error) and "--missing blank" in message
    rows = run(f"{PREDICT} --missing blank --json").json
    first, last = model.predict(loans.loc[[0, 2]])
    assert [(row["line"], row["prediction"]) for row in rows] == [(2, first), (3, None), (4, last)]
    loans[1:2].to_csv("new.csv", index=False)
    assert run(f"{PREDICT} --missing blank").out == "line,prediction\n2,\n"


def test_whole_labels_stay_whole_beside_a_blank(run):
    X = pd.DataFrame({"a": np.arange(20) / 7, "b": np.arange(20) % 3})
    co.save(co.ChoquisticClassifier(1, 0.1).fit(X, np.where(X["a"] > 1, 4, -2)), "m.json")
    Path("new.csv").write_text("a,b\n0,1\n?,1\n3,1\n")
    assert [line.split(",")[1] for line in run(f"{PREDICT} --missing blank").out.split()[1:]] == ["-2", "", "4"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda table: table.drop(columns="debt"), "lack 'debt'"),
        (lambda table: table.assign(rating=["low", "top"]), "'top' on line 3"),
        (lambda table: table.assign(debt=["none", "some"]), "'none' on line 2"),
        (lambda table: table.rename(columns={"debt": "Debt", "outcome": "DEBT"}), "could be any of"),
    ],
)
def test_unusable_data_are_refused(run, loans, model, change, said):
    change(loans[:2]).to_csv("new.csv", index=False)
    assert said in run(PREDICT).error


def test_kept_text_is_unchanged_but_inert(run, loans, model):
    loans[:4].assign(code=["007", "=1+1", "-5", "@x"], prediction="old").to_csv("new.csv", index=False)
    assert run(f"{PREDICT} --keep code,prediction --out out.csv").out == ""
    table = pd.read_csv("out.csv", dtype=str)
    assert table["code"].tolist() == ["007", "'=1+1", "-5", "'@x"] and set(table["input_prediction"]) == {"old"}
    assert "would overwrite" in run(f"{PREDICT} --out new.csv").error


def test_a_file_without_a_header_is_matched_only_where_its_layout_is_certain(run, loans):
    whole = loans[["noise", "Annual Income", "debt", "outcome"]]
    whole.to_csv("bare.csv", index=False, header=False)
    run(f"fit choquistic bare.csv -t 4 --ignore 1 {QUICK}")
    expected = co.load("m.json").predict(whole.iloc[:, 1:3].to_numpy()).tolist()
    for columns in (slice(None), slice(1, 3)):
        whole.iloc[:, columns].to_csv("new.csv", index=False, header=False)
        assert run(PREDICT).csv["prediction"].tolist() == expected
    whole.iloc[:, 1:].to_csv("new.csv", index=False, header=False)
    assert "--names" in run(PREDICT).error
    assert run(f"{PREDICT} --names column_2,column_3,y").csv["prediction"].tolist() == expected


def test_a_capacity_and_a_signomial_predict_too(run):
    Path("new.csv").write_text("b,a\n0.5,0.25\n")
    co.save(co.Capacity.from_weights([0.75, 0.25], ["a", "b"]), "m.json")
    assert run(PREDICT).csv["prediction"].tolist() == [0.3125]
    co.save(co.Signomial([[1, -1]], [3], 1, ["a", "b"]), "m.json")
    assert run(PREDICT).csv["prediction"].tolist() == pytest.approx([2.5])


def test_an_ascii_locale_and_a_closed_pipe_do_no_harm(tmp_path):
    co.save(co.Capacity.from_weights([0.5, 0.5], ["a", "b"]), tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("a,b,name\n" + "0,1,東京\n" * 30_000, encoding="utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-m", "choquet_opt", *PREDICT.split(), "--keep", "name"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes) as process:
        lines = [process.stdout.readline().decode() for _ in range(2)]
        process.stdout.close()
        assert lines == ["line,name,prediction\n", "2,東京,0.5\n"] and process.stderr.read() == b""


@pytest.mark.parametrize("levels", [["NA", "EU", "-"], ["a", "A", "b"], ["1.1", "1.10", "01"]])
def test_a_models_own_levels_are_read_as_they_are(run, levels):
    X = pd.DataFrame({"kind": pd.Categorical(levels * 10, levels, ordered=True), "size": np.arange(30) / 7})
    model = co.ChoquetRegressor(1, 0.1, missing="learned").fit(X, X["kind"].cat.codes + X["size"])
    co.save(model, "m.json")
    X.to_csv("new.csv", index=False)
    assert run(PREDICT).csv["prediction"].to_numpy() == pytest.approx(model.predict(X))


def test_an_accent_is_one_however_it_is_stored_and_a_lone_level_is_noted(run, loans):
    ratings = ["bas.", "e\u0301leve\u0301", *loans["rating"].replace({"high": "élevé"})[2:]]
    loans.assign(rating=ratings).to_csv("new.csv", index=False)
    assert "'rating' is 'bas.' only on line 2;" in run(f"fit choquistic new.csv -t outcome {QUICK}").err
    loans.assign(rating=ratings)[1:2].to_csv("new.csv", index=False)
    assert len(run(PREDICT).csv) == 1


def test_a_level_that_an_option_lists_is_no_gap(run, loans):
    loans.replace({"low": "NA", "bad": "-"}).to_csv("new.csv", index=False)
    found = run(f"fit choquistic new.csv -t outcome --classes=-,good --direction rating=NA,medium,high {QUICK} --json")
    assert (found.json["rows"], found.json["classes"]) == (120, ["-", "good"])


def test_the_printed_formula_equals_the_model_where_its_terms_nearly_cancel(run):
    X = pd.DataFrame({"year": np.arange(2000.0, 2021).repeat(2)})
    X.assign(y=(X["year"] - 2010.3) ** 2 / 7).to_csv("new.csv", index=False)
    options = "-p C=100 -p exponents=[[1],[2]] -p big_m=1e7 --holdout 0 --save m.json"
    shown = run(f"fit sc0_regression new.csv -t y {options}").out
    formula = "".join(line for line in shown.partition("f =")[2].splitlines() if line.startswith("  "))
    predicted = co.load("m.json").predict(X)
    assert np.ptp(predicted) > 10 and eval(formula, {"year": X["year"].to_numpy()}) == pytest.approx(
        predicted, abs=1e-3
    )


def test_a_column_of_booleans_is_read_from_its_text(run):
    X = pd.DataFrame({"owner": np.arange(30) % 3 == 0, "size": np.arange(30) / 7})
    model = co.ChoquetRegressor(1, 0.1).fit(X, X["owner"] + X["size"])
    co.save(model, "m.json")
    X.to_csv("new.csv", index=False)
    assert run(PREDICT).csv["prediction"].to_numpy() == pytest.approx(model.predict(X))
