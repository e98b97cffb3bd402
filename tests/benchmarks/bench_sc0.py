"""SC0: `search` against the plain big-M model in HiGHS, on the paper's pools, and `swap` on planted laws.

A full run of the baselines takes 14 minutes on two cores. Pools and baseline results are kept in the temporary
directory, so a second run repeats only our side. Delete the file that the output names to start afresh.
"""

import hashlib
import json
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor, as_completed
from importlib.metadata import version
from pathlib import Path

import numpy as np

import choquet_opt as co
from tests.benchmarks.baseline_sc0 import big_m_model
from tests.benchmarks.harness import show, timed, verdict

SETS = ("breast_cancer", "bupa", "pima", "heart")
CACHE = Path(tempfile.gettempdir()) / "choquet_opt_bench_sc0.json"


def problem(name, cache):
    """The data, with the pool and big-M of `sc0_procedure`."""
    data = co.datasets.load(name)
    X, y = np.asarray(data.scaled(1, 10)), np.asarray(data.y)
    if name not in cache["pools"]:
        lp = co.sscr(X, y, C=100).solve()
        cache["pools"][name] = {"pool": lp.columns.tolist(), "big_m": float(np.abs(lp["f"].weights).max())}
    return X, y, np.array(cache["pools"][name]["pool"]), cache["pools"][name]["big_m"]


def key(X, y, pool, big_m, C, seconds):
    digest = hashlib.sha256(X.tobytes() + y.tobytes() + pool.tobytes()).hexdigest()[:16]
    return f"{digest} M={big_m!r} C={C} {seconds}s highs {version('highspy')}"


def against_highs(quick):
    cache = json.loads(CACHE.read_text()) if CACHE.exists() else {"pools": {}, "baselines": {}}
    names, values, seconds = (SETS[:2], (0.1, 10), 5) if quick else (SETS, (0.01, 0.1, 1, 10), 100)
    reused = [name for name in names if name in cache["pools"]]
    cases, rows = {}, {}
    for name in names:
        X, y, pool, big_m = data = problem(name, cache)
        co.sc0(X, y, exponents=pool[:3], big_m=big_m).solve()  # imports are not timed, on either side
        for C in values:
            model = co.sc0(X, y, C=C, exponents=pool, big_m=big_m)
            time, result = timed(model.solve, repeats=2)
            cases[case := key(*data, C, seconds)] = (*data, C, seconds)
            rows[case] = {"data": name, "pool": len(pool), "C": C, "search": result.objective}
            rows[case] |= {"terms": result["f"].n_terms, "status": str(result.status), "bound": result.bound, "s": time}
    missing = [case for case in cases if case not in cache["baselines"]]
    print(f"{CACHE} holds {len(reused)} of the pools and {len(cases) - len(missing)} of the baselines from an earlier")
    print(f"run. Running the other {len(missing)} baselines, {seconds} s each, in two processes.", flush=True)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as workers:
        running = {workers.submit(big_m_model, *cases[case]): case for case in missing}
        for done in as_completed(running):
            cache["baselines"][running[done]] = done.result()
            CACHE.write_text(json.dumps(cache))
    for case, row in rows.items():
        row |= {f"highs {name}": value for name, value in cache["baselines"][case].items()}
    show(f"search against {seconds} s of HiGHS", rows.values())
    wins = sum(row["search"] <= row["highs objective"] * (1 + 1e-6) for row in rows.values())
    slowest = max(row["s"] for row in rows.values())
    verdict("an objective at least as good in every case", f"{wins} of {len(rows)}", wins == len(rows))
    verdict("at most 1 s in every case", f"{slowest:.2f} s at worst", slowest <= 1)


def is_recovered(found, law):
    distances = np.abs(found.exponents[:, None] - law.exponents).max(axis=2)
    return found.n_terms == law.n_terms and (distances.min(axis=0) <= 0.05 + 1e-9).all()


def planted_laws(quick):
    rows = []
    for T in (4, 100):
        exponents, times, recovered = co.ExponentSet(-3, 3, S=6, T=T), [], []
        for seed in range(1000, 1005 if quick else 1050):
            X, y, law = co.datasets.planted_law(seed=seed)
            model = co.sc0_regression(X, y, exponents=exponents, big_m=1e4, C=5, relative=True)
            model = model.replace(penalty=((1 + 0.25 * model["f"].n_features) * model["used"]).sum())
            time, result = timed(model.solve, repeats=1)
            times.append(time)
            recovered.append(is_recovered(result["f"], law))
        rows.append({"T": T, "laws": len(times), "recovered": np.mean(recovered), "mean s": np.mean(times)})
    show("swap on planted laws, at a fixed C", rows)


def main(quick=False):
    planted_laws(quick)
    against_highs(quick)
