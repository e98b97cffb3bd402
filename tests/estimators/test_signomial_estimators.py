"""What the signomial estimators fit, choose and save."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold

import choquet_opt as co
from choquet_opt.estimators.signomial_estimator import MAX_FINAL_ROWS

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 5, (80, 2)) * [1000, 0.01], columns=["mass", "radius"])
LAW = 3e-7 * X["mass"] / X["radius"] ** 2
LABELS = np.where(LAW * np.exp(0.3 * RNG.standard_normal(80)) > LAW.median(), "heavy", "light")
POOL = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [1, -2], [0.5, 0.5]])


def reloaded(model):
    return type(model).from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False)))


@pytest.fixture(scope="module")
def two_terms():
    return co.SignomialRegressor(cv=2).fit(X, LAW + 100 * X["radius"])


def test_a_law_is_found_in_the_users_units_and_holds_outside_the_data(two_terms):
    f, outside = two_terms.signomial_, pd.DataFrame({"radius": [0.001, 1.0], "mass": [50.0, 1e6]})

    assert dict(zip(map(tuple, f.exponents), f.weights, strict=True)) == pytest.approx({(1, -2): 3e-7, (0, 1): 100})
    assert two_terms.predict(outside) == pytest.approx([15.1, 100.3], rel=1e-5)


def test_keplers_law_from_six_planets():
    distance, period = [0.387, 0.723, 1.0, 1.524, 5.203, 9.537], [0.241, 0.615, 1.0, 1.881, 11.862, 29.457]

    assert co.SignomialRegressor().fit(np.c_[distance], period).signomial_.exponents.tolist() == [[1.5]]


def test_an_odd_or_small_exponent_survives_a_limit_of_one_term():
    model = co.SignomialRegressor(max_terms=1, cv=2).fit(X, X["mass"] ** 1.4 * X["radius"] ** 0.05)

    assert model.signomial_.exponents.tolist() == [[1.4, 0.05]]


def test_the_l1_front_keeps_to_a_limit_that_the_chosen_fit_does_not_reach():
    table, y = (part.iloc[:200] for part in co.datasets.load("bupa"))
    free = co.SignomialClassifier(tol=0.01).fit(table, y)
    limited = co.SignomialClassifier(tol=0.01, max_terms=free.n_terms_ + 1).fit(table, y)

    assert free.front_["n_terms"].max() > free.n_terms_ + 1 >= limited.front_["n_terms"].max()


def test_a_path_on_a_sample_buys_no_noise_and_ends_on_all_rows(monkeypatch):
    monkeypatch.setattr("choquet_opt.estimators.signomial_path.MAX_ROWS", 50)
    table, y, law = co.datasets.planted_law(1000, 3, terms=1, noise=0.05, seed=1)
    model = co.SignomialRegressor(cv=2).fit(table, y)

    assert model.signomial_.exponents.tolist() == law.exponents.tolist()
    assert model.result_["loss"] / model.C_ == pytest.approx(
        np.abs(model.predict(table) - y).sum() / np.median(np.abs(y - np.median(y))), rel=0.01
    )


def test_with_many_rows_the_path_holds_out_one_fold_and_ends_on_all_rows(monkeypatch):
    monkeypatch.setattr("choquet_opt.estimators.signomial_path.PLENTY_ROWS", 600)
    sizes = []

    def recorded(X, y, *, C):
        sizes.append(len(y))
        return co.sscr_regression(X, y, C=C, exponents=co.ExponentSet(T=2))

    rng = np.random.default_rng(6)
    table, noise = rng.uniform(1, 5, (600, 30)), rng.normal(size=600)
    model = co.SignomialRegressor(formulation=recorded).fit(table, table[:, 0] + noise)

    assert set(sizes[1:-1]) == {400} and sizes[-1] == 600
    chosen = model.front_.query("chosen").iloc[0]
    assert chosen["loss"] == pytest.approx(np.abs(noise).mean(), rel=0.12)


def test_l1_follows_a_target_down_to_zero():
    rng = np.random.default_rng(0)
    table = rng.uniform(0.01, 1, (600, 2))
    y = -table[:, 0] * table[:, 1] ** 2 * rng.normal(1, 0.02, 600)
    model = co.SignomialRegressor("l1", loss="relative", cv=2).fit(table[:100], y[:100])

    assert np.abs(model.predict(table[100:]) / y[100:] - 1).mean() < 0.025


def test_a_final_fit_on_a_sample_is_announced(monkeypatch):
    monkeypatch.setitem(MAX_FINAL_ROWS, "l1", 60)
    with pytest.warns(co.FitWarning, match="random 60 of the 80 rows"):
        model = co.SignomialClassifier(exponents=POOL, cv=2).fit(X, LABELS)

    assert len(model.result_["slack"]) == 60 and model.score(X, LABELS) > 0.85


@pytest.mark.parametrize("C", ["auto", 0.5])
def test_l1_does_not_blow_up_where_a_column_nears_zero(C):
    rng = np.random.default_rng(0)
    table = rng.random((5000, 4))
    y = table[:, 0] - table[:, 1] + rng.normal(0, 0.15, 5000)

    assert co.SignomialRegressor("l1", C, cv=2).fit(table[:150], y[:150]).score(table[150:], y[150:]) > 0.7


def test_the_printed_formula_is_the_prediction(two_terms):
    names = {"max": np.maximum, **X}

    assert eval(str(two_terms.signomial_), names).to_numpy() == pytest.approx(two_terms.predict(X), rel=1e-12)


def test_an_entry_of_the_front_can_be_taken_without_changing_the_model(two_terms):
    short = reloaded(two_terms).with_terms(1)

    assert two_terms.front_["n_terms"].tolist() == [1, 2]
    assert two_terms.front_["score"][0] < two_terms.front_["score"][1] == pytest.approx(1)
    assert (short.signomial_.n_terms, two_terms.signomial_.n_terms) == (1, 2)
    assert short.front_["chosen"].tolist() == [True, False]
    assert (short.predict(X) == two_terms.with_terms(1).predict(X)).all()
    with pytest.raises(co.DataError, match=r"\[1, 2\] terms"):
        two_terms.with_terms(3)


def test_a_fixed_c_solves_the_stated_linear_program():
    model = co.SignomialClassifier(C=0.7, exponents=POOL).fit(X, LABELS)
    logs = np.log(X.to_numpy())
    columns, signs = np.exp((logs - logs.mean(axis=0)) @ POOL.T), np.where(LABELS == "light", 1.0, -1.0)[:, None]
    rows = np.hstack([signs * columns, -signs * columns, signs, -signs, np.eye(80)])
    optimum = linprog(np.r_[np.ones(12), 0, 0, np.full(80, 0.7)], -rows, -np.ones(80)).fun

    assert model.result_.objective == pytest.approx(optimum, rel=1e-6)
    assert np.maximum(1 - signs[:, 0] * model.decision_function(X), 0).sum() * 0.7 == pytest.approx(
        model.result_["loss"]
    )


def test_the_fronts_score_is_that_of_rows_which_the_fit_never_saw():
    noise = np.random.default_rng(1).uniform(1, 5, (40, 12))
    model = co.SignomialClassifier("l0", max_terms=1, cv=2).fit(noise, np.arange(40) % 2)

    assert model.score(noise, np.arange(40) % 2) > 0.72 > model.front_["score"].max()


@pytest.mark.parametrize("penalty", ["l1", "l0"])
def test_units_change_no_prediction(penalty):
    table = X.assign(offset=np.random.default_rng(2).normal(size=80))
    y, factors = LAW + table["offset"], [1e-7, 39.37, 1e5]
    model = co.SignomialRegressor(penalty, C=0.2, max_terms=2)

    assert model.fit(table * factors, 1e9 * y).predict(table * factors * 1.1) / 1e9 == pytest.approx(
        model.fit(table, y).predict(table * 1.1), rel=1e-8
    )


def test_zeros_negatives_and_values_below_the_training_range_give_numbers():
    table = X.assign(count=np.arange(80) % 3, debt=-LAW, same=0.0)
    model = co.SignomialRegressor("l1", C=0.3).fit(table, LAW + table["count"])
    wild = pd.DataFrame(np.outer([0, -1, -1e30, 1e30, 1e-300], np.ones(5)), columns=table.columns)

    assert np.isfinite(model.predict(wild)).all()
    assert (model.signomial_.shift != 0).tolist() == [False, False, True, True, True]
    assert "same" not in model.signomial_.features
    assert model.score(table, LAW + table["count"]) > 0.95


def test_a_narrow_column_is_not_lost_beside_a_wide_one():
    rng = np.random.default_rng(3)
    table = np.column_stack([rng.uniform(295, 305, 100), rng.lognormal(size=100)])

    assert co.SignomialClassifier(cv=2).fit(table, table[:, 0] > 300).score(table, table[:, 0] > 300) > 0.93


@pytest.mark.parametrize("penalty", ["l1", "l0"])
@pytest.mark.parametrize(("low", "width"), [(52.5, 0.02), (1.7e9, 3600.0)])
def test_latitudes_and_timestamps_are_usable(penalty, low, width):
    share = np.random.default_rng(5).random(60)
    table = np.c_[low + width * share]

    assert co.SignomialClassifier(penalty, cv=2).fit(table, share > 0.5).score(table, share > 0.5) > 0.9
    assert co.SignomialRegressor(penalty, cv=2).fit(table, share).score(table, share) > 0.99


def test_categories_and_yes_no_columns():
    table = X.assign(alloy=np.resize(["tin", "zinc", "lead"], 80), coated=np.resize(["yes", "no"], 80))
    y = 2.0 * (table["alloy"] == "tin") - (table["coated"] == "yes")
    model = co.SignomialRegressor("l1", C=1, exponents=np.eye(6)).fit(table, y)

    assert reloaded(model).predict(table) == pytest.approx(y, abs=1e-6)
    assert (model.signomial_(model.encode(table)) == model.predict(table)).all()
    assert {"alloy=tin", "coated"} <= set(model.signomial_.features)
    with pytest.raises(co.DataError, match="'gold'"):
        model.predict(table.assign(alloy="gold"))


def test_each_of_many_classes_has_its_signomial():
    labels = np.array(["c", "a", "b"])[np.digitize(LAW, LAW.quantile([0.33, 0.67]))]
    model = co.SignomialClassifier(C=30).fit(X, labels)

    assert list(model.signomial_) == list(model.result_) == ["a", "b", "c"]
    assert (np.column_stack([f(X) for f in model.signomial_.values()]) == model.decision_function(X)).all()
    assert (reloaded(model).predict(X) == model.predict(X)).all()
    assert model.score(X, labels) > 0.9


@pytest.mark.parametrize(("penalty", "C"), [("l1", 5), ("l1", "auto"), ("l0", 5), ("l0", "auto")])
def test_limits_on_the_formula_hold_along_the_whole_front(penalty, C):
    y = LAW + X["mass"] / 1000 - 100 * X["radius"] + 7
    options = {"max_terms": 2, "positive": True, "fit_intercept": False, "exponents": POOL, "cv": 2}
    model = co.SignomialRegressor(penalty, C, **options).fit(X, y)

    assert model.n_terms_ == 2
    for size in model.front_["n_terms"]:
        f = model.with_terms(size).signomial_
        assert f.n_terms <= 2 and f.bias == 0 and (f.weights > 0).all()


def test_the_relative_loss_fits_the_small_values_too():
    rng = np.random.default_rng(4)
    x = 10 ** rng.uniform(-3, 3, (100, 1))
    y = (x[:, 0] ** 1.5 + 0.01 / x[:, 0]) * (1 + 0.01 * rng.standard_normal(100))
    model = co.SignomialRegressor(loss="relative", cv=2).fit(x, y)

    assert sorted(model.signomial_.exponents.ravel()) == [-1, 1.5]
    assert np.abs(model.predict(x) / y - 1).max() < 0.04


def test_an_edited_formulation_gets_its_extras_in_every_fold_and_saves_without_code():
    sizes = set()

    def rising(X, y, *, C, trust, slope):
        sizes.add((len(X), len(trust)))
        model = co.sscr(X, y, C=C, exponents=POOL, sample_weight=trust)
        return model.add(rising=model["f"].derivative("mass", X) >= slope)

    model = co.SignomialClassifier(formulation=rising, formulation_params={"slope": 0}, cv=GroupKFold(2))
    model.fit(X, LABELS, trust=np.ones(80), groups=np.arange(80) < 30)

    assert sizes == {(80, 80), (50, 50), (30, 30)}
    assert model.signomial_.gradient(X)[:, 0].min() > -1e-9  # unedited, it would fall with mass
    assert (reloaded(model).decision_function(X) == model.decision_function(X)).all()


def test_a_formulation_that_cannot_hold_names_its_conflict():
    def impossible(X, y, C):
        model = co.sscr(X, y, C=C, exponents=POOL)
        return model.add(high=model["f"](X) >= 1, low=model["f"](X) <= 0)

    with pytest.raises(co.NoSolutionError, match="high, low"):
        co.SignomialClassifier(formulation=impossible).fit(X, LABELS)


@pytest.mark.parametrize("kind", ["SignomialClassifier", "SignomialRegressor"])
@pytest.mark.parametrize("penalty", ["l1", "l0"])
def test_running_out_of_time_warns_and_still_predicts(kind, penalty):
    with pytest.warns(ConvergenceWarning):
        model = getattr(co, kind)(penalty, time_limit=0).fit(X, np.arange(80) % 4 > 0)

    assert (reloaded(model).predict(X) == 1).all()


@pytest.mark.parametrize("penalty", ["l1", "l0"])
def test_a_constant_target_or_too_few_rows_to_fold(penalty):
    assert co.SignomialRegressor(penalty).fit(X, np.full(80, 7.0)).predict(2 * X) == pytest.approx(7)
    assert co.SignomialClassifier(penalty).fit([[1], [3]], [0, 1]).predict([[1], [3]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ({"penalty": "l2"}, X, "penalty must be"),
        ({"C": 0}, X, "C must be"),
        ({"max_terms": 1.5}, X, "max_terms must be"),
        ({"positive": "no"}, X, "positive must be"),
        ({"loss": "squared"}, X, "loss must be"),
        ({"loss": "relative"}, X, "y is 0 at position 3"),
        ({"C": 1, "formulation_params": {"C": 2}}, X, "C is set both"),
        ({"formulation_params": {"gamma": 2}}, X, "takes no gamma"),
        ({}, X.assign(serial=[f"n{i}" for i in range(80)]), "'serial'.*identifier"),
        ({}, X.assign(gap=[*range(79), np.nan]), "'gap' has a missing value"),
    ],
)
def test_bad_input_is_named(options, table, message):
    with pytest.raises(co.DataError, match=message):
        co.SignomialRegressor(**options).fit(table, np.arange(80.0) - 3)


@pytest.mark.parametrize("inner", [co.sscr, co.sc0])
def test_a_formulation_may_pass_on_parameters_that_it_does_not_name(inner):
    model = co.SignomialClassifier(C=1, max_terms=1, formulation=lambda X, y, **rest: inner(X, y, **rest))

    assert model.fit(X, LABELS).score(X, LABELS) > 0.85
    assert (model.model_.name, model.n_terms_) == (inner.__name__, 1)


def test_the_papers_procedure_sets_its_own_c():
    model = co.SignomialClassifier(formulation=co.sc0_procedure, exponents=POOL, cv=2).fit(X, LABELS)

    assert model.C_ is None
    assert model.score(X, LABELS) > 0.85
