"""From MODEL and the options of `fit` to an estimator."""

import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from choquet_opt.capacity import CapacityVariable
from choquet_opt.cli.commands import Fit
from choquet_opt.cli.parameters import parameters_of, set_parameters
from choquet_opt.cli.training import Training, suit_target, texts
from choquet_opt.core.errors import DataError, ModelError
from choquet_opt.estimators import ChoquetRegressor, ChoquisticClassifier, SignomialClassifier, SignomialRegressor
from choquet_opt.estimators.signomial_problem import switches
from choquet_opt.estimators.solving import Formulation
from choquet_opt.formulations.lookup import Lookup
from choquet_opt.formulations.sc0 import sc0_procedure
from choquet_opt.modeling import Model
from choquet_opt.signomial import ExponentSet, SignomialVariable

Build = Callable[..., Model]
# For these names the estimator brings its own formulation, which it knows how to tune.
READY: dict[str, tuple[Any, dict[str, Any]]] = {
    "choquistic": (ChoquisticClassifier, {}),
    "shrunk_choquistic": (ChoquisticClassifier, {}),
    "choquet_regression": (ChoquetRegressor, {}),
    "shrunk_choquet_regression": (ChoquetRegressor, {}),
    "sscr": (SignomialClassifier, {"penalty": "l1"}),
    "sc0": (SignomialClassifier, {"penalty": "l0"}),
    "sscr_regression": (SignomialRegressor, {"penalty": "l1"}),
    "sc0_regression": (SignomialRegressor, {"penalty": "l0"}),
}
_PROBE_ROWS = 40


def formulation_of(model: str) -> Build | None:
    """The function that MODEL names, or `None` where the estimator brings its own."""
    if model.endswith(".json"):
        raise DataError(f"{model} looks like a saved model, which `choquet-opt predict` takes; MODEL is a formulation")
    if model == "sc0_procedure":
        return _procedure_with_C
    return None if model in READY else Lookup(Path()).formulation(model)[1]


def estimator_for(asked: Fit, build: Build | None, data: Training) -> Any:
    """With its parameters, directions and classes set. `data` is checked, and adjusted to suit it."""
    model, parameters = asked.model, parameters_of(asked.param or [])
    if build is None and asked.task:
        raise DataError(f"--task is for a model file that leaves it in doubt, and {model} does not")
    kind, preset = READY[model] if build is None else _by_probe(asked, build, data, parameters)
    settings = {name: getattr(asked, name) for name in ("solver", "pricer", "tol", "time_limit")}
    estimator = kind(**preset, **settings, random_state=asked.seed)
    suit_target(data, is_classifier(estimator), model)
    set_parameters(estimator, model, build, parameters, data)
    if isinstance(estimator, ChoquisticClassifier | ChoquetRegressor):
        estimator.set_params(directions=data.directions or None, missing=asked.missing.replace("drop", "error"))
        return estimator.set_params(classes=data.classes) if is_classifier(estimator) else estimator
    if asked.missing in ("worst", "learned"):
        raise DataError(f"--missing {asked.missing} is for Choquet models; pass --missing drop, or fill the gaps")
    if data.classes is not None:
        data.notes.append(f"{model} makes no use of the order of --classes")
    for name, said in data.directions.items():
        if isinstance(said, list):
            data.X[name] = pd.Categorical(texts(data.X[name]), said, ordered=True)
        elif said not in ("unordered", "auto"):
            raise DataError(
                f"--direction {said} is for Choquet models. To make a signomial monotone, constrain its derivative "
                "in a model file."
            )
    return estimator


@functools.wraps(sc0_procedure)
def _procedure_with_C(X: Any, y: Any, *, C: float = 0.1, **parameters: Any) -> Model:
    return sc0_procedure(X, y, **{"C2": C, **parameters})  # the estimators tune a parameter named C


def _by_probe(asked: Fit, build: Build, data: Training, parameters: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Build it on made-up rows in (0, 1], which suit both families, and see what it is made of."""
    model, formulation, rng = asked.model, Formulation(build), np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0.1, 1, (_PROBE_ROWS, data.X.shape[1])), columns=data.X.columns)
    stand_ins = {"exponents": ExponentSet(T=1), "big_m": 100.0, "C": 1.0, "k": 2, "alpha": 0.01}
    arguments = {name: x for name, x in parameters.items() if name not in stand_ins}
    arguments |= {
        name: x for name, x in stand_ins.items() if formulation.names(name) and formulation.default(name, x) is x
    }
    arguments |= {name: pd.Series(np.resize(values.unique(), _PROBE_ROWS)) for name, values in data.per_row.items()}

    def built(y: np.ndarray) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return build(X, y, **{name: value for name, value in arguments.items() if formulation.names(name)})

    try:
        probe, takes_numbers = built(1 + X.iloc[:, 0].to_numpy()), True
    except Exception:  # the user's own code may refuse such a target in any way
        try:
            probe, takes_numbers = built(np.arange(_PROBE_ROWS) % 2), False
        except Exception as error:
            raise ModelError(
                f"{model} did not build a model: {type(error).__name__}: {error}\n"
                "It is called as build(X, y, **parameters); --param and --extra give it further arguments."
            ) from error
    if not isinstance(probe, Model):
        raise ModelError(f"{model} must return a Model, and returned {type(probe).__name__}")
    function = probe.functions[0] if len(probe.functions) == 1 else None
    if not isinstance(function, CapacityVariable | SignomialVariable):
        found = ", ".join(f"{each.name} ({type(each).__name__})" for each in probe.functions) or "none"
        raise ModelError(
            f"`fit` needs a model with one CapacityVariable or one SignomialVariable, and the unknown functions of "
            f"{model} are: {found}. Solve it from Python, or in a study with `choquet-opt compare`."
        )
    task = asked.task or _task(model, probe, takes_numbers, data.y)
    classifies, data.ranks = task == "classification", task == "ranking"
    if isinstance(function, SignomialVariable):
        penalty = "l1" if switches(probe) is None else "l0"
        return SignomialClassifier if classifies else SignomialRegressor, {"formulation": build, "penalty": penalty}
    if classifies and (count := data.y.nunique()) > 2:
        try:
            built(np.arange(_PROBE_ROWS) % 3)
        except DataError:
            raise DataError(
                f"{model} takes two classes, and {data.y.name!r} has {count:,} values; make two with --positive"
            ) from None
    # The regressor tunes by the error of its predictions, which says nothing of a ranking.
    untuned = {name: formulation.default(name, stand_ins[name]) for name in ("k", "alpha") if formulation.names(name)}
    preset = {"formulation": build, **(untuned if data.ranks else {})}
    return ChoquisticClassifier if classifies else ChoquetRegressor, preset


def _task(model: str, probe: Model, takes_numbers: bool, y: pd.Series) -> str:
    if (probe.name or "").startswith("preference_"):
        return "ranking"
    if not takes_numbers or "beta" in probe.variables:
        return "classification"
    if y.nunique() == 2:  # a margin written as (2y − 1)·f(X) takes any number too
        raise DataError(f"{model} takes any target, and {y.name!r} has two values; say what it is for with --task")
    return "regression"
