"""Each run judged against the other runs of its instance."""

from typing import Any

import numpy as np
import pandas as pd

WITH_A_POINT = ("optimal", "converged", "limit")
_TOLERANCES = 10  # a claim is wrong when it is off by this many tolerances, so that rounding accuses nobody
_LEAST_TOLERANCE = 1e-6  # the point that it is measured against is feasible only to about this


def judged(runs: pd.DataFrame, time_limit: float, accuracy: float) -> pd.DataFrame:
    """The runs with false claims marked "wrong", and with the columns `best`, `reached` and `solved`.

    Differences are relative to the larger of the best objective and the instance's `unit`, as in `Result.gap`.
    """
    runs = runs.assign(unit=runs.groupby("instance")["unit"].transform("min").fillna(1.0))
    verified = runs["objective"].where(runs["status"].isin(WITH_A_POINT) & np.isfinite(runs["objective"]))
    # A point that passed at a loose solver's tolerance may lie below the optimum, so it refutes nothing.
    strict = verified.where(runs["violation"] <= _LEAST_TOLERANCE).groupby(runs["instance"]).transform("min")
    runs = runs.assign(best=strict.fillna(verified.groupby(runs["instance"]).transform("min")))
    faults = [_fault(run, best) for run, best in zip(runs.itertuples(), strict, strict=True)]
    wrong = np.array([bool(fault) for fault in faults], dtype=bool)
    runs["status"] = runs["status"].mask(wrong, "wrong")
    runs["reason"] = [fault or reason for fault, reason in zip(faults, runs["reason"], strict=True)]
    near = runs["objective"] - runs["best"] <= accuracy * np.maximum(runs["unit"], runs["best"].abs())
    ended = runs["status"].isin(("optimal", "converged")) & near | runs["status"].isin(("infeasible", "unbounded"))
    solved = ended & (runs["seconds"] <= time_limit)
    return runs.assign(solved=solved, reached=solved | near & runs["status"].isin(WITH_A_POINT))


def _fault(run: Any, best: float) -> str:
    if run.status == "failed" and run.claimed == "optimal":
        return f"claimed optimal, but {run.reason}"
    # What a solver says of a restricted master is no claim about the whole model.
    claims = (run.status,) if run.priced else (run.status, run.claimed)
    if "infeasible" in claims and np.isfinite(best):
        return f"claimed infeasible, but another run has a verified point at {best:.9g}"
    if run.claimed == "unbounded" and run.status == "failed":
        return f"claimed unbounded, but {run.reason}"
    if run.status not in WITH_A_POINT:
        return ""
    margin = _TOLERANCES * max(run.tolerance, _LEAST_TOLERANCE) * max(run.unit, abs(best))
    if run.objective > best + margin and "optimal" in claims:
        return f"claimed optimal at {run.objective:.9g}, but another run has a verified point at {best:.9g}"
    if run.bound > best + margin:
        return f"claimed a bound of {run.bound:.9g}, but another run has a verified point at {best:.9g}"
    return ""
