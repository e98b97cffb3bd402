import base64
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co

MODELS = Path(__file__).parents[2] / "models"
QUICK = "-t outcome -p k=1 -p alpha=0.1 --holdout 0 --json"
FIT = f"fit choquistic loans.csv {QUICK}"
SIGNOMIAL = "loans.csv -t outcome --ignore noise -p C=1 -p exponents.T=1 --holdout 0 --json"


def importances(found):
    return {row["column"]: row["importance"] for row in found["importances"]}


def test_the_command_fits_what_the_estimator_fits(run, loans):
    found = run(f"{FIT} --classes BAD,good --direction Rating=low,medium,high --save m.json").json

    directions = {"rating": ["low", "medium", "high"]}
    expected = co.ChoquisticClassifier(1, 0.1, classes=["bad", "good"], directions=directions)
    expected.fit(loans.drop(columns="outcome"), loans["outcome"])
    assert importances(found) == pytest.approx(expected.capacity_.shapley().to_dict())
    assert found["settings"]["formulation"] == "shrunk_choquistic"
    assert co.load("m.json").directions_["debt"] == "falling"


def test_held_out_rows_reach_no_part_of_the_second_fit(run, loans, monkeypatch):
    seen, fit = [], co.ChoquisticClassifier.fit
    monkeypatch.setattr(co.ChoquisticClassifier, "fit", lambda self, X, y: seen.append((self, X)) or fit(self, X, y))

    found = run("fit choquistic loans.csv -t outcome -p k=1 --json").json

    (final, everything), (second, training) = seen
    assert second is not final and second.alpha == "auto" and len(everything) == 120
    test = loans.set_axis(loans.index + 2).drop(training.index)
    assert len(test) == found["held_out_rows"] == 30
    ours, logistic, constant = found["held_out"]
    assert ours["accuracy"] == pytest.approx(np.mean(second.predict(test) == test["outcome"]))
    assert constant["accuracy"] == pytest.approx(test["outcome"].value_counts(normalize=True).max())
    assert logistic["accuracy"] > 0.8


def test_the_model_survives_too_few_rows_to_hold_out(run, loans):
    loans[:10].to_csv("loans.csv", index=False)
    found = run("fit choquistic loans.csv -t outcome -p k=1 -p alpha=1 --json --save m.json").json
    assert found["held_out"] is None and "no held-out figures" in found["warnings"][-1]
    assert Path("m.json").exists()


def test_a_regression_prints_the_law(run):
    x = np.random.default_rng(0).uniform(1, 5, (60, 2))
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": 3 * x[:, 0] / x[:, 1]}).to_csv("law.csv", index=False)
    options = "-t y -p exponents.T=1 -p exponents.S=2 -p C=10"
    assert "3 * a * b**-1" in run(f"fit sscr_regression law.csv {options}").out
    assert "fit sscr_regression" in run("fit sscr law.csv -t y").error


def test_a_bundled_set_hides_its_other_outcome(run):
    for target, classes in (("", 2), ("-t target", 5)):
        found = run(f"fit choquistic lev {target} -p k=1 -p alpha=1 --holdout 0 --json").json
        assert set(importances(found)) == set(co.datasets.load("lev").X) and len(found["classes"]) == classes


@pytest.mark.parametrize("model", ["choquistic", "choquet_regression"])
def test_the_formulation_that_a_fit_names_gives_that_fit_again(run, model):
    first = run(f"fit {model} esl -p k=1 --holdout 0 --json").json
    again = run(f"fit {first['settings']['formulation']} esl -p k=1 --holdout 0 --json").json
    assert first["settings"]["formulation"] == f"shrunk_{model}"
    assert (again["target"], importances(again)) == (first["target"], importances(first))


def test_a_formulation_for_two_classes_or_more_gets_two_unless_told(run):
    Path("own.py").write_text(
        "import choquet_opt as co\ndef build(X, y):\n    return co.shrunk_choquistic(X, y, k=1)\n"
    )
    for target, classes in (("", 2), ("-t target", 5)):
        assert len(run(f"fit own.py lev {target} --holdout 0 --json").json["classes"]) == classes


