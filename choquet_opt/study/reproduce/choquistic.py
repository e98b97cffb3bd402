"""Table 2 and Figure 2 of the choquistic paper."""

import math
from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from choquet_opt import datasets
from choquet_opt.capacity import Capacity
from choquet_opt.core.arguments import require_count
from choquet_opt.core.errors import DataError
from choquet_opt.study.reproduce import plots
from choquet_opt.study.reproduce.choquistic_protocol import ALPHA, half_split
from choquet_opt.study.reproduce.common import chosen
from choquet_opt.study.reproduce.jobs import Jobs
from choquet_opt.study.reproduce.reproduction import ERROR, Plot, Reproduction, Table, mean_and_error
from choquet_opt.tables import read_table

SPLITS = 100
_DBS_ATTRIBUTES = 8
_FEWEST_PER_CLASS = 20


class _Case(NamedTuple):
    label: str
    data: str
    paper: dict[str, tuple[float, float]]  # by method, the mean 0/1 loss and its standard deviation
    positive_from: float | None = None  # in place of the bundled set's own split


_CPU = {"LR": (0.0400, 0.0093), "CR": (0.0119, 0.0138)}
_CEV = {"LR": (0.1883, 0.0066), "CR": (0.0346, 0.0076)}
CASES = {
    "esl": _Case("ESL", "esl", {"LR": (0.0621, 0.0096), "CR": (0.0547, 0.0105)}),
    "era": _Case("ERA", "era", {"LR": (0.2849, 0.0140), "CR": (0.2756, 0.0170)}),
    "lev": _Case("LEV", "lev", {"LR": (0.1669, 0.0134), "CR": (0.1340, 0.0115)}),
    "dbs": _Case("DBS", "dbs", {"LR": (0.1443, 0.0371), "CR": (0.1560, 0.0405)}),
    "cpu": _Case("CPU", "cpu_erp", _CPU),
    "cev": _Case("CEV", "cev", _CEV),
    "cpu_text": _Case("CPU, as the text", "cpu", _CPU),
    "cev_text": _Case("CEV, as the text", "cev", _CEV, positive_from=3),
}
_SOURCE = (
    "Fallah Tehrani, Cheng and Hüllermeier, Choquistic Regression: Generalizing Logistic Regression using the "
    "Choquet Integral."
)
_CHOICES = [
    "Splits and folds are plain random ones, not stratified, and both methods get the same.",
    "Each column is mapped to [0, 1] by the training half's least and greatest value, and for CR the test half is "
    "clipped to that. The columns known to fall are reversed: CPU's cycle time and CEV's two prices.",
    "k runs from 1 to the number of attributes. It is chosen by 0/1 loss, and a tie goes to the smallest. "
    "The data rarely fix a capacity; where a smaller k already reaches the full optimum, its capacity is the one used.",
    "The paper's likelihood has no maximum on separable rows, and it does not say where its solver stopped. "
    f"Here the penalty {ALPHA:g}·γ is added. Logistic regression has no penalty.",
    "CPU: the paper gives no classes. Its LR figure is near that of the estimated performance (ERP) split at the "
    "median, which is the row CPU. Its text drops ERP; the row 'CPU, as the text' splits the published performance.",
    "CEV: its CR figure fits unacceptable against the rest, which is the row CEV. Its text puts good and very good "
    "against the rest, which is the row 'CEV, as the text'.",
]


