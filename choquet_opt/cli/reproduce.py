"""`choquet-opt reproduce`."""

from pathlib import Path
from typing import Any

from choquet_opt.cli import console
from choquet_opt.cli.commands import Reproduce
from choquet_opt.core.errors import ChoquetOptError
from choquet_opt.study.reproduce import Reproduction, choquistic, signomial, write
from choquet_opt.study.reproduce.common import chosen


def run(asked: Reproduce) -> None:
    splits, runs, seconds = (8, 2, 0.5) if asked.quick else (choquistic.SPLITS, signomial.RUNS, signomial.MIP_SECONDS)
    splits, runs, seconds = asked.splits or splits, asked.runs or runs, asked.mip_seconds or seconds
    papers: dict[str, tuple[Any, Any, dict[str, Any]]] = {
        "choquistic": (choquistic.CASES, choquistic.reproduce_choquistic, {"data": asked.data, "splits": splits}),
        "signomial": (signomial.LABELS, signomial.reproduce_signomial, {"runs": runs, "mip_seconds": seconds}),
    }
    experiments = [experiment for name, experiment in papers.items() if asked.paper in (name, "both")]
    names = chosen(asked.only, [name for known, _, _ in experiments for name in known])
    folder = asked.out or Path("reproduction-quick" if asked.quick else "reproduction")
    if not asked.quiet:
        console.tell(f"Runs are kept in {folder} as they end, and the same command resumes.")
        if asked.paper != "choquistic" and seconds == signomial.MIP_SECONDS:
            console.tell("At the paper's 100 s for each MIP, the signomial tables take hours. See --mip-seconds.")

    done: list[Reproduction] = []
    shared = {"seed": asked.seed, "out": folder, "workers": asked.workers, "progress": not asked.quiet}
    for known, reproduce, options in experiments:
        if own := [name for name in names if name in known]:
            done.append(reproduce(only=asked.only and own, **shared, **options))
            page = write(done, folder)
            if not asked.as_json:
                console.show(f"{done[-1]}\n")
    if asked.as_json:
        print(console.as_json({**{each.name: _content(each) for each in done}, "page": page}))
    else:
        console.show(f"Tables, plots and a page of them: {page}")
    if failures := sum(len(each.failures) for each in done):
        raise ChoquetOptError(f"{failures} fits failed, and the tables lack them; the same command tries again.")


def _content(reproduction: Reproduction) -> dict[str, Any]:
    tables = {name: table.frame for name, table in reproduction.tables.items()}
    return {"tables": tables, "warnings": reproduction.warnings, "choices": reproduction.choices}
