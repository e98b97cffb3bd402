"""Rewrite piecewise-linear atoms as helper variables and rows, leaving what the standard form can hold."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.modeling import coefficients
from choquet_opt.modeling.atoms import Kink, Smooth, TailMean
from choquet_opt.modeling.constraints import Constraint, Side
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.units import row_unit
from choquet_opt.modeling.variables import Unknown


@dataclass(frozen=True, eq=False)
class Rows:
    """lower ≤ expression ≤ upper, made for `block`. Helper rows have no `side`."""

    block: str
    expression: Expression
    lower: float
    upper: float
    side: Side | None = None
    factor: float = 1.0
    """The row is the side times this: negative to put its curves on the upper side, and scaled by the side's unit."""

    @property
    def limits(self) -> tuple[Vector, Vector]:
        return self.lower - self.expression.constant, self.upper - self.expression.constant


class Lowering:
    """Collects the variables, rows and smooth atoms of the expressions that pass through it."""

    def __init__(self, rescaled: bool) -> None:
        self.rescaled = rescaled
        """Each side is divided by its unit, as solvers need and exports do not."""
        self.variables: dict[Unknown, str] = {}
        """Each with a label: its name, or the block that it helps."""
        self.rows: list[Rows] = []
        self.curves: dict[Smooth, None] = {}
        self._replacements: dict[Leaf, dict[Leaf, float | Vector]] = {}

    def add_constraint(self, block: str, constraint: Constraint) -> None:
        for side in constraint.sides:
            sign = -1.0 if side.sense == ">=" and not side.expression.is_affine else 1.0
            factor = sign / side.unit if self.rescaled else sign
            expression = self.lower(block, side.expression if factor == 1 else factor * side.expression)
            lower = -np.inf if side.sense == "<=" or sign < 0 else 0.0
            upper = np.inf if side.sense == ">=" and sign > 0 else 0.0
            self.rows.append(Rows(block, expression, lower, upper, side, factor))

    def lower(self, block: str, expression: Expression) -> Expression:
        parts: dict[Leaf, Matrix] = {}
        for leaf, c in expression.parts.items():
            if isinstance(leaf, Kink | TailMean):
                for helper, factor in self._replacement(block, leaf).items():
                    parts[helper] = c * factor if np.ndim(factor) == 0 else np.outer(c, factor)
                continue
            parts[leaf] = c
            if isinstance(leaf, Unknown):
                self.variables.setdefault(leaf, leaf.name or block)
            elif isinstance(leaf, Smooth) and leaf not in self.curves:
                self.curves[leaf] = None
                self.lower(block, leaf.argument)
        return Expression(parts, expression.constant, expression.notation, expression.per)

    def _replacement(self, block: str, atom: Kink | TailMean) -> dict[Leaf, float | Vector]:
        if atom not in self._replacements:
            argument = self.lower(block, atom.argument)
            build = self._kink if isinstance(atom, Kink) else self._tail_mean
            self._replacements[atom] = build(block, atom, argument)  # type: ignore[arg-type]
        return self._replacements[atom]

    def _kink(self, block: str, atom: Kink, argument: Expression) -> dict[Leaf, float | Vector]:
        small = self.rescaled and any(leaf.unit < 1 for leaf in argument.parts)
        unit = min(1.0, row_unit(argument)) if small else 1.0
        argument, width = argument if unit == 1 else argument / unit, atom.width / unit
        over = self._helper(f"{block}.over", atom.size, 0.0)
        if not atom.down:
            self._helper_rows(block, argument, {over: -1.0}, -np.inf, width)
            return {over: atom.up * unit}
        under = self._helper(f"{block}.under", atom.size, 0.0)
        self._helper_rows(block, argument, {over: -1.0, under: 1.0}, -width, width)
        return {over: atom.up * unit, under: atom.down * unit}

    def _tail_mean(self, block: str, atom: TailMean, argument: Expression) -> dict[Leaf, float | Vector]:
        """Rockafellar and Uryasev: the least t + mean(max(0, z − t)) / share."""
        level, over = self._helper(f"{block}.level", 1, -np.inf), self._helper(f"{block}.over", argument.size, 0.0)
        self._helper_rows(block, argument, {level: -1.0, over: -1.0}, -np.inf, 0.0)
        factor = 1 / (atom.share * argument.size)
        return {level: 1.0, over: factor if argument.size == 1 else np.full(argument.size, factor)}

    def _helper(self, label: str, size: int, lower: float) -> Unknown:
        helper = Unknown(None, size, lower)
        self.variables[helper] = label
        return helper

    def _helper_rows(
        self, block: str, argument: Expression, helpers: dict[Leaf, float], lower: float, upper: float
    ) -> None:
        parts = argument.parts | {helper: np.full(argument.size, factor) for helper, factor in helpers.items()}
        self.rows.append(Rows(block, Expression(parts, argument.constant, argument.notation), lower, upper))


def curve_weights(atom: Smooth, objective: Expression, rows: list[Rows]) -> tuple[Vector, Matrix | None]:
    """Where a smooth atom enters the objective, and the rows."""
    c = objective.parts.get(atom)
    weights = np.zeros(atom.size) if c is None else coefficients.pull_back(c, np.ones(1), atom.size)
    if not any(atom in group.expression.parts for group in rows):
        return weights, None
    blocks = [
        coefficients.as_sparse(group.expression.parts[atom], atom.size)
        if atom in group.expression.parts
        else sparse.csr_array((group.expression.size, atom.size))
        for group in rows
    ]
    return weights, sparse.vstack(blocks, format="csr")
