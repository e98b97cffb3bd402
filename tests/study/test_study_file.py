import sys
from pathlib import Path

import pytest

import choquet_opt as co
from choquet_opt.study import read_study_file, run_study_file

HEAD = 'time_limit = 20\nsolvers = ["highs"]\n'
ESL = '[[instances]]\ndata = "esl"\nformulation = "choquistic"\n'
MODEL_FILE = """
import choquet_opt as co
from prices_beside_the_model import PRICE

class Mine:
    name, capabilities = "mine", co.Capabilities()

    def solve(self, program, settings, start=None):
        return co.solvers.get("highs").solve(program, settings)

def build(X, y, need=1):
    a = co.Variable("a")
    return co.Model(minimize={"cost": PRICE * a}, subject_to={"enough": a >= need * len(X)}, task="binary")
"""


@pytest.fixture(autouse=True)
def _restore_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(folder, text):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.mark.parametrize("problem", ["choquistic", "sscr", "sc0"])
def test_a_shipped_study_reads_and_its_first_instance_builds(problem):
    arguments = read_study_file(Path(__file__).parents[2] / "models" / problem / "study.toml")
    first = next(iter(arguments["models"].values()))

    assert first.formulation(first.X, first.y, **first.parameters).name == problem


def test_lists_are_crossed_and_tables_become_objects(tmp_path):
    text = """
        time_limit = 1
        solvers = ["cbc", { name = "highs", options = { presolve = ["on", "off"] } }]
        pricers = ["default", { name = "ascent", label = "wide", options = { effort = 3 } }]
        generations.smooth = { stabilizer = { weight = 0.7 }, drop_after = "none" }
        [[instances]]
        data = ["cev", { generator = "planted_signomial", rows = [20, 40] }]
        scale = [1, 2]
        oriented = true
        formulation = "sscr"
        parameters = { C = [1, 10], exponents = { T = [1, 3] } }
    """
    arguments = read_study_file(write(tmp_path, text))
    cars = arguments["models"]["cev sscr C=10 T=3"]

    assert len(arguments["models"]) == 12
    assert cars.parameters == {"C": 10, "exponents": co.ExponentSet(T=3)}
    assert cars.X["buying_price"].equals(co.datasets.load("cev").scaled(1, 2, oriented=True)["buying_price"])
    assert len(arguments["models"]["planted rows=40 sscr C=1 T=1"].X) == 40
    assert arguments["solvers"]["highs presolve=off"].options == {"presolve": "off"}
    assert arguments["pricers"]["wide"].effort == 3
    assert vars(arguments["generations"]["smooth"]).items() >= {("stabilizer", co.Smoothing(0.7)), ("drop_after", None)}


def test_a_data_file_gives_features_and_classes(tmp_path):
    (tmp_path / "loans.csv").write_text("id;debt;income;repaid\n1%;1;1.000;yes\n2%;3;3.000;no\n3%;2;5.000;yes\n")
    data = (
        '{ file = "loans.csv", target = "repaid", positive = "no", ignore = ["id"], falling = ["debt"], decimal = "," }'
    )
    text = HEAD + ESL.replace('"esl"', data) + "scale = [0, 1]\noriented = true"
    loans = read_study_file(write(tmp_path, text))["models"]["loans choquistic"]

    assert loans.X.to_numpy().tolist() == [[1, 0], [0, 0.5], [0.5, 1]] and loans.y.tolist() == [0, 1, 0]
    with pytest.raises(co.DataError, match="'No' is not among"):
        read_study_file(write(tmp_path, text.replace('"no"', '"No"')))


def test_editing_a_model_file_reruns_only_the_models_that_change(tmp_path):
    (tmp_path / "prices_beside_the_model.py").write_text("PRICE = 2")
    (tmp_path / "mine.py").write_text(MODEL_FILE)
    text = HEAD.replace("highs", "mine.py:Mine") + ESL.replace("choquistic", "mine.py") + "parameters.need = [1, 2]"
    first = run_study_file(write(tmp_path, text), workers=None)

    (tmp_path / "mine.py").write_text(MODEL_FILE.replace("need * len", "need**2 * len"))
    second = run_study_file(tmp_path / "study.toml")

    assert first.runs["objective"].tolist() == [2 * 488, 4 * 488]
    assert second.runs["objective"].tolist() == [2 * 488, 8 * 488]
    assert len((tmp_path / "study-results" / "runs.jsonl").read_text().splitlines()) == 3
    assert "esl mine need=2" in (second.folder / "report.html").read_text(encoding="utf-8")


