"""Fits, formulations, explanations and saving."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, QuantileRegressor

import choquet_opt as co
from choquet_opt.formulations.shrunk_choquet import allowances

pytestmark = pytest.mark.filterwarnings("error::choquet_opt.FitWarning", "error::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(4)
UNIT = pd.DataFrame(RNG.random((500, 3)), columns=["income", "debt", "age"])
X = UNIT.assign(income=1000 * UNIT.income, debt=50 - 50 * UNIT.debt)
TRUE = co.Capacity.from_moebius({("income",): 0.2, ("debt",): 0.1, ("age",): 0.2, ("income", "debt"): 0.5}, list(X))
LATENT = 14 * (TRUE.choquet(UNIT) - 0.4) + RNG.logistic(size=len(X))
Y = (LATENT > 0).astype(int)
GRADES = np.array(["poor", "fair", "good"])[np.digitize(LATENT, [-1.5, 1.5])]

Quick = partial(co.ChoquisticClassifier, k=2, alpha=0.05, scales="minmax")


def capped(X, y, k=2, alpha=0.01):
    model = co.choquistic(X, y, k=k, alpha=alpha)
    return model.add(cap=model["mu"].shapley("income") <= 0.2)


@pytest.fixture(scope="module")
def fitted():
    return co.ChoquisticClassifier().fit(X, Y)


def test_the_defaults_recover_a_planted_model(fitted):
    assert fitted.directions_ == {"income": "rising", "debt": "falling", "age": "rising"}
    assert fitted.k_ >= 2 and fitted.result_.status == "optimal"
    assert fitted.feature_importances_ == pytest.approx(TRUE.shapley().to_numpy(), abs=0.1)  # three standard deviations
    truth = expit(14 * (TRUE.choquet(UNIT) - 0.4))
    assert np.abs(fitted.predict_proba(X)[:, 1] - truth).mean() < 0.07


def test_a_column_that_matters_only_beside_another_keeps_its_importance():
    rng = np.random.default_rng(0)
    signal, nuisance = rng.random((2, 3000))
    table = np.column_stack([signal + nuisance, -nuisance])  # the second is independent of y
    model = co.ChoquetRegressor(scales="minmax", cv=2).fit(table, signal + 0.1 * rng.normal(size=3000))

    assert model.feature_importances_ == pytest.approx([2 / 3, 1 / 3], abs=0.02)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_constant_columns_and_rare_noise_do_not_take_the_allowance_of_others(k):
    plain = co.shrunk_choquistic(UNIT, Y, k=k).solve()
    padded = co.shrunk_choquistic(UNIT.assign(first=0.3, second=1.0), Y, k=k).solve()
    allowed = allowances(UNIT.assign(rare=np.arange(len(Y)) % 50 == 0).to_numpy(float), Y, np.ones(len(Y)))

    assert padded.objective == pytest.approx(plain.objective, rel=1e-5)
    assert allowed[-1] < allowed[0]


def test_copies_of_a_column_leave_more_allowance_to_one_that_says_something_else():
    U = np.random.default_rng(0).random((400, 2))
    y, weights = U.sum(axis=1), np.ones(len(U))
    alone, crowded = allowances(U, y, weights), allowances(U[:, [0, 1, 1, 1]], y, weights)

    assert crowded[0] / crowded[1] == pytest.approx(3**0.4 * alone[0] / alone[1], rel=0.02)


def test_an_additive_unpenalised_fit_is_logistic_regression():
    weights = np.linspace(0.5, 2, len(X))
    ours = Quick(k=1, alpha=0, class_weight={1: 3}).fit(X, Y, weights)
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10, class_weight={1: 3}).fit(X, Y, weights)

    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-4)


def test_an_additive_quantile_fit_is_quantile_regression():
    y = 1e6 + 1e3 * LATENT
    ours = co.ChoquetRegressor(k=1, alpha=0, scales="minmax", loss="quantile", level=0.9).fit(X, y)

    assert ours.predict(X) == pytest.approx(QuantileRegressor(quantile=0.9, alpha=0).fit(X, y).predict(X), abs=5)


def test_k_stops_rising_when_it_stops_helping():
    rng = np.random.default_rng(1)
    U = rng.random((300, 6))
    model = co.ChoquetRegressor(scales="minmax", cv=3).fit(U, U[:, :3].min(axis=1) + 0.03 * rng.normal(size=300))

    assert model.k_ == 3
    assert set(model.cv_results_.k) == {2, 3, 4}


def test_probabilities_follow_declared_directions_even_against_the_data():
    model = co.ChoquisticClassifier(k=3, alpha=0.01, directions={"age": "falling"}, classes=["poor", "fair", "good"])
    model.fit(X, GRADES)

    def at_least(table):
        probabilities = pd.DataFrame(model.predict_proba(table), columns=model.classes_)
        return np.c_[probabilities.good, probabilities.good + probabilities.fair]

    for name, step in {"income": 200, "debt": -10, "age": -0.2}.items():
        assert (at_least(X.assign(**{name: X[name] + step})) >= at_least(X) - 1e-9).all()
    assert at_least(X).mean(axis=0) == pytest.approx([np.mean(GRADES == "good"), np.mean(GRADES != "poor")], abs=0.01)


@pytest.mark.parametrize("formulation", [None, co.choquistic, capped])
def test_rare_positives_are_calibrated_in_the_mean(formulation):
    rng = np.random.default_rng(2)
    y = rng.random(len(X)) < expit(2 * UNIT.mean(axis=1) - 5)
    model = Quick(formulation=formulation).fit(X, y)

    assert model.thresholds_[0] > model.gamma_  # beyond the paper's beta <= 1
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=1e-3)


@pytest.mark.parametrize("formulation", [None, capped])
def test_no_signal_gives_the_base_rate(formulation):
    with pytest.warns(co.FitWarning, match="no signal"):
        model = Quick(directions=[-1, 1, -1], formulation=formulation).fit(X, Y)

    assert model.gamma_ == 0
    assert model.predict_proba(X)[:, 1] == pytest.approx(Y.mean())
    assert model.capacity_.shapley("income") <= (0.2 if formulation else 1 / 3) + 1e-6


def test_fitting_noise_is_pointed_out():
    with pytest.warns(co.FitWarning, match="not clearly better than a constant"):
        co.ChoquisticClassifier(k=1, cv=3).fit(X[:200], np.random.default_rng(3).random(200) < 0.5)


def test_the_order_of_text_labels_is_learned_and_reported():
    with pytest.warns(co.FitWarning, match="learned: 'poor', 'fair', 'good'"):
        learned = Quick(directions={"debt": "falling"}).fit(X, GRADES)
    declared = Quick().fit(X, pd.Categorical(GRADES, ["poor", "fair", "good"], ordered=True))

    assert learned.class_order_.tolist() == ["poor", "fair", "good"]
    assert learned.predict_proba(X) == pytest.approx(declared.predict_proba(X))


def test_renaming_two_classes_changes_no_probability():
    numbered = Quick().fit(X, Y)
    with pytest.warns(co.FitWarning, match="'rejected', 'approved', from lowest"):
        named = Quick().fit(X, np.array(["rejected", "approved"])[Y])

    assert named.class_order_.tolist() == ["rejected", "approved"]
    assert named.predict_proba(X)[:, ::-1] == pytest.approx(numbered.predict_proba(X))
    assert named.decision_function(X) == pytest.approx(-numbered.decision_function(X))


def test_columns_are_matched_by_name(fitted):
    assert (fitted.predict_proba(X[["age", "debt", "income"]].assign(note="x")) == fitted.predict_proba(X)).all()
    with pytest.raises(co.DataError, match="X lacks 'debt'"):
        fitted.predict(X.drop(columns="debt"))


def test_explanations_add_up(fitted):
    regressor = co.ChoquetRegressor(k=2, alpha=0.01).fit(X, 100 + LATENT)

    assert fitted.explain(X).sum(axis=1).to_numpy() == pytest.approx(fitted.decision_function(X), abs=1e-11)
    assert regressor.explain(X).sum(axis=1).to_numpy() == pytest.approx(regressor.predict(X), abs=1e-11)
    assert fitted.explain(X[7:8].assign(debt=1e6)).debt[7] == pytest.approx(0, abs=1e-9)


def test_an_edited_formulation_is_tuned_and_its_constraint_holds():
    model = co.ChoquisticClassifier(formulation=capped, scales="minmax", cv=2).fit(X, Y)

    assert model.capacity_.shapley("income") == pytest.approx(0.2, abs=1e-5)
    assert model.result_.duals["cap"] < 0
    assert model.cv_results_.k.nunique() > 1 and model.cv_results_.alpha.nunique() > 1


def test_a_users_own_bound_on_the_threshold_stays():
    def strict(X, y):
        model = co.choquistic(X, y)
        return model.replace(threshold=model["beta"] >= 0.7)

    model = co.ChoquisticClassifier(formulation=strict, scales="minmax").fit(X, Y)

    assert model.thresholds_[0] / model.gamma_ == pytest.approx(0.7, abs=1e-5)


def test_extras_follow_their_rows_into_each_fold():
    sizes = []

    def watching(U, y, k=2, sample_weight=None, row=None):
        assert (y == Y[row]).all() and (sample_weight == row % 4).all()
        assert U.age.corr(X.age[row].reset_index(drop=True)) > 0.999
        sizes.append(len(y))
        return co.choquistic(U, y, k=k, sample_weight=sample_weight)

    row = pd.Series(np.arange(len(X)), index=np.arange(len(X))[::-1])
    with pytest.warns(co.FitWarning, match="matched by position"):
        co.ChoquisticClassifier(formulation=watching, scales="minmax", cv=3).fit(X, Y, row % 4, row=row)

    assert set(sizes) == {375, 250}


def test_what_a_formulation_cannot_take_is_not_ignored():
    with pytest.raises(co.DataError, match="capped takes no sample_weight"):
        Quick(formulation=capped, class_weight="balanced").fit(X, Y)
    with pytest.raises(co.DataError, match="takes no groups"):
        Quick().fit(X, Y, groups=Y)


def test_contradictory_constraints_are_named():
    def impossible(X, y, **parameters):
        model = capped(X, y, **parameters)
        return model.add(floor=model["mu"].shapley("income") >= 0.5)

    with pytest.raises(co.NoSolutionError, match=r"cap, floor cannot all hold"):
        Quick(formulation=impossible).fit(X, Y)


def test_a_variable_that_predictions_cannot_use_is_pointed_out():
    def shifted(X, y, **_):
        model, shift = co.choquistic(X, y), co.Variable("shift", lower=-1, upper=1)
        score = model["gamma"] * (model["mu"].choquet(X) - model["beta"]) + shift * X.age.to_numpy()
        return model.replace(loss=co.logistic(score, y))

    with pytest.warns(co.FitWarning, match="also depends on shift"):
        Quick(formulation=shifted).fit(X, Y)


def test_a_fit_without_time_warns_and_still_predicts():
    with pytest.warns(ConvergenceWarning, match="stopped short"):
        model = co.ChoquisticClassifier(time_limit=0).fit(X, Y)

    assert model.result_.status == "limit"
    assert model.capacity_.is_monotone() and model.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_the_chosen_solver_is_used():
    model = Quick(solver="clarabel").fit(X, Y)

    assert model.result_.solver == "clarabel"
    assert model.predict_proba(X) == pytest.approx(Quick().fit(X, Y).predict_proba(X), abs=1e-3)


def test_the_scale_of_small_weights_does_not_matter():
    make = partial(co.ChoquisticClassifier, k=1, scales="minmax", cv=2)

    assert make().fit(X, Y, np.full(len(X), 1 / 512)).predict_proba(X) == pytest.approx(
        make().fit(X, Y).predict_proba(X)
    )


def test_small_weights_do_not_hide_a_clear_signal():
    model = co.ChoquisticClassifier(alpha=1e-5, scales="minmax", cv=2).fit(X, Y, np.full(len(X), 1e-4))  # no FitWarning

    assert model.score(X, Y) > 0.75


def test_bootstrap_intervals_hold_the_unpenalised_fit_on_the_true_scales(fitted):
    found = fitted.bootstrap(X, Y, resamples=25, level=0.99)
    table = pd.concat([found.shapley, found.interaction])
    oracle = co.choquistic(UNIT, Y, alpha=0).solve()["mu"]
    indices = np.concatenate([oracle.shapley(), oracle.interactions(2)])

    assert ((table.low < indices) & (indices < table.high)).all()
    assert (found.shapley.high - found.shapley.low).between(0.04, 0.25).all()
    assert found.interaction.low["income", "debt"] > 0.1


def test_the_ridge_of_the_scales_does_not_pull_an_interval_off_a_large_interaction():
    rng = np.random.default_rng(7)
    table = pd.DataFrame(rng.random((600, 3)), columns=list(X))
    y = rng.random(600) < expit(12 * (TRUE.choquet(table) - 0.42))
    found = co.ChoquisticClassifier().fit(table, y).bootstrap(table, y, resamples=30).interaction

    assert found.low["income", "debt"] < 0.5 < found.high["income", "debt"]


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (Quick(formulation=capped, missing="worst", directions={"age": "middle"}), Y == 1),
        (Quick(k=None, missing="learned", classes=["poor", "fair", "good"], class_weight={"good": 2}), GRADES),
        (co.ChoquetRegressor(k=2, alpha=0.01, missing="learned", random_state=np.random.RandomState(0)), LATENT),
    ],
)
def test_a_loaded_model_predicts_and_explains_exactly_as_before(model, y):
    table = X.assign(town=np.resize(["Graz", "Köln", None], len(X)), debt=X.debt.mask(X.age > 0.9))
    saved = json.dumps(model.fit(table, y).to_dict(), allow_nan=False)
    loaded = type(model).from_dict(json.loads(saved))

    np.testing.assert_array_equal(loaded.predict(table), model.predict(table), strict=True)
    pd.testing.assert_frame_equal(loaded.explain(table), model.explain(table), check_exact=True)
    assert json.dumps(loaded.to_dict()["score"]) == json.dumps(model.to_dict()["score"])
    assert loaded.directions == model.directions


def test_separable_rows_do_not_lead_to_certainty():
    x = np.r_[np.linspace(0, 0.4, 20), np.linspace(0.6, 1, 20)]
    model = co.ChoquisticClassifier(scales="minmax").fit(x[:, None], x > 0.5)

    assert 0.8 < model.predict_proba([[0.6]])[0, 1] < 0.995


def test_an_automatic_k_is_one_that_all_rows_can_afford(monkeypatch):
    X = np.random.default_rng(0).random((600, 4))
    y = X[:, :3].min(axis=1)
    assert co.ChoquetRegressor(scales="minmax").fit(X, y).k_ >= 3
    monkeypatch.setattr("choquet_opt.estimators.selection.MAX_DENSE_ENTRIES", 600 * 13)
    assert co.ChoquetRegressor(scales="minmax").fit(X, y).k_ == 2


def test_rows_past_the_masters_limit_are_sampled_and_still_interact(monkeypatch):
    monkeypatch.setattr("choquet_opt.generation.loop.MAX_ENTRIES", 10_000)
    monkeypatch.setattr("choquet_opt.estimators.fitting.MAX_SELECTION_ROWS", 100)
    X = np.random.default_rng(0).random((2000, 4))
    with pytest.warns(co.FitWarning, match="all 2,000 rows pass"):
        model = co.ChoquetRegressor(k=2, alpha=1e-4, scales="minmax", pricer="pairs").fit(X, X[:, :2].min(axis=1))
    assert model.result_.status == "optimal" and model.capacity_.interaction(0, 1) > 0.9
