"""One half split of the choquistic paper's experiment."""

from typing import Any

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import ChoquetOptError
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.formulations.choquistic import choquistic
from choquet_opt.modeling import Result
from choquet_opt.study.reproduce.common import logistic_regression, split, unit_scaled

ALPHA = 0.001
FOLDS = 10


def half_split(X: Matrix, y: Vector, seed: int, number: int) -> dict[str, Any]:
    """Test losses of logistic regression and of each k, and the k and capacity that cross-validation chooses.

    Higher is better in every column of X. It costs up to 11 fits for each k from 1 to the number of columns.
    """
    train, test = split(len(y), (0.5,), seed, number)
    unit = unit_scaled(X, train)
    linear = logistic_regression().fit(unit[train], y[train])
    criteria, orders = unit.clip(0, 1), range(1, X.shape[1] + 1)

    mistakes = np.zeros(len(orders), dtype=int)
    for held_out in np.array_split(train, FOLDS):
        kept = np.setdiff1d(train, held_out)
        mistakes += [_mistakes(fit, criteria[held_out], y[held_out]) for fit in fit_every_k(criteria[kept], y[kept])]
    fits = fit_every_k(criteria[train], y[train])
    chosen = int(np.argmin(mistakes))
    return {
        "logistic": 1 - linear.score(unit[test], y[test]),
        "losses": [_mistakes(fit, criteria[test], y[test]) / len(test) for fit in fits],
        "k": orders[chosen],
        "capacity": fits[chosen]["mu"].values().tolist(),
    }


def fit_every_k(X: Matrix, y: Vector) -> list[Result]:
    """An optimum for each k. The models are nested, so one that reaches the full capacity's serves every larger k.

    None is warm started: the optimum is rarely unique, so a start would carry held-out rows into it.
    """
    rows, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)

    def solved(k: int) -> Result:
        fit = choquistic(rows[:, :-1], rows[:, -1], k=k, alpha=ALPHA, sample_weight=counts).solve()
        if fit.status not in (Status.OPTIMAL, Status.CONVERGED):
            raise ChoquetOptError(f"the fit with k={k} ended {fit.summary()}")
        return fit

    m, fits = X.shape[1], []
    full = solved(m)
    for k in range(1, m):
        fits.append(fit := solved(k))
        if relative_gap(fit.objective, full.bound) <= full.tol:
            return fits + [fit] * (m - k)
    return [*fits, full]


def _mistakes(fit: Result, X: Matrix, y: Vector) -> int:
    return int(np.sum((fit["mu"].choquet(X) > fit["beta"]) != y))
