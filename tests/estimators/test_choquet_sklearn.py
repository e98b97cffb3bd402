"""The Choquet estimators among scikit-learn's own tools."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import choquet_opt as co

X, Y = co.datasets.load("esl")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["ChoquisticClassifier", "ChoquetRegressor"])
def test_check_estimator(kind):
    results = check_estimator(getattr(co, kind)(k=1, alpha=0.1), on_fail=None)

    assert len(results) > 50
    assert {found["check_name"]: found["exception"] for found in results if found["status"] == "failed"} == {}


def test_weights_count_as_repeated_rows_through_the_whole_default_fit():
    weights = np.arange(len(X)) % 3
    repeated = np.repeat(np.arange(len(X)), weights)

    def halves(rows):
        return [(np.flatnonzero(rows % 2), np.flatnonzero(rows % 2 == 0))]

    weighted = co.ChoquisticClassifier(cv=halves(np.arange(len(X)))).fit(X, Y, weights)
    copied = co.ChoquisticClassifier(cv=halves(repeated)).fit(X.iloc[repeated], Y.iloc[repeated])

    assert weighted.predict_proba(X) == pytest.approx(copied.predict_proba(X), rel=1e-9)


def test_clones_and_pickles_agree():
    model = co.ChoquisticClassifier(cv=2, random_state=3).fit(X, Y)
    again, unpickled = clone(model).fit(X, Y), pickle.loads(pickle.dumps(model))

    assert again.cv_results_.equals(model.cv_results_)
    assert (again.predict_proba(X) == model.predict_proba(X)).all()
    assert (unpickled.predict_proba(X) == model.predict_proba(X)).all()
    assert unpickled.result_["gamma"] == model.gamma_


def test_a_parallel_grid_search_over_a_pipeline():
    pipeline = make_pipeline(SimpleImputer(), co.ChoquisticClassifier(k=1, scales="minmax"))
    search = GridSearchCV(
        pipeline, {"choquisticclassifier__alpha": [1e4, 0.01]}, scoring="neg_log_loss", cv=2, n_jobs=2
    )
    with parallel_config("multiprocessing"):
        search.fit(X, Y)

    assert search.best_params_ == {"choquisticclassifier__alpha": 0.01}


def test_calibration_with_labels_whose_order_is_not_alphabetical():
    labels = np.array(["unfit", "fit"])[Y]
    model = co.ChoquisticClassifier(k=2, alpha=0.1, scales="minmax", classes=["unfit", "fit"])

    assert CalibratedClassifierCV(model, cv=2).fit(X, labels).score(X, labels) > 0.9
