"""The signomial paper's figures, and ours summarised in the same way."""

from functools import partial
from typing import Any

import pandas as pd

from choquet_opt.study.reproduce import plots
from choquet_opt.study.reproduce.reproduction import Plot, Table, mean_and_error

LABELS = {"breast_cancer": "Breast cancer", "bupa": "BUPA", "pima": "Pima", "heart": "Heart"}
MIP, SEARCH = "SC0 by MIP", "SC0 by search"
_SC0 = {
    "train": (0.967, 0.720, 0.757, 0.808),
    "validation": (0.959, 0.718, 0.754, 0.784),
    "test": (0.964, 0.692, 0.749, 0.810),
    "generated": (91.8, 103.0, 240.8, 105.2),
    "selected": (1.0, 2.6, 3.0, 2.0),
}
_PAPER = {  # each in the order of LABELS
    MIP: _SC0,
    SEARCH: _SC0,
    "SSCR": {
        "test": (0.964, 0.754, 0.761, 0.834),
        "generated": (20.4, 24.6, 39.4, 54.6),
        "selected": (8.0, 10.4, 20.6, 13.6),
    },
    "SVM": {"test": (0.960, 0.701, 0.773, 0.831)},
    "CART": {"test": (0.945, 0.614, 0.706, 0.749)},
    "logistic": {"test": (0.961, 0.672, 0.767, 0.824)},
}
_SAME_OBJECTIVE = 1e-4


def summarise(fits: pd.DataFrame) -> tuple[dict[str, Table], dict[str, Plot]]:
    best = best_settings(fits)
    accuracies, terms = ["train", "validation", "test"], ["generated", "selected"]
    sc0 = [MIP, SEARCH]
    tables = {
        "table-2": Table("Table 2: the accuracy of SC0.", _beside(best, sc0, accuracies)),
        "table-3": Table("Table 3: the terms of SC0.", _beside(best, sc0, terms), decimals=1),
        "table-4": Table("Table 4: the test accuracy of SVM and CART.", _beside(best, ["SVM", "CART"], ["test"])),
        "table-5": Table(
            "Table 5: the test accuracy of logistic regression and SSCR.", _beside(best, ["logistic", "SSCR"], ["test"])
        ),
        "table-6": Table("Table 6: the terms of SSCR.", _beside(best, ["SSCR"], terms), decimals=1),
        "mip-and-search": Table(
            "Not in the paper: on how many of the same SC0 models, over all runs and C2, each solver had the lower "
            "objective, proved its answer optimal over the pool, or was stopped by the time limit.",
            _head_to_head(fits),
        ),
    }
    tests = _beside(best, list(_PAPER), ["test"]).set_index("method")
    panels = dict(iter(tests.rename(columns=lambda name: name.removeprefix("test ")).groupby("data set", sort=False)))
    caption = "Test accuracies. Bars span two of our standard errors each way; the paper gives none."
    return tables, {"accuracies": Plot(caption, partial(plots.beside_paper, panels, "test accuracy"))}


def best_settings(fits: pd.DataFrame) -> pd.DataFrame:
    """The fits at each method's best mean validation accuracy, the first on a tie.

    Only the settings that have an answer in the most runs compete, so that none wins by missing a hard run.
    """
    best = [fits.iloc[:0]]
    for _, group in fits.dropna(subset="validation").groupby(["data set", "method"], sort=False):
        scores = group.groupby("setting", sort=False)["validation"].agg(["count", "mean"])
        complete = scores.loc[scores["count"] == scores["count"].max(), "mean"]
        best.append(group[group["setting"] == complete.round(12).idxmax()])
    return pd.concat(best)


def _beside(best: pd.DataFrame, methods: list[str], measures: list[str]) -> pd.DataFrame:
    rows = []
    for position, label in enumerate(LABELS.values()):
        of_data = best[best["data set"] == label]
        for method in methods if len(of_data) else ():
            fits = of_data[of_data["method"] == method]
            setting = fits["setting"].iloc[0] if len(fits) else "no answer"
            if 0 < len(fits) < (runs := of_data["run"].nunique()):
                setting += f" ({len(fits)} of {runs} runs)"
            row: dict[str, Any] = {"data set": label, "method": method, "setting": setting}
            for measure in measures:
                row[f"{measure} paper"] = _PAPER[method][measure][position]
                row |= mean_and_error(f"{measure} ours", fits[measure])
            rows.append(row)
    return pd.DataFrame(rows)


def _head_to_head(fits: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for label, group in fits.groupby("data set", sort=False):
        mip, search = (group[group["method"] == method].set_index(["run", "setting"]) for method in (MIP, SEARCH))
        mip, search = mip.align(search, join="inner", axis=0)
        by_mip, by_search = (found["objective"].fillna(float("inf")) for found in (mip, search))
        rows.append(
            {
                "data set": label,
                "models": len(mip),
                "MIP lower": int((by_mip < by_search * (1 - _SAME_OBJECTIVE)).sum()),
                "search lower": int((by_search < by_mip * (1 - _SAME_OBJECTIVE)).sum()),
                "MIP proved": int((mip["status"] == "optimal").sum()),
                "search proved": int((search["status"] == "optimal").sum()),
                "MIP stopped": int((mip["status"] == "limit").sum()),
                "search stopped": int((search["status"] == "limit").sum()),
            }
        )
    return pd.DataFrame(rows)
