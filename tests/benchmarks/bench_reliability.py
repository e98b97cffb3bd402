"""Seeded random instances across formulations, edits, solvers and pricers, against independent oracles."""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from tests.benchmarks.harness import show, verdict
from tests.oracles.capacities import choquistic_case
from tests.oracles.case import faults, solved
from tests.oracles.signomials import sc0_case, sscr_case

MAKERS = [choquistic_case, sscr_case, choquistic_case, sscr_case, sc0_case]
FIRST_SEED = 100_000


def run(seed):
    """The default solve and one other method, drawn at random. Every third instance has extreme magnitudes."""
    make = MAKERS[seed % len(MAKERS)]
    case = make(seed, extreme=seed % 3 == 0)
    case.variants, case.methods = [], [case.methods[np.random.default_rng(seed).integers(len(case.methods))]]
    rows, start = [], time.perf_counter()
    try:
        for options, result in solved(case):
            found = faults(case, result, default=not options) + ["hang"] * (time.perf_counter() - start > 45)
            rows.append((options, str(result.status), found))
    except Exception as error:
        rows.append(({}, "crash", [repr(error)]))
    return seed, make.__name__, case.optimum is not None, rows


def main(quick=False):
    count = 300 if quick else 10_000
    statuses, problems, decided = Counter(), [], 0
    with ProcessPoolExecutor(2) as pool:
        for seed, family, has_oracle, rows in pool.map(run, range(FIRST_SEED, FIRST_SEED + count), chunksize=25):
            decided += has_oracle
            for options, status, found in rows:
                statuses[family, "named" if options else "default", status] += 1
                problems += [{"seed": seed, "case": family, "options": options, "fault": fault} for fault in found]
    columns = ("case", "method", "status", "solves")
    show("Statuses", [dict(zip(columns, (*key, n), strict=True)) for key, n in sorted(statuses.items())])
    if problems:
        show("Faults", problems)
    measured = f"{len(problems)} faults in {count:,} instances, of which the oracle decided {decided:,}"
    verdict("no wrong optimum, invalid bound, broken shape, NaN, hang or failed default", measured, not problems)
