"""Tolerances are absolute below one. These are the sizes that stand in for one when a model's numbers are all small."""

import math
from typing import TYPE_CHECKING

import numpy as np

from choquet_opt.core.program import Program
from choquet_opt.solvers.slacks import Slacks

if TYPE_CHECKING:
    from choquet_opt.modeling.compiler.master import RestrictedMaster

SMALL_OBJECTIVE = 0.1


def objective_unit(master: "RestrictedMaster") -> float:
    """One, or the objective of predicting nothing if that is small. A linear one without any takes the data's."""
    program = master.program
    origin = Slacks.of(program).reset(program, np.clip(0.0, program.lower, program.upper))
    with np.errstate(all="ignore"):
        size = abs(program.objective(origin)) * master.unit
    if not size and not program.curves:
        size = min((leaf.unit for group, _ in master.groups for leaf in group.expression.parts), default=1.0)
    return size if 0 < size < SMALL_OBJECTIVE else 1.0


def target_unit(program: Program) -> float:
    """One, or the largest target or limit if all are smaller."""
    limits = np.abs(np.concatenate([program.row_lower, program.row_upper, *(curve.offset for curve in program.curves)]))
    return min(1.0, float(limits[limits < np.inf].max(initial=0.0))) or 1.0


def power_of_two(size: float) -> float:
    """The next one above `size`. Dividing by it rounds nothing."""
    return 2.0 ** math.frexp(size)[1]
