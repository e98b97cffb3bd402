"""Pictures of a signomial, and of the signomial estimators. With more than two classes, `label` picks one's formula."""

from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.core.arrays import Matrix
from choquet_opt.core.errors import DataError
from choquet_opt.plots.axes import BLUE, RED, axes, bars_size, finish, name_bars, whole_numbers, wrapped
from choquet_opt.signomial import Signomial
from choquet_opt.signomial.export import formula_terms
from choquet_opt.signomial.points import read_points

_MOST_ROWS = 2000
_GRID = 50


def terms(model: Any, X: Any, *, label: Any = None, most: int = 12, ax: Any = None) -> Any:
    """How far each term strays from its mean over the rows of X, for the `most` terms that stray furthest."""
    f, points = _signomial_and_points(model, X, label)
    values = f.term_values(points)
    values -= values.mean(axis=0)
    order = np.argsort(-values.std(axis=0), kind="stable")[:most]
    ax, places = axes(ax, (9, bars_size(len(order))[1])), np.arange(len(order))
    low, first, third, high = np.percentile(values, [5, 25, 75, 95], axis=0).reshape(4, -1)[:, order]
    colours = [BLUE if weight > 0 else RED for weight in f.weights[order]]
    ax.hlines(places, low, high, colors=colours, linewidth=1.2)
    ax.barh(places, third - first, left=first, height=0.5, color=colours)
    ax.axvline(0, color="0.4", linewidth=0.8)
    ax.use_sticky_edges = False
    shown = f"\n(the leading {most} of {f.n_terms} terms)" if f.n_terms > most else ""
    names = [_without_moves(f, term) for term in order] or ["no terms: a constant"]
    return name_bars(ax, names, f"term minus its mean: middle 50% and 90% of rows{shown}", 56)


def partial_dependence(model: Any, X: Any, feature: Any, *, label: Any = None, ax: Any = None) -> Any:
    """The signomial's mean over the rows of X with one feature held fixed, and a band for the middle 80% of rows."""
    f, points = _signomial_and_points(model, X, label)
    if str(feature) not in f.names:
        raise DataError(f"the signomial has no feature {feature!r}; it uses {', '.join(map(repr, f.features))}")
    place, ax = f.names.index(str(feature)), axes(ax, (5, 3.2))
    seen = np.unique(points[:, place])
    grid = (
        seen
        if len(seen) <= 2
        else np.union1d(np.linspace(seen[0], seen[-1], _GRID), np.quantile(seen, np.linspace(0, 1, _GRID)))
    )
    ax.plot(
        np.quantile(points[:, place], np.linspace(0, 1, 21)),
        np.full(21, 0.025),
        "|",
        color="0.3",
        transform=ax.get_xaxis_transform(),
    )
    outputs = np.array([f(np.where(np.arange(points.shape[1]) == place, value, points)) for value in grid])
    ax.fill_between(grid, *np.percentile(outputs, [10, 90], axis=1), color=BLUE, alpha=0.15, linewidth=0)
    ax.plot(grid, outputs.mean(axis=1), color=BLUE, marker="o" if len(grid) <= 2 else None)
    ax.locator_params(axis="x", nbins=5)
    if len(grid) <= 2:
        ax.set_xticks(grid)
    return finish(ax, wrapped(feature), "mean output")


def front(model: Any, *, ax: Any = None) -> Any:
    """An estimator's cross-validated accuracy, or R², against the number of terms."""
    if not hasattr(model, "front_"):
        raise DataError(f"this plot needs a fitted signomial estimator, and this {type(model).__name__} is none")
    table, ax = model.front_, axes(ax, (7, 3.4))
    chosen = table[table["chosen"]]
    ax.plot(table["n_terms"], table["score"], "o-", color=BLUE)
    ring = ax.plot(
        chosen["n_terms"], chosen["score"], "o", markersize=13, color=RED, fillstyle="none", markeredgewidth=2
    )
    ax.margins(y=0.12)
    whole_numbers(ax.xaxis)
    score = "accuracy" if hasattr(model, "classes_") else "R²"
    return finish(ax, "number of terms", f"cross-validated {score}", {"chosen": ring[0]})


def _without_moves(f: Signomial, term: int) -> str:
    """A term's sign and powers. Its weight, shifts and floors are in the formula."""
    text = formula_terms(Signomial(f.exponents[[term]], [1.0], names=f.names), 3)[0]
    return ("+ " if f.weights[term] > 0 else "− ") + text.removeprefix("1 * ").replace("**", "^").replace(" * ", " · ")


def _signomial_and_points(model: Any, X: Any, label: Any) -> tuple[Signomial, Matrix]:
    """Many rows are thinned to a fixed sample."""
    if not isinstance(model, Signomial) and not hasattr(model, "signomial_"):
        raise DataError(f"this plot needs a Signomial or a fitted signomial estimator, not this {type(model).__name__}")
    f, X = (model, X) if isinstance(model, Signomial) else (model.signomial_, model.encode(X))
    if isinstance(f, dict):
        if label not in f:
            raise DataError(f"the model has a formula for each class; pass label= one of {list(f)}")
        f = f[label]
    points = read_points(X, f.names, by_name=f.named, needed=np.ones(len(f.names), dtype=bool))
    if not len(points):
        raise DataError("X has no rows")
    return f, points if len(points) <= _MOST_ROWS else pd.DataFrame(points).sample(
        _MOST_ROWS, random_state=0
    ).to_numpy()