def test_results_do_not_overwrite_files_that_are_not_a_studys(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")

    with pytest.raises(co.DataError, match=r"summary\.csv"):
        run_study_file(write(tmp_path, HEAD + ESL), out=tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_limit = ", "study.toml: "),
        (HEAD, "needs the key 'instances'"),
        (HEAD + "seed = 1\n" + ESL, "unknown key 'seed'.*seeds"),
        (HEAD + ESL + "seeds = [1]", "unknown key 'seeds'"),
        (HEAD + ESL + ESL, "two instances are named 'esl choquistic'"),
        (HEAD + ESL + "parameters.kk = 2", "'kk'.*k, alpha"),
        (HEAD + ESL + "parameters.k = []", "nothing to run"),
        (HEAD + ESL + "oriented = true", "scale must be"),
        (HEAD + ESL.replace("esl", "iris"), "'iris'"),
        (HEAD + ESL.replace("esl", "iris.csv"), 'file = "iris.csv"'),
        (HEAD + ESL.replace('"esl"', '{ generator = "planted_capacity", row = 5 }'), "'row'"),
        (HEAD + ESL.replace("choquistic", "choquet"), "'choquet'.*sscr"),
        (HEAD + ESL.replace("choquistic", "absent.py"), "no file .*absent.py"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(co.DataError, match=message):
        read_study_file(write(tmp_path, text))


def test_falling_columns_are_never_ignored_and_yes_is_one(tmp_path):
    (tmp_path / "loans.csv").write_text("debt,owner,repaid\n1,yes,1\n3,no,0\n2,no,1\n")
    text = HEAD + ESL.replace('"esl"', '{ file = "loans.csv", target = "repaid", falling = ["debt"] }')
    loans = read_study_file(write(tmp_path, text + "scale = [1, 3]"))["models"]["loans choquistic"]
    cars = read_study_file(write(tmp_path, HEAD + ESL.replace("esl", "cev") + "scale = [0, 1]"))["models"]

    assert loans.X.to_numpy().tolist() == [[3, 3], [1, 1], [2, 1]]
    assert cars["cev choquistic"].X["buying_price"].corr(cars["cev choquistic"].y) > 0.2
    with pytest.raises(co.DataError, match="`falling` need"):
        read_study_file(write(tmp_path, text))


def test_a_regression_gets_the_raw_outcome_unless_the_file_says_otherwise(tmp_path):
    text = HEAD + ESL.replace("choquistic", "choquet_regression")
    for extra, greatest in (("", 9), ('outcome = "y"', 1)):
        assert read_study_file(write(tmp_path, text + extra))["models"]["esl choquet_regression"].y.max() == greatest


def test_a_data_file_with_positive_values_gives_its_raw_outcome_when_asked(tmp_path):
    (tmp_path / "wine.csv").write_text("acid,grade\n0.1,3\n0.5,7\n0.9,8\n")
    data = '{ file = "wine.csv", target = "grade", positive = [7, 8] }'
    text = HEAD + ESL.replace('"esl"', data).replace("choquistic", "choquet_regression")
    for extra, y in (("", [0, 1, 1]), ('outcome = "target"', [3, 7, 8])):
        assert read_study_file(write(tmp_path, text + extra))["models"]["wine choquet_regression"].y.tolist() == y


@pytest.mark.parametrize(
    ("file", "model", "greatest"),
    [("mine", "co.choquet_regression(X, y)", 9), ("ordinal_regression", "co.choquistic(X, y)", 1)],
)
def test_a_model_file_gets_the_outcome_of_its_task_whatever_its_name(tmp_path, file, model, greatest):
    (tmp_path / f"{file}.py").write_text(f"import choquet_opt as co\ndef build(X, y):\n    return {model}\n")
    text = HEAD + ESL.replace("choquistic", f"{file}.py")
    assert read_study_file(write(tmp_path, text))["models"][f"esl {file}"].y.max() == greatest


def test_a_model_that_states_no_task_needs_an_outcome(tmp_path):
    (tmp_path / "mine.py").write_text("import choquet_opt as co\ndef build(X, y):\n    return co.Model()\n")
    with pytest.raises(co.DataError, match=r"(?s)task=.*outcome ="):
        read_study_file(write(tmp_path, HEAD + ESL.replace("choquistic", "mine.py")))
