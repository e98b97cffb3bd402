"""A scale of zero satisfies every row that was multiplied through by it, so it proves nothing about those rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.core.solver import Settings
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.generation.loop import Outcome
from choquet_opt.generation.units import InUnit
from choquet_opt.modeling.blocks import ConstraintBlock
from choquet_opt.modeling.checks.recheck import Verdict, judge
from choquet_opt.modeling.compiler.reading import point_of
from choquet_opt.modeling.constraints import Constraint
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.units import objective_unit
from choquet_opt.modeling.variables import Scale

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model
    from choquet_opt.modeling.result import Result

SUSPECT = 1e-3
VANISHED = 1e-6


def scales_of(model: "Model") -> list[Scale]:
    return [variable for variable in model.variables.values() if isinstance(variable, Scale)]


def at_unit_scale(model: "Model") -> dict[str, ConstraintBlock]:
    """The constraints on what is stored per a scale, with each scale fixed at one."""
    blocks: dict[str, ConstraintBlock] = {}
    for name, block in model.constraints.items():
        if isinstance(block, Constraint):
            block = replace(block, sides=tuple(side for side in block.sides if side.expression.per is not None))
        blocks[name] = block
    return blocks | {f"{scale.name} = 1": scale == 1 for scale in scales_of(model)}


def is_probed(model: "Model", scale: Scale) -> bool:
    """Whether this is one of the models made here, which need no normalisation and no second look at the scale."""
    return f"{scale.name} = 1" in model.constraints or f"{scale.name} ≤ 1" in model.constraints


def solve_at_unit_scale(model: "Model", **options: Any) -> "Result":
    return type(model)(subject_to=at_unit_scale(model)).solve(**options)


def _is_forced_to_zero(model: "Model", scale: Scale, **options: Any) -> bool:
    """Rows that are not multiplied through, such as big-M links, can rule out every positive scale."""
    sides = [side for block in model.constraints.values() if isinstance(block, Constraint) for side in block.sides]
    if all(side.expression.per is not None for side in sides):
        return False
    caps = {f"{other.name} ≤ 1": other <= (1 if other is scale else 1e9) for other in scales_of(model)}
    largest = type(model)({"largest scale": -scale}, {**model.constraints, **caps}).solve(tol=1e-9, **options)
    return -1e-8 <= largest.bound < np.inf


def settle_vanishing_scales(
    model: "Model", outcome: Outcome, verdict: Verdict, settings: Settings, feasibility: float
) -> Verdict:
    """Where a scale is near zero or the solver failed, decide feasibility at scale one, and try a scale of zero."""
    scales, x = scales_of(model), outcome.solution.x
    if not scales or verdict.status == Status.INFEASIBLE:
        return verdict
    if verdict.status == Status.LIMIT:
        return _no_worse_than_origin(model, outcome, verdict, settings.tol, feasibility)
    sizes = {scale: 0.0 if x is None else x[outcome.master.shared[scale.leaf]] for scale in scales}
    if min(sizes.values()) < SUSPECT:  # among tiny targets, a tiny scale is an ordinary one
        sizes = {scale: size / min(1.0, InUnit(outcome.master.program).unit) for scale, size in sizes.items()}
    vanishing = [scale for scale, size in sizes.items() if size < SUSPECT]
    if not vanishing or all(is_probed(model, scale) for scale in scales):
        return verdict
    options = {"time_limit": settings.deadline.remaining + 1, "seed": settings.seed}
    unit = solve_at_unit_scale(model, **options)
    if any(sizes[scale] < VANISHED and _is_forced_to_zero(model, scale, **options) for scale in vanishing):
        return Verdict(Status.INFEASIBLE, np.inf, "no point with a positive scale satisfies all the constraints")
    if unit.status == Status.INFEASIBLE:
        return Verdict(Status.INFEASIBLE, np.inf, unit.message)
    if x is None or unit.verdict.point is None:
        return verdict
    zero = _at_zero(point_of(outcome.master, x), unit.verdict.point, vanishing)
    # A free threshold can run off as its scale vanishes, leaving their product as an intercept.
    limits = {
        leaf: x[first : first + leaf.size]
        for leaf, first in outcome.master.shared.items()
        if any(leaf.per is scale for scale in vanishing)
    }
    reached = outcome.master.program.objective(x) * outcome.master.unit
    for point in (zero, replace(zero, limits=limits)):
        settled = judge(model, outcome, point, settings.tol, feasibility)
        if relative_gap(settled.objective, reached, objective_unit(outcome.master)) <= settings.tol / 2:
            break
    else:
        if verdict.point is None and min(sizes.values()) < VANISHED:
            hint = "as a scale falls to 0, what is stored per it grows without limit; bound that, or penalise it"
            return replace(verdict, message=f"{verdict.message}: {hint}")
        return verdict
    names = " and ".join(scale.name for scale in vanishing)
    note = (
        f"{names} is 0 at the optimum, so what is stored per {names} is undefined: the data carry no signal in the "
        "stated directions, or the penalty is too large."
    )
    return replace(settled, warnings=(note,))


def _no_worse_than_origin(
    model: "Model", outcome: Outcome, verdict: Verdict, tol: float, feasibility: float
) -> Verdict:
    """Early iterates can be worse than predicting nothing, and near a scale of zero their errors are magnified."""
    program = outcome.master.program
    origin = np.clip(0.0, program.lower, program.upper)
    if outcome.solution.x is None or verdict.objective <= program.objective(origin) * outcome.master.unit:
        return verdict
    plain = judge(model, outcome, point_of(outcome.master, origin), tol, feasibility)
    return plain if plain.status == Status.LIMIT and plain.point is not None else verdict


def _at_zero(point: Point, unit: Point, vanishing: list[Scale]) -> Point:
    """`point` with these scales at zero, and any feasible values for what they leave undefined."""

    def undefined(key: object) -> bool:
        per = getattr(getattr(key, "owner", key), "per", None)
        return any(per is scale for scale in vanishing)

    def merged(own: dict, feasible: dict) -> dict:
        kept = {
            key: value * 0 if isinstance(value, np.ndarray) and undefined(key) else value for key, value in own.items()
        }
        return kept | {key: value for key, value in feasible.items() if undefined(key)}

    values = merged(point.values, unit.values) | {scale.leaf: np.zeros(1) for scale in vanishing}
    return Point(values, merged(point.functions, unit.functions), merged(point.terms, unit.terms))
