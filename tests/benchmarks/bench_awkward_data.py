"""Each feature through each interface on awkward data; a first call; default BLAS threads; time limits."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import choquet_opt as co
from tests.benchmarks.harness import show, timed, verdict

KINDS = ("plain", "tied", "duplicated", "rare", "correlated", "separable")


def sample(kind, n, m, seed=77):
    """X in [0, 1], a noisy score, and the classes that it gives."""
    rng = np.random.default_rng(seed)
    X = rng.random((n, m))
    if kind == "tied":
        X = np.round(3 * X) / 3
    elif kind == "duplicated":
        X = X[rng.integers(n // 10, size=n)]
    elif kind == "correlated":
        X = 0.1 * X + 0.9 * rng.random((n, 1))
    score = X @ rng.dirichlet(np.ones(m)) + X[:, :2].min(axis=1) + np.sqrt(X[:, 2] * X[:, 3])
    score += (0.01 if kind == "separable" else 0.3) * score.std() * rng.normal(size=n)
    return X, score, (score > np.quantile(score, 0.98 if kind == "rare" else 0.5)).astype(int)


def command(model, X, score, y):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False)
        arguments = [sys.executable, "-m", "choquet_opt", "fit", model, str(path), "--target", "y"]
        subprocess.run(arguments, check=True, capture_output=True)


FEATURES = {
    "choquistic k=2": lambda X, s, y: co.choquistic(X, y).solve(),
    "choquistic full": lambda X, s, y: co.choquistic(X, y, k=None).solve(),
    "ordinal": lambda X, s, y: co.ordinal_choquistic(X, y + (s > np.quantile(s, 0.99))).solve(),
    "choquet_regression": lambda X, s, y: co.choquet_regression(X, s, fit_scale=True, fit_intercept=True).solve(),
    "sscr": lambda X, s, y: co.sscr(1 + 9 * X, y).solve(),
    "sscr_regression": lambda X, s, y: co.sscr_regression(1 + 9 * X, s).solve(),
    "sc0": lambda X, s, y: co.sc0(1 + 9 * X, y, C=30 / len(y), exponents=co.ExponentSet(), big_m=100).solve(),
    "ChoquisticClassifier": lambda X, s, y: co.ChoquisticClassifier().fit(X, y).result_,
    "ChoquetRegressor": lambda X, s, y: co.ChoquetRegressor().fit(X, s).result_,
    "SignomialClassifier": lambda X, s, y: co.SignomialClassifier().fit(X, y).result_,
    "SignomialRegressor": lambda X, s, y: co.SignomialRegressor().fit(X, s).result_,
    "command: choquistic": partial(command, "choquistic"),
}


def on_awkward_data(n, m):
    rows, unfinished = [], []
    for name, fit in FEATURES.items():
        seconds = {}
        fit(*sample("plain", 60, m))  # imports are not part of a fit
        for kind in KINDS:
            seconds[kind], result = timed(partial(fit, *sample(kind, n, m)), budget=0.2)
            unfinished += [f"{name} on {kind}"] * (result is not None and result.status not in ("optimal", "converged"))
        rows.append(
            {"feature": name, "plain s": seconds["plain"]} | {k: seconds[k] / seconds["plain"] for k in KINDS[1:]}
        )
    show(f"Seconds on plain data, and the ratio to them on the others (n={n}, m={m})", rows)
    verdict("every default solve finishes", ", ".join(unfinished) or "all did", not unfinished)


IN_A_NEW_PROCESS = """
import sys, time
from tests.benchmarks.bench_awkward_data import FEATURES, sample
data, times = sample("plain", 1000, 6), []
for _ in range(6):
    start = time.perf_counter()
    FEATURES[sys.argv[1]](*data)
    times.append(time.perf_counter() - start)
print(times[0], min(times[1:]), int("numba" in sys.modules))
"""


def in_a_new_process():
    rows = []
    default = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    for name in ("choquistic k=2", "choquistic full", "sscr", "sc0", "ChoquisticClassifier", "SignomialClassifier"):
        command = [sys.executable, "-c", IN_A_NEW_PROCESS, name]
        pair = default, default | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # One process differs from the next by more than threading does, so each side has its best of three.
        runs = [[subprocess.check_output(command, env=env).split() for env in pair] for _ in range(3)]
        (first, later, compiled), (_, single, _) = np.array(runs, dtype=float).min(axis=0)
        rows.append(
            {"feature": name, "first s": first, "later s": later, "to one thread": later / single, "numba": compiled}
        )
    show("A first call, with its imports, and later calls under default threading", rows)
    verdict(
        "no small fit waits for a compiler",
        f"{sum(r['numba'] for r in rows):.0f} did",
        not any(r["numba"] for r in rows),
    )
    worst = max(row["to one thread"] for row in rows)
    verdict("default threading is no slower, to within 5% for noise", f"{worst:.2f} at worst", worst <= 1.05)


def under_time_limits(limit=1.0):
    X, _, y = sample("plain", 6000, 14)
    pool = co.ExponentSet(T=2)
    solves = [(co.choquistic(X, y, k=3), {"solver": name}) for name in ("newton", "clarabel", "ecos", "scs")]
    solves += [(co.choquistic(X, y, k=None), {}), (co.sscr(1 + 9 * X[:500, :10], y[:500]), {"pricer": "exact"})]
    solves += [(co.sscr(1 + 9 * X, y, C=100), {"solver": name}) for name in ("highs", "cbc")]
    mip = co.sc0(1 + 9 * X[:600], y[:600], exponents=pool, big_m=100)
    solves += [(mip, {"solver": name}) for name in ("search", "highs", "cbc", "scip")]
    rows = []
    for model, options in solves:
        if options.get("solver", "highs") in co.solvers.available():
            start = time.perf_counter()
            result = model.solve(time_limit=limit, **options)
            seconds = time.perf_counter() - start
            rows.append({"model": model.name, "solver": result.solver, "pricer": result.pricer, "seconds": seconds})
    show(f"Solves with a limit of {limit} s", rows)
    over = max(row["seconds"] for row in rows) - limit
    verdict("a time limit holds to within a second", f"{over:.2f} s over at worst", over <= 1)


def main(quick=False):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", co.FitWarning)
        for n, m in [(300, 5)] if quick else [(300, 5), (4000, 8)]:
            on_awkward_data(n, m)
        in_a_new_process()
        under_time_limits()
