"""What a study adds to each of many small runs, against a plain loop over the same solves."""

import tempfile

import choquet_opt as co
from tests.benchmarks.harness import show, timed, verdict


def main(quick=False):
    instances, seeds = (5, range(5)) if quick else (50, range(5))
    solvers = ["highs", "newton"]
    data = {f"planted {seed}": co.datasets.planted_signomial(40, 3, seed=seed) for seed in range(instances)}
    models = {name: co.sscr(X, y, exponents=co.ExponentSet(T=1)) for name, (X, y) in data.items()}
    count = len(models) * len(solvers) * len(seeds)

    def loop():
        return [model.solve(solver, seed=seed) for model in models.values() for solver in solvers for seed in seeds]

    plain, results = timed(loop, repeats=2)
    with tempfile.TemporaryDirectory() as folder:

        def compare():
            return co.compare(models, solvers, seeds=seeds, time_limit=10, workers=1, out=folder)

        fresh, study = timed(compare, repeats=1)
        resumed, _ = timed(compare, repeats=1)
    assert study.runs["status"].tolist() == [result.status for result in results]

    times = {"plain loop": plain, "study": fresh, "of which timed": study.runs["seconds"].sum(), "resumed": resumed}
    rows = [{"what": what, "seconds": t, "ms a run": 1e3 * t / count, "ratio": t / plain} for what, t in times.items()]
    show(f"{count} small runs, one worker, its start included", rows)
    overhead = 1e3 * (fresh - plain) / count
    verdict("under 50 ms of overhead a run", f"{overhead:.1f} ms over {count} runs", overhead < 50)