def test_columns_go_by_position_without_a_header(run, loans):
    loans.to_csv("bare.data", index=False, header=False)
    found = run("fit choquistic bare.data -t -1 --ignore 3,4 -p k=1 -p alpha=1 --holdout 0 --json").json
    assert (found["target"], set(importances(found))) == ("column_5", {"column_1", "column_2"})
    assert set(importances(run(f"fit choquistic bare.data {QUICK} --names a,b,c,d,outcome").json)) == set("abcd")


def test_positive_makes_two_classes(run, loans):
    for target, positive, count in (
        ("debt", ">=5", (loans["debt"] >= 5).sum()),
        ("rating", "HIGH,medium", (loans["rating"] != "low").sum()),
    ):
        found = run(f"{FIT} -t {target} --positive {positive}").json
        assert found["classes"] == ["no", "yes"] and f"({count} rows)" in found["notes"][-1]


def test_a_gap_is_refused_with_its_line_until_an_option_says_what_to_do(run, loans):
    loans.loc[4, "debt"], loans.loc[9, "outcome"] = np.nan, np.nan
    Path("loans.csv").write_text("Loans of 2024\n\n" + loans.to_csv(index=False))
    assert re.search("'outcome' .* line 13.*--missing drop", run(FIT).error)
    dropped = run(f"{FIT} --missing drop -q")
    assert dropped.json["rows"] == 118 and "line 8 (and 1 more)" in dropped.err
    assert run(f"{FIT} --missing learned").json["rows"] == 119
    assert "--missing drop" in run(f"fit sscr {SIGNOMIAL} --missing learned").error


@pytest.mark.parametrize(
    ("name", "values", "cure"),
    [
        ("customer", [f"name {i}" for i in range(120)], "--categories"),
        ("customerId", np.arange(120) ** 2, "--numeric"),
        ("row", np.arange(120)[::-1], "--numeric"),
        ("share", [f"{i % 7}%" for i in range(120)], "--categories"),
    ],
)
def test_a_doubtful_column_needs_a_decision(run, loans, name, values, cure):
    loans.assign(**{name: values}).to_csv("loans.csv", index=False)
    message = run(FIT).error
    assert repr(name) in message and "--ignore" in message and cure in message
    assert name not in importances(run(f"{FIT} --ignore {name}").json)
    assert name in importances(run(f"{FIT} {cure} {name}").json)


