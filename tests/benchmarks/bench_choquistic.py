"""Choquistic regression, build plus solve: against cvxpy and a rival package, after edits, and as the rows grow."""

import tracemalloc
from functools import partial

import numpy as np

import choquet_opt as co
from tests.benchmarks.harness import geometric_mean, show, timed, verdict

SIZES = [
    (1000, 4, None),
    (1728, 6, None),
    (1000, 8, None),
    (2000, 10, None),
    (20000, 6, None),
    (2000, 10, 2),
    (2000, 20, 2),
]
EQUAL = 1e-5
"""A baseline counts only if its objective is within this share of ours."""


def sample(n, m, k, seed=0):
    data = co.datasets.planted_capacity(n, m, k=k or 3, seed=seed)
    return data.X.to_numpy(), np.asarray(data.y)


def fit(X, y, k, alpha=0.01, edit=None):
    model = co.choquistic(X, y, k=k, alpha=alpha)
    result = (edit(model) if edit else model).solve()
    assert result.status == "optimal", result.message
    return result


def label(n, m, k):
    return {"n": n, "m": m, "k": k or "full"}


def against_cvxpy(sizes):
    import cvxpy

    from tests.benchmarks import baseline_choquistic as baseline

    rows = []
    for n, m, k in sizes:
        X, y = sample(n, m, k)
        ours, result = timed(partial(fit, X, y, k), repeats=7, budget=1.0)
        times = {}
        for solver in (name for name in baseline.SOLVERS if name in cvxpy.installed_solvers()):
            seconds, objective = timed(partial(baseline.fit, X, y, k, solver), repeats=7, budget=1.0)
            assert not objective < result.objective * (1 - 10 * EQUAL), f"{solver} found a better fit"
            times[solver] = seconds if abs(objective / result.objective - 1) <= EQUAL else np.nan
        ratio = np.nanmin(list(times.values())) / ours
        rows.append(label(n, m, k) | {"objective": result.objective, "ours": ours, **times, "ratio": ratio})
    show("Seconds against sparse cvxpy models (NaN: it did not reach the objective)", rows)
    ratios = [row["ratio"] for row in rows]
    mean = geometric_mean(ratios)
    verdict("geometric mean at least 20 times faster than the best cvxpy solver", f"{mean:.1f}", mean >= 20)
    verdict("no size under 5 times faster", f"{min(ratios):.1f}", min(ratios) >= 5)


def opinions(mu, top, bottom, strongest):
    """Five constraints on a capacity, or their truth for a fitted one, that go against the data's ranking."""
    even = 1 / (len(top) + len(bottom))
    return {
        "cap": mu.shapley(top[0]) <= even,
        "floor": mu.shapley(bottom[-1]) >= even,
        "order": mu.shapley(bottom[-2]) >= mu.shapley(top[1]),
        "synergy": mu.interaction(top[0], bottom[-1]) >= 0.02,
        "independence": mu.interaction(*strongest) <= 0.0,
    }


def after_edits(sizes):
    rows = []
    for n, m, k in sizes:
        X, y = sample(n, m, k)
        plain, result = timed(partial(fit, X, y, k), repeats=7, budget=1.0)
        mu = result["mu"]
        ranked = np.argsort(-mu.shapley().to_numpy()).tolist()
        strongest = divmod(int(np.argmax(mu.interaction().to_numpy() - np.eye(m))), m)
        five = partial(opinions, top=ranked[:2], bottom=ranked[2:], strongest=strongest)
        violated = sum(not holds for holds in five(mu).values())
        assert violated >= 3

        def edit(model, five=five):
            return model.add(**five(model["mu"]))

        edited, _ = timed(partial(fit, X, y, k, edit=edit), repeats=7, budget=1.0)
        rows.append(label(n, m, k) | {"violated": violated, "plain": plain, "edited": edited, "ratio": edited / plain})
    show("Seconds with five Shapley and interaction constraints", rows)
    worst = max(row["ratio"] for row in rows)
    verdict("an edited model takes at most twice as long", f"{worst:.2f} at worst", worst <= 2)


