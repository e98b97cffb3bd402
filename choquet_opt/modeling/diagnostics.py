"""Answers that are correct as stated but would mislead: no maximum likelihood, no signal, a weight at its cap."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.smooth import Logistic
from choquet_opt.core.solver import Settings
from choquet_opt.core.status import Status
from choquet_opt.generation.loop import Outcome
from choquet_opt.modeling.atoms import Smooth
from choquet_opt.modeling.constraints import Constraint, Side
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.per_term import TermConstraint
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.recheck import Verdict
from choquet_opt.modeling.scales import at_unit_scale, scales_of
from choquet_opt.modeling.variables import Scale

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model

SATURATED_MARGIN = 10.0
SEPARABLE = "the data are separable, so the likelihood has no maximum; a penalty (alpha > 0) gives one"


def diagnose(model: "Model", outcome: Outcome, verdict: Verdict, settings: Settings) -> Verdict:
    if verdict.status in (Status.INFEASIBLE, Status.UNBOUNDED):
        return verdict
    losses = [
        (atom, curve.weights)
        for atom, curve in zip(outcome.master.atoms, outcome.master.program.curves, strict=True)
        if isinstance(atom.function, Logistic) and curve.weights.any()
    ]
    if losses and _scale_is_free(model, outcome) and not (verdict.status == Status.OPTIMAL and _is_pinned(outcome)):
        verdict = _with_separation(model, losses, verdict, settings)
    point = verdict.point
    if point is None:
        return verdict
    if verdict.status != Status.LIMIT and not verdict.warnings and any(_no_signal(*loss, point) for loss in losses):
        note = (
            "the fit is no better than predicting the base rate for every row, so its importances mean nothing. "
            "Check that the labels are not reversed and that each column rises with the positive class."
        )
        verdict = replace(verdict, warnings=(note,))
    return replace(verdict, message="; ".join(filter(None, [verdict.message, *_weights_at_caps(model, point)])))


def _no_signal(atom: Smooth, weights: Vector, point: Point) -> bool:
    if atom.labels is None or not 0 < (share := weights[atom.labels > 0].sum() / weights.sum()) < 1:
        return False
    constant = -weights.sum() * (share * np.log(share) + (1 - share) * np.log1p(-share))
    return bool(weights @ point.leaf(atom) >= constant * (1 - 1e-6))


def _scale_is_free(model: "Model", outcome: Outcome) -> bool:
    """Nothing but the likelihood depends on the scale, so any solution can be stretched at no cost."""
    program = outcome.master.program
    only_likelihood = all(
        curve.function.name in ("logistic", "log_gap") or not curve.weights.any() for curve in program.curves
    )
    sides = [side for block in model.constraints.values() if isinstance(block, Constraint) for side in block.sides]
    multiplied_through = all(side.expression.per is not None or _is_floor_on_scale(side) for side in sides)
    homogeneous = not any(curve.offset.any() for curve in program.curves)
    return (
        len(scales_of(model)) == 1 and not program.cost.any() and only_likelihood and multiplied_through and homogeneous
    )


def _is_floor_on_scale(side: Side) -> bool:
    sign = {">=": 1.0, "<=": -1.0, "==": 0.0}[side.sense]
    return all(
        isinstance(getattr(leaf, "declaration", None), Scale) and (sign * c > 0).all()
        for leaf, c in side.expression.parts.items()
    )


def _is_pinned(outcome: Outcome) -> bool:
    """Whether the unsaturated rows of an optimal, fully listed fit already fix every margin.

    Their slopes balance, so a direction in which no margin falls leaves all of theirs alone (Stiemke). If they span
    the other rows, it leaves those alone too, and a maximum exists.
    """
    master, x = outcome.master, outcome.solution.x
    if master.priced or x is None:
        return False
    near = far = np.zeros((len(x), len(x)))
    for curve in master.program.curves:
        if isinstance(curve.function, Logistic):
            weighty = curve.weights * -curve.function.slope(curve.argument(x)) > 1e-4 * curve.weights.max()
            pinned, loose = curve.matrix[weighty], curve.matrix[~weighty & (curve.weights > 0)]
            near, far = near + pinned.T @ pinned, far + loose.T @ loose
    # Σ over loose rows of a·near⁻¹·a is about 1 / ridge if one of them leaves the span.
    ridge = 1e-13 * (near.trace() + far.trace())
    return bool(np.linalg.solve(near + ridge * np.eye(len(x)), far).trace() < 1e7)


def _with_separation(
    model: "Model", losses: list[tuple[Smooth, Vector]], verdict: Verdict, settings: Settings
) -> Verdict:
    """Look for a direction in which no margin falls and some rise. A solver's own point often is one."""
    unbounded = Verdict(Status.UNBOUNDED, -np.inf, SEPARABLE, warnings=(SEPARABLE,))
    margins = [atom.argument if weights.all() else atom.argument[weights > 0] for atom, weights in losses]
    if verdict.point is not None:
        values = np.concatenate([margin.evaluate(verdict.point) for margin in margins])
        if values.min() > 1e-6:
            return unbounded
        if values.max() < SATURATED_MARGIN and verdict.status == Status.OPTIMAL:
            return verdict
    if settings.deadline.expired:
        return verdict
    gain = sum((margin.mean() for margin in margins), Expression.of(0.0))
    search = type(model)(
        {"gain": -gain}, at_unit_scale(model) | {"no margin falls": [margin >= 0 for margin in margins]}
    )
    found = search.solve(time_limit=settings.deadline.remaining, seed=settings.seed)
    return unbounded if found.objective < -1e-6 else verdict


def _weights_at_caps(model: "Model", point: Point) -> list[str]:
    notes = []
    for name, block in model.constraints.items():
        if (
            isinstance(block, TermConstraint)
            and (variable := block.expression.variable).magnitude_leaf in block.expression.parts
        ):
            size = np.abs(point.values[variable.weight_leaf])
            if count := int(np.sum((size > 1e-9) & (block.slack(point) <= 1e-6 * size))):
                notes.append(f"{count} weight{'s sit' if count > 1 else ' sits'} at the limit set by {name!r}")
    return notes
