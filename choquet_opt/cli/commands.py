"""Every command's arguments. Only typer is imported here, so that `--help` is instant."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Repeated = list[str] | None
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]

_MODEL = (
    "choquistic, sscr or sc0 for classes; choquet_regression, sscr_regression or sc0_regression for a number; "
    "preference_logistic for ratings; another built-in formulation; or a model file, FILE.py."
)
_DIRECTION = "rising, falling, middle, unordered, or its levels from worst to best, as in safety=low,med,high."
_MISSING = "Refuse a gap, drop its row or, for Choquet models, give it the worst utility or a learned one."


@dataclass
class Command:
    """Typer makes one from the command line, and that runs it."""

    def __post_init__(self) -> None:
        import_module(f"{__package__}.{type(self).__name__.lower()}").run(self)


@dataclass(kw_only=True)
class Reading:
    """How to read DATA, where the file leaves that open."""

    header: Annotated[bool | None, Option("--header/--no-header", help="Whether row 1 names the columns.")] = None
    names: Annotated[str | None, Option(metavar="A,B,...", help="For the columns of a file without a header.")] = None
    separator: Annotated[str | None, Option(metavar="CHAR", help="Between cells, such as ';' or tab.")] = None
    decimal: Annotated[str | None, Option(metavar="CHAR", help="The decimal mark, '.' or ','.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, as in cp1252 or utf-16.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None


@dataclass
class Demo(Command):
    """Fit the three models on real data, and solve one by every solver."""


@dataclass
class Fit(Command, Reading):
    """Fit a model to a table, and explain it.

    The model is fitted on all rows. A second fit, tuned and fitted without the held-out rows, measures performance.
    Options that take columns or pairs may be repeated.
    """

    model: Annotated[str, Argument(metavar="MODEL", help=_MODEL)]
    data: Annotated[str, Argument(metavar="DATA", help="A CSV, TSV, xlsx, ARFF or Parquet file, or a bundled set.")]
    target: Annotated[str | None, Option("--target", "-t", metavar="COLUMN", help="A name, or 1 to -1.")] = None
    save: Annotated[Path | None, Option(metavar="FILE.json", help="Keep the model, for `predict`.")] = None
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report with pictures.")] = None
    ignore: Annotated[Repeated, Option(metavar="COLUMNS", help="Leave these out.")] = None
    numeric: Annotated[Repeated, Option(metavar="COLUMNS", help="These are measurements, whatever they seem.")] = None
    categories: Annotated[Repeated, Option(metavar="COLUMNS", help="These are categories, whatever they seem.")] = None
    direction: Annotated[Repeated, Option(metavar="COLUMN=HOW", help=_DIRECTION)] = None
    classes: Annotated[str | None, Option(metavar="A,B,...", help="The classes, from lowest to highest.")] = None
    positive: Annotated[str | None, Option(metavar="VALUES", help="These, or as in '>=6', against the rest.")] = None
    missing: Annotated[Literal["error", "drop", "worst", "learned"], Option(help=_MISSING)] = "error"
    weights: Annotated[str | None, Option(metavar="COLUMN", help="The rows' weights.")] = None
    extra: Annotated[Repeated, Option(metavar="ARGUMENT=COLUMN", help="Pass a column to the model file.")] = None
    param: Annotated[Repeated, Option("--param", "-p", metavar="NAME=VALUE", help="As in k=2 or exponents.T=4.")] = None
    solver: Annotated[str | None, Option(metavar="NAME", help="See `choquet-opt solvers`.")] = None
    pricer: Annotated[str | None, Option(metavar="NAME", help="Such as exact, which proves a bound.")] = None
    tol: Annotated[float | None, Option(metavar="GAP", help="The relative gap at which a solve stops.")] = None
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", min=0, help="For each of the fit, the held-out fit and the intervals.")
    ] = None
    holdout: Annotated[float, Option(metavar="SHARE", min=0, max=0.9, help="Of the rows; 0 skips that fit.")] = 0.25
    resamples: Annotated[
        int | None, Option(metavar="N", min=0, help="For intervals on importances; 100 with --report, and else 0.")
    ] = None
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="For the split, folds and solves.")] = 0
    as_json: Json = False
    quiet: Quiet = False


@dataclass
class Predict(Command, Reading):
    """Write a saved model's prediction for each row, as CSV."""

    model: Annotated[Path, Argument(metavar="MODEL.json", help="Written by `fit --save` or by `co.save`.")]
    data: Annotated[str, Argument(metavar="DATA", help="A file with the model's columns, in any order.")]
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, not to standard output.")] = None
    keep: Annotated[Repeated, Option(metavar="COLUMNS", help="Copy these into the output.")] = None
    explain: Annotated[bool, Option("--explain", help="Add each column's part in a Choquet model's score.")] = False
    missing: Annotated[Literal["error", "blank"], Option(help="At a gap: stop, or predict nothing there.")] = "error"
    as_json: Json = False


@dataclass
class Solvers(Command):
    """List the installed solvers and what each can do."""

    as_json: Json = False


@dataclass
class Compare(Command):
    """Run or resume a study of solvers, and write its report."""

    file: Annotated[Path, Argument(metavar="STUDY.toml", help="The instances and methods to compare.")]
    out: Annotated[Path | None, Option(metavar="FOLDER", help="By default STUDY-results, beside the file.")] = None
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="For each run, in place of the file's.")] = None
    workers: Annotated[int | None, Option(metavar="N", help="Runs at once.")] = None
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None
    retry: Annotated[bool, Option("--retry", help="Repeat the runs that failed.")] = False
    as_json: Json = False
    quiet: Quiet = False


@dataclass
class Reproduce(Command):
    """Rerun the papers' experiments, and print their figures beside ours. The same command resumes a run."""

    paper: Annotated[Literal["both", "choquistic", "signomial"], Argument(help="Whose experiment to rerun.")] = "both"
    quick: Annotated[bool, Option("--quick", help="8 splits, 2 runs and MIPs of 0.5 s: about a minute.")] = False
    data: Annotated[Path | None, Option(metavar="FOLDER", help="Where dbs.csv is. Otherwise DBS is left out.")] = None
    out: Annotated[Path | None, Option(metavar="FOLDER", help="By default reproduction, or reproduction-quick.")] = None
    only: Annotated[Repeated, Option(metavar="NAME", help="One data set, such as esl. Repeatable.")] = None
    splits: Annotated[int | None, Option(metavar="N", min=1, help="Choquistic half splits; the paper has 100.")] = None
    runs: Annotated[int | None, Option(metavar="N", min=1, help="Signomial runs; the paper has 5.")] = None
    mip_seconds: Annotated[
        float | None, Option(metavar="SECONDS", min=0.01, help="For each SC0 solve; the paper's 100 add up to hours.")
    ] = None
    seed: Annotated[int, Option(metavar="N", min=0, help="For the splits.")] = 0
    workers: Annotated[int | None, Option(metavar="N", min=1, help="By default one for each core, up to 8.")] = None
    as_json: Json = False
    quiet: Quiet = False
