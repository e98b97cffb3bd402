"""The largest choquistic fits, each in a process of its own, and predicting a million rows."""

import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import choquet_opt as co
from tests.benchmarks.harness import peak_gigabytes, show, timed, verdict

# rows, criteria, k, alpha, gap
CASES = [
    (10_000, 200, 2, 0.01, 1e-6),
    (2_000, 20, 3, 0.01, 1e-4),
    (2_000, 16, None, 1.0, 1e-3),
    (1_000, 30, None, 1.0, 1e-3),
    (1_000_000, 6, None, 0.01, 1e-6),
]
QUICK_CASES = [(2_000, 40, 2, 0.01, 1e-6), (500, 11, 3, 0.01, 1e-4), (200, 14, None, 1.0, 1e-3)]
SECONDS, GIGABYTES = 60, 2


def fit(n, m, k, alpha, tol):
    X, y = co.datasets.planted_capacity(n, m, k=k or 3)
    start, cpu = time.perf_counter(), time.process_time()
    result = co.choquistic(X, y, k=k, alpha=alpha).solve(time_limit=SECONDS, tol=tol)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    return {
        "n": n,
        "m": m,
        "k": k or "full",
        "status": result.status,
        "objective": result.objective,
        "gap": result.gap,
        "rounds": len(result.history),
        "seconds": seconds,
        "cpu": cpu,
        "GB": peak_gigabytes(),
        "monotone": result["mu"].is_monotone(tolerance=0),
    }


def predict(n, m=10):
    rng = np.random.default_rng(0)
    X, singles = rng.random((n, m)), rng.random(m)
    pairs = {(i, j): rng.normal() for i in range(m) for j in range(i + 1, m)}
    mu = co.Capacity.from_moebius(dict(enumerate(singles)) | pairs)

    def by_hand():
        columns = np.ascontiguousarray(X.T)
        return X @ singles + sum(mass * np.minimum(columns[i], columns[j]) for (i, j), mass in pairs.items())

    (ours, values), (theirs, expected) = timed(lambda: mu.choquet(X)), timed(by_hand)
    np.testing.assert_allclose(values, expected, atol=1e-10)
    tracemalloc.start()
    mu.choquet(X)
    extra = (tracemalloc.get_traced_memory()[1] - values.nbytes) / 1e6
    tracemalloc.stop()
    verdict(
        f"predicting {n:,} rows takes at most twice hand-written numpy, in bounded memory",
        f"{ours / theirs:.2f} times, {extra:.1f} MB beyond the result",
        ours <= 2 * theirs and extra < 16,
    )


def main(quick=False):
    cases, rows = QUICK_CASES if quick else CASES, []
    for case in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows.append(process.submit(fit, *case).result())
    show("Choquistic regression at scale", rows)
    for (n, m, _, _, tol), row in zip(cases, rows, strict=True):
        verdict(
            f"n={n:,}, m={m}, k={row['k']}: monotone, gap {tol:g}, within {SECONDS} s and {GIGABYTES} GB",
            f"gap {row['gap']:.2g} in {row['seconds']:.1f} s and {row['GB']:.2f} GB",
            row["monotone"] and row["gap"] <= tol and row["seconds"] <= SECONDS and row["GB"] <= GIGABYTES,
        )
    predict(100_000 if quick else 1_000_000)
