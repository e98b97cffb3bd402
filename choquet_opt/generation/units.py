"""A change of unit for programs whose targets are so small or so large that absolute tolerances mean nothing."""

from dataclasses import replace

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Huber, PositiveSquare, Square
from choquet_opt.core.solver import Settings, Solution, Solver, Start
from choquet_opt.core.status import Status
from choquet_opt.generation.auxiliary import Violation, least_violation
from choquet_opt.generation.origin import close_fit, intercepts, moved, moved_start
from choquet_opt.solvers.checked import checked
from choquet_opt.solvers.integers import relaxed
from choquet_opt.solvers.scaling import Scaling
from choquet_opt.solvers.slacks import Slacks
from choquet_opt.solvers.trivial import curved_rows

_TINY, _HUGE, _NOISE = 2.0**-10, 2.0**13, 1e-100
_QUADRATIC = (Square, PositiveSquare, Huber)
"""A change of unit leaves these the same, up to its square."""


class InUnit:
    """A program as its solver and its checks see it: each continuous column, and each row that holds one, in one unit.

    That is 1 unless the sides and bounds are all tiny or all huge, and a power of two, so that nothing is rounded.
    A quadratic loss takes the unit of its own targets, or of the errors that a bound on it allows.
    """

    def __init__(self, program: Program) -> None:
        self.program, self.unit = program, 1.0
        self.scaling: Scaling | None = None
        self.centred: tuple[Vector, InUnit] | None = None
        if any(type(curve.function) not in _QUADRATIC for curve in program.curves):
            return
        objective = 1.0
        if (size := _wild_size(program)) is not None:
            # The objective of an integer program counts terms. Any other follows the unit, unless its costs make up.
            self.unit, cost = _rounded(size), min(np.abs(program.cost[program.cost != 0]), default=1.0)
            objective = 1.0 if program.integer.any() else np.clip(size * cost, min(size, 1.0), max(size, 1.0))
        if self.unit == 1 and all(_curve_unit(program, curve, 1.0) == 1 for curve in program.curves):
            return
        units = _scaling(program, self.unit, 1.0)
        losses = [c.weights.max(initial=0.0) * own**2 for c, own in zip(program.curves, units.arguments, strict=True)]
        losses += [(np.abs(program.cost) * units.columns)[_holds_a_loss(program)].max(initial=0.0)]
        # A good fit leaves little of a huge loss, so only a tiny one sets the unit.
        self.scaling = replace(units, objective=_rounded(min(max(losses), 1.0) or objective))

    def solve(self, solver: Solver, settings: Settings, start: Start | None) -> Solution:
        """About the targets' level if an intercept takes that up. A very close fit is solved again about itself."""
        if (origin := intercepts(self.program)) is not None:
            self.centred = origin, InUnit(moved(self.program, origin))
            return _shifted(
                self.centred[1].solve(solver, settings, start and moved_start(start, self.program, origin)), origin
            )
        first = self._solve(solver, settings, start)
        if first.x is None or first.status == Status.LIMIT or (origin := close_fit(self.program, first.x)) is None:
            return first
        second = (inner := InUnit(moved(self.program, origin))).solve(solver, settings, None)
        if second.x is None or second.status not in (Status.OPTIMAL, Status.CONVERGED):
            return first
        self.centred = origin, inner
        return _shifted(replace(second, iterations=first.iterations + second.iterations), origin)

    def _solve(self, solver: Solver, settings: Settings, start: Start | None) -> Solution:
        if (scaling := self.scaling) is None:
            return solver.solve(self.program, settings, start)
        if start is not None:
            earlier = _scaling(start.program, self.unit, scaling.objective)
            start = Start(earlier.apply(start.program), earlier.inverse().undo(start.solution))
        return scaling.undo(solver.solve(scaling.apply(self.program), settings, start))

    def checked(self, solver: Solver, settings: Settings, solution: Solution, proved: float = -np.inf) -> Solution:
        if self.centred is not None:
            origin, inner = self.centred
            return _shifted(inner.checked(solver, settings, _shifted(solution, -origin)), origin)
        if (scaling := self.scaling) is None:
            return checked(solver, self.program, settings, solution, proved)
        return scaling.undo(checked(solver, scaling.apply(self.program), settings, scaling.inverse().undo(solution)))

    def least_violation(self, settings: Settings, *, fractional: bool = False) -> Violation:
        """Its total stays in the unit. With `fractional`, it is that of the continuous relaxation."""
        program = relaxed(self.program) if fractional else self.program
        if (scaling := self.scaling) is None:
            return least_violation(program, settings)
        least = least_violation(scaling.apply(program), settings)
        duals = least.duals and replace(
            least.duals,
            rows=least.duals.rows * self.unit / scaling.rows,
            slopes=tuple(s * self.unit / unit for s, unit in zip(least.duals.slopes, scaling.arguments, strict=True)),
        )
        return least._replace(x=None if least.x is None else least.x * scaling.columns, duals=duals)


def _shifted(solution: Solution, step: Vector) -> Solution:
    return solution if solution.x is None else replace(solution, x=solution.x + step)


