"""From a master's duals to its pricing problems, and from proved prices to a bound over the whole families."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.family import Functional
from choquet_opt.core.pricer import PricingProblem
from choquet_opt.generation.master import Duals
from choquet_opt.modeling.coefficients import pull_back
from choquet_opt.modeling.compiler.term_columns import Listing, TermLayout
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.per_term import ZERO, TermSum
from choquet_opt.modeling.unknown import Measurement
from choquet_opt.modeling.variables import Unknown

if TYPE_CHECKING:
    from choquet_opt.modeling.compiler.master import RestrictedMaster

ROUNDING = 1e-7


def pricing_problem(
    listing: Listing, weighted: Sequence[tuple[Expression, Vector]], x: Vector, feasibility: bool
) -> PricingProblem:
    """Sum every expression's share of an unlisted term's reduced cost. This is how an added row reaches pricing."""
    layout = listing.layout
    scores: dict[Functional, Vector] = {}
    up = down = charge = ZERO
    for expression, duals in weighted:
        for leaf, c in expression.parts.items():
            if isinstance(leaf, Measurement) and leaf.variable is layout.variable:
                scores[leaf.functional] = scores.get(leaf.functional, 0.0) + pull_back(c, duals, leaf.size)
            elif isinstance(leaf, TermSum) and leaf.variable is layout.variable:
                cost = leaf.data * -float(pull_back(c, duals, 1)[0])
                if leaf.term_variable.kind == "binary":
                    charge = charge + cost
                else:
                    up, down = up + cost, (down + cost if leaf.convex else down - cost)
    if feasibility and charge.low > 0 and len(layout.binaries) == 1 and (big_m := layout.big_m):
        up, down = up + charge * (1 / big_m), down + charge * (1 / big_m)  # in the relaxation, z ≥ |w| / M
    costs = layout.restricted(1.0, up), layout.restricted(-1.0, down)
    if charge.low < -1e-12:  # a term pays through its binary alone, whatever its score and with no weight at all
        scores, costs = {}, (charge, layout.restricted(-1.0, charge))
    return PricingProblem(layout.family, tuple(scores.items()), *costs, listing.terms, listing.weights(x))


def family_bound(
    master: "RestrictedMaster", x: Vector, duals: Duals, problems: Sequence[PricingProblem], prices: Sequence[float]
) -> float:
    """Move the duals until no unlisted term pays, and take the Lagrangian bound there.

    Scores shrink with the duals, which suffices where terms have a cost. Where a row fixes the sum of the weights,
    its dual can absorb the excess price instead, and shrinking pays for that out of the scale's own cost.
    """
    program = master.program
    shrink, affordable = 1.0, 1.0
    shift = np.zeros(len(duals.rows))
    rounding_loss = 0.0
    fixed = _rows_that_set_costs(master)
    for layout, problem, price in zip(master.priced, problems, prices, strict=True):
        excess = price - problem.threshold
        if min(problem.cost_up.low, problem.cost_down.low) < 0:
            fixed = None
        if excess <= 0:
            continue
        rounding_loss += _rounding_loss(problem, excess)
        if problem.threshold:
            shrink = min(shrink, 1 / price)
        elif (total := _total_row(master, layout)) is not None:
            row, coefficient, unit_cost = total
            shift[row] -= excess / coefficient
            affordable = min(affordable, unit_cost / (unit_cost + excess)) if unit_cost > 0 else affordable
        else:
            shrink = 0.0
    bounds = [-math.inf]
    if rounding_loss < math.inf:
        bounds.append(dual_bound(program, x, duals.rows, duals.slopes) - rounding_loss)
    for factor in {shrink, min(shrink, affordable)} if rounding_loss > 0 or shrink < 1 or shift.any() else ():
        if factor == 1 or (factor > 0 and fixed is not None):
            rows = np.where(False if fixed is None else fixed, duals.rows, factor * (duals.rows + shift))
            bounds.append(dual_bound(program, x, rows, tuple(factor * slopes for slopes in duals.slopes)))
    return max(bounds)


def _rounding_loss(problem: PricingProblem, excess: float) -> float:
    """An excess price at the level of rounding error is charged at twice the present weights, like any residual."""
    size = np.abs(problem.weights)
    if problem.threshold:
        cost = np.where(problem.weights > 0, problem.cost_up(problem.known), problem.cost_down(problem.known))
        return 2 * excess * float(size[size > 0] @ cost[size > 0]) if excess <= ROUNDING else math.inf
    if not problem.family.is_level:  # a small column has a small price, however much it would gain
        return math.inf
    magnitude = sum(functional.unit * np.abs(multipliers).sum() for functional, multipliers in problem.scores)
    return 2 * excess * max(1.0, size.sum()) if excess <= ROUNDING * magnitude else math.inf


def _rows_that_set_costs(master: "RestrictedMaster") -> np.ndarray | None:
    """Rows such as a budget on ‖w‖₁, whose duals must not shrink. `None` if costs and scores cannot be told apart."""
    variables = [layout.variable for layout in master.priced]

    def holds(expression: Expression, kind: type[Measurement | TermSum]) -> bool:
        return any(isinstance(leaf, kind) and leaf.variable in variables for leaf in expression.parts)

    if holds(master.objective, Measurement) or any(holds(atom.argument, TermSum) for atom in master.atoms):
        return None
    fixed = np.zeros(len(master.program.row_ids), dtype=bool)
    for group, rows in master.groups:
        if holds(group.expression, TermSum):
            if holds(group.expression, Measurement):
                return None
            fixed[rows] = True
    return fixed


def _total_row(master: "RestrictedMaster", layout: TermLayout) -> tuple[int, float, float] | None:
    """An equality on the sum of the weights: its position, that sum's coefficient, and the cost of one unit of it."""
    for group, rows in master.groups:
        parts = group.expression.parts
        others = [leaf for leaf in parts if not isinstance(leaf, Unknown)]
        if group.lower != group.upper or group.expression.size != 1 or len(others) != 1:
            continue
        total = others[0]
        if not (isinstance(total, Measurement) and total.variable is layout.variable and total.size == 1):
            continue
        if not layout.family.is_total(total.functional) or not (coefficient := float(parts[total][0])):
            continue
        per = layout.variable.per
        if per is None or per.leaf not in parts or not parts[per.leaf][0]:
            return rows.start, coefficient, 0.0
        scale_cost = master.program.cost[master.shared[per.leaf]]
        return rows.start, coefficient, float(-scale_cost * coefficient / parts[per.leaf][0])
    return None
