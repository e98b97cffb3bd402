"""The estimators among scikit-learn's own tools."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator, check_sample_weight_equivalence_on_dense_data

import choquet_opt as co

X, Y = (part.iloc[:200] for part in co.datasets.load("esl"))
COARSE = co.ExponentSet(T=1)
each_classifier = pytest.mark.parametrize("kind", [co.ChoquisticClassifier, co.SignomialClassifier])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        co.ChoquisticClassifier(1, 0.1),
        co.ChoquetRegressor(1, 0.1),
        co.SignomialClassifier("l1", 1, exponents=COARSE),
        co.SignomialRegressor("l1", 1, exponents=COARSE),
    ],
)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)

    assert len(results) > 50
    assert {found["check_name"]: found["exception"] for found in results if found["status"] == "failed"} == {}


@each_classifier
def test_weights_count_as_repeated_rows_through_the_whole_default_fit(kind):
    weights = np.arange(len(X)) % 3
    repeated = np.repeat(np.arange(len(X)), weights)

    def halves(rows):
        return [(np.flatnonzero(rows % 2), np.flatnonzero(rows % 2 == 0))]

    weighted = kind(cv=halves(np.arange(len(X)))).fit(X, Y, weights)
    copied = kind(cv=halves(repeated)).fit(X.iloc[repeated], Y.iloc[repeated])

    assert weighted.score(X, Y) > 0.85
    assert weighted.decision_function(X) == pytest.approx(copied.decision_function(X), rel=1e-9)


def test_weights_count_as_repeated_rows_along_the_l0_path():
    check_sample_weight_equivalence_on_dense_data("SignomialRegressor", co.SignomialRegressor())


def test_a_class_weight_is_a_weight_on_its_rows():
    by_class = co.SignomialClassifier(C=0.3, class_weight={0: 4}).fit(X, Y)
    by_row = co.SignomialClassifier(C=0.3).fit(X, Y, np.where(Y == 0, 4, 1))

    assert (by_class.decision_function(X) == by_row.decision_function(X)).all()
    assert by_class.predict(X).mean() < co.SignomialClassifier(C=0.3).fit(X, Y).predict(X).mean()


@each_classifier
def test_clones_and_pickles_agree(kind):
    model = kind(cv=2, random_state=3).fit(X, Y)
    tried = "front_" if kind is co.SignomialClassifier else "cv_results_"
    for other in (clone(model).fit(X, Y), pickle.loads(pickle.dumps(model))):
        assert getattr(other, tried).equals(getattr(model, tried))
        assert (other.decision_function(X) == model.decision_function(X)).all()
        assert other.result_["loss"] == model.result_["loss"]


@pytest.mark.parametrize(
    ("estimator", "name", "poor", "good"),
    [(co.ChoquisticClassifier(1, scales="minmax"), "alpha", 1e4, 0.01), (co.SignomialClassifier(), "C", 1e-4, 1)],
)
def test_a_parallel_grid_search_over_a_pipeline(estimator, name, poor, good):
    pipeline = Pipeline([("fill", SimpleImputer()), ("model", estimator)])
    search = GridSearchCV(pipeline, {f"model__{name}": [poor, good]}, cv=2, n_jobs=2)
    with parallel_config("multiprocessing"):
        search.fit(X, Y)

    assert search.best_params_ == {f"model__{name}": good}


@pytest.mark.parametrize(
    "estimator", [co.ChoquisticClassifier(2, 0.1, classes=["unfit", "fit"]), co.SignomialClassifier(C=1)]
)
def test_calibration_with_labels_whose_order_is_not_alphabetical(estimator):
    chances = CalibratedClassifierCV(estimator, cv=2).fit(X, np.array(["unfit", "fit"])[Y]).predict_proba(X)[:, 0]

    assert np.mean((chances - Y) ** 2) < 0.5 * Y.var(ddof=0)  # that of the base rate
