"""Tables 2 to 6 of the signomial paper."""

import math
from collections.abc import Iterable
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt import datasets
from choquet_opt.core.arguments import require_count, require_positive
from choquet_opt.study.reproduce import signomial_protocol as protocol
from choquet_opt.study.reproduce.common import chosen
from choquet_opt.study.reproduce.jobs import Jobs
from choquet_opt.study.reproduce.reproduction import Reproduction
from choquet_opt.study.reproduce.signomial_tables import LABELS, MIP, SEARCH, summarise

RUNS = 5
MIP_SECONDS = 100.0
_BASELINES = {"logistic": protocol.fit_logistic, "SVM": protocol.fit_svms, "CART": protocol.fit_trees}
_SC0_SOLVERS = {MIP: "highs", SEARCH: "search"}
_CHOICES = [
    "The paper gives no split sizes. Each run here is a plain random split: half to train, a quarter to validate and "
    "a quarter to test, the same for every method.",
    "It gives no scaling, and three of its data sets hold zeros. For SSCR and SC0 the training rows are mapped to "
    "[1, 10], and the others clipped to that. The other methods get the training rows in [-1, 1].",
    "As in the paper, one setting is chosen for all runs, by mean validation accuracy. A tie goes to the simplest. "
    "SSCR's grid of C is not given, so it is that of C2.",
    "It does not say how terms are priced. Here 'ascent' adds dozens a round, so #GenTerms, which counts every term "
    "that was ever in the program, measures the pricer more than the model.",
    "Its MIP went to Xpress. Here the same MIP goes to HiGHS, on one thread, and to 'search', with the same pool, U "
    "and time limit.",
    "SVM: the RBF kernel is exp(-|x - x'|²/2σ²), and the polynomial one (1 + x·x'/m)^degree for m features. CART: "
    "Gini splits of nodes with 10 rows or more, and levels of cost-complexity pruning counted from the full tree.",
    "Classes: malignant, selector 2, diabetes, and heart disease of any grade. BUPA's selector is no diagnosis.",
]


def reproduce_signomial(
    *,
    runs: int = RUNS,
    mip_seconds: float = MIP_SECONDS,
    only: Iterable[str] | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Reproduction:
    """The accuracy and sparsity of SC0 and SSCR, beside SVM, CART and logistic regression.

    Each run of each data set has seven MIPs, and most of them take the whole of `mip_seconds`.

    Args:
        only: Some of breast_cancer, bupa, pima and heart.
        out: A folder that keeps each fit as it ends. Calling again makes only those that it lacks.
        workers: Processes. By default one for each core, up to 8.
    """
    require_count("runs", runs)
    require_positive("mip_seconds", mip_seconds)
    require_count("seed", seed, 0)
    tables = {name: datasets.load(name) for name in chosen(only, LABELS)}
    splits = {
        (name, number): protocol.Run.of(data.X.to_numpy(float), data.y.to_numpy(int), int(seed), number)
        for number in range(runs)
        for name, data in tables.items()
    }
    with Jobs(out, "signomial", workers, progress) as jobs:
        fits = _fit_all(jobs, splits, float(mip_seconds))

    caveats = ["The paper gives no standard errors. With five runs of its own, they are probably like ours."]
    if runs != RUNS:
        caveats.append(f"Each figure here has {runs} run{'s' * (runs > 1)}, and the paper's have {RUNS}.")
    if not math.isclose(mip_seconds, MIP_SECONDS):
        caveats.append(
            f"Each SC0 solve had {mip_seconds:g} s, and the paper's had {MIP_SECONDS:g} s. "
            "A solve that is stopped early says little of what SC0 can do, and depends on the machine."
        )
    summaries, plots = summarise(fits)
    return Reproduction(
        name="signomial",
        title="Signomial classification",
        source="Kyungsik Lee, Signomial Classification Method with L0-regularization.",
        tables=summaries,
        plots=plots,
        runs=fits,
        caveats=caveats,
        choices=_CHOICES,
        failures=jobs.failures,
        facts={"runs": runs, "mip_seconds": mip_seconds, "seed": seed, **jobs.facts},
    )


def _fit_all(jobs: Jobs, splits: dict[tuple[str, int], protocol.Run], time_limit: float) -> pd.DataFrame:
    """One row for each data set, run, method and setting. A method's settings go from the simplest up."""
    baselines = jobs.run(
        "SVM, CART and logistic",
        {(*at, method): partial(fit, run) for at, run in splits.items() for method, fit in _BASELINES.items()},
    )
    linear = jobs.run(
        "SSCR",
        {(*at, "SSCR", C): partial(protocol.fit_sscr, run, C) for at, run in splits.items() for C in protocol.GRID},
    )
    pools = {label[:2]: (np.array(row["pool"]), row["big_m"]) for label, row in linear.items() if "pool" in row}
    integer: dict[Any, Any] = {}
    for method, solver in _SC0_SOLVERS.items():
        work = {
            (*at, method, C): partial(protocol.fit_sc0, splits[at], *pool, C, solver, time_limit)
            for at, pool in pools.items()
            for C in protocol.GRID
        }
        integer |= jobs.run(method, work, time_limit)
    rows = [(label, row) for label, found in baselines.items() for row in found] + [*linear.items(), *integer.items()]
    records = [{"data set": LABELS[name], "run": run, "method": method, **row} for (name, run, method, *_), row in rows]
    columns = ["data set", "run", "method", "setting", *protocol.PARTS, "generated", "selected"]
    return pd.DataFrame(records, columns=[*columns, "big_m", "status", "objective", "seconds"])
