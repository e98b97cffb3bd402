"""Judge a point by the model's own expressions and the finished functions, without the matrices that solvers see."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from choquet_opt.core.status import Status, relative_gap
from choquet_opt.generation.loop import Outcome
from choquet_opt.modeling.blocks import violation_of
from choquet_opt.modeling.per_term import TermVariable
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.units import objective_unit
from choquet_opt.modeling.variables import Unknown

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model


@dataclass(frozen=True, eq=False)
class Verdict:
    """What may be claimed. `point` is `None` unless it passed the recheck."""

    status: Status
    bound: float
    message: str
    point: Point | None = None
    objective: float = math.nan
    violation: float = math.nan
    warnings: tuple[str, ...] = ()


def judge(model: "Model", outcome: Outcome, point: Point | None, tol: float, feasibility: float) -> Verdict:
    status, bound, message = outcome.status, outcome.bound, outcome.message
    if point is None:
        return Verdict(status, bound, message)
    violation, culprit = worst_violation(model, point)
    objective = math.fsum(part.evaluate(point).sum() for part in model.objective.values())
    if not (violation <= feasibility and math.isfinite(objective)):
        fault = f"the solver's point violates {culprit} by {violation:.3g}"
        if status == Status.LIMIT:
            return Verdict(status, bound, f"{message} before a feasible point was found", violation=violation)
        return Verdict(Status.FAILED, bound, fault, violation=violation)
    is_closed = abs(objective - bound) <= tol * abs(objective)  # in any unit, so none need be worked out
    unit = 1.0 if is_closed else objective_unit(outcome.master, objective)
    if bound > objective + 10 * max(tol, feasibility) * max(unit, abs(objective)):
        status, bound, message = Status.CONVERGED, -math.inf, "a feasible point refutes the claimed bound"
    bound = min(bound, objective)
    if relative_gap(objective, bound, unit) <= tol:
        status, message = Status.OPTIMAL, outcome.remark
    elif status == Status.FAILED:
        status = Status.LIMIT
    return Verdict(status, bound, message, point, objective, violation)


def worst_violation(model: "Model", point: Point) -> tuple[float, str]:
    violations = {f"the constraint {name!r}": violation_of(block, point) for name, block in model.constraints.items()}
    for leaf in model.leaves:
        if isinstance(leaf, Unknown):
            values = point.values[leaf]
            excess = max((leaf.lower - values).max(initial=0.0), (values - leaf.upper).max(initial=0.0))
            violations[f"the bounds of {leaf.name!r}"] = excess
        if (isinstance(leaf, Unknown) and leaf.integer) or (isinstance(leaf, TermVariable) and leaf.kind == "binary"):
            values = point.values[leaf]
            violations[f"the integrality of {leaf.name!r}"] = abs(values - values.round()).max(initial=0.0)
    ranked = [(math.inf if math.isnan(size) else float(size), name) for name, size in violations.items()]
    return max(ranked, default=(0.0, ""))
