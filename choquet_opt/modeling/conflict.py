"""A minimal set of named constraints that cannot all hold."""

from typing import TYPE_CHECKING, Any

from choquet_opt.core.errors import ModelError, NoSolutionError, SizeError
from choquet_opt.core.status import Status
from choquet_opt.modeling.scales import at_unit_scale, scales_of
from choquet_opt.modeling.solve import solve

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model


def minimal_conflict(model: "Model", options: dict[str, Any]) -> list[str]:
    """Drop each constraint in turn, and leave it out if the rest is still proved infeasible.

    Variables' own bounds always hold. A constraint stays if the model cannot be decided without it.
    """

    def status(names: list[str]) -> Status:
        part = type(model)(subject_to={name: model.constraints[name] for name in names}, solver=model.solver)
        own = options if part.functions else {**options, "pricer": None}
        if scales_of(part) and solve(type(model)(subject_to=at_unit_scale(part)), **own).status == Status.INFEASIBLE:
            return Status.INFEASIBLE
        return solve(part, **own).status

    names = list(model.constraints)
    whole = status(names)
    if whole in (Status.OPTIMAL, Status.CONVERGED):
        return []
    if whole != Status.INFEASIBLE:
        raise NoSolutionError("the model could not be proved infeasible; give more time, or an exact pricer")
    for name in list(names):
        rest = [other for other in names if other != name]
        try:
            names = rest if status(rest) == Status.INFEASIBLE else names
        except (ModelError, SizeError):
            continue
    return names
