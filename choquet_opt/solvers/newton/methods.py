"""The methods that suit a program, quickest first."""

from collections.abc import Iterator

import numpy as np

from choquet_opt.core.program import Program
from choquet_opt.core.smooth import Square
from choquet_opt.core.solver import Settings, Solution, Start
from choquet_opt.solvers.newton.active_set import ActiveSet
from choquet_opt.solvers.newton.augmented import MOST_ORDER, AugmentedSystem
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.dual_active_set import DualActiveSet
from choquet_opt.solvers.newton.dual_simplex import DualSimplex
from choquet_opt.solvers.newton.interior import InteriorPoint
from choquet_opt.solvers.newton.start import carried_hessian, carried_memory, carried_point

FEW_ROWS = 60
FEW_COLUMNS = 260


def attempts(program: Program, settings: Settings, start: Start | None) -> Iterator[Solution]:
    """One answer from each method, worked out only if the caller asks for another."""
    curves, guess = Curves(program), carried_point(program, start)
    height, width = program.rows.shape
    straight = all(curve.row_weights is None for curve in program.curves)
    # From no start, every row of a cone is active at the origin, and finding the right ones takes many guesses.
    few = FEW_ROWS if guess else min(FEW_ROWS, max(12, width // 4))
    x, duals = guess or (np.zeros(width), np.zeros(height))
    if program.curves and straight and height <= few:
        yield ActiveSet(program, curves, settings, x, duals, carried_hessian(program, start)).run()
    if straight and width <= FEW_COLUMNS and height * width <= max(1e6, 3 * program.rows.nnz):
        # Free columns take many pivots to settle, and the duals of a vertex take many rounds to price at.
        if not (program.curves or settings.priced) and np.isinf(program.lower).sum() <= 1 + width / 10 < height:
            yield DualSimplex(program, curves, settings, x).run()
        elif program.curves and all(isinstance(curve.function, Square) for curve in program.curves):
            yield DualActiveSet(program, curves, settings, x).run()
    method = InteriorPoint(program, curves, settings, guess, bold=True, memory=carried_memory(program, start))
    yield method.run()
    was_warm = method.point.is_warm
    del method  # frees its matrices
    if was_warm:
        yield InteriorPoint(program, curves, settings, None, bold=True).run()
    yield InteriorPoint(program, curves, settings, None, bold=False).run()
    if height + 3 * width <= MOST_ORDER and len(curves.offset) * width <= 1e7:
        for bold in (True, False):
            yield InteriorPoint(program, curves, settings, None, bold, AugmentedSystem).run()