def test_weights_count_as_repeated_rows(run, loans):
    weights = np.arange(120) % 3 + 1
    loans.assign(w=weights).to_csv("weighted.csv", index=False)
    loans.loc[loans.index.repeat(weights)].to_csv("loans.csv", index=False)
    found = run(f"fit choquistic weighted.csv {QUICK} --weights w").json
    assert importances(found) == pytest.approx(importances(run(FIT).json), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("-t outcom", "Did you mean 'outcome'"),
        ("--direction rating=rising", "directions is --direction COLUMN=HOW"),
        ("--direction rating=low,high", "'medium' on line"),
        ("--classes bad,fair", "which --classes does not list"),
        ("--solver cbc", "Installed solvers that can"),
        ("-p gamma=1", "--param takes alpha"),
        ("-p solver=ecos", "use --solver"),
        ("--separator ;;", "separator is --separator"),
        ("--positive fair", "'good'"),
        ("--numeric rating", "on line 2"),
        ("--save loans.csv", "would overwrite loans.csv"),
        ("--save other.xlsx", "does not write .xlsx"),
        ("--save a --report ./a", "which --save writes"),
        ("--save .", "is a folder"),
        ("--report nowhere/r.html", "no folder nowhere"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(run, loans, options, said):
    before = Path("loans.csv").read_bytes()
    assert said in run(f"{FIT} {options}").error
    assert [(file.name, file.read_bytes()) for file in Path().iterdir()] == [("loans.csv", before)]


def test_a_message_keeps_the_users_own_words(run, loans):
    loans.rename(columns={"debt": "time_limit", "noise": "leave it out"}).to_csv("loans.csv", index=False)
    message = run(f"{FIT} --ignore none").error
    assert "'time_limit', 'leave it out', 'rating'" in message and "--time-limit" not in message


def test_a_link_to_the_input_is_not_overwritten(run, loans):
    Path("m.json").symlink_to("loans.csv")
    assert "would overwrite" in run(f"{FIT} --save m.json").error


def test_an_ambiguous_name_is_refused(run, loans):
    loans.rename(columns={"noise": "DEBT"}).to_csv("loans.csv", index=False)
    assert "spell it exactly" in run(f"{FIT} --ignore Debt").error
    assert "debt" in importances(run(f"{FIT} --ignore DEBT").json)


def test_absent_matplotlib_is_reported_before_the_fit(run, loans, monkeypatch):
    monkeypatch.setattr("choquet_opt.plots.axes.find_spec", lambda name: None)
    outcome = run(f"{FIT} --report r.html")
    assert "pip install matplotlib" in outcome.error and "Fitting" not in outcome.err


def test_the_report_has_the_figures_and_names_stay_text(run, loans):
    pytest.importorskip("matplotlib")
    loans.rename(columns={"debt": "<b>[/x]$_{$"}).to_csv("loans.csv", index=False)
    outcome = run("fit choquistic loans.csv -t outcome -p k=1 -p alpha=1 --resamples 3 --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<b>[/x]$_{$" in outcome.out and "<b>" not in page and "logistic regression" in page
    assert b"95% intervals" in base64.b64decode(re.search('base64,(.*?)"', page)[1])


def test_a_model_file_reaches_the_fit_with_its_parameters_and_extras(run, loans):
    loans.assign(member=np.where(np.arange(120) < 40, "yes", "no")).to_csv("loans.csv", index=False)
    Path("mine.py").write_text(
        "import choquet_opt as co\n"
        "def build(X, y, *, share, groups):\n"
        "    assert groups.dtype == bool and 'member' not in X\n"
        "    model = co.choquistic(X, y)\n"
        "    return model.add(rule=model['mu'].shapley('noise') >= share)\n"
    )
    line = "fit mine.py loans.csv -t outcome --holdout 0 --json --extra groups=member"
    assert importances(run(f"{line} -p share=0.3").json)["noise"] == pytest.approx(0.3, abs=1e-4)
    assert "--param" in run(line).error


@pytest.mark.parametrize(
    ("formulation", "options", "estimator"),
    [
        ("choquet_regression(X, y)", "-t debt", "ChoquetRegressor"),
        ("ordinal_choquistic(X, y)", "-t rating --classes low,medium,high", "ChoquisticClassifier"),
        ("sscr(X, y, exponents=co.ExponentSet(T=1))", "-t outcome", "SignomialClassifier"),
        ("sscr_regression(X, y, exponents=co.ExponentSet(T=1))", "-t debt", "SignomialRegressor"),
    ],
)
def test_the_estimator_follows_from_what_a_file_builds(run, loans, formulation, options, estimator):
    Path("mine.py").write_text(f"import choquet_opt as co\ndef build(X, y):\n    return co.{formulation}\n")
    assert run(f"fit mine.py loans.csv {options} --holdout 0 --json").json["settings"]["estimator"] == estimator


def test_a_file_that_takes_any_target_is_not_guessed_at_on_two_values(run, loans):
    Path("mine.py").write_text(
        "import choquet_opt as co\n"
        "def build(X, y):\n"
        "    f = co.SignomialVariable('f', X, co.ExponentSet(T=1))\n"
        "    return co.Model({'l1': co.norm1(f.weights), 'loss': co.positive_part(1 - (2 * y - 1) * f(X)).sum()})\n"
    )
    loans.assign(outcome=1 * (loans["outcome"] == "good")).to_csv("loans.csv", index=False)
    assert "task=" in run("fit mine.py loans.csv -t outcome").error
    Path("mine.py").write_text(Path("mine.py").read_text().replace("})", "}, task='binary')"))
    assert run("fit mine.py loans.csv -t outcome --json").json["held_out"][0]["accuracy"] > 0.8


@pytest.mark.parametrize(
    ("file", "model", "target"),
    [
        ("mine.py", "co.choquet_regression(X, y).add(extra=co.sum_squares(co.Variable('beta')))", "target"),
        ("mine.py", "co.ordinal_choquistic(X, y)", "target"),
        ("preference_regression.py", "co.choquistic(X, y)", "class"),
    ],
)
def test_no_name_decides_which_outcome_a_bundled_set_gives(run, file, model, target):
    Path(file).write_text(f"import choquet_opt as co\ndef build(X, y):\n    return {model}\n")
    found = run(f"fit {file} esl --holdout 0 --json").json
    assert found["target"] == target and ("classes" in found) == ("choquistic" in model)


@pytest.mark.parametrize("model", ["preference_logistic", "preference_margin", "preference_variance -p margin=1e-3"])
def test_ratings_teach_a_ranking(run, model):
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 9, (60, 3)), columns=["a", "b", "noise"])
    score = X["a"] - X["b"]
    X = X.assign(stars=pd.cut(score, [-9, -2, 2, 9], labels=["poor", "fair", "good"]))[abs(abs(score) - 2) > 0.5]
    X.to_csv("rated.csv", index=False)
    assert "--classes" in run(f"fit {model} rated.csv -t stars").error

    found = run(f"fit {model} rated.csv -t stars --classes poor,fair,good --save m.json --json").json

    assert found["settings"]["k"] == 2 and found["held_out"][0]["unweighted Kendall's tau"] > 0.6
    scores = run("predict m.json rated.csv --keep stars").csv.groupby("stars")["score"]
    assert scores.max()["poor"] < scores.min()["fair"] and scores.max()["fair"] < scores.min()["good"]


def test_a_model_that_no_estimator_reads_is_refused(run, loans):
    assert "EnsembleVariable" in run("fit -t outcome", MODELS / "sscr/threshold_rules.py", "loans.csv").error
    assert "--positive" in run("fit -t rating", MODELS / "choquistic/paper.py", "loans.csv").error
    Path("broken.py").write_text("def build(:")
    assert "SyntaxError" in run("fit broken.py loans.csv -t outcome").error


@pytest.mark.parametrize("model", ["sscr", "sc0"])
def test_signomial_models_take_ordered_levels_and_a_budget(run, loans, model):
    found = run(f"fit {model} {SIGNOMIAL} -p max_terms=2 --direction rating=low,medium,high --save m.json").json
    fitted = co.load("m.json")
    assert fitted.encode(loans)["rating"].tolist() == loans["rating"].map({"low": 0, "medium": 1, "high": 2}).tolist()
    assert found["formulas"][0]["terms"] <= 2 and fitted.score(loans, loans["outcome"]) > 0.85


def test_the_papers_procedure_takes_its_own_parameters(run, loans):
    found = run(f"fit sc0_procedure {SIGNOMIAL.replace('C=1', 'C2=1')}").json
    assert found["settings"]["penalty"] == "l0" and found["formulas"][0]["terms"] > 0


def test_the_papers_procedure_runs_on_the_default_exponents(run, loans):
    found = run("fit sc0_procedure loans.csv -t outcome --ignore noise -p C1=1 -p C2=1 --holdout 0 --json").json
    assert found["formulas"][0]["terms"] > 0


def test_only_formulations_are_offered_by_name(run):
    offered = run("fit choquistik esl").error.partition("one of: ")[2].strip(".\n").split(", ")
    assert "sc0_procedure" in offered and set(offered) <= set(co.__all__)


def test_floors_are_stated_for_numbers_alone(run, loans):
    shown = run("fit sscr loans.csv -t outcome -p C=100 -p exponents.T=1 --holdout 0").out
    formula, _, floors = shown.partition("raised to them")
    assert "rating=" in formula and "debt" in floors and "rating=" not in floors


def test_free_text_gets_the_command_lines_cure_alone(run, loans):
    loans.assign(remark=[f"seen {i} times" for i in range(len(loans))]).to_csv("loans.csv", index=False)
    assert "--ignore" in (message := run(FIT).error) and "pandas" not in message
