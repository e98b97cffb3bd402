"""From MODEL and the options of `fit` to an estimator."""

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
from choquet_opt.formulations.task import PROBE_ROWS, task_of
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
_STAND_INS = {"exponents": ExponentSet(T=1), "big_m": 100.0, "C": 1.0, "k": 2, "alpha": 0.01}


def formulation_of(model: str) -> Build | None:
    """The function that MODEL names, or `None` where the estimator brings its own."""
    if model.endswith(".json"):
        raise DataError(f"{model} looks like a saved model, which `choquet-opt predict` takes; MODEL is a formulation")
    return None if model in READY else Lookup(Path()).formulation(model)[1]


def estimator_for(asked: Fit, build: Build | None, data: Training) -> Any:
    """With its parameters, directions and classes set. `data` is checked, and adjusted to suit it."""
    model, parameters = asked.model, parameters_of(asked.param or [])
    kind, preset = READY[model] if build is None else _by_probe(model, build, data, parameters)
    settings = {name: getattr(asked, name) for name in ("solver", "pricer", "tol", "time_limit")}
    estimator = kind(**preset, **settings, random_state=asked.seed)
    suit_target(data, is_classifier(estimator), model)
    if data.task == "binary" and isinstance(estimator, ChoquisticClassifier) and (count := data.y.nunique()) > 2:
        raise DataError(f"{model} takes two classes, and {data.y.name!r} has {count:,}; make two with --positive")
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


def _by_probe(model: str, build: Build, data: Training, parameters: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The kind of estimator, from the model's task and its unknown function."""
    formulation = Formulation(build)
    tuned = {name: formulation.default(name, x) for name, x in _STAND_INS.items() if formulation.names(name)}
    arguments = {name: x for name, x in parameters.items() if name not in _STAND_INS} | tuned
    arguments |= {name: pd.Series(np.resize(values.unique(), PROBE_ROWS)) for name, values in data.per_row.items()}
    try:
        data.task, probe = task_of(
            build, model, list(data.X), {n: x for n, x in arguments.items() if formulation.names(n)}
        )
    except ModelError as error:
        raise ModelError(
            f"{error}\nIt is called as build(X, y, ...); --param and --extra give it arguments."
        ) from error
    function = probe.functions[0] if len(probe.functions) == 1 else None
    if not isinstance(function, CapacityVariable | SignomialVariable):
        found = ", ".join(f"{each.name} ({type(each).__name__})" for each in probe.functions) or "none"
        raise ModelError(
            f"`fit` needs a model with one CapacityVariable or one SignomialVariable, and the unknown functions of "
            f"{model} are: {found}. Solve it from Python, or in a study with `choquet-opt compare`."
        )
    classifies = data.task in ("binary", "classes", "ordinal")
    if isinstance(function, SignomialVariable):
        penalty = "l1" if switches(probe) is None else "l0"
        return SignomialClassifier if classifies else SignomialRegressor, {"formulation": build, "penalty": penalty}
    # The regressor tunes by the error of its predictions, which says nothing of a ranking.
    untuned: dict[str, Any] = {name: value for name, value in tuned.items() if data.ranks and name in {"k", "alpha"}}
    return ChoquisticClassifier if classifies else ChoquetRegressor, {"formulation": build, **untuned}
