"""Operon's genetic programming, set up for power laws."""

from functools import partial

import numpy as np

EVALUATIONS = 300_000


def operon(X, y, seed):
    """Its chosen formula and its whole front, each as a function of X.

    Constants are tuned by Levenberg–Marquardt, the symbols are those a signomial needs, and the description length that
    chooses from the front is told the size of the noise. The evaluations allowed take longer than our own fit.
    """
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols="add,mul,div,pow,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=10,
        max_length=45,
        uncertainty=[0.01 * float(np.sqrt(np.mean(y**2)))],
        max_evaluations=EVALUATIONS,
        n_threads=1,
        random_state=seed,
    ).fit(X, y)
    return model.predict, [partial(model.evaluate_model, entry["tree"]) for entry in model.pareto_front_]
