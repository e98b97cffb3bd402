"""The standard form as cvxpy objects."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.program import Program
from choquet_opt.core.smooth import SmoothFunction
from choquet_opt.solvers.trivial import curved_rows


@dataclass
class CvxpyForm:
    """Minimise `objective` over `x` subject to `constraints`. Rows and bounds are all explicit constraints."""

    x: Any
    objective: Any
    constraints: list[Any] = field(default_factory=list)
    row_blocks: list[tuple[Any, Indices, float]] = field(default_factory=list)
    """For each constraint made of rows: it, the rows, and the factor from its dual to d(objective)/d(side)."""

    def duals(self, height: int, values: dict[int, Any]) -> Vector | None:
        """Row duals in our convention, from cvxpy's by constraint id."""
        duals = np.zeros(height)
        for constraint, rows, sign in self.row_blocks:
            if values.get(constraint.id) is None:
                return None
            duals[rows] += sign * np.ravel(values[constraint.id])
        return duals


def cvxpy_form(program: Program, unit: float = 1.0) -> CvxpyForm:
    """The program in cvxpy, with its objective in this unit. A function without an atom is refused."""
    import cvxpy as cp

    integers = np.flatnonzero(program.integer)
    x = cp.Variable(len(program.cost), name="x", integer=(integers,) if len(integers) else False)
    linear = program.cost / unit @ x
    form = CvxpyForm(x, linear + program.constant / unit if program.constant else linear)
    curved, in_rows = curved_rows(program), []
    for curve in program.curves:
        if not len(curve.offset):
            continue
        argument = curve.matrix @ x + curve.offset
        if curve.function.name == "squared" and curve.row_weights is None:  # one cone in all, or a quadratic objective
            form.objective += cp.sum_squares(cp.multiply(np.sqrt(curve.weights / unit), argument))
            continue
        values = _atom(curve.function, argument, form.constraints)
        if curve.weights.any():
            form.objective += curve.weights / unit @ values
        if curve.row_weights is not None:
            in_rows.append((curve.row_weights, values))

    matrix, low, high = program.rows.tocsr(), program.row_lower, program.row_upper
    equal = (low == high) & ~curved
    for chosen, side, sign in (
        (equal, high, 0),
        (~equal & (low > -np.inf), low, 1),
        (~equal & ~curved & (high < np.inf), high, -1),
        (curved & (high < np.inf), high, -1),
    ):
        rows = np.flatnonzero(chosen)
        if len(rows):
            activity = (matrix if chosen.all() else matrix[rows]) @ x
            if curved[rows[0]]:
                activity = sum((weights[rows] @ values for weights, values in in_rows), activity)
            form.constraints.append(_compared(activity, sign, side[rows]))
            form.row_blocks.append((form.constraints[-1], rows, (sign or -1.0) * unit))

    low, high = program.lower, program.upper
    fixed = low == high
    for chosen, side, sign in (
        (fixed, high, 0),
        (~fixed & (low > -np.inf), low, 1),
        (~fixed & (high < np.inf), high, -1),
    ):
        columns = np.flatnonzero(chosen)
        if len(columns):
            form.constraints.append(_compared(x if chosen.all() else x[columns], sign, side[columns]))
    return form


def _compared(expression: Any, sign: int, side: Vector) -> Any:
    return expression == side if sign == 0 else expression >= side if sign > 0 else expression <= side


def _atom(function: SmoothFunction, z: Any, constraints: list[Any]) -> Any:
    import cvxpy as cp

    match function.name:
        case "logistic":
            return cp.logistic(-z)
        case "squared":
            return cp.square(z)
        case "squared_hinge":
            above = cp.Variable(z.shape)  # for pos(z), cvxpy can infer wrong bounds on z and hand them to HiGHS
            constraints.append(above >= z)
            return cp.square(above)
        case "huber":
            return cp.huber(z, function.delta) / 2  # type: ignore[attr-defined]
        case "log_gap":
            return -cp.log(1 - cp.exp(-z))
    raise UnsupportedModelError(
        f"cvxpy has no atom for the function {type(function).__name__}, which is known only by its derivatives. "
        "Solve the model with 'newton', or replace that part."
    )
