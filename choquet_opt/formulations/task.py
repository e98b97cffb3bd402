"""What kind of target a formulation is for, found by building it on a few made-up rows."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.core.errors import ModelError
from choquet_opt.modeling import Model

PROBE_ROWS = 40


def task_of(
    build: Callable[..., Any], name: str, columns: Sequence[str], arguments: Mapping[str, Any]
) -> tuple[str, Model]:
    """The task, and a model to look at. It is "binary" if only two classes will do, and else what the model states."""
    X = pd.DataFrame(np.random.default_rng(0).uniform(0.1, 1, (PROBE_ROWS, len(columns))), columns=columns)
    for task, y in ((None, 1 + np.arange(PROBE_ROWS) % 5), ("binary", np.arange(PROBE_ROWS) % 2)):
        try:
            with warnings.catch_warnings(action="ignore"):
                model = build(X, pd.Series(y), **arguments)
        except Exception as error:  # the user's own code may refuse a target in any way
            refusal = f"{type(error).__name__}: {error}"
            continue
        if not isinstance(model, Model):
            raise ModelError(f"{name} must return a Model, and returned {type(model).__name__}.")
        if (task := task or model.task) is None:
            raise ModelError(
                f"{name} takes any target, and does not say what it is for. "
                "Write Model(..., task='binary'), or 'ordinal', 'regression' or 'ranking'."
            )
        return task, model
    raise ModelError(f"{name} did not build a model on {PROBE_ROWS} made-up rows: {refusal}")
