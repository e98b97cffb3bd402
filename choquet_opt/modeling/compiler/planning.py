"""Choose the solver, the families and the pricers for a model, and build its first master."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from choquet_opt import solvers
from choquet_opt.core.arrays import Terms
from choquet_opt.core.errors import DataError, ModelError, SizeError, UnsupportedModelError
from choquet_opt.core.family import TermFamily, distinct
from choquet_opt.core.pricer import Pricer
from choquet_opt.core.solver import Needs, Solver
from choquet_opt.generation.registry import get_pricer
from choquet_opt.modeling.atoms import Smooth, TailMean
from choquet_opt.modeling.blocks import leaves_of
from choquet_opt.modeling.checks.scales import is_probed
from choquet_opt.modeling.compiler.lowering import Lowering
from choquet_opt.modeling.compiler.master import RestrictedMaster
from choquet_opt.modeling.compiler.screening import screened
from choquet_opt.modeling.compiler.term_columns import TermLayout
from choquet_opt.modeling.constraints import Constraint, Lazy
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.per_term import TermConstraint, TermSum, TermVariable, TermVector
from choquet_opt.modeling.unknown import FunctionVariable, Measurement, Shape, Usage
from choquet_opt.modeling.variables import Unknown

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model

LIKELY_TERMS = 150
"""The size of a typical master under generation."""


@dataclass(frozen=True, eq=False)
class Plan:
    """How a model is to be solved. Without a solver, everything is listed."""

    solver: Solver | None
    pricers: dict[TermLayout, Pricer]
    layouts: list[TermLayout]
    blocks: dict[str, Constraint | Lazy]
    """The constraints that become shared rows, shapes included."""


def plan(model: "Model", solver_choice: str | Solver | None, pricer_choice: str | Pricer | None) -> Plan:
    pricer = None if pricer_choice is None else get_pricer(pricer_choice)
    if pricer is not None and not model.functions:
        raise UnsupportedModelError(f"pricer {pricer.name!r} has nothing to price: the model has no unknown function")
    needs = needs_of(model, pricer)
    solver = solvers.choose(solver_choice, needs, model.solver)
    can_price = solver.capabilities.fixed_duals if needs.integers is not None else solver.capabilities.duals
    return _plan(model, solver, pricer, can_price, needs.integers is not None)


def other_solvers(model: "Model", pricer_choice: str | Pricer | None, tried: str) -> list[str]:
    needs = needs_of(model, None if pricer_choice is None else get_pricer(pricer_choice))
    return [name for name in solvers.available() if name != tried and not needs.unmet(solvers.get(name).capabilities)]


def plan_listed(model: "Model") -> Plan:
    return _plan(model, None, None, can_price=False, integer=False)


def first_master(
    model: "Model",
    plan: Plan,
    seeds: Mapping[str, Terms] | None = None,
    earlier: RestrictedMaster | None = None,
    unit: float = 1.0,
) -> RestrictedMaster:
    """`seeds` holds, by function name, terms to start generation from."""
    lowering = Lowering(rescaled=plan.solver is not None)
    objective = Expression.of(sum(lowering.lower(name, part.sum()) for name, part in model.objective.items()))
    for name, block in plan.blocks.items():
        before = [] if earlier is None else [g.side for g, _ in earlier.groups if g.block == name and g.side]
        if (rows := block if isinstance(block, Constraint) else block.first_rows(before)) is not None:
            lowering.add_constraint(name, rows)
    for leaf in model.leaves:
        if isinstance(leaf, Unknown):
            lowering.variables.setdefault(leaf, str(leaf.name))
    terms = {}
    for layout in plan.layouts:
        seed = (seeds or {}).get(layout.variable.name)
        terms[layout] = _first_terms(layout.family, seed) if layout in plan.pricers else _all_terms(layout)
    lazy = {name: block for name, block in plan.blocks.items() if isinstance(block, Lazy)}
    return RestrictedMaster(lowering, objective, lazy, terms, list(plan.pricers), earlier, unit)


def needs_of(model: "Model", pricer: Pricer | None = None) -> Needs:
    functions: dict[str, str] = {}
    curved_rows = integers = None
    for name, block in model.blocks.items():
        in_objective = name in model.objective
        where = f"the {'objective part' if in_objective else 'constraint'} {name!r}"
        for leaf in leaves_of(block):
            if isinstance(leaf, Smooth):
                functions.setdefault(leaf.function.name, f"{where} ({leaf.function.name})")
                if not (in_objective and leaf in model.objective[name].parts):
                    curved_rows = curved_rows or f"{where} ({leaf.function.name} within constraints)"
            elif isinstance(leaf, TailMean) and any(isinstance(inner, Smooth) for inner in leaf.argument.leaves()):
                curved_rows = curved_rows or f"{where} (the CVaR of a smooth loss)"
            elif (isinstance(leaf, Unknown) and leaf.integer) or (
                isinstance(leaf, TermVariable) and leaf.kind == "binary"
            ):
                integers = integers or f"{where} (the integer variable {leaf.name!r})"
    pricing = None if pricer is None else f"generating terms with pricer {pricer.name!r}"
    if integers is None:
        return Needs(functions, curved_rows, duals=pricing)
    return Needs(functions, curved_rows, integers, fixed_duals=pricing and f"{pricing} under {integers}")


def _plan(model: "Model", solver: Solver | None, pricer: Pricer | None, can_price: bool, integer: bool) -> Plan:
    blocks = {name: block for name, block in model.constraints.items() if isinstance(block, Constraint | Lazy)}
    open_ended = any(isinstance(block, Lazy) for block in blocks.values())
    layouts, pricers = [], {}
    for variable in model.functions:
        _require_normalisation(model, variable)
        own = [leaf for leaf in model.leaves if leaf.owner is variable]
        per_term = {
            name: block
            for name, block in model.constraints.items()
            if isinstance(block, TermConstraint) and block.expression.variable is variable
        }
        obstacle = _obstacle(model, variable, per_term, integer)
        if obstacle and pricer is not None:
            raise UnsupportedModelError(
                f"pricer {pricer.name!r} cannot price under {obstacle}, which needs every term listed. "
                "Name no pricer, and give a family that is small enough to list."
            )
        usage = Usage(
            tuple(leaf.functional for leaf in own if isinstance(leaf, Measurement)),
            {n: b for n, b in model.constraints.items() if isinstance(b, Shape) and b.variable is variable},
            None if pricer is None else pricer.name,
            listed=bool(obstacle) or not can_price,
            open_ended=open_ended,
        )
        representation = variable.represent(usage)
        family = representation.family
        blocks |= representation.rows
        layout = TermLayout(variable, family, [leaf for leaf in own if isinstance(leaf, TermVariable)], per_term)
        layouts.append(layout)
        choice = pricer or (family.exchange_pricer if integer else family.default_pricer)
        if choice is not None and can_price and not obstacle:
            pricers[layout] = get_pricer(choice)
    if solver is not None and not integer:
        widths = {
            layout.variable: int(min(layout.family.count, LIKELY_TERMS if layout in pricers else math.inf))
            for layout in layouts
        }
        tall = {name: block for name, block in model.constraints.items() if isinstance(block, Constraint)}
        blocks |= {name: screened(block, widths) for name, block in tall.items()}
    return Plan(solver, pricers, layouts, blocks)


def _obstacle(
    model: "Model", variable: FunctionVariable, per_term: Mapping[str, TermConstraint], integer: bool
) -> str | None:
    """The block, if any, that gives an unlisted term no price."""
    for name, block in model.blocks.items():
        if any(isinstance(leaf, TermVector) and leaf.variable is variable for leaf in leaves_of(block)):
            return f"the block {name!r}"
        if name in per_term and not per_term[name].is_bound and not (integer and per_term[name].holds_unused):
            return f"the per-term rows {name!r}"
    return None


def _require_normalisation(model: "Model", variable: FunctionVariable) -> None:
    if variable.per is None or is_probed(model, variable.per):
        return
    for block in model.constraints.values():
        for side in block.sides if isinstance(block, Constraint) else ():
            parts = side.expression.parts
            measured = any(isinstance(leaf, Measurement | TermSum) and leaf.variable is variable for leaf in parts)
            if side.sense == "==" and measured and np.any(parts.get(variable.per.leaf, 0.0)):
                return
    raise ModelError(
        f"{variable.name!r} is stored per {variable.per.name}, so the two cannot be told apart without a "
        f"normalisation. Keep an equality such as {variable.name}.total == 1."
    )


def _all_terms(layout: TermLayout) -> Terms:
    try:
        return layout.family.listed()
    except SizeError as error:
        needed = f"This model, solver or export needs every term of {layout.variable.name!r} listed."
        raise SizeError(f"{needed} {error}") from None


def _first_terms(family: TermFamily, seed: Terms | None) -> Terms:
    initial = family.initial()
    if seed is None:
        return initial
    seed = np.asarray(seed)
    if len(seed) and (seed.ndim != 2 or seed.shape[1] != initial.shape[1]):
        raise DataError(f"initial columns must be a table with {initial.shape[1]} entries per term")
    seed = family.admit(seed) if len(seed) else initial[:0]
    return distinct(seed)
