"""What is said of a fitted estimator, in the terminal and in its report alike."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.signomial import Signomial
from choquet_opt.signomial.export import formula_terms

_ROUNDING_SHARE = 1e-4


def is_choquet(model: Any) -> bool:
    return hasattr(model, "scales_")


def results(model: Any) -> dict[Any, Any]:
    """The final solves, by class where each has its own. A loaded model has none."""
    return _by_label(model.result_) if hasattr(model, "result_") else {}


def signomials(model: Any) -> dict[Any, Signomial]:
    """By class where each has its own, and else under `None`."""
    return _by_label(model.signomial_)


def settings(model: Any) -> dict[str, Any]:
    """The formulation, and what was given or chosen for it."""
    found: dict[str, Any] = {"estimator": type(model).__name__}
    found["formulation"] = next((_formulation(model, result.model.name) for result in results(model).values()), None)
    names = ("k", "alpha", "gamma", "intercept", "penalty", "C", "n_terms")
    values = {name: getattr(model, f"{name}_", getattr(model, name, None)) for name in names}
    return {name: value for name, value in (found | values).items() if value is not None}


def importances(model: Any, intervals: Any = None) -> pd.DataFrame:
    """A Choquet estimator's columns, the most important first."""
    table = pd.DataFrame({"importance": model.capacity_.shapley().to_numpy()}, index=list(model.scales_))
    if intervals is not None:
        table = table.join(intervals.shapley[["low", "high"]])
    table["direction"] = list(model.directions_.values())
    return table.rename_axis("column").sort_values("importance", ascending=False, kind="stable")


def interactions(model: Any, intervals: Any = None, least: float = 0.005) -> pd.DataFrame:
    """The pairs whose interaction is at least this large, the largest first."""
    names = np.array(list(model.scales_), dtype=object)
    first, second = np.triu_indices(len(names), 1)
    values = model.capacity_.interaction().to_numpy()[first, second] if len(first) else np.zeros(0)
    table = pd.DataFrame({"first": names[first], "second": names[second], "interaction": values})
    if intervals is not None:
        table = table.join(intervals.interaction[["low", "high"]], on=["first", "second"])
    return table[np.abs(values) >= least].sort_values("interaction", key=abs, ascending=False, ignore_index=True)


def reading(model: Any) -> str:
    """How the model's output becomes a prediction."""
    if hasattr(model, "class_order_"):
        order = list(map(str, model.class_order_))
        return f"Classes, from lowest to highest: {', '.join(order)}. A rising column leads towards {order[-1]}."
    if not hasattr(model, "classes_"):
        return "The prediction is " + ("intercept + gamma * the Choquet integral." if is_choquet(model) else "f.")
    if len(model.classes_) > 2:
        return "The class whose formula is largest is predicted."
    return f"The class is {model.classes_[1]} where f > 0, and else {model.classes_[0]}."


def formulas(model: Any, X: Any = None) -> str:
    """Each formula with a line for each term. The floors, which no training row reaches, are stated once, below.

    Numbers are rounded as far as leaves the values on X unchanged, and without X not at all.
    """
    lines: list[str] = []
    floors: dict[str, float] = {}
    numbers = {column.name for column in model._columns() if column.kind == "number"}  # no category reaches its floor
    for label, f in signomials(model).items():
        shown = f if X is None else _shortened(f, model.encode(X))
        unfloored = Signomial(shown.exponents, shown.weights, shown.bias, shown.names, shown.shift)
        lines += [
            "f =" if label is None else f"f[{label}] =",
            *(f"  {term}" for term in formula_terms(unfloored, None)),
        ]
        used = numbers.intersection(f.features)
        floors |= {name: low for name, low in zip(f.names, f.floor - f.shift, strict=True) if name in used}
    if floors:
        limits = ", ".join(f"{name} {low:.6g}" for name, low in floors.items())
        lines.append(textwrap.fill(f"Values below these are raised to them: {limits}.", 100, break_on_hyphens=False))
    return "\n".join(lines)


def _shortened(f: Signomial, X: pd.DataFrame) -> Signomial:
    """With the fewest digits, from six, that keep its values. Terms that nearly cancel, as in a year, need many."""
    values = f(X)
    allowed = _ROUNDING_SHARE * (np.median(np.abs(values - np.median(values))) or np.abs(values).max())
    for digits in range(6, 16):
        weights, (bias,), shift = ([float(f"{x:.{digits}g}") for x in part] for part in (f.weights, [f.bias], f.shift))
        short = Signomial(f.exponents, np.array(weights), bias, f.names, np.array(shift), f.floor)
        if (np.abs(short(X) - values) <= np.minimum(allowed, 100 * _ROUNDING_SHARE * np.abs(values))).all():
            return short
    return f


def _formulation(model: Any, built_on: str | None) -> str | None:
    """An edited model keeps the name of the one that it was made from, so that name alone would mislead."""
    if model.formulation is None and is_choquet(model):
        return "shrunk_choquistic" if hasattr(model, "classes_") else "shrunk_choquet_regression"
    if model.formulation is None:
        return built_on
    if getattr(model.formulation, "__module__", "").startswith("choquet_opt.formulations"):
        return model.formulation.__name__
    return f"your own, built on {built_on}" if built_on else "not the default one"


def _by_label(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {None: value}
