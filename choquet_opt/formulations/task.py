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
    """The task, and a model to look at.

    It is "binary" if only two classes will do, "classes" if the model is ordinal only given more, and else as stated.
    """
    X = pd.DataFrame(np.random.default_rng(0).uniform(0.1, 1, (PROBE_ROWS, len(columns))), columns=columns)

    def built(y: np.ndarray) -> Model | Exception:
        try:
            with warnings.catch_warnings(action="ignore"):
                model = build(X, pd.Series(y), **arguments)
        except Exception as error:  # the user's own code may refuse a target in any way
            return error
        if not isinstance(model, Model):
            raise ModelError(f"{name} must return a Model, and returned {type(model).__name__}.")
        return model

    two = np.arange(PROBE_ROWS) % 2
    if isinstance(model := built(1 + np.arange(PROBE_ROWS) % 5), Exception):
        if isinstance(model := built(two), Exception):
            refusal = f"{type(model).__name__}: {model}"
            raise ModelError(f"{name} did not build a model on {PROBE_ROWS} made-up rows: {refusal}")
        return "binary", model
    if model.task is None:
        raise ModelError(
            f"{name} takes any target, and does not say what it is for. "
            "Write Model(..., task='binary'), or 'ordinal', 'regression' or 'ranking'."
        )
    if model.task == "ordinal" and isinstance(other := built(two), Model) and other.task != "ordinal":
        return "classes", model
    return model.task, model
