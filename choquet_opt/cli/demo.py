"""`choquet-opt demo`."""

import warnings
from typing import Any

import pandas as pd

import choquet_opt as co
from choquet_opt.cli import console, holdout, models, summary
from choquet_opt.cli.commands import Demo, Fit
from choquet_opt.cli.training import Training

_FITS = (
    ("choquistic", "cev", "Choquistic regression: which criteria make a car acceptable?"),
    ("sscr", "breast_cancer", "Sparse signomial classification: is a tumour malignant?"),
    ("sc0", "breast_cancer", "The same with an L0 penalty, which counts the terms"),
)


def run(_: Demo) -> None:
    for model, name, title in _FITS:
        dataset, (kind, preset) = co.datasets.load(name), models.READY[model]
        with console.step(f"Fitting {model}"):
            figures, fitted, held = holdout.held_out(kind(**preset), model, Training(*dataset), Fit.holdout)
        console.heading(f"== {title} ==")
        console.show(f"{name}: tuned and fitted on {len(dataset.X) - held:,} rows, and tested on {held} others\n")
        summary.show_figures(figures)
        summary.show_model(fitted, dataset.X)

    with console.step("Solving with each solver"):
        table = _side_by_side(co.datasets.load("bupa"))
    console.heading("== One model, every solver: co.sscr on bupa, with exponents in steps of 1/2 ==")
    console.show_table(table, digits=7, decimals={"seconds": 3})
    console.show("\nNext: choquet-opt fit choquistic YOUR.csv --target COLUMN --save model.json --report report.html")


def _side_by_side(dataset: Any) -> pd.DataFrame:
    """A linear program, which every solver takes. Each first solves a small one, so that its imports are not timed."""
    X = dataset.scaled(1, 10)
    rows: dict[str, dict[str, Any]] = {}
    small, model = (
        co.sscr(X[::step], dataset.y[::step], exponents=co.ExponentSet(T=T)) for step, T in ((10, 1), (1, 2))
    )
    for solver in co.solvers.available():
        try:
            with warnings.catch_warnings(action="ignore"):
                small.solve(solver)
                result = model.solve(solver, time_limit=5)
        except co.ChoquetOptError as error:  # one solver that is installed badly must not end the demo
            rows[solver] = {"status": str(error).splitlines()[0]}
        else:
            figures = {"objective": result.objective, "bound": result.bound, "seconds": result.timings["total"]}
            rows[solver] = {"status": str(result.status), **figures}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("solver")
