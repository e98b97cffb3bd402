"""Test accuracy of the default SignomialClassifier, over 80/20 splits of the signomial paper's four data sets."""

import time

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import choquet_opt as co
from tests.benchmarks.harness import show, verdict

SETS = ["breast_cancer", "bupa", "pima", "heart"]
METHODS = {
    "l1": lambda: co.SignomialClassifier("l1"),
    "l0": lambda: co.SignomialClassifier("l0"),
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "rbf svm": lambda: make_pipeline(StandardScaler(), SVC()),
}


def runs(name, splits):
    X, y = co.datasets.load(name)
    for seed in range(splits):
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=seed)
        for method, make in METHODS.items():
            start = time.process_time()
            model = make().fit(X_train, y_train)
            yield {
                "data": name,
                "split": seed,
                "method": method,
                "seconds": time.process_time() - start,
                "accuracy": model.score(X_test, y_test),
                "terms": getattr(model, "n_terms_", None),
            }


def main(quick=False):
    splits = 1 if quick else 20
    table = pd.DataFrame([run for name in SETS for run in runs(name, splits)])
    for column, title in [("accuracy", "test accuracy"), ("terms", "number of terms"), ("seconds", "CPU seconds")]:
        means = table.pivot_table(column, "data", "method", sort=False)
        means.loc["mean"] = means.mean()
        show(f"Mean {title} over {splits} splits", means.round(4).reset_index())

    by_split = table.pivot_table("accuracy", "split", "method")
    for method, target in [("l1", 0.825), ("l0", 0.815)]:
        mean, error = by_split[method].mean(), by_split[method].sem()
        verdict(f"{method} accuracy at least {target}", f"{mean:.4f} ± {error:.4f}", mean >= target)
    terms = table.loc[table["method"] == "l0", "terms"].mean()
    verdict("l0 has at most 3 terms on average", f"{terms:.2f}", terms <= 3)
