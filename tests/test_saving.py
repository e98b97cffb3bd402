import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co
from choquet_opt import saving

FIXTURES = Path(__file__).with_name("saved_models")
RNG = np.random.default_rng(0)
X = pd.DataFrame({"größe": RNG.uniform(1, 5, 60), "b": RNG.normal(size=60), "kind": RNG.choice(["x", "y", "z"], 60)})
TARGET = X["größe"] - X["b"] + (X["kind"] == "y") + RNG.normal(0, 0.3, 60)
LABELS = pd.cut(TARGET, 3, labels=["low", "mid", "high"])
COARSE = co.ExponentSet(T=1)


def edited(X, y):
    model = co.choquistic(X, y)
    return model.add(rule=model["mu"].shapley("kind") >= 0.4)


FITS = {
    "ordinal": lambda: co.ChoquisticClassifier(2, 0.1).fit(X, LABELS),
    "edited": lambda: co.ChoquisticClassifier(formulation=edited).fit(X, TARGET > 3),
    "choquet regression": lambda: co.ChoquetRegressor(None, 0.1, missing="learned").fit(X, TARGET),
    "three signomials": lambda: co.SignomialClassifier(C=1, exponents=COARSE).fit(X, LABELS),
    "signomial regression": lambda: co.SignomialRegressor(C=1, exponents=COARSE).fit(X, TARGET),
}


@pytest.fixture
def saved(tmp_path):
    return co.save(co.Signomial([[1, -0.5]], [2.0], 0.125, ["a", "b"]), tmp_path / "f.json")


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_loaded_estimator_predicts_exactly_as_before(fit, tmp_path):
    model = fit()
    loaded = co.load(co.save(model, tmp_path / "m.json"))
    new = X.assign(b=3 * X["b"]).iloc[:, ::-1]
    for method in ("predict", "predict_proba", "decision_function"):
        if hasattr(model, method):
            assert np.array_equal(getattr(loaded, method)(new), getattr(model, method)(new))
    assert "größe" in (tmp_path / "m.json").read_text(encoding="utf-8")
    assert loaded.get_params() == model.get_params() | {"formulation": model.formulation and loaded.formulation}


@pytest.mark.parametrize("kind", ["ChoquisticClassifier", "SignomialClassifier"])
def test_a_loaded_estimator_never_fits_without_its_formulation(kind, tmp_path):
    build = edited if kind == "ChoquisticClassifier" else lambda X, y: co.sscr(X, y, exponents=COARSE)
    loaded = getattr(co, kind)(formulation=build).fit(X, TARGET > 3)
    for _ in range(2):
        loaded = co.load(co.save(loaded, tmp_path / "m.json"))
    predicted = loaded.predict(X)
    with pytest.raises(co.DataError, match="saved without its formulation"):
        loaded.fit(X, TARGET > 3)
    assert (loaded.set_params(formulation=build).fit(X, TARGET > 3).predict(X) == predicted).all()


@pytest.mark.parametrize("kind", saving._KINDS)
def test_files_of_version_1_still_give_their_predictions(kind):
    model, about = saving.load_with_about(FIXTURES / "version_1" / f"{kind}.json")
    output = next(
        getattr(model, name) for name in ("choquet", "decision_function", "predict", "__call__") if hasattr(model, name)
    )
    assert type(model).__name__ == kind
    assert output(pd.DataFrame(about["rows"])) == pytest.approx(np.array(about["outputs"]), rel=1e-12)


def test_every_truncation_is_refused(saved):
    content = saved.read_bytes().rstrip()
    for length in range(len(content)):
        saved.write_bytes(content[:length])
        with pytest.raises(co.DataError, match="cut short" if length > 40 else "f.json"):
            co.load(saved)


@pytest.mark.parametrize(
    "content", [b"[1]", b'{"format": "other"}', b"a,b\n1,2", pickle.dumps({}), b"[" * 100_000], ids=range(5)
)
def test_a_foreign_file_is_refused(saved, content):
    saved.write_bytes(content)
    with pytest.raises(co.DataError, match="not a saved model"):
        co.load(saved)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("0.125", "0.126", "changed"), ('"a"', '"c"', "changed"), ('"version": 1', '"version": 2', "upgrade")],
)
def test_a_changed_or_newer_file_is_refused(saved, old, new, said):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(co.DataError, match=said):
        co.load(saved)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"kind": "Model"}, "does not know"),
        ({"kind": "ChoquetRegressor"}, "does not describe"),
        ({"model": 3}, "does not describe"),
    ],
)
def test_a_valid_checksum_does_not_admit_other_contents(saved, change, said):
    document = json.loads(saved.read_text()) | change
    document["checksum"] = saving._checksum({key: document[key] for key in ("kind", "about", "model")})
    saved.write_text(json.dumps(document))
    with pytest.raises(co.DataError, match=said):
        co.load(saved)


def test_a_file_may_be_laid_out_anew(saved):
    saved.write_text(
        json.dumps(json.loads(saved.read_text()), sort_keys=True).replace("2.0", "2"), encoding="utf-8-sig"
    )
    assert co.load(saved)([[1, 4]]) == pytest.approx([1.125])


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"f\.json"):
        co.save(co.Capacity.from_weights([0.5, 0.5]), saved)
    assert [file.read_bytes() for file in saved.parent.iterdir()] == [before]


def test_saving_follows_a_link_and_keeps_permissions(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link.json")).symlink_to(saved)
    co.save(co.Capacity.from_weights([0.25, 0.75]), link)
    assert link.is_symlink() and saved.stat().st_mode & 0o777 == 0o600 and co.load(saved)(1) == 0.75


def test_only_what_can_be_loaded_is_saved(tmp_path):
    class Capacity(co.Capacity):
        pass

    for thing in (Capacity.from_weights([1.0]), {"a": 1}):
        with pytest.raises(co.DataError, match="cannot be saved"):
            co.save(thing, tmp_path / "m.json")
    with pytest.raises(ValueError, match="not fitted"):
        co.save(co.ChoquetRegressor(), tmp_path / "m.json")
    assert not list(tmp_path.iterdir())
