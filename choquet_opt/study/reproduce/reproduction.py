"""What a reproduction gives back, as text, files and a page."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from choquet_opt.files import write_atomically
from choquet_opt.page import Page, svg
from choquet_opt.plots.axes import INSTALL, has_matplotlib
from choquet_opt.tables.export import to_csv, write_table

ERROR = " s.e."
"""Ends the name of a column that holds the standard errors of another."""


class Table(NamedTuple):
    caption: str
    frame: pd.DataFrame
    decimals: int = 3

    def shown(self) -> pd.DataFrame:
        """The table as text, with each standard error beside its mean."""

        def texts(column: str) -> list[str]:
            if not pd.api.types.is_float_dtype(self.frame[column]):
                return ["" if pd.isna(value) else str(value) for value in self.frame[column]]
            return ["" if pd.isna(value) else f"{value:.{self.decimals}f}" for value in self.frame[column]]

        shown = {name: texts(name) for name in self.frame if not name.endswith(ERROR)}
        for name, means in shown.items():
            if name + ERROR in self.frame:
                shown[name] = [" ± ".join(filter(None, pair)) for pair in zip(means, texts(name + ERROR), strict=True)]
        return pd.DataFrame(shown)


class Plot(NamedTuple):
    caption: str
    draw: Callable[[], Any]
    """Makes a matplotlib Figure."""


def mean_and_error(name: str, values: Iterable[float]) -> dict[str, float]:
    """Two columns of a `Table`. The standard error of a single value is NaN."""
    series = pd.Series(list(values), dtype=float)
    return {name: series.mean(), name + ERROR: series.sem()}


@dataclass(frozen=True, repr=False)
class Reproduction:
    """A paper's figures beside ours. `runs` has every fit that the tables summarise."""

    name: str
    title: str
    source: str
    tables: dict[str, Table]
    plots: dict[str, Plot]
    runs: pd.DataFrame
    caveats: list[str]
    """Where this run departs from the paper's experiment, and what it lacks."""
    choices: list[str]
    """What the paper leaves open, and what is done here."""
    failures: list[str]
    facts: dict[str, Any]

    @property
    def warnings(self) -> list[str]:
        return [*self.caveats, *(f"Failed, and left out of the tables: {failure}" for failure in self.failures)]

    def __repr__(self) -> str:
        def listed(notes: list[str]) -> str:
            return "\n".join(textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ") for note in notes)

        tables = [f"{textwrap.fill(t.caption, 100)}\n{t.shown().to_string(index=False)}" for t in self.tables.values()]
        heading = f"{self.title}\n{textwrap.fill(self.source, 100)}"
        choices = f"What the paper leaves open:\n{listed(self.choices)}"
        return "\n\n".join(filter(None, [heading, choices, *tables, listed(self.warnings)]))


def write(reproductions: Iterable[Reproduction], folder: str | PathLike[str]) -> Path:
    """Put each one's tables and plots in a subfolder of its name, and all on one page, whose path is returned.

    Without matplotlib the plots are left out, and the page says so.
    """
    reproductions = list(reproductions)
    page = Page("The papers' experiments, rerun", "Their figures beside ours. ± is one standard error.")
    for reproduction in reproductions:
        own = Path(folder) / reproduction.name
        own.mkdir(parents=True, exist_ok=True)
        page.section(reproduction.title).text(reproduction.source)
        for warning in reproduction.warnings:
            page.warning(warning)
        write_atomically(own / "runs.csv", to_csv(reproduction.runs))
        for name, table in reproduction.tables.items():
            page.table(shown := table.shown(), table.caption)
            write_table(own / name, table.frame, shown)
        if has_matplotlib():
            for name, plot in reproduction.plots.items():
                page.figure(figure := plot.draw(), plot.caption)
                write_atomically(own / f"{name}.svg", svg(figure))
        else:
            page.warning(f"The plots need matplotlib: {INSTALL}, and run the same command again.")
        page.section(f"{reproduction.title}: what the paper leaves open")
        for choice in reproduction.choices:
            page.text(choice)
        page.facts(reproduction.facts)
    return page.save(Path(folder) / f"{'-and-'.join(each.name for each in reproductions)}.html")
