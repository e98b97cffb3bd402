"""How far a linear expression can move among near-optimal solutions."""

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.core.errors import FitWarning, ModelError, NoSolutionError
from choquet_opt.core.status import Status
from choquet_opt.modeling.atoms import Smooth
from choquet_opt.modeling.coefficients import pull_back
from choquet_opt.modeling.constraints import Constraint, between
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.inputs import nonnegative
from choquet_opt.modeling.solve import solve
from choquet_opt.modeling.units import objective_unit

if TYPE_CHECKING:
    from choquet_opt.modeling.result import Result

ROOM = 1e-8
"""The relative room that keeps the solution itself inside the set, despite rounding."""
MAX_RATIO_STEPS = 30


def value_range(result: "Result", expression: Expression, slack: float, options: dict[str, Any]) -> Any:
    expression = Expression.of(expression)
    if not expression.is_affine:
        raise ModelError(f"range needs a linear expression, and {expression} is not one")
    constraints = {**result.model.constraints, "near optimal": _near_optimal(result, nonnegative(slack, "slack"))}
    least = np.array([_least(result, constraints, entry, options) for entry in expression])
    greatest = -np.array([_least(result, constraints, -entry, options) for entry in expression])
    return (float(least[0]), float(greatest[0])) if expression.size == 1 else (least, greatest)


def _near_optimal(result: "Result", slack: float) -> list[Constraint]:
    """The objective's sublevel set. That of the optimum itself has no interior, so there it is described by lines:
    all optima share the argument of a strictly convex function."""
    point = result.verdict.point
    assert point is not None
    total = sum((part.sum() for part in result.model.objective.values()), Expression.of(0.0))
    unit = objective_unit(result.outcome.master)
    room = ROOM * max(unit, abs(result.objective))
    curved = [atom for atom in total.parts if isinstance(atom, Smooth)]
    if slack or not all((atom.function.curvature(np.linspace(-50, 50, 101)) > 0).all() for atom in curved):
        return [total / unit <= (result.objective + max(slack * abs(result.objective), room)) / unit]
    rest = Expression(
        {leaf: c for leaf, c in total.parts.items() if leaf not in curved}, total.constant, total.notation
    )
    constraints = [rest / unit <= (point.value(rest) + room) / unit]
    for atom in curved:
        argument = atom.argument[pull_back(total.parts[atom], np.ones(1), atom.size) > 0]
        values = argument.evaluate(point)
        width = 10 * ROOM * np.maximum(min(1.0, np.abs(argument.constant).max(initial=0.0)) or 1.0, np.abs(values))
        constraints.append(between(values - width, argument, values + width))
    return constraints


def _least(result: "Result", constraints: dict[str, Any], entry: Expression, options: dict[str, Any]) -> float:
    """What is stored per γ is a ratio, minimised by Dinkelbach's method: lower γ·(entry − best) until it is zero."""
    best, per = result.value(entry), entry.per
    for _ in range(MAX_RATIO_STEPS):
        goal = entry if per is None else per * (entry - best)
        found = solve(
            type(result.model)({"goal": goal}, constraints, solver=result.model.solver), start=result, **options
        )
        if found.status == Status.UNBOUNDED:
            return -math.inf
        if not found.has_solution:
            raise NoSolutionError(f"the range of {entry} could not be computed: {found.summary()}")
        if found.status != Status.OPTIMAL and found.gap > 1e-4:
            warnings.warn(f"the range may be wider than reported: {found.summary()}", FitWarning, stacklevel=5)
        if per is not None and found.value(per) == 0:  # a gain that survives γ = 0 is divided by zero
            return -math.inf if found.objective < -1e-5 else best
        previous, best = best, min(best, found.value(entry))
        if per is None or previous - best <= 1e-7 * max(1.0, abs(best)):
            break
    return best
