"""The signomial estimators among scikit-learn's own tools."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator, check_sample_weight_equivalence_on_dense_data

import choquet_opt as co

X, Y = (part.iloc[:150] for part in co.datasets.load("bupa"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["SignomialClassifier", "SignomialRegressor"])
def test_check_estimator(kind):
    results = check_estimator(getattr(co, kind)("l1", C=1, exponents=co.ExponentSet(T=1)), on_fail=None)

    assert len(results) > 50
    assert {found["check_name"]: found["exception"] for found in results if found["status"] == "failed"} == {}


def test_weights_count_as_repeated_rows_through_the_whole_default_fit():
    weights = np.arange(len(X)) % 3
    repeated = np.repeat(np.arange(len(X)), weights)

    def halves(rows):
        return [(np.flatnonzero(rows % 2), np.flatnonzero(rows % 2 == 0))]

    weighted = co.SignomialClassifier(cv=halves(np.arange(len(X)))).fit(X, Y, weights)
    copied = co.SignomialClassifier(cv=halves(repeated)).fit(X.iloc[repeated], Y.iloc[repeated])

    assert weighted.n_terms_ > 0
    assert weighted.decision_function(X) == pytest.approx(copied.decision_function(X), rel=1e-9)


def test_weights_count_as_repeated_rows_along_the_l0_path():
    check_sample_weight_equivalence_on_dense_data("SignomialRegressor", co.SignomialRegressor())


def test_a_class_weight_is_a_weight_on_its_rows():
    by_class = co.SignomialClassifier(C=0.3, class_weight={0: 4}).fit(X, Y)
    by_row = co.SignomialClassifier(C=0.3).fit(X, Y, np.where(Y == 0, 4, 1))

    assert (by_class.decision_function(X) == by_row.decision_function(X)).all()
    assert by_class.predict(X).mean() < co.SignomialClassifier(C=0.3).fit(X, Y).predict(X).mean() - 0.2


def test_clones_and_pickles_agree():
    model = co.SignomialClassifier(random_state=3).fit(X, Y)
    again, unpickled = clone(model).fit(X, Y), pickle.loads(pickle.dumps(model))

    assert again.front_.equals(model.front_)
    assert (again.decision_function(X) == model.decision_function(X)).all()
    assert (unpickled.decision_function(X) == model.decision_function(X)).all()
    assert unpickled.result_["f"].n_terms == model.n_terms_ > 0


def test_a_parallel_grid_search_over_a_pipeline():
    pipeline = make_pipeline(SimpleImputer(), co.SignomialClassifier())
    search = GridSearchCV(pipeline, {"signomialclassifier__C": [1e-4, 1]}, scoring="roc_auc", cv=2, n_jobs=2)
    with parallel_config("multiprocessing"):
        search.fit(X, Y)

    assert search.best_params_ == {"signomialclassifier__C": 1}


def test_calibration_gives_probabilities():
    labels = np.array(["unfit", "fit"])[Y]
    chances = CalibratedClassifierCV(co.SignomialClassifier(C=1), cv=2).fit(X, labels).predict_proba(X)[:, 0]

    assert np.mean((chances - (labels == "fit")) ** 2) < 0.95 * Y.var(ddof=0)  # that of the base rate