def reproduce_choquistic(
    *,
    data: str | PathLike[str] | None = None,
    splits: int = SPLITS,
    only: Iterable[str] | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Reproduction:
    """The 0/1 loss of logistic and choquistic regression over random half splits, with k by 10-fold cross-validation.

    Args:
        data: A folder with dbs.csv: a header, eight numeric attributes in which more is better, then the class.
        only: Names from `CASES`. By default all, less DBS if there is no `data`.
        out: A folder that keeps each split as it ends. Calling again makes only those that it lacks.
        workers: Processes. By default one for each core, up to 8.
    """
    require_count("splits", splits)
    require_count("seed", seed, 0)
    caveats = ["The paper's seven CYD data sets are not public, so their rows cannot be rerun."]
    names = chosen(only, CASES)
    if data is None and "dbs" in names:
        if only:
            raise DataError("DBS does not ship with this package. Name the folder that holds dbs.csv (--data).")
        names.remove("dbs")
        caveats.append("DBS is left out. It does not ship with this package: name a folder with dbs.csv in --data.")
    if splits != SPLITS:
        caveats.append(f"This run has {splits} split{'s' * (splits > 1)}, and the paper has {SPLITS}.")
    tables = {name: _dbs(Path(data)) if data is not None and name == "dbs" else _bundled(name) for name in names}
    if "dbs" in tables and (rows := len(tables["dbs"][1])) != 120:
        caveats.append(f"This copy of DBS has {rows} rows, and the paper's has 120.")

    arrays = {name: (X.to_numpy(float), y.to_numpy(int)) for name, (X, y) in tables.items()}
    work = {(name, i): partial(half_split, *arrays[name], int(seed), i) for i in range(splits) for name in names}
    with Jobs(out, "choquistic", workers, progress) as jobs:
        answers = jobs.run("choquistic splits", work)

    by_case = {name: found for name in names if (found := [a for (n, _), a in answers.items() if n == name])}
    runs = pd.DataFrame([_run_row(CASES[name].label, number, answer) for (name, number), answer in answers.items()])
    table = pd.DataFrame([_table_row(CASES[name], runs[runs["data set"] == CASES[name].label]) for name in by_case])
    by_k = runs.groupby("data set", sort=False).mean().filter(regex="^k=").reset_index()
    by_k.insert(1, "most chosen k", [runs.loc[runs["data set"] == label, "k"].mode()[0] for label in by_k["data set"]])
    losses = {"Logistic regression": _of_method(table, "LR"), "Choquistic regression": _of_method(table, "CR")}
    maps = {
        f"{label}: loss {linear:.3f} by LR, {choquet:.3f} by CR": _mean_capacity(by_case[name], tables[name][0])
        for name, (label, linear, choquet) in zip(
            by_case, table[["data set", "LR ours", "CR ours"]].values, strict=True
        )
    }
    return Reproduction(
        name="choquistic",
        title="Choquistic regression",
        source=_SOURCE,
        tables={
            "table-2": Table(
                "Table 2: mean 0/1 loss of logistic (LR) and choquistic regression (CR). The paper prints standard "
                "deviations; they are divided by √100 here, to be standard errors like ours. A row 'as the text' "
                "takes its classes from the paper's text, which the paper's figures do not fit.",
                table,
                decimals=4,
            ),
            "loss-by-k": Table("Not in the paper: CR's mean 0/1 loss with k fixed.", by_k, decimals=4),
        },
        plots={
            "losses": Plot(
                "Table 2. Bars span two standard errors each way.",
                partial(plots.beside_paper, losses, "0/1 loss"),
            ),
            "interactions": Plot(
                "Like Figure 2, whose CYD data are not public: the interaction index of each pair of attributes, "
                "averaged over the splits' chosen models. Positive pairs complement each other.",
                partial(plots.interaction_maps, maps),
            ),
        },
        runs=runs,
        caveats=caveats,
        choices=_CHOICES,
        failures=jobs.failures,
        facts={"splits": splits, "seed": seed, **jobs.facts},
    )


def _bundled(name: str) -> tuple[pd.DataFrame, pd.Series]:
    case = CASES[name]
    data = datasets.load(case.data)
    rising = data.X.assign(**{column: -data.X[column] for column in data.falling})
    return rising, data.y if case.positive_from is None else data.target >= case.positive_from


def _dbs(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    path = folder / "dbs.csv"
    table = read_table(path)
    layout = f"It needs {_DBS_ATTRIBUTES} numeric attributes and then the class, with the greater number for high."
    if table.shape[1] != _DBS_ATTRIBUTES + 1:
        raise DataError(f"{path} has {table.shape[1]} columns. {layout}")
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column) or not np.isfinite(column).all():
            raise DataError(f"the column {name!r} of {path} has text or missing values. {layout}")
    target = table.iloc[:, -1]
    if target.nunique() != 2 or target.value_counts().min() < _FEWEST_PER_CLASS:
        raise DataError(f"the last column of {path} must hold two classes of {_FEWEST_PER_CLASS} rows or more.")
    return table.iloc[:, :-1], target == target.max()


def _run_row(label: str, number: int, answer: dict[str, Any]) -> dict[str, Any]:
    by_k = {f"k={k}": loss for k, loss in enumerate(answer["losses"], 1)}
    losses = {"LR": answer["logistic"], "CR": by_k[f"k={answer['k']}"]}
    return {"data set": label, "split": number, **losses, "k": answer["k"], **by_k}


def _table_row(case: _Case, runs: pd.DataFrame) -> dict[str, Any]:
    row: dict[str, Any] = {"data set": case.label}
    for method, (mean, deviation) in case.paper.items():
        row |= {f"{method} paper": mean, f"{method} paper{ERROR}": deviation / math.sqrt(SPLITS)}
        row |= mean_and_error(f"{method} ours", runs[method])
    return row


def _of_method(table: pd.DataFrame, method: str) -> pd.DataFrame:
    return table.set_index("data set").filter(like=method).rename(columns=lambda name: name.partition(" ")[2])


def _mean_capacity(answers: list[dict[str, Any]], X: pd.DataFrame) -> Capacity:
    return Capacity.from_values(np.mean([answer["capacity"] for answer in answers], axis=0), list(X))
