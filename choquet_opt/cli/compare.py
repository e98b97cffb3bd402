"""`choquet-opt compare`."""

from pathlib import Path

from choquet_opt.cli import console
from choquet_opt.cli.commands import Compare
from choquet_opt.core.errors import ChoquetOptError
from choquet_opt.study import run_study_file
from choquet_opt.study.runner import BREAKDOWNS

_MOST_REASONS = 5


def run(asked: Compare) -> None:
    options = {name: getattr(asked, name) for name in ("out", "time_limit", "workers", "dask", "retry")}
    study = run_study_file(asked.file, progress=not asked.quiet, **options)
    report = Path(study.folder or "") / "report.html"
    if asked.as_json:
        print(console.as_json({"summary": study.summary(), "report": report}))
    else:
        console.show(f"{study}\n\nReport: {report}")
    failed = study.runs[study.runs["status"].isin(["unsupported", *BREAKDOWNS])]
    for (status, reason), count in failed.value_counts(["status", "reason"]).head(_MOST_REASONS).items():
        console.tell(f"{count} of {len(study.runs)} runs ended as {status}: {reason}", "yellow")
    if len(failed) == len(study.runs):
        raise ChoquetOptError("no run gave an answer.")
