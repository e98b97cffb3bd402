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
from choquet_opt.modeling.checks.recheck import Verdict
from choquet_opt.modeling.checks.separation import is_separable
from choquet_opt.modeling.per_term import TermConstraint
from choquet_opt.modeling.point import Point

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model

SEPARABLE = "the data are separable, so the likelihood has no maximum; a penalty (alpha > 0) gives one"


def diagnose(model: "Model", outcome: Outcome, verdict: Verdict, settings: Settings) -> Verdict:
    if verdict.status in (Status.INFEASIBLE, Status.UNBOUNDED):
        return verdict
    if is_separable(model, outcome, verdict, settings):
        return Verdict(Status.UNBOUNDED, -np.inf, SEPARABLE, warnings=(SEPARABLE,))
    losses = [
        (atom, curve.weights)
        for atom, curve in zip(outcome.master.atoms, outcome.master.program.curves, strict=True)
        if isinstance(atom.function, Logistic) and curve.weights.any()
    ]
    point = verdict.point
    if point is None:
        return verdict
    if verdict.status != Status.LIMIT and not verdict.warnings and any(_no_signal(*loss, point) for loss in losses):
        note = (
            "the fit is no better than predicting the base rate for every row, so its importances mean nothing. "
            "Check that the labels are not reversed and that each column rises with the positive class."
        )
        verdict = replace(verdict, warnings=(note,))
    notes = _weights_at_caps(model, point)
    return replace(verdict, message="; ".join(filter(None, [verdict.message, *notes]))) if notes else verdict


def _no_signal(atom: Smooth, weights: Vector, point: Point) -> bool:
    if atom.labels is None or not 0 < (share := weights[atom.labels > 0].sum() / weights.sum()) < 1:
        return False
    constant = -weights.sum() * (share * np.log(share) + (1 - share) * np.log1p(-share))
    return bool(weights @ point.leaf(atom) >= constant * (1 - 1e-6))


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
