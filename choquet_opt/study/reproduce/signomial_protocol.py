"""The fits of one run of the signomial paper's experiment. Each gives a row of accuracies for each setting."""

from typing import Any, NamedTuple

import numpy as np

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import ChoquetOptError
from choquet_opt.core.status import Status
from choquet_opt.formulations.sc0 import sc0
from choquet_opt.formulations.sscr import sscr
from choquet_opt.modeling import Result
from choquet_opt.signomial import ExponentSet
from choquet_opt.study.reproduce.common import logistic_regression, split, unit_scaled

GRID = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
C1 = 100.0
EXPONENTS = ExponentSet(d_min=-1, d_max=1, S=1, T=100)
PARTS = ("train", "validation", "test")
_PRUNING_LEVELS = 100
Row = dict[str, Any]


class Run(NamedTuple):
    """A data set, scaled to [0, 1] on its training rows, and the rows of each of `PARTS`."""

    unit: Matrix
    y: Vector
    parts: list[Indices]

    @classmethod
    def of(cls, X: Matrix, y: Vector, seed: int, number: int) -> "Run":
        parts = split(len(y), (0.5, 0.25), seed, number)
        return cls(unit_scaled(X, parts[0]), y, parts)

    @property
    def positive(self) -> Matrix:
        return 1 + 9 * self.unit.clip(0, 1)

    def training(self, X: Matrix) -> tuple[Matrix, Vector]:
        return X[self.parts[0]], self.y[self.parts[0]]

    def accuracies(self, predicted: Vector) -> Row:
        right = predicted == self.y
        return {part: float(right[rows].mean()) for part, rows in zip(PARTS, self.parts, strict=True)}


def fit_sscr(run: Run, C: float) -> Row:
    """At C1 this is also the first step of SC0, so the row then holds the pool and U."""
    result = sscr(*run.training(run.positive), C=C, exponents=EXPONENTS).solve()
    if result.status not in (Status.OPTIMAL, Status.CONVERGED):
        raise ChoquetOptError(f"the linear program ended {result.summary()}")
    row = {"setting": f"C={C:g}", "generated": len(result.columns), **_signomial_row(run, result)}
    if C == C1:
        row |= {"pool": result.columns.tolist(), "big_m": float(np.abs(result["f"].weights).max(initial=0.0))}
    return row


def fit_sc0(run: Run, pool: Matrix, big_m: float, C: float, solver: str, time_limit: float) -> Row:
    """A solver that finds no point in time gives a row without accuracies."""
    model = sc0(*run.training(run.positive), C=C, exponents=pool, big_m=big_m)
    result = model.solve(solver, time_limit=time_limit)
    row = {"setting": f"C2={C:g}", "generated": len(pool), "status": str(result.status)}
    if result.has_solution:
        row |= {"objective": result.objective, **_signomial_row(run, result)}
    return row


def fit_logistic(run: Run) -> list[Row]:
    return [_classifier_row(run, "no penalty", logistic_regression())]


def fit_svms(run: Run) -> list[Row]:
    """The paper's 70 settings."""
    from sklearn.svm import SVC

    kernels: dict[str, Row] = {"linear": {"kernel": "linear"}}
    kernels |= {f"degree {d}": {"kernel": "poly", "degree": d, "gamma": "auto", "coef0": 1} for d in (2, 3)}
    kernels |= {f"RBF σ={sigma:g}": {"kernel": "rbf", "gamma": 0.5 / sigma**2} for sigma in reversed(GRID)}
    return [_classifier_row(run, f"{name}, P={P:g}", SVC(C=P, **how)) for name, how in kernels.items() for P in GRID]


def fit_trees(run: Run) -> list[Row]:
    """Level 0 is the full tree, and each level cuts the weakest link. Levels past a tree's last leave its root."""
    from sklearn.tree import DecisionTreeClassifier

    options = {"min_samples_split": 10, "random_state": 0}
    path = DecisionTreeClassifier(**options).cost_complexity_pruning_path(*run.training(run.unit))
    steps = np.unique(path.ccp_alphas.round(12).clip(0))
    between = (steps + np.append(steps[1:], 1.0)) / 2  # at a step itself, rounding would decide
    rows = [_classifier_row(run, "", DecisionTreeClassifier(ccp_alpha=alpha, **options)) for alpha in between]
    levels = reversed(range(_PRUNING_LEVELS))
    return [rows[min(level, len(rows) - 1)] | {"setting": f"level {level}"} for level in levels]


def _signomial_row(run: Run, result: Result) -> Row:
    f = result["f"]
    return {"selected": f.n_terms, "seconds": result.timings["total"], **run.accuracies(f(run.positive) > 0)}


def _classifier_row(run: Run, setting: str, classifier: Any) -> Row:
    centred = 2 * run.unit - 1
    return {"setting": setting, **run.accuracies(classifier.fit(*run.training(centred)).predict(centred))}
