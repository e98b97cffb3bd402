"""`choquet-opt reproduce`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from choquet_opt.cli.options import Json, Quiet

_QUICK = {"splits": 8, "runs": 2, "mip_seconds": 0.5}


class Paper(StrEnum):
    BOTH = "both"
    CHOQUISTIC = "choquistic"
    SIGNOMIAL = "signomial"


def reproduce(
    paper: Annotated[Paper, typer.Argument(help="Whose experiment to rerun.")] = Paper.BOTH,
    quick: Annotated[bool, Option("--quick", help="Few splits and short MIPs: about a minute.")] = False,
    data: Annotated[Path | None, Option(metavar="FOLDER", help="Where dbs.csv is. Otherwise DBS is left out.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="For the runs, tables, plots and page: reproduction[-quick].")
    ] = None,
    only: Annotated[list[str] | None, Option(metavar="NAME", help="One data set, such as esl. Repeatable.")] = None,
    splits: Annotated[int | None, Option(metavar="N", min=1, help="Choquistic half splits; the paper has 100.")] = None,
    runs: Annotated[int | None, Option(metavar="N", min=1, help="Signomial runs; the paper has 5.")] = None,
    mip_seconds: Annotated[
        float | None, Option(metavar="SECONDS", min=0.01, help="For each SC0 solve; the paper's 100 add up to hours.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="For the splits.")] = 0,
    workers: Annotated[int | None, Option(metavar="N", min=1, help="By default one for each core, up to 8.")] = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Rerun the papers' experiments, and print their figures beside ours. The same command resumes a run."""
    from choquet_opt.cli import console
    from choquet_opt.study.reproduce import choquistic, signomial, write
    from choquet_opt.study.reproduce.settings import chosen

    given = {"splits": splits, "runs": runs, "mip_seconds": mip_seconds}
    defaults = {"splits": choquistic.SPLITS, "runs": signomial.RUNS, "mip_seconds": signomial.MIP_SECONDS}
    sizes: dict[str, Any] = (_QUICK if quick else defaults) | {k: v for k, v in given.items() if v is not None}
    experiments: dict[Paper, tuple[Any, Any]] = {
        Paper.CHOQUISTIC: (
            choquistic.CASES,
            partial(choquistic.reproduce_choquistic, data=data, splits=sizes["splits"]),
        ),
        Paper.SIGNOMIAL: (
            signomial.LABELS,
            partial(signomial.reproduce_signomial, runs=sizes["runs"], mip_seconds=sizes["mip_seconds"]),
        ),
    }
    asked = [experiment for name, experiment in experiments.items() if paper in (name, Paper.BOTH)]
    names = chosen(only, [name for known, _ in asked for name in known])
    folder = out or Path("reproduction-quick" if quick else "reproduction")
    if not quiet:
        console.tell(f"Runs are kept in {folder} as they end, and the same command resumes.")
        if paper != Paper.CHOQUISTIC and sizes["mip_seconds"] == signomial.MIP_SECONDS:
            console.tell("At the paper's 100 s for each MIP, the signomial tables take hours. See --mip-seconds.")

    done = []
    for known, run in asked:
        if own := [name for name in names if name in known]:
            done.append(run(only=own if only else None, seed=seed, out=folder, workers=workers, progress=not quiet))
            page = write(done, folder)
            if not as_json:
                console.show(f"{done[-1]}\n")
    if as_json:
        console.show_json({**{each.name: _content(each) for each in done}, "page": page})
    else:
        console.show(f"Tables, plots and a page of them: {page}")
    if failures := sum(len(each.failures) for each in done):
        console.tell(f"{failures} fits failed, and the tables lack them; the same command tries again.", "yellow")
        raise typer.Exit(1)


def _content(reproduction: Any) -> dict[str, Any]:
    tables = {name: table.frame for name, table in reproduction.tables.items()}
    notes = {"warnings": reproduction.warnings, "choices": reproduction.choices}
    return {"tables": tables, **notes, "cpu_seconds": reproduction.cpu_seconds}
