"""`choquet-opt compare`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from choquet_opt.cli.options import Json, Quiet

_WITHOUT_ANSWER = ("error", "crashed", "unsupported", "memory", "timeout")
_MOST_REASONS = 5


def compare(
    study_file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The instances and methods to compare.")],
    out: Annotated[Path | None, Option(metavar="FOLDER", help="By default STUDY-results, beside the file.")] = None,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="For each run, in place of the file's.")] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Runs at once.")] = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    retry: Annotated[bool, Option("--retry", help="Repeat the runs that failed.")] = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Run or resume a study of solvers, and write its report."""
    from choquet_opt.cli import console
    from choquet_opt.study import run_study_file

    options = {"time_limit": time_limit, "workers": workers, "dask": dask, "retry": retry, "progress": not quiet}
    study = run_study_file(study_file, out=out, **options)
    report = Path(study.folder or "") / "report.html"
    if as_json:
        console.show_json({"summary": study.summary(), "pending": study.pending, "report": report})
    else:
        console.show(f"{study}\n\nReport: {report}")
    failed = study.runs[study.runs["status"].isin(_WITHOUT_ANSWER)]
    for (status, reason), count in failed.value_counts(["status", "reason"]).head(_MOST_REASONS).items():
        console.tell(f"{count} of {len(study.runs)} runs ended as {status}: {reason}", "yellow")
    if len(failed) == len(study.runs):
        console.tell("Error: no run gave an answer.", "red")
        raise typer.Exit(1)
    if study.pending:
        console.tell(f"{study.pending} runs are still to be made; the same command resumes the study.", "yellow")
        raise typer.Exit(1)
