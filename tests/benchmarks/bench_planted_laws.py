"""How often the default L0 regressor recovers a planted law of one to three terms, beside Operon in the same run.

Operon's formulas are trees, so it is judged by what they compute: `matches` asks whether a function is, numerically, a
signomial with the law's number of terms and nearly its exponents. Ours is judged that way too, and also literally.
"""

import time
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import choquet_opt as co
from tests.benchmarks.baseline_planted_laws import operon
from tests.benchmarks.harness import geometric_mean, show, verdict

TOLERANCE = 0.05 + 1e-9
FRESH = np.random.default_rng(0).uniform(1, 5, (300, 6))


def has_the_exponents(found, law):
    if len(found) != law.n_terms:
        return False
    return bool((np.abs(found[:, None] - law.exponents).max(axis=2).min(axis=0) <= TOLERANCE).all())


def error(function, law):
    """On fresh points without noise, as a share of the law's deviation."""
    return float(np.nan_to_num(np.sqrt(np.mean((function(FRESH) - law(FRESH)) ** 2)) / law(FRESH).std(), nan=np.inf))


def matches(function, law):
    """Refit the law's own form to the function. What is left over must be below a tenth of the noise."""
    if error(function, law) > 0.1:
        return False
    values, logs = function(FRESH).astype(float), np.log(FRESH)

    def residuals(exponents):
        design = np.column_stack([np.exp(logs @ exponents.reshape(-1, 6).T), np.ones(len(logs))])
        return design @ np.linalg.lstsq(design, values)[0] - values

    fit = least_squares(residuals, law.exponents.ravel(), method="lm", max_nfev=400)
    is_signomial = np.sqrt(np.mean(fit.fun**2)) <= 1e-3 * np.sqrt(np.mean(values**2))
    return bool(is_signomial) and has_the_exponents(fit.x.reshape(-1, 6), law)


def runs(seed, with_operon):
    X, y, law = co.datasets.planted_law(seed=seed)

    def judged(method, start, chosen, front):
        seconds = time.process_time() - start
        figures = {"matches": matches(chosen, law), "on front": any(matches(entry, law) for entry in front)}
        return {"terms": law.n_terms, "method": method, **figures, "error": error(chosen, law), "seconds": seconds}

    start = time.process_time()
    model = co.SignomialRegressor("l0").fit(X, y)
    run = judged("signomial", start, model.predict, [model.with_terms(n).predict for n in model.front_["n_terms"]])
    yield run | {"literally": has_the_exponents(model.signomial_.exponents, law)}
    if with_operon:
        start = time.process_time()
        yield judged("operon", start, *operon(X, y, seed))


def main(quick=False):
    laws, with_operon = 2 if quick else 50, find_spec("pyoperon") is not None
    table = pd.DataFrame([run for seed in range(laws) for run in runs(seed, with_operon)])
    summary = {"matches": "mean", "on front": "mean", "error": "median", "seconds": "mean"}
    for keys in (["terms", "method"], ["method"]):
        title = f"{laws} planted laws by {' and '.join(keys)}: share recovered, median error, mean CPU seconds"
        show(title, table.groupby(keys).agg(summary).round(4).reset_index())

    ours = table[table["method"] == "signomial"]
    share = ours["literally"].mean()
    verdict("the right terms, with every exponent within 0.05, in 90% of cases", f"{share:.0%}", share >= 0.9)
    if not with_operon:
        print("left out Operon, which is not installed: pip install pyoperon")
        return
    theirs = table[table["method"] == "operon"]
    mine, best = ours["matches"].mean(), theirs["on front"].mean()
    verdict("more recovered than anywhere on Operon's front", f"{mine:.0%} against {best:.0%}", mine > best)
    ratio = geometric_mean(theirs["seconds"].to_numpy() / ours["seconds"].to_numpy())
    verdict("faster than Operon", f"{ratio:.1f} times its speed", ratio > 1)
