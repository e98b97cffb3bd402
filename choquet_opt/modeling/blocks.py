"""The kinds of block that a model is made of."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from choquet_opt.core.errors import ModelError
from choquet_opt.modeling.constraints import Constraint, Lazy
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.per_term import TermConstraint, TermExpression, TermSum, TermVariable, TermVector
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.unknown import Shape

ConstraintBlock: TypeAlias = Constraint | TermConstraint | Shape | Lazy
Block: TypeAlias = Expression | ConstraintBlock


def is_constraint(value: Any) -> bool:
    return isinstance(value, ConstraintBlock | list | tuple | bool) or hasattr(value, "separate")


def constraint_block(name: str, value: Any) -> ConstraintBlock:
    if isinstance(value, ConstraintBlock):
        return value
    if hasattr(value, "separate"):
        return Lazy(value)
    if isinstance(value, list | tuple) and all(isinstance(entry, Constraint) for entry in value):
        return Constraint.stack(value)
    if isinstance(value, list | tuple) and any(isinstance(entry, TermConstraint | Shape) for entry in value):
        raise ModelError(f"the list {name!r} holds a per-term constraint or a shape; give each of those its own name")
    raise ModelError(
        f"the constraint {name!r} must be a comparison of expressions, a list of them, a shape or a separator; "
        f"got {type(value).__name__}"
    )


def objective_part(name: str, value: Any) -> Expression:
    if is_constraint(value):
        raise ModelError(f"the objective part {name!r} must be an expression, not a constraint")
    part = value.sum() if isinstance(value, TermExpression) else Expression.of(value)
    if part.per is not None:
        scale = part.per.name
        raise ModelError(
            f"the objective part {name!r} is stored per {scale}, and is not convex on its own. "
            f"Minimise {scale} * ({part}) instead, or bound it in a constraint."
        )
    if not part.is_convex:
        raise ModelError(f"the objective part {name!r} is not convex: a loss or a norm cannot have a negative weight")
    return part


def leaves_of(block: Block | TermExpression) -> Iterator[Leaf | TermVariable]:
    expressions: list[Expression] = []
    if isinstance(block, Expression):
        expressions = [block]
    elif isinstance(block, Constraint):
        expressions = [side.expression for side in block.sides]
    elif isinstance(block, TermConstraint):
        yield from leaves_of(block.expression)
    elif isinstance(block, TermExpression):
        yield from block.parts
        expressions = [scalar for scalar, _ in block.shared]
    elif isinstance(block, Shape):
        yield block.variable.weight_leaf
    for expression in expressions:
        for leaf in expression.leaves():
            yield leaf
            if isinstance(leaf, TermSum | TermVector):
                yield leaf.term_variable


def violation_of(block: ConstraintBlock, point: Point) -> float:
    return block.violation(point.function(block.variable)) if isinstance(block, Shape) else block.violation(point)
