"""A study as one HTML page."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.page import Page, cell_text
from choquet_opt.plots.axes import INSTALL, has_matplotlib
from choquet_opt.study.plots import Picture

if TYPE_CHECKING:
    from choquet_opt.study.results import Study

_REASONS = {"late": "it ended after the time limit", "worse": "it ended short of the best objective"}


def report(study: Study, plots: list[Picture]) -> Page:
    runs, settings = study.runs, study.settings
    sizes = f"{len(study.instances)} instances, {runs['method'].nunique()} methods, {len(runs)} runs"
    page = Page(study.title, f"{sizes}; time limit {study.time_limit:g} s")
    if study.pending:
        page.warning(f"The study is unfinished: {study.pending} runs are still to be made.")
    if wrong := (runs["status"] == "wrong").sum():
        page.warning(f"Wrong answers: {wrong}. They count as unsolved; see “Unsolved runs”.")
    if len(study.environments) > 1:
        page.warning("The runs did not all have the same versions and hardware; see “Set-up”.")
    if len(runs):
        _add_results(page, study, plots)
    page.section("Set-up").facts(
        {
            "time limit": f"{study.time_limit:g} s; a run is killed {settings['grace']:g} s later",
            "gap to stop at": settings["tol"] or "each solver's own",
            "threads for each run": settings["threads"],
            "runs at once": settings["workers"],
            "memory limit": f"{settings['memory_limit']:g} MB"
            if settings["memory_limit"]
            else "a share of what is free",
        }
    )
    for environment in study.environments:
        machine = "{processor}, {cores} cores, {memory_gb} GB, {system}".format(**environment["hardware"])
        versions = ", ".join(f"{name} {version}" for name, version in environment["versions"].items())
        page.facts({"hardware": machine, "versions": versions})
    page.table(study.instances, "Instances", index=True, folded=True)
    shown = ["instance", "method", "seed", "status", "objective", "bound", "gap", "violation", "seconds", "iterations"]
    return page.table(runs[[*shown, "peak_memory_mb"]], "Every run", digits=7, folded=True)


def _add_results(page: Page, study: Study, plots: list[Picture]) -> None:
    runs = study.runs
    page.section("Summary").table(
        study.summary().rename(columns=lambda name: name.replace("_mb", " (MB)").replace("_", " ")),
        index=True,
        digits=3,
    )
    page.text(
        f"A run has reached its instance's best objective if its point is within {study.settings['accuracy']:g} "
        "(relative) of the best that any run verified. It has solved the instance if it also ended by itself within "
        "the time limit, and proved it if a bound confirms that. Mean seconds is the geometric mean with a shift of "
        "0.01 s, where an unsolved run counts as the time limit. The primal integral sums the gap to the best "
        "objective over time; less is better."
    )
    if not has_matplotlib():
        page.warning(f"This report has no plots, since matplotlib is not installed: {INSTALL}.")
    for section, group in groupby(plots, key=lambda picture: picture.section):
        page.section(section)
        for picture in group:
            page.figure(picture.axes, picture.caption)

    page.section("By instance")
    seconds = study.table()
    unsolved = runs[~runs["solved"]].assign(outcome=lambda rows: [_outcome(study, run) for run in rows.itertuples()])
    outcomes = unsolved.groupby(["instance", "method"])["outcome"].first()
    cells = seconds.map(lambda value: cell_text(value, 3)).astype(object)
    for (instance, method), outcome in outcomes.items():
        if method in seconds and np.isinf(seconds.at[instance, method]):
            cells.at[instance, method] = outcome
    best = runs.groupby("instance")["best"].first().map(lambda value: cell_text(value, 7))
    cells.insert(0, "best objective", best, allow_duplicates=True)
    page.table(cells, "Median seconds over the seeds, or why the method did not solve the instance", index=True)

    if len(unsolved):
        page.section("Unsolved runs")
        unsolved["reason"] = unsolved["outcome"].map(_REASONS).fillna(unsolved["reason"])
        groups = unsolved.groupby(["method", "outcome", "reason"], sort=False)["instance"]
        table = groups.agg(runs="size", **{"first instance": "first"}).reset_index()
        page.table(table.sort_values("outcome", key=lambda outcome: outcome != "wrong", kind="stable"))


def _outcome(study: Study, run: Any) -> str:
    if run.status in ("optimal", "converged", "infeasible", "unbounded"):
        return "late" if run.seconds > study.time_limit else "worse"
    return run.status
