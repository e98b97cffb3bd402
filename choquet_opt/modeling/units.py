"""Tolerances are absolute below one. These sizes stand in for one when a model's numbers are far from it.

They are read from the model: one for each block of rows, and one for the gap. Whatever is still tiny or huge in the
compiled program is restated by `generation.units`, out of the model's sight.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.core.arrays import Matrix
from choquet_opt.core.program import Program
from choquet_opt.generation.units import InUnit
from choquet_opt.modeling import coefficients
from choquet_opt.solvers.slacks import Slacks

if TYPE_CHECKING:
    from choquet_opt.modeling.compiler.master import RestrictedMaster
    from choquet_opt.modeling.expression import Expression

_WILD, _SMALL_OBJECTIVE = 256, 0.1


def row_unit(expression: "Expression") -> float:
    """One, or the power of two in which rows are stated if that is far enough from one to defeat tolerances."""
    if not (expression.parts and expression.is_affine):
        return 1.0
    sizes = {leaf: _size(leaf, c) for leaf, c in expression.parts.items()}
    least = min(leaf.unit for leaf in sizes)
    if least < 1 / _WILD:  # a plain variable beside small measurements, such as a margin, is as small as they
        measured = (size for leaf, size in sizes.items() if leaf.owner is not leaf)
        size = max(np.abs(expression.constant).max(initial=0.0), *measured)
    else:
        size = max(sizes.values())
    # A large coefficient alone may be a big-M, whose row must keep its tolerance.
    power = math.frexp(min(size, max(1.0, least)))[1]
    return 2.0**power if _WILD < 2 ** abs(power) < 1e30 else 1.0


def large_measurement(expression: "Expression") -> float:
    """The size of the largest measurement in the rows, if it is far above one, and otherwise zero."""
    parts = expression.parts if expression.is_affine else {}
    return max((_size(leaf, c) for leaf, c in parts.items() if leaf.unit > _WILD), default=0.0)


def _size(leaf: Any, coefficient: Matrix) -> float:
    return leaf.unit * np.abs(coefficients.entries(coefficient)).max(initial=0.0)


def objective_unit(master: "RestrictedMaster", objective: float = 0.0) -> float:
    """The unit of a gap: one or, beside an `objective` under one, the cost of predicting nothing if that is small.

    Under a smooth loss, predicting the mean counts too. A linear objective without such a cost takes the data's unit.
    """
    if not abs(objective) < 1:
        return 1.0
    program = master.program
    origin = Slacks.of(program).reset(program, np.clip(0.0, program.lower, program.upper))
    with np.errstate(all="ignore"):
        size = abs(program.objective(origin)) * master.unit
    if not size and not program.curves:
        size = min((leaf.unit for group, _ in master.groups for leaf in group.expression.parts), default=1.0)
    if not size and (scaling := InUnit(program).scaling) is not None:  # the targets stand in constraints alone
        size = scaling.objective * master.unit
    size = min(size, _variation(program) * master.unit)
    return size if 0 < size < _SMALL_OBJECTIVE else 1.0


def _variation(program: Program) -> float:
    """The loss of predicting the targets' mean, if they vary beyond rounding. An intercept takes up the rest."""
    varied = [c for c in program.curves if c.offset.size and np.ptp(c.offset) > 1e-12 * np.abs(c.offset).max()]
    with np.errstate(all="ignore"):
        loss = float(sum(c.weights @ c.function.value(c.offset - c.offset.mean()) for c in varied))
    return loss if loss > 0 else math.inf


def target_unit(program: Program) -> float:
    """One, or the largest target or limit if all are smaller."""
    limits = np.abs(np.concatenate([program.row_lower, program.row_upper, *(curve.offset for curve in program.curves)]))
    return min(1.0, float(limits[limits < np.inf].max(initial=0.0))) or 1.0
