"""Linear programs whose sides and bounds are all tiny, so that absolute tolerances would accept any point."""

from dataclasses import replace

import numpy as np

from choquet_opt.core.program import Program

_SIDES = ("row_lower", "row_upper", "lower", "upper")
_TINY, _NOISE = 2.0**-10, 1e-100


def side_unit(program: Program) -> float:
    """A power of two near the largest finite side or bound of such a program, and 1 for any other."""
    if program.curves or program.integer.any():
        return 1.0
    sizes = np.abs(np.concatenate([getattr(program, name) for name in _SIDES]))
    largest = sizes.max(initial=0.0, where=sizes < np.inf)
    return float(2.0 ** np.floor(np.log2(largest))) if _NOISE < largest < _TINY else 1.0


def in_unit(program: Program, unit: float) -> Program:
    """The program in x / unit. It has the same duals and the same optimal bases."""
    sides = {name: getattr(program, name) / unit for name in _SIDES}
    return replace(program, constant=program.constant / unit, **sides)
