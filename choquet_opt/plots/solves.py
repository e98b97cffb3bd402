"""Pictures of a solve."""

from typing import Any

import numpy as np

from choquet_opt.core.errors import DataError
from choquet_opt.plots.axes import BLUE, RED, axes, finish, whole_numbers


def convergence(result: Any, *, ax: Any = None) -> Any:
    """Each round's objective and the best lower bound so far, for a `Result` or an estimator's final solve."""
    result = getattr(result, "result_", result)
    if not hasattr(result, "history"):
        raise DataError("this plot needs a Result or a freshly fitted estimator; a saved model keeps no history")
    rounds = result.history.query("phase == 'optimality'").replace([np.inf, -np.inf], np.nan)
    ax, objective, bound = axes(ax), rounds["objective"], rounds["bound"].cummax()
    lines = {"objective": ax.plot(rounds["round"], objective, "o-", color=BLUE, markersize=3.5)[0]}
    if bound.notna().any():
        lines["lower bound"] = ax.plot(rounds["round"], bound, "s--", color=RED, markersize=3.5)[0]
    else:
        lines["no bound was proved"] = ax.plot([], [], linestyle="none")[0]
    whole_numbers(ax.xaxis)
    ax.ticklabel_format(axis="y", useOffset=False)
    return finish(ax, "round", "objective", lines)
