"""`--param NAME=VALUE`, for the estimator or else its formulation."""

import dataclasses
import inspect
import json
from typing import Any

from choquet_opt.cli.console import OPTIONS
from choquet_opt.cli.training import Training
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import as_text
from choquet_opt.formulations.lookup import built_in
from choquet_opt.signomial import ExponentSet


def parameters_of(assignments: list[str]) -> dict[str, Any]:
    """NAME=VALUE, where a value is JSON, none, or a word. NAME.KEY=VALUE gathers a mapping under NAME."""
    found: dict[str, Any] = {}
    for text in assignments:
        path, sign, typed = text.partition("=")
        name, dot, key = path.strip().partition(".")
        name = name.replace("-", "_")
        if not sign or not name.isidentifier():
            raise DataError(f"--param takes NAME=VALUE, as in k=2 or exponents.T=4, and got {text!r}")
        if name in OPTIONS:
            raise DataError(f"{name} is not set with --param; use {OPTIONS[name]}")
        if name in found and not (dot and isinstance(found[name], dict)):
            raise DataError(f"--param sets {name} twice")
        found[name] = {**found.get(name, {}), key: _value(typed)} if dot else _value(typed)
    return found


def _value(typed: str) -> Any:
    word = typed.strip().lower()
    if word in ("none", "true", "false"):
        return {"none": None, "true": True, "false": False}[word]
    for read in (json.loads, float):
        try:
            return read(typed)
        except ValueError:
            continue
    return typed.strip()


def set_parameters(estimator: Any, model: str, build: Any, parameters: dict[str, Any], data: Training) -> None:
    """A name that the estimator does not have goes to the formulation."""
    own = [name for name in estimator.get_params(deep=False) if name not in (*OPTIONS, "penalty")]
    function = build or (built_in()[model] if hasattr(estimator, "penalty") else None)
    signature = list(inspect.signature(function).parameters.values())[2:] if function else []
    theirs = [each.name for each in signature if each.kind is not each.VAR_KEYWORD and each.name not in OPTIONS]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in signature)
    chosen, passed = {}, {}
    for name, value in parameters.items():
        if name == "exponents" and isinstance(value, dict):
            value = _exponents(value, getattr(estimator, "_EXPONENTS", ExponentSet()))
        if name == "class_weight" and isinstance(value, dict):
            labels = {as_text(label): label for label in data.y.unique().tolist()}
            if unknown := value.keys() - labels.keys():
                raise DataError(f"class_weight.{unknown.pop()} names no class; they are {', '.join(labels)}")
            value = {label: value.get(text, 1.0) for text, label in labels.items()}
        if name in own and not (build and name in theirs and name not in ("k", "alpha", "C")):
            chosen[name] = value
        elif name in theirs or takes_any:
            passed[name] = value
        else:
            raise DataError(f"{model} has no parameter {name!r}; --param takes {', '.join(sorted({*own, *theirs}))}")
    estimator.set_params(**chosen, formulation_params=passed or None)


def _exponents(fields: dict[str, Any], default: ExponentSet) -> ExponentSet:
    known = [field.name for field in dataclasses.fields(ExponentSet)]
    if unknown := fields.keys() - set(known):
        raise DataError(f"exponents has no field {unknown.pop()!r}; it has {', '.join(known)}")
    return dataclasses.replace(default, **fields)
