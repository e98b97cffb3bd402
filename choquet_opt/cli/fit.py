"""`choquet-opt fit`. A step that fails after the fit becomes a warning, so that the model is not lost."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from choquet_opt import saving
from choquet_opt.cli import console, holdout, models, summary
from choquet_opt.cli.commands import Fit
from choquet_opt.cli.outputs import check_outputs
from choquet_opt.cli.source import open_source
from choquet_opt.cli.training import training_data
from choquet_opt.core.errors import ChoquetOptError, DataError, FitWarning
from choquet_opt.plots.axes import INSTALL, has_matplotlib
from choquet_opt.reports import report

_REPORT_RESAMPLES = 100


def run(asked: Fit) -> None:
    inputs = [asked.data, asked.model, asked.model.partition(".py:")[0] + ".py"]
    check_outputs({"--save": asked.save, "--report": asked.report}, inputs)
    if asked.report and not has_matplotlib():
        raise DataError(f"--report needs matplotlib: {INSTALL}")
    build, raw = models.formulation_of(asked.model), open_source(asked.data, asked)
    data = training_data(raw, asked)
    estimator = models.estimator_for(asked, build, data)
    resamples = asked.resamples
    if resamples is None:
        resamples = _REPORT_RESAMPLES if asked.report and hasattr(estimator, "bootstrap") else 0
    if resamples == 1 or (resamples and not hasattr(estimator, "bootstrap")):
        raise DataError("--resamples is for the importances of Choquet models, and must be 0 or at least 2")

    model, source, steps = Path(asked.model).name, Path(asked.data).name, _Steps(asked.quiet)
    facts = {"data": source, "target": data.y.name, "rows": len(data.X), "columns": data.X.shape[1]}
    held_out, intervals, written = None, None, {}
    for note in data.notes:  # shown even when quiet: they say which rows were left out
        console.note(note)
    with steps.watched(f"Fitting {model} on {len(data.X):,} rows", "", FitWarning):
        estimator.fit(data.X, data.y, **data.per_row)
    if asked.save:
        about = {"model": model, **facts, "file_columns": list(raw.columns), "ranks": data.ranks}
        written["model"] = saving.save(estimator, asked.save, about=about)
    if asked.holdout:
        with steps.optional("Fitting again without the held-out rows", "held-out figures"):
            held_out, _, facts["held_out_rows"] = holdout.held_out(estimator, model, data, asked.holdout)
    if resamples:
        with steps.optional(f"Resampling {resamples} times for intervals", "intervals"):
            intervals = estimator.bootstrap(data.X, data.y, resamples=resamples, **data.per_row)
        if intervals and intervals.undefined:
            steps.warn(f"the intervals rest on only {resamples - intervals.undefined} of {resamples} resamples")
    if asked.report:
        second = "the held-out figures are of a second fit, scaled, tuned and fitted without those rows"
        with steps.watched("Drawing the report"):
            written["report"] = report(
                estimator,
                data.X,
                title=f"{model} on {source}",
                intervals=intervals,
                held_out=held_out,
                facts={name.replace("held_out_", "held-out "): value for name, value in facts.items()},
                warnings=steps.warnings,
                notes=data.notes + [second] * (held_out is not None),
            ).save(asked.report)

    if asked.as_json:
        found = {"model": model, **facts, "held_out": held_out, **summary.model_as_json(estimator, intervals)}
        return print(console.as_json(found | {"notes": data.notes, "warnings": steps.warnings, "written": written}))
    console.show("{} on {data}: {rows:,} rows, {columns} columns, target {target!r}".format(model, **facts), "bold")
    if held_out is not None:
        console.heading(f"On {facts['held_out_rows']:,} held-out rows, after fitting on the others")
        summary.show_figures(held_out)
    summary.show_model(estimator, data.X, intervals)
    summary.show_solves(estimator)
    if written:
        console.show("".join(f"\nWrote the {what} to {path}" for what, path in written.items()))


class _Steps:
    """Shows progress, and each warning once."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.warnings: list[str] = []

    @contextmanager
    def watched(self, doing: str, prefix: str = "", *shown: Any) -> Iterator[None]:
        with warnings.catch_warnings(record=True, action="ignore") as caught, console.step(doing, self.quiet):
            for category in (ConvergenceWarning, *shown):
                warnings.simplefilter("always", category)
            yield
        for warning in caught:
            self.warn(f"{prefix}{warning.message}")

    @contextmanager
    def optional(self, doing: str, what: str) -> Iterator[None]:
        try:
            with self.watched(doing, f"{what}: "):
                yield
        except ChoquetOptError as error:
            self.warn(f"there are no {what}: {error}")

    def warn(self, message: str) -> None:
        if (message := console.hinted(message)) not in self.warnings:
            self.warnings.append(message)
            console.tell(f"Warning: {message}", "yellow")
