"""Proving SSCR to a gap of 1% over the paper's exponents, beside the heuristic solve that proves nothing."""

from functools import partial

import choquet_opt as co
from tests.benchmarks.harness import show, timed, verdict

SECONDS = {"bupa": 10, "pima": 120, "breast_cancer": 120}


def main(quick=False):
    rows = []
    for name in ["bupa"] if quick else SECONDS:
        data = co.datasets.load(name)
        model = co.sscr(data.scaled(1, 10), data.y, C=1)
        heuristic, _ = timed(partial(model.solve, pricer="ascent"))
        seconds, result = timed(partial(model.solve, pricer="exact", tol=0.01, time_limit=SECONDS[name]))
        rows.append(
            {
                "data": name,
                "terms": float(co.ExponentSet().over(data.X.shape[1]).count),
                "status": str(result.status),
                "objective": result.objective,
                "bound": result.bound,
                "seconds": seconds,
                "times ascent": seconds / heuristic,
            }
        )
    show("Proved pricing, C = 1, T = 100, tol = 0.01", rows)
    for row in rows:
        limit = SECONDS[row["data"]]
        met = row["status"] == "optimal" and row["seconds"] <= limit
        verdict(f"{row['data']} proved within {limit} s", f"{row['status']} in {row['seconds']:.3g} s", met)
