"""A fitted estimator for the terminal, and for scripts."""

from typing import Any

import pandas as pd

from choquet_opt.cli import console
from choquet_opt.page import cell_text
from choquet_opt.reports import contents

_MOST_COLUMNS, _MOST_PAIRS = 30, 5


def show_model(model: Any, X: pd.DataFrame, intervals: Any = None) -> None:
    if contents.is_choquet(model):
        table, pairs = contents.importances(model, intervals), contents.interactions(model, intervals)
        ranges = "" if intervals is None else f", with {intervals.level:.0%} intervals"
        console.heading(f"Shapley importances{ranges}{_first(_MOST_COLUMNS, table)}")
        show_figures(table.head(_MOST_COLUMNS))
        if len(pairs):
            console.heading(f"Interactions: + complements, - substitutes{_first(_MOST_PAIRS, pairs)}")
            show_figures(pairs.head(_MOST_PAIRS).set_index("first"))
    else:
        console.heading("Formula, in the columns' own units")
        console.show(contents.formulas(model, X))
    console.show(contents.reading(model))


def show_solves(model: Any) -> None:
    console.heading("Solve")
    console.show(", ".join(f"{name} {cell_text(value)}" for name, value in contents.settings(model).items()))
    for label, result in contents.results(model).items():
        console.show(("" if label is None else f"{label}: ") + console.hinted(result.summary()))


def show_figures(table: pd.DataFrame) -> None:
    """To three decimals, unless that would hide or clutter a column."""
    fixed = [name for name, values in table.select_dtypes("floating").items() if _suits_decimals(name, values)]
    console.show_table(table, decimals=dict.fromkeys(fixed, 3))


def model_as_json(model: Any, intervals: Any) -> dict[str, Any]:
    found: dict[str, Any] = {"settings": contents.settings(model)}
    if hasattr(model, "classes_"):
        found["classes"] = getattr(model, "class_order_", model.classes_)
    if contents.is_choquet(model):
        found["importances"] = contents.importances(model, intervals)
        found["interactions"] = contents.interactions(model, intervals, least=1e-9)
    else:
        formulas = contents.signomials(model).items()
        found["formulas"] = [{"class": label, "formula": f.formula(), "terms": f.n_terms} for label, f in formulas]
        found["front"] = model.front_
    figures = ("status", "objective", "bound", "gap", "solver", "pricer")
    found["solves"] = [
        {"class": label, **{name: getattr(result, name) for name in figures}}
        for label, result in contents.results(model).items()
    ]
    return found


def _suits_decimals(name: Any, values: pd.Series) -> bool:
    return name in ("importance", "interaction", "low", "high") or 0.005 <= values.abs().max() < 100


def _first(most: int, table: pd.DataFrame) -> str:
    return f" (the leading {most} of {len(table)})" if len(table) > most else ""
