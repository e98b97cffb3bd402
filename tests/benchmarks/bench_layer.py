"""What building, solving and rechecking a model costs over the same model written by hand for the same solver."""

from functools import partial

import numpy as np

import choquet_opt as co
from tests.benchmarks import baseline_layer as baseline
from tests.benchmarks.harness import show, timed, verdict

BY_HAND = {
    "ecos": partial(baseline.with_cvxpy, solver="ECOS"),
    "scs": partial(baseline.with_cvxpy, solver="SCS"),
    "cbc": baseline.with_pulp,
    "highs": baseline.with_highspy,
}


def with_model(X, signs, solver):
    w, b, slack = co.Variable("w", X.shape[1]), co.Variable("b"), co.Variable("slack", len(X), lower=0)
    model = co.Model(
        minimize={"penalty": co.norm1(w), "loss": slack.sum()}, subject_to={"margin": signs * (X @ w + b) >= 1 - slack}
    )
    result = model.solve(solver)
    assert result.status == "optimal"
    return result.objective


def main(quick=False):
    rng, rows = np.random.default_rng(0), []
    for n, m in [(100, 5), (1000, 16)] if quick else [(100, 5), (1000, 16), (4000, 40)]:
        X = rng.normal(size=(n, m))
        signs = np.sign(X[:, 0] - X[:, 1] + rng.normal(size=n))
        for solver in filter(co.solvers.available().__contains__, BY_HAND):
            theirs, expected = timed(partial(BY_HAND[solver], X, signs), repeats=5, budget=3)
            ours, objective = timed(partial(with_model, X, signs, solver), repeats=5, budget=3)
            assert abs(objective - expected) <= 1e-3 * expected
            times = {"by hand, ms": 1e3 * theirs, "ours, ms": 1e3 * ours, "ratio": ours / theirs}
            met = ours <= max(1.1 * theirs, theirs + 0.005)
            rows.append({"solver": solver, "rows": n, "features": m, **times, "met": met})
    show("Our layer over a hand-written model", rows)
    count = sum(row["met"] for row in rows)
    verdict("at most 10% or 5 ms more than by hand", f"{count} of {len(rows)} cases within it", count == len(rows))
