"""Pictures of a capacity, and of the Choquet estimators."""

from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.capacity import Capacity
from choquet_opt.core.errors import DataError
from choquet_opt.page import cell_text
from choquet_opt.plots.axes import BLUE, RED, axes, bars_size, finish, name_bars, name_levels, name_ticks, wrapped


def shapley(model: Any, intervals: Any = None, *, most: int = 25, ax: Any = None) -> Any:
    """The `most` largest Shapley values of a capacity or an estimator, with the `intervals` from its `bootstrap`."""
    every = _capacity(model).shapley()
    values = every.sort_values(ascending=False, kind="stable").iloc[:most]
    ax, places = axes(ax, bars_size(len(values))), np.arange(len(values))
    ax.barh(places, values, height=0.65, color=BLUE)
    label, ends = "Shapley importance", values
    if intervals is not None:
        if list(intervals.shapley.index) != list(every.index):
            raise DataError("the intervals are for other criteria; take them from this model's bootstrap")
        low, ends = (intervals.shapley.loc[values.index, side] for side in ("low", "high"))
        ax.errorbar((low + ends) / 2, places, xerr=(ends - low) / 2, fmt="none", ecolor="0.15", capsize=3, lw=1.2)
        label += f", with {intervals.level:.0%} intervals"
    for place, value, end in zip(places, values, ends, strict=True):
        ax.annotate(f"{value:.3f}", (max(end, 0), place), (5, 0), textcoords="offset points", va="center", fontsize=9)
    ax.margins(x=0.1)
    return name_bars(ax, list(values.index), label + _among(len(values), len(every)))


def interactions(model: Any, *, most: int = 15, limit: float | None = None, ax: Any = None) -> Any:
    """The Shapley interaction of each pair among the `most` criteria that interact most.

    The colours span ±`limit`, so that several maps can share a scale; by default, the largest interaction.
    """
    table = _capacity(model).interaction()
    if len(table) < 2:
        raise DataError("interactions need at least two criteria")
    kept = np.sort(np.argsort(-table.abs().sum().to_numpy(), kind="stable")[:most])
    names, count = list(table.index[kept]), len(kept) - 1
    values = np.ma.masked_array(table.to_numpy()[np.ix_(kept[1:], kept[:-1])], ~np.tri(count, dtype=bool))
    ax, reach = axes(ax, (4.5 + 0.42 * count, 3 + 0.42 * count)), limit or max(np.abs(values).max(), 0.01)
    edges = np.arange(count + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, values, cmap="RdBu", vmin=-reach, vmax=reach, edgecolors="white", linewidth=1)
    for (row, column), value in np.ma.ndenumerate(values):
        if abs(value) >= 0.005:
            colour = "white" if abs(value) > 0.6 * reach else "black"
            ax.text(column, row, f"{value:.2f}".replace("-", "−"), ha="center", va="center", size=8, color=colour)
    name_ticks(ax.yaxis, names[1:], fontsize=9)
    name_ticks(ax.xaxis, names[:-1], lines=1, fontsize=9, rotation=40, ha="right", rotation_mode="anchor")
    ax.set(aspect="equal", ylim=(count - 0.5, -0.5), title=_among(len(kept), len(table)).strip())
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes([1.05, 0, 0.04, 1]))
    bar.set_label("interaction: − substitutes, + complements", fontsize=9)
    return ax


def scale(model: Any, column: Any, *, ax: Any = None) -> Any:
    """How an estimator maps one column to a utility. A dashed line marks the utility of a missing value."""
    scales = _estimator(model).scales_
    if str(column) not in scales:
        raise DataError(f"the model has no column {column!r}; it has {', '.join(map(repr, scales))}")
    utility, ax = scales[str(column)], axes(ax, (5, 3.2))
    table = utility.table
    if utility.column.kind == "number":
        ax.plot(table.index, table, color=BLUE, marker="o" if len(table) <= 20 else None, markersize=3.5)
        ax.locator_params(axis="x", nbins=5)
    else:
        ax.plot(
            range(len(table)), table, "o", color=BLUE, linestyle="none" if utility.direction == "unordered" else "-"
        )
        name_levels(ax, list(table.index))
    if utility.missing is not None:
        ax.axhline(utility.missing, color=RED, linestyle="--", linewidth=1)
    ax.set_ylim(-0.05, 1.05)
    return finish(ax, wrapped(column), "utility")


def explanation(model: Any, row: Any, *, most: int = 15, ax: Any = None) -> Any:
    """One row's score, built up from the worst possible row's by what each column adds."""
    if isinstance(row, pd.Series | dict):
        row = pd.DataFrame([row])
    elif not isinstance(row, pd.DataFrame):
        row = np.array(row, dtype=object, ndmin=2)
    if len(row) != 1:
        raise DataError(f"row must be one row, as in X.iloc[[0]], and it has {len(row)}")
    parts = _estimator(model).explain(row).iloc[0]
    baseline, parts = parts.iloc[-1], parts.iloc[:-1]
    by_name = isinstance(row, pd.DataFrame) and hasattr(model, "feature_names_in_")
    cells = (row.rename(columns=str)[parts.index] if by_name else pd.DataFrame(row)).astype(object).iloc[0]
    labels = (f"{name} = {cell_text(cell) or 'missing'}" for name, cell in zip(parts.index, cells, strict=True))
    parts = parts.set_axis(list(labels)).sort_values(ascending=False, kind="stable")
    if len(parts) > most:
        parts = pd.concat(
            [parts.iloc[: most - 1], pd.Series({f"{len(parts) - most + 1} others": parts.iloc[most - 1 :].sum()})]
        )
    ax, ends = axes(ax, bars_size(len(parts) + 1)), baseline + parts.cumsum()
    bars = ax.barh(range(len(parts)), parts, left=ends - parts, height=0.65, color=BLUE)
    added = [f"+{value:.3g}" if value > 1e-9 * parts.sum() else "0" for value in parts]
    ax.bar_label(bars, added, padding=4, size=9, bbox={"color": "white", "pad": 0.5})
    ax.axvline(baseline, color="0.4", linewidth=1)
    ax.axvline(ends.iloc[-1], color=RED, linestyle="--", linewidth=1)
    ax.use_sticky_edges = False
    ax.set_xlim(baseline - 0.02 * (span := parts.sum() or 1.0), baseline + 1.15 * span)
    unit = "prediction"
    if hasattr(model, "class_order_"):
        unit = f"log-odds of a class above “{wrapped(model.class_order_[0], 24, 1)}”"
    totals = f"from {cell_text(baseline, 3)} for the worst possible row to {cell_text(ends.iloc[-1], 3)}"
    return name_bars(ax, list(parts.index), f"{unit},\n{totals}", 40)


def _among(shown: int, count: int) -> str:
    return f" (the leading {shown} of {count} criteria)" if shown < count else ""


def _capacity(model: Any) -> Capacity:
    return model if isinstance(model, Capacity) else _estimator(model, "a Capacity or ").capacity_


def _estimator(model: Any, other: str = "") -> Any:
    if not hasattr(model, "capacity_"):
        raise DataError(f"this plot needs {other}a fitted Choquet estimator, and this {type(model).__name__} is none")
    return model
