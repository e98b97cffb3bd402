"""A study's runs, and the tables that sum them up."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.core.errors import DataError
from choquet_opt.files import write_atomically
from choquet_opt.page import svg
from choquet_opt.study import plots, statistics
from choquet_opt.study.report import report
from choquet_opt.study.store import NUMBERS, Record, Store
from choquet_opt.study.verdicts import WITH_A_POINT, judged
from choquet_opt.tables.export import to_csv, write_table

SHIFT = 0.01
"""Seconds added before a geometric mean: about the noise of a clock on a busy machine."""
SAVED = re.compile(r"report\.html|runs\.csv|(summary|seconds)\.(csv|md|tex)|(profile|gap-\w+|scaling-\d+)\.svg")
"""Matches the names of the files that `Study.save` writes."""
_COLUMNS = (
    *("instance", "method", "solver", "pricer", "generation", "seed", "status", "objective", "bound", "gap"),
    *("unit", "violation", "seconds", "build_seconds", "peak_memory_mb", "iterations", "primal_integral", "best"),
    *("reached", "solved", "claimed", "reason"),
)


class Study:
    """The outcome of `compare`.

    `runs` has one row for each run, and `instances` one for each instance. `history` has the objective of the best
    feasible point and the bound after each round, with the row of `runs` that it belongs to in the column `run`.
    `environments` lists each set of versions and hardware that took part. `pending` counts the runs not made yet.
    `folder` is where the study is stored, if anywhere.
    """

    def __init__(self, plan: Record, records: dict[str, Record], folder: Path | None = None) -> None:
        self.folder = folder
        self.title: str = plan["title"]
        self.settings: dict[str, Any] = plan["settings"]
        ended = [records[entry["key"]] | entry for entry in plan["runs"] if entry["key"] in records]
        self.pending = len(plan["runs"]) - len(ended)
        self.instances = pd.DataFrame.from_dict(plan["instances"], orient="index").rename_axis("instance")
        self.instances["build_seconds"] = self.instances["build_seconds"].astype(float)
        self.environments: list[Record] = []
        for record in ended:
            environment = {part: record.get(part) for part in ("versions", "hardware")}
            if environment["hardware"] and environment not in self.environments:
                self.environments.append(environment)

        runs = pd.DataFrame(ended, columns=list(dict.fromkeys([*_COLUMNS, *NUMBERS, "priced"])))
        runs = runs.astype(dict.fromkeys(NUMBERS, float) | {"iterations": "Int64", "claimed": object, "reason": object})
        runs = judged(runs.fillna({"claimed": "", "reason": ""}), self.time_limit, self.settings["accuracy"])
        runs["build_seconds"] = runs["instance"].map(self.instances["build_seconds"])
        histories = [
            np.array(record["history"] if status in WITH_A_POINT else [], dtype=float).reshape(-1, 3)
            for record, status in zip(ended, runs["status"], strict=True)
        ]
        runs["primal_integral"] = [
            statistics.primal_integral(steps[:, 0], steps[:, 1] / unit, best / unit, self.time_limit)
            for steps, best, unit in zip(histories, runs["best"], runs["unit"], strict=True)
        ]
        timings = pd.DataFrame([record.get("timings", {}) for record in ended], dtype=float).add_prefix("seconds_")
        self.runs = runs[list(_COLUMNS)].join(timings)
        self.history = pd.DataFrame(
            np.vstack([np.empty((0, 3)), *histories]), columns=["seconds", "objective", "bound"]
        )
        self.history.insert(0, "run", np.repeat(np.arange(len(ended)), [len(steps) for steps in histories]))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Study:
        """The study stored in a folder, as far as it has got. Nothing is solved, and no stored code is run."""
        store = Store(folder)
        return cls(store.read_plan(), store.read_runs(), store.folder)

    @property
    def time_limit(self) -> float:
        return self.settings["time_limit"]

    @property
    def methods(self) -> list[str]:
        """The methods that could take at least one instance."""
        able = set(self.runs.loc[self.runs["status"] != "unsupported", "method"])
        return [method for method in self.runs["method"].unique() if method in able]

    def summary(self, shift: float = SHIFT) -> pd.DataFrame:
        """One row for each method, best first.

        `mean_seconds` is the shifted geometric mean over all its runs, where one that did not solve its instance counts
        as the time limit, and `relative` divides it by the least. `primal_integral` is an arithmetic mean.
        """
        runs = self.runs.assign(
            charged=self.runs["seconds"].where(self.runs["solved"], self.time_limit),
            proved=self.runs["solved"] & (self.runs["status"] != "converged"),
            wrong=self.runs["status"] == "wrong",
            unsupported=self.runs["status"] == "unsupported",
        )
        table = runs.groupby("method", sort=False).agg(
            runs=("solved", "size"),
            **{count: (count, "sum") for count in ("reached", "solved", "proved", "wrong", "unsupported")},
            mean_seconds=("charged", lambda seconds: statistics.shifted_geometric_mean(seconds, shift)),
            primal_integral=("primal_integral", "mean"),
            peak_memory_mb=("peak_memory_mb", "max"),
        )
        table.insert(7, "relative", table["mean_seconds"] / table["mean_seconds"].min())
        return table.sort_values("mean_seconds", kind="stable")

    def table(self, column: str = "seconds") -> pd.DataFrame:
        """Instances by methods: the median over seeds of a column of `runs`.

        A wrong run has no entry. For "seconds", a run that did not solve its instance counts as infinitely slow.
        """
        values = self._numbers(column).mask(self.runs["status"] == "wrong")
        if column == "seconds":
            values = values.where(self.runs["solved"], np.inf)
        medians = values.groupby([self.runs["instance"], self.runs["method"]]).median().unstack()
        return medians.reindex(index=self.instances.index, columns=self.methods)

    def profile(self, cost: str = "seconds") -> pd.DataFrame:
        """The Dolan–Moré profile, in which each instance with each seed is a problem: ratios by methods."""
        # A ratio to zero iterations or megabytes means nothing, so a cost is at least one unit.
        least = 1.0 if cost in ("iterations", "peak_memory_mb") else 1e-9
        costs = self.runs.assign(cost=self._numbers(cost).clip(lower=least).where(self.runs["solved"]))
        wide = costs.pivot(index=["instance", "seed"], columns="method", values="cost")[self.methods]
        if wide.empty:
            return pd.DataFrame(index=pd.Index([1.0], name="ratio"))
        ratios, shares = statistics.performance_profile(wide.fillna(np.inf).to_numpy())
        return pd.DataFrame(shares, index=pd.Index(ratios, name="ratio"), columns=self.methods)

    plot_profile, plot_gap, plot_scaling = plots.profile, plots.gap, plots.scaling

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write runs.csv, two tables as CSV, Markdown and LaTeX, the plots, and report.html, whose path it returns."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / "runs.csv", to_csv(self.runs))
        write_table(folder / "summary", self.summary())
        write_table(folder / "seconds", self.table())
        drawn = plots.pictures(self)
        for picture in drawn:
            write_atomically(folder / f"{picture.name}.svg", svg(picture.axes))
        return report(self, drawn).save(folder / "report.html")

    def _numbers(self, column: str) -> pd.Series:
        numeric = list(self.runs.select_dtypes("number"))
        if column not in numeric:
            raise DataError(f"runs has no numeric column {column!r}. Choose one of: {', '.join(numeric)}.")
        return self.runs[column].astype(float)

    def __repr__(self) -> str:
        pending = f", {self.pending} pending" if self.pending else ""
        heading = f"{self.title}: {len(self.runs)} runs on {len(self.instances)} instances{pending}"
        return f"{heading}\n{self.summary().to_string(float_format='{:.4g}'.format)}" if len(self.runs) else heading
