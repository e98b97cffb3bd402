"""Held-out 0/1 loss of the default ChoquisticClassifier, over random half splits of nine monotone data sets.

Three of the sets are not bundled. Put dbs.csv, mpg.csv and bcc.csv, each with its outcome in a column named target,
in a folder, and name that folder in the environment variable CHOQUET_OPT_DATA.
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

import choquet_opt as co
from tests.benchmarks import baseline_choquet_accuracy as baseline
from tests.benchmarks.harness import show, verdict

BUNDLED = ["esl", "era", "lev", "cpu_erp", "cev", "mmg"]
POSITIVE_FROM = {"dbs": 1, "mpg": 24, "bcc": 1}
TARGET = 0.130
METHODS = {
    "choquistic": lambda X, y: co.ChoquisticClassifier().fit(X, y),
    "logistic": baseline.logistic_regression,
    "boosting": baseline.monotone_boosting,
    "shallow boosting": baseline.shallow_monotone_boosting,
}


def data_sets():
    found = {name: tuple(co.datasets.load(name)) for name in BUNDLED}
    folder = os.environ.get("CHOQUET_OPT_DATA")
    for name, least in POSITIVE_FROM.items():
        if folder and (path := Path(folder) / f"{name}.csv").exists():
            X = pd.read_csv(path)
            y = (X.pop("target") >= least).astype(int)
            found[name] = X, y
    return found


def runs(name, X, y, splits):
    for seed in range(splits):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 2])
        for method, fit in METHODS.items():
            start = time.process_time()
            model = fit(X.iloc[train], y.iloc[train])
            seconds = time.process_time() - start
            loss = np.mean(model.predict(X.iloc[test]) != y.iloc[test])
            yield {"data": name, "split": seed, "method": method, "loss": loss, "seconds": seconds}


def main(quick=False):
    sets, splits = data_sets(), 2 if quick else 20
    for fit in METHODS.values():  # imports are not part of a fit
        fit(*sets["esl"])
    table = pd.DataFrame([run for name, (X, y) in sets.items() for run in runs(name, X, y, splits)])
    losses = table.pivot_table("loss", "data", "method", sort=False)
    seconds = table.pivot_table("seconds", "data", "method", aggfunc="median", sort=False)
    mean = losses.mean()
    show(
        f"Mean 0/1 loss over {splits} half splits", pd.concat([losses, mean.to_frame("mean").T]).round(4).reset_index()
    )
    show("Median CPU seconds for a fit", seconds.round(3).reset_index())

    by_split = table.pivot_table("loss", "split", "method")
    if absent := [name for name in POSITIVE_FROM if name not in sets]:
        print(f"left out {', '.join(absent)}, so the target of {TARGET:.3f} is not judged: set CHOQUET_OPT_DATA")
    else:
        measured = f"{mean['choquistic']:.4f} ± {by_split['choquistic'].sem():.4f}"
        verdict(f"mean 0/1 loss at most {TARGET:.3f}", measured, mean["choquistic"] <= TARGET)
    for method in list(METHODS)[1:]:
        lead = by_split[method] - by_split["choquistic"]
        verdict(f"lower loss than {method}", f"lower by {lead.mean():.4f} ± {lead.sem():.4f}", lead.mean() > 0)
    slowest = seconds["choquistic"].max()
    verdict("a default fit in about a second", f"{slowest:.2f} s on {seconds['choquistic'].idxmax()}", slowest <= 1)