def _scaling(program: Program, unit: float, objective: float) -> Scaling:
    arguments = tuple(_curve_unit(program, curve, unit) for curve in program.curves)
    squares = np.zeros(len(program.row_ids))
    for curve, own in zip(program.curves, arguments, strict=True):
        if curve.row_weights is not None:
            squares = np.maximum(squares, own**2 * (np.diff(curve.row_weights.indptr) > 0))
    limits = 2.0 ** np.frexp(_sizes(program.row_lower, program.row_upper))[1]  # a tight one must keep its tolerance
    squares = np.where((squares > 1) & (program.row_upper != 0), limits.clip(1.0, np.maximum(squares, 1.0)), squares)
    rows = np.where(squares > 0, squares, np.where(_mixed_rows(program), unit, 1.0))
    columns = np.where(program.integer, 1.0, unit)
    if (held := _holds_a_loss(program)).any():
        columns[held], entries = squares.max(), abs(program.rows)
        rows[(entries @ ~held == 0) & (entries @ held > 0) & (squares == 0)] = squares.max()
    return Scaling(rows, columns, objective, arguments)


def _holds_a_loss(program: Program) -> np.ndarray:
    """The columns that stand beside a loss in a row and in no loss's argument, as those of a CVaR do."""
    held = np.zeros(len(program.cost), dtype=bool)
    if (curved := curved_rows(program)).any():
        held = (curved @ abs(program.rows) > 0) & (sum(abs(c.matrix).sum(axis=0) for c in program.curves) == 0)
    return held & ~program.integer


def _rounded(size: float) -> float:
    return float(2.0 ** np.floor(np.log2(size)))


def _curve_unit(program: Program, curve: Curve, otherwise: float) -> float:
    """The unit of its targets, or the typical error under a bound on the loss alone if that is smaller."""
    unit = _argument_unit(curve, otherwise)
    if curve.row_weights is None:
        return unit
    totals = curve.row_weights.sum(axis=1)
    bounds = (totals > 0) & (program.row_upper > 0) & (np.bincount(program.rows.indices, minlength=len(totals)) == 0)
    error = np.sqrt((program.row_upper[bounds] / totals[bounds]).min(initial=np.inf))
    return _rounded(max(error, unit * _TINY**2)) if error**2 < (_TINY if unit == 1 else unit**2) else unit


def _argument_unit(curve: Curve, otherwise: float) -> float:
    """The size of the curve's targets, if their square is tiny or huge. Without any, it follows the columns."""
    if (size := np.abs(curve.offset).max(initial=0.0)) < _NOISE:
        return otherwise
    if size > 1:  # an intercept takes up their level
        size = max(1.0, np.ptp(curve.offset))
    return 1.0 if _TINY <= size**2 <= _HUGE else _rounded(size)


def _wild_size(program: Program) -> float | None:
    """The largest side or bound if that is tiny, and the least if that is huge. The median stands for a loss's targets.

    The integers' own entries also set a scale, so an integer program counts as tiny only if its targets are.
    """
    if program.curves and all(_argument_unit(curve, 1.0) == 1 for curve in program.curves):
        return None
    sides = _sizes(program.row_lower, program.row_upper)
    if not program.curves and _TINY <= sides.max(initial=0.0) <= _HUGE and not program.integer.any():
        return None
    soft = Slacks.of(program).rows
    targets = np.concatenate([sides[soft], *(np.abs(curve.offset) for curve in program.curves)])
    targets = targets[targets > 0]
    if _TINY <= targets.max(initial=0.0) <= _HUGE or (program.integer.any() and not len(targets)):
        return None
    rows = _mixed_rows(program) & ~curved_rows(program)
    sides[soft] = 0.0
    others = np.concatenate([sides[rows], _sizes(program.lower, program.upper)[~program.integer]])
    if (largest := max(others.max(initial=0.0), targets.max(initial=0.0))) < _TINY:
        # Tiny entries leave x itself large.
        entry = max((_typical_entry(curve) for curve in program.curves), default=1.0)
        return float(largest) if largest > _NOISE and not 0 < entry < _TINY else None
    if program.integer.any():
        links = program.rows[:, np.flatnonzero(program.integer)]
        others = np.append(others, np.abs(links.data[rows[links.indices]]))
    least = others.min(initial=np.median(targets) if len(targets) else np.inf, where=others > 0)
    if not least > _HUGE:
        return None
    entries = program.rows.data[np.repeat(~program.integer, np.diff(program.rows.indptr))]
    entry = max([np.abs(entries).max(initial=0.0), *(abs(c.matrix).max() for c in program.curves if c.matrix.size)])
    return float(least) if entry**2 < least < np.inf else None  # huge entries leave x itself small


def _typical_entry(curve: Curve) -> float:
    """The median of its columns' mean magnitudes, or the lower of two, since one may be an intercept's."""
    sizes = abs(curve.matrix).sum(axis=0) / max(1, len(curve.offset))
    return float(np.quantile(sizes[sizes > 0], 0.5, method="lower")) if sizes.any() else 0.0


def _mixed_rows(program: Program) -> np.ndarray:
    """All rows but those among integers alone."""
    held = np.ones(len(program.row_ids), dtype=bool)
    if program.integer.any():
        whole = np.repeat(program.integer, np.diff(program.rows.indptr))
        held[program.rows.indices[whole]] = False
        held[program.rows.indices[~whole]] = True
    return held


def _sizes(lower: Vector, upper: Vector) -> Vector:
    """The greater finite magnitude of each pair, or zero."""
    both = np.abs([lower, upper])
    return both.max(axis=0, initial=0.0, where=both < np.inf)
