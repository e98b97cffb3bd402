"""A study's plots. Each takes an Axes, or makes one, and returns it. A method has the same colour in all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from choquet_opt.core.errors import DataError
from choquet_opt.plots.axes import COLOURS, axes, figure, finish, has_matplotlib, plain_numbers
from choquet_opt.study.statistics import primal_gap

if TYPE_CHECKING:
    from choquet_opt.study.results import Study

_DASHES = ("-", "--", "-.", ":")
_LEAST_GAP = 1e-8
_MOST_SCALING_PLOTS = 6


def profile(study: Study, cost: str = "seconds", ax: Any = None) -> Any:
    """The Dolan–Moré profile."""
    shares, ax = study.profile(cost), axes(ax)
    end = max(2.0, 1.3 * shares.index[-1])
    lines = {
        method: ax.step([*shares.index, end], [*share, share.iloc[-1]], where="post", **_style(study, method))[0]
        for method, share in shares.items()
    }
    ax.set(xscale="log", xlim=(1, end), ylim=(-0.02, 1.02))
    plain_numbers(ax.xaxis)
    return finish(ax, f"ratio to the least {cost.replace('_', ' ')}", "share of problems solved", lines)


def gap(study: Study, instance: str | None = None, kind: str = "primal", ax: Any = None) -> Any:
    """The gap against time, on one instance or averaged over all: "primal" to the best objective, or "proved"."""
    if kind not in ("primal", "proved"):
        raise DataError(f"kind must be 'primal' or 'proved', not {kind!r}.")
    runs = study.runs[study.runs["instance"].isin(_known(study, None if instance is None else [instance]))]
    runs, ax = runs[runs["best"].notna()], axes(ax)
    history = study.history[study.history["run"].isin(runs.index)]
    start = min([study.time_limit / 10, *history["seconds"].clip(lower=1e-5)]) / 1.5
    end = 1.05 * max([study.time_limit, *history["seconds"]])  # a run stopped by the limit answers just after it
    times = np.geomspace(start, end, 600)
    gaps = np.ones((len(study.runs), len(times)))
    for run, steps in history.groupby("run"):
        objective, bound = steps[["objective", "bound"]].to_numpy().T / runs.at[run, "unit"]
        if kind == "primal":
            values = primal_gap(objective, runs.at[run, "best"] / runs.at[run, "unit"])
        else:
            with np.errstate(invalid="ignore"):
                values = np.fmin((objective - bound) / np.maximum(1.0, np.abs(objective)), 1.0)
        gaps[run] = np.append(1.0, values)[np.searchsorted(steps["seconds"], times, side="right")]
    lines = {}
    for method, own in runs.groupby("method", sort=False):
        if method in study.methods:
            mean = np.maximum(gaps[own.index].mean(axis=0), _LEAST_GAP)
            lines[method] = ax.step(times, mean, where="post", **_style(study, method))[0]
    least = min([0.1, *(line.get_ydata().min() for line in lines.values())])
    ax.set(xscale="log", yscale="log", xlim=(start, end), ylim=(least / 2, 1.3))
    plain_numbers(ax.xaxis)
    return finish(ax, "seconds", f"mean {kind} gap", lines)


def scaling(study: Study, size: str = "rows", instances: list[str] | None = None, ax: Any = None) -> Any:
    """Seconds against a column of `instances`, over those named or all."""
    numeric = study.instances.loc[_known(study, instances)].apply(pd.to_numeric, errors="coerce")
    numeric = numeric.dropna(axis=1, how="all")
    if size not in numeric:
        choices = ", ".join(numeric) or "none; pass co.study.Instance objects to compare, which know their sizes"
        raise DataError(f"the instances have no size named {size!r}. They have: {choices}.")
    sizes, ax = numeric[size].dropna(), axes(ax)
    medians = study.table().loc[sizes.index].groupby(sizes.to_numpy()).median()
    lines = {}
    for method, seconds in medians.items():
        style, solved = _style(study, method), np.isfinite(seconds)
        lines[method] = ax.plot(seconds.index, seconds.where(solved), marker="o", markersize=4, **style)[0]
        ax.plot(seconds.index[~solved], np.full((~solved).sum(), study.time_limit), "x", color=style["color"])
    lines["time limit (× unsolved)"] = ax.axhline(study.time_limit, color="0.6", linewidth=0.8)
    ax.set(yscale="log", xscale="log" if 0 < 8 * sizes.min() <= sizes.max() else "linear")
    if len(medians) <= 10:
        ax.set_xticks(medians.index, [f"{value:g}" for value in medians.index])
        ax.set_xticks([], minor=True)
    plain_numbers(ax.yaxis)
    return finish(ax, size, "median seconds", lines)


class Picture(NamedTuple):
    name: str
    section: str
    caption: str
    axes: Any


def pictures(study: Study) -> list[Picture]:
    """The plots that apply to a study; none without matplotlib."""
    if not has_matplotlib() or not study.methods:
        return []

    def blank() -> Any:
        return figure((7.5, 3.6)).subplots()

    shares = "The share of problems that each method solved within a factor of the fastest time (Dolan and Moré)."
    primal = "The gap to the best objective, averaged over runs; 1 until there is a point."
    proved = "The gap to each run's own bound; 1 until there is one."
    found = [
        Picture("profile", "Performance profile", shares, profile(study, ax=blank())),
        Picture("gap-primal", "Gap against time", primal, gap(study, ax=blank())),
        Picture("gap-proved", "Gap against time", proved, gap(study, kind="proved", ax=blank())),
    ]
    longest = sorted(_series(study), key=lambda series: -len(series[1]))[:_MOST_SCALING_PLOTS]
    for place, (size, names) in enumerate(longest, 1):
        caption = f"Growth with {size}, from “{names[0]}” to “{names[-1]}”."
        found.append(Picture(f"scaling-{place}", "Scaling", caption, scaling(study, size, names, blank())))
    return found


def _series(study: Study) -> Iterator[tuple[str, list[str]]]:
    """Each set of instances that take three or more values of one number, and agree in all else."""
    tags = study.instances.drop(columns=["build_seconds", "seed"], errors="ignore")
    for size in tags:
        values = pd.to_numeric(tags[size], errors="coerce").dropna().sort_values(kind="stable")
        others = [repr(row.tolist()) for _, row in tags.loc[values.index].drop(columns=size).iterrows()]
        for _, group in values.groupby(np.array(others, dtype=object), sort=False):
            if group.nunique() >= 3:
                yield size, list(group.index)


def _known(study: Study, instances: list[str] | None) -> list[str]:
    known = list(study.instances.index)
    for name in instances or ():
        if name not in known:
            raise DataError(f"the study has no instance named {name!r}. It has: {'; '.join(known)}.")
    return known if instances is None else list(instances)


def _style(study: Study, method: Any) -> dict[str, Any]:
    place = study.methods.index(method)
    return {"color": COLOURS[place % len(COLOURS)], "linestyle": _DASHES[place % len(_DASHES)], "linewidth": 1.8}
