"""The `search` back end."""

import math
from dataclasses import dataclass, replace

import numpy as np

from choquet_opt.core.arguments import require_positive
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.checked import checked
from choquet_opt.solvers.highs import Highs
from choquet_opt.solvers.integers import relaxed, with_integers_fixed
from choquet_opt.solvers.newton import Newton
from choquet_opt.solvers.search.forecast import Forecast
from choquet_opt.solvers.search.logic import Logic
from choquet_opt.solvers.search.proof import Proof
from choquet_opt.solvers.search.restriction import Restriction, continuous_solver
from choquet_opt.solvers.search.structure import Structure, Unusable
from choquet_opt.solvers.search.walk import Walk
from choquet_opt.solvers.starts import carry
from choquet_opt.solvers.tangents import solve_by_tangents

_MOST_RELAXED_ENTRIES = 5_000_000
"""Past so many rows × terms, the relaxation would not fit in 2 GB beside the search."""
_WORK = 1_400_000.0
_PATIENCE, _SHORT_PATIENCE = 600, 48
"""Fits in a row without a gain that end the search, and the part before a proof or in a round of generation."""
_USUAL_ROWS, _USUAL_ENTRIES = 1000, 3_000_000
"""The work allowed grows in proportion past this many rows, or rows × terms."""


@dataclass(frozen=True)
class Search:
    """Add, drop and swap moves on the terms of a big-M model, each judged by a small continuous program.

    It proves its answer where few enough sets of terms could beat it. A program without that structure goes to a
    MIP solver, and the message says so. `effort` multiplies the work, which is counted and not timed, so that a seed
    always gives the same answer.
    """

    effort: float = 1.0

    def __post_init__(self) -> None:
        require_positive("effort", self.effort)

    @property
    def name(self) -> str:
        return "search"

    @property
    def capabilities(self) -> Capabilities:
        return replace(Newton().capabilities, integers=True, fixed_duals=True)

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        if not program.integer.any():
            return continuous_solver(bool(program.curves)).solve(program, settings, start)
        try:
            return self._search(Structure.of(program), settings, start)
        except Unusable as reason:
            return _hand_over(program, settings, start, str(reason))

    def _search(self, structure: Structure, settings: Settings, start: Start | None) -> Solution:
        logic, nothing = Logic(structure), np.arange(0)
        walk = _walk(structure, logic, settings)
        softened = walk.visit(nothing).fit.x is None
        if softened and not settings.deadline.expired:
            walk = _walk(structure.with_soft_rows(), logic, settings)
            walk.visit(nothing)
        bound = -math.inf if walk.best.fit.x is None else self._improve(walk, settings, start)
        stopped = settings.deadline.expired
        fit, terms = walk.best.fit, walk.best.fit.terms
        if softened and fit.x is not None:
            grace = replace(settings, deadline=Deadline(settings.deadline.remaining + 0.2))
            fit = Restriction(structure, grace).fit(terms)
        if fit.x is None or walk.best.violation:
            if stopped:
                return Solution(Status.LIMIT)
            raise Unusable("no feasible set of terms was found")
        x, duals = fit.x.copy(), np.zeros(len(structure.program.row_ids))
        logic.assign(x, terms)
        duals[structure.shared] = fit.duals
        status = Status.LIMIT if stopped else Status.CONVERGED
        if relative_gap(walk.best.objective, bound) <= settings.tol:
            status = Status.CONVERGED if softened else Status.OPTIMAL
        return Solution(status, x, duals, fit.slopes or None, bound, walk.restriction.iterations, bound_from_duals=True)

    def _improve(self, walk: Walk, settings: Settings, start: Start | None) -> float:
        """Search, and return a bound. A short search comes before the proof, which may spare the long one."""
        effects = walk.forecast.effects
        work = self.effort * _WORK * max(1.0, len(effects) / _USUAL_ROWS, effects.size / _USUAL_ENTRIES)
        if start is not None and start.solution.x is not None:
            walk.allow(work / 2, math.inf)
            _resume(walk, start)
        walk.begin()
        walk.allow(work, self.effort * min(_SHORT_PATIENCE, 4 * walk.logic.most_terms))
        walk.run()
        if settings.priced:
            return -math.inf
        proof, patience = Proof(walk, settings.tol), self.effort * min(_PATIENCE, 4 * 2 ** min(walk.size, 10))
        if walk.best.violation:  # there is nothing to prove yet
            walk.allow(work, patience)
            walk.run()
        if not walk.best.violation:
            proof.run(max(work - walk.restriction.work, work / 2))
        if not proof.is_complete:
            walk.allow(work, patience)
            walk.run()
        worth_relaxing = walk.loss_dwarfs_terms and effects.size <= _MOST_RELAXED_ENTRIES
        if worth_relaxing and not proof.is_complete and not settings.deadline.expired:
            return max(proof.bound, _try_relaxation(walk, settings))
        return proof.bound


def _try_relaxation(walk: Walk, settings: Settings) -> float:
    """Where terms cost next to nothing, those of the continuous relaxation are nearly the best. Returns its bound."""
    structure = walk.forecast.structure
    program, solver = relaxed(structure.program), continuous_solver(bool(structure.program.curves))
    solution = checked(solver, program, settings, solver.solve(program, settings))
    if solution.x is not None:
        walk.visit(np.flatnonzero(solution.x[structure.switches] > 1e-9))
    return solution.bound


def _walk(structure: Structure, logic: Logic, settings: Settings) -> Walk:
    from choquet_opt.solvers.search.dual_restriction import DualRestriction

    restriction = Restriction(structure, settings)
    if not structure.program.curves and (dual := DualRestriction(structure, settings)).is_usable:
        restriction = dual
    return Walk(restriction, logic, Forecast(structure), settings)


def _resume(walk: Walk, start: Start) -> None:
    """Try the earlier terms. A pricer's best terms come first and may only work together, so try those as sets."""
    assert start.solution.x is not None
    structure = walk.forecast.structure
    ids = structure.program.column_ids
    x = carry(start.solution.x, start.program.column_ids, ids, 0.0)
    earlier = np.flatnonzero((x[structure.switches] > 0.5) | (np.abs(structure.weights(x)) > 1e-9))
    home = walk.visit(earlier, walk.best.fit)
    arrivals = np.flatnonzero(~np.isin(ids[structure.switches], start.program.column_ids))[: len(earlier) + 8]
    if len(arrivals) and home.fit.x is not None:
        sizes = range(max(1, len(arrivals) - 16), len(arrivals) + 1)
        choices = sorted((walk.visit(arrivals[:size], home.fit) for size in sizes), key=lambda choice: choice[:2])
        for choice in (choices[0], walk.visit(np.union1d(earlier, arrivals), home.fit)):
            walk.descend(choice)


def _hand_over(program: Program, settings: Settings, start: Start | None, reason: str) -> Solution:
    if program.curves:
        name, solution = "highs and newton", solve_by_tangents(Highs(), Newton(), program, settings, start)
    else:
        name, solution = "highs", Highs().solve(program, settings, start)
    message = "; ".join(filter(None, [f"handed to {name}, because {reason}", solution.message]))
    solution = replace(solution, message=message)
    if solution.x is None or not settings.priced or solution.status == Status.LIMIT:
        return solution
    fixed = continuous_solver(bool(program.curves)).solve(with_integers_fixed(program, np.round(solution.x)), settings)
    return replace(solution, duals=fixed.duals, slopes=fixed.slopes)
