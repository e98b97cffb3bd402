"""Edits, printing, and the checks on what formulations receive."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import choquet_opt as co


def test_edits_give_new_models(lev):
    model = co.choquistic(*lev)
    edited = model.add(cap=model["mu"].shapley(1) <= 0.3).drop("threshold").replace(penalty=model["gamma"])
    assert list(model.blocks) == ["loss", "penalty", "monotone", "normalized", "threshold"]
    assert list(edited.blocks) == ["loss", "penalty", "monotone", "normalized", "cap"]
    assert edited.solve()["mu"].shapley(1) == pytest.approx(0.3, abs=1e-6)
    assert model.solve().objective == pytest.approx(309.4735, rel=1e-6)
    with pytest.raises(TypeError):
        model.constraints["cap"] = None


def test_unknown_and_repeated_names_are_refused(lev):
    model = co.choquistic(*lev)
    with pytest.raises(co.ModelError, match="Did you mean 'threshold'"):
        model.drop("treshold")
    with pytest.raises(co.ModelError, match="no block 'cap'"):
        model.replace(cap=model["beta"] <= 1)
    with pytest.raises(co.ModelError, match="use replace"):
        model.add(loss=model["gamma"])
    with pytest.raises(co.ModelError, match="normalisation"):
        model.drop("normalized").solve()


def test_new_integer_variables_reach_the_solver():
    count, open_ = co.Integer("count", 2, lower=0), co.Binary("open")
    model = co.Model({"gain": np.array([-5, -4]) @ count + 3 * open_}, {"room": np.array([6, 4]) @ count <= 25 * open_})
    result = model.solve()
    assert (result.status, result.objective, result["open"]) == ("optimal", -21, 1)
    assert result["count"].tolist() == [0, 6]
    with pytest.raises(co.NoSolutionError, match="integers"):
        result.duals["room"]


def test_printing_shows_the_mathematics_and_the_sizes(lev, bupa):
    text = " ".join(str(co.choquistic(*lev)).split())
    assert "loss sum(logistic(y · gamma · (mu.choquet(X) - beta))) 1,000 rows" in text
    assert "threshold 0 <= beta <= 1" in text
    assert "margin y · f(X) >= 1 - slack 345 rows" in " ".join(str(co.sscr(*bupa)).split())


def test_latex_keeps_users_text_as_text():
    x = co.Variable(r"x_1 & \input{a}")
    latex = co.Model({"50% $cost": 2 * x}, {"a#b": x >= 1}).to_latex()
    assert r"\text{x\_1 \& \textbackslash{}input\{a\}} \ge 1" in latex
    assert r"50\% \$cost" in latex
    assert r"a\#b" in latex


def test_models_and_results_pickle(bupa):
    model = co.sscr(*bupa, exponents=co.ExponentSet(T=2))
    f = model["f"]
    model = model.replace(penalty=co.norm1(f.weights, 1 + f.degree)).add(signed=f.uses(0) * f.weights >= 0)
    result = model.solve()
    restored = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(restored["f"](bupa[0]), result["f"](bupa[0]))
    assert restored.model.solve().objective == pytest.approx(result.objective)


def with_entry(X, value):
    X = X.copy()
    X.iloc[3, 1] = value
    return X


@pytest.mark.parametrize("formulation", [co.choquistic, co.sscr])
@pytest.mark.parametrize(
    ("spoil", "fragment"),
    [
        (lambda X, y: (with_entry(X, np.nan), y), "'rating_2'.*nan"),
        (lambda X, y: (with_entry(X, np.inf), y), "'rating_2'.*inf"),
        (lambda X, y: (with_entry(X, -1.0), y), "'rating_2'"),
        (lambda X, y: (X.assign(name="a"), y), "'name'"),
        (lambda X, y: (X, y * 0), "one class"),
        (lambda X, y: (X, y + 1), "0 and 1"),
        (lambda X, y: (X, y[:-1]), "999 entries.*1,?000 rows"),
        (lambda X, y: (X, y.where(y.index != 5)), "y holds nan"),
    ],
)
def test_bad_input_names_the_column_or_argument(lev, formulation, spoil, fragment):
    X, y = lev
    with pytest.raises(co.DataError, match=fragment):
        formulation(*spoil(0.1 + 0.9 * X, y))


@pytest.mark.parametrize(
    ("options", "fragment"),
    [
        ({"solver": "gurobbi"}, "unknown"),
        ({"solver": "highs"}, r"(?s)'loss' \(logistic\).*newton"),
        ({"pricer": "best"}, "unknown pricer 'best'"),
        ({"pricer": "ascent"}, "ascent"),
        ({"tol": 0}, "tol"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_options_are_refused(lev, options, fragment):
    with pytest.raises(co.ChoquetOptError, match=fragment):
        co.choquistic(*lev).solve(**options)


def test_a_squared_penalty_lists_the_family_or_says_why_not(bupa):
    def ridge(T):
        model = co.sscr(*bupa, exponents=co.ExponentSet(T=T))
        return model.replace(penalty=co.sum_squares(model["f"].weights))

    assert ridge(1).solve()["f"].n_terms == 12
    with pytest.raises(co.UnsupportedModelError, match="'penalty'"):
        ridge(1).solve(pricer="ascent")
    with pytest.raises(co.SizeError):
        ridge(100)


def test_blas_starts_with_the_formulations_and_the_loop_with_the_first_solve():
    code = "import sys; from choquet_opt import choquistic; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "scipy.linalg" in loaded
    assert "choquet_opt.generation.loop" not in loaded