def peak_megabytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def with_more_rows(sizes):
    rows = []
    for n, m, k in sizes:
        runs = [partial(fit, *sample(count, m, k), k) for count in (n, 10 * n)]
        few, many = (timed(run, repeats=5, budget=2.0)[0] for run in runs)
        small, large = map(peak_megabytes, runs)
        figures = {"seconds": few, "time ratio": many / few, "MB": small, "memory ratio": large / small}
        rows.append(label(n, m, k) | figures)
    show("Ten times the rows", rows)
    for measure in ("time", "memory"):
        worst = max(row[f"{measure} ratio"] for row in rows)
        verdict(f"at most 12 times the {measure}", f"{worst:.1f} at worst", worst <= 12)


def along_a_path(sizes):
    rows, values = [], np.geomspace(3, 0.01, 20)
    for n, m, k in sizes:
        X, y = sample(n, m, k)
        fit(X, y, k)  # imports are not part of a solve
        slowest = max(timed(partial(fit, X, y, k, alpha), budget=0.1)[0] for alpha in values)
        seconds, _ = timed(partial(co.path, lambda alpha, X=X, y=y, k=k: co.choquistic(X, y, k=k, alpha=alpha), values))
        rows.append(label(n, m, k) | {"path": seconds, "slowest single": slowest, "ratio": seconds / slowest})
    show("A path of 20 values of alpha from 3 to 0.01", rows)
    worst = max(row["ratio"] for row in rows)
    verdict("at most 4 times the slowest single solve", f"{worst:.1f} at worst", worst <= 4)


def questions(sizes):
    rows = []
    for n, m, k in sizes:
        X, y = sample(n, m, k)
        seconds, result = timed(partial(fit, X, y, k))
        model, mu = result.model, result.model["mu"]
        asked = {
            "range": partial(result.range, mu.shapley(0)),
            "range within 1%": partial(result.range, mu.shapley(0), 0.01),
            "conflict": model.add(first=mu.shapley(0) >= 0.7, second=mu.shapley(1) >= 0.7).conflict,
            "CVaR loss": model.replace(loss=n * co.cvar(model["loss"], 0.5)).solve,
        }
        rows.append(label(n, m, k) | {name: timed(ask, budget=1.0)[0] / seconds for name, ask in asked.items()})
    show("Time over that of the plain solve", rows)


def against_capacities_ml_fin(sizes):
    try:
        from capacities_ml_fin.ml.models import ChoquisticRegression
        from capacities_ml_fin.ml.optimization import KAdditivity
    except ImportError:
        print("\nskipped: capacities-ml-fin is not installed; it needs Python 3.12 and an environment of its own")
        return
    rows = []
    for n, m, k in sizes:
        X, y = sample(n, m, k)
        ours, result = timed(partial(fit, X, y, k, alpha=0.0), repeats=7, budget=1.0)  # it has no penalty either
        row = label(n, m, k) | {"ours": ours, "our loss": result.objective}
        try:
            theirs, rival = timed(partial(ChoquisticRegression(KAdditivity(order=k or m)).fit, X, y), budget=1.0)
        except RuntimeError as error:
            print(f"capacities-ml-fin did not finish at {label(n, m, k)}: {error}")
            continue
        loss = np.logaddexp(0.0, (1 - 2 * y) * rival.decision_function(X)).sum()
        rows.append(row | {"theirs": theirs, "their loss": loss, "ratio": theirs / ours})
    if rows:
        show("Seconds against capacities-ml-fin", rows)
        least = min(row["ratio"] for row in rows)
        verdict("at least 100 times faster than capacities-ml-fin", f"{least:.0f} at worst", least >= 100)
        excess = max(row["our loss"] / row["their loss"] - 1 for row in rows)
        verdict("a likelihood no worse", f"a loss {excess:+.1e} of theirs at worst", excess <= 1e-6)


def main(quick=False):
    sizes = [SIZES[0], SIZES[1], SIZES[5]] if quick else SIZES
    against_cvxpy(sizes)
    after_edits(sizes)
    along_a_path(sizes[:1] if quick else [SIZES[1], SIZES[6], (5000, 40, 2), (2000, 12, 3)])
    questions(sizes[:1] if quick else [SIZES[1], SIZES[5]])
    with_more_rows([(2000, 6, None)] if quick else [(2000, 6, None), (20000, 6, None), (2000, 10, 2), (10000, 10, 2)])
    against_capacities_ml_fin([SIZES[0]] if quick else [SIZES[0], SIZES[1], SIZES[5]])
