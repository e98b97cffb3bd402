"""Solve the master, add violated rows and improving columns, and repeat until nothing is left or time is up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.pricer import Pricer
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution, Solver, Start
from choquet_opt.core.status import Status
from choquet_opt.generation.auxiliary import VIOLATION_NOISE, Violation, improving_ray
from choquet_opt.generation.columns import LARGE_MASTER, ColumnSource, Offer
from choquet_opt.generation.dropping import Dropping
from choquet_opt.generation.history import Round
from choquet_opt.generation.master import Duals, Master
from choquet_opt.generation.options import Generation
from choquet_opt.generation.units import InUnit

M = TypeVar("M", bound=Master)
Ending = tuple[Status, str]
MAX_ENTRIES = 60_000_000
"""About 2 GB, counting the copies that a round makes."""
_ENTRIES_PER_ROW = 70
_INFEASIBLE = Status.INFEASIBLE, "no point satisfies all the constraints"
_UNDECIDED = (
    "the terms that the pricer found cannot meet the constraints, and it cannot prove that no others do; "
    "a family small enough to list would decide it"
)


@dataclass(frozen=True, eq=False)
class Outcome(Generic[M]):
    """How the loop ended. `status` is never optimal: that is decided after the recheck."""

    status: Status
    master: M
    solution: Solution
    """A checked solution of `master`, whose `x` is `None` if there is none."""
    bound: float
    claimed: Status
    """What the solver said of the last master."""
    message: str
    history: list[Round]
    iterations: int
    remark: str
    """What the solver had to add to a claim of optimality, such as that it handed the work on."""


class Loop(Generic[M]):
    """One run of column and row generation. A listed model takes a single round."""

    def __init__(
        self,
        master: M,
        solver: Solver,
        pricers: Sequence[Pricer],
        generation: Generation,
        settings: Settings,
        observer: Callable[[Round], object],
    ) -> None:
        self.master, self.solver, self.settings, self.observer = master, solver, settings, observer
        self.columns = ColumnSource(pricers, generation, settings) if pricers else None
        self.dropping = Dropping(generation.drop_after)
        # Pricing needs accurate duals, however loose the gap asked for.
        master_tol = min(settings.tol, solver.capabilities.tolerance) / 2
        self.master_settings = replace(settings, tol=master_tol, priced=True) if pricers else settings
        self.bound = -math.inf
        self.history: list[Round] = []
        self.answers: list[tuple[M, InUnit, Solution]] = []
        self.claimed = Status.LIMIT
        self.iterations = 0
        self.seconds_to_grow = 0.0
        self.stopped = False

    def run(self, start: Start | None = None) -> Outcome[M]:
        return self._finish(*self._rounds(start))

    def _rounds(self, start: Start | None) -> Ending:
        in_unit = InUnit(self.master.program)
        if start is not None and np.array_equal(start.program.column_ids, self.master.program.column_ids):
            # A stopped solver may return nothing, or worse than it was given.
            self.answers = [(self.master, in_unit, Solution(Status.LIMIT, start.solution.x))]
        while True:
            master, clock = self.master, self.settings.deadline.elapsed
            gap = self.columns.accuracy.rough_gap if self.columns else 0.0
            solution = in_unit.solve(self.solver, replace(self.master_settings, rough_gap=gap), start)
            self.claimed = solution.status
            self.iterations += solution.iterations
            record = self._open("optimality", clock)
            if solution.status in (Status.INFEASIBLE, Status.UNBOUNDED, Status.FAILED) or solution.x is None:
                ending, start = self._investigate(solution, record), None
            else:
                self._keep(in_unit, solution)
                start = Start(master.program, solution)
                ending = self._extend(in_unit, solution, record)
            if ending is None and (self.stopped or self.settings.deadline.expired):
                ending = self._limit()
            if ending is not None:
                return ending
            in_unit = InUnit(self.master.program)

    def _keep(self, in_unit: InUnit, solution: Solution) -> None:
        """The answer before stands in if this one fails its check. A large master leaves room for only one."""
        if _entries(self.master.program) < LARGE_MASTER:
            self.answers = [*self.answers[-1:], (self.master, in_unit, solution)]
        elif solution.status != Status.LIMIT or not self.answers:
            self.answers = [(self.master, in_unit, solution)]

    def _extend(self, in_unit: InUnit, solution: Solution, record: Round) -> Ending | None:
        """Grow the master by what `solution` violates or leaves unused, or say how the loop ends."""
        master, x = self.master, solution.x
        assert x is not None
        program = master.program
        record.objective = program.objective(x)
        if solution.status == Status.LIMIT:
            self._close(record)
            return Status.LIMIT, solution.message or "the solver stopped at a limit"
        grown = master.with_violated_rows(x)
        record.rows_added = len(grown.program.row_ids) - len(program.row_ids)
        has_duals = solution.duals is not None
        if self.columns is None:
            if record.rows_added and program.integer.any():
                self.bound = max(self.bound, in_unit.checked(self.solver, self.settings, solution).bound)
            elif record.rows_added and has_duals:
                duals = Duals.of(program, solution)
                self.bound = max(self.bound, dual_bound(program, x, duals.rows, duals.slopes))
        elif has_duals and not self._stalled(record):
            offer = self.columns.improving(master, solution, record.objective)
            self.bound, record.problems, record.best_price = self.columns.bound, offer.problems, offer.best_price
            if (offer.count or solution.rough) and not self.columns.accuracy.is_proved(self.bound):
                grown, ending = self._with_offer(grown, offer, solution, record)
                if ending is not None:
                    self._close(record)
                    return ending
        self.master = grown
        self._close(record)
        if grown is not master or solution.rough:
            return None
        if self.columns is not None and self.settings.deadline.expired:
            return self._limit()
        return Status.CONVERGED, solution.message

    def _with_offer(self, grown: M, offer: Offer, solution: Solution, record: Round) -> tuple[M, Ending | None]:
        """The master with as many of the offered terms as fit, in place of idle ones; or why there is no next round."""
        deadline = self.settings.deadline
        if deadline.remaining <= self.seconds_to_grow:
            return grown, self._limit()
        clock, room = deadline.elapsed, _room_for_terms(self.master)
        needed = None if solution.needed is None else self.master.terms_among(solution.needed)
        stale = self.dropping.stale(offer.problems, needed, record.objective, at_once=room < offer.count)
        taken = offer.at_most(room + sum(map(len, stale)))
        if offer.count and not taken.count:
            return grown, (Status.LIMIT, f"the master would pass its limit of {MAX_ENTRIES:,} entries; use fewer rows")
        grown = grown.with_terms(taken.terms, stale)
        record.columns_added, self.seconds_to_grow = taken.count, deadline.elapsed - clock
        return grown, None

    def _stalled(self, record: Round) -> bool:
        """An integer master has no price that proves a term useless, so it ends when a round gains nothing."""
        if not self.history or not self.master.program.integer.any() or self.history[-1].phase != "optimality":
            return False
        return record.objective > self.history[-1].objective - self.settings.tol * max(1.0, abs(record.objective))

    def _investigate(self, solution: Solution, record: Round) -> Ending | None:
        """Find out why the master has no optimum. Price for feasibility until it has a point, or provably none."""
        if solution.status == Status.LIMIT or self.settings.deadline.expired:
            self._close(record)
            return Status.LIMIT, solution.message or "the solver stopped at a limit"
        first = self.master
        least, ending = self._seek_point(self.columns, record.seconds - record.master_seconds)
        if ending is not None:
            return ending
        if least.x is not None and least.total <= VIOLATION_NOISE:
            return None if self.master is not first else self._follow_ray(least.x, solution)
        if least.x is None or self.columns is None:
            return Status.FAILED, "no feasible point was found, nor a proof that there is none"
        if (stuck := self.master).program.integer.any():
            # No price bounds what a term does under integers, but two relaxations may give a proof.
            counted = stuck.using_unlisted_terms() if least.proves_infeasible else None
            if counted is not None and InUnit(counted).least_violation(self.settings).proves_infeasible:
                return _INFEASIBLE
            if (columns := self.columns.relaxed()) is not None:
                least, ending = self._seek_point(columns, self.settings.deadline.elapsed, fractional=True)
                if ending is not None or (self.master is not stuck and least.total <= VIOLATION_NOISE):
                    return ending
        return Status.LIMIT, _UNDECIDED

    def _seek_point(
        self, columns: ColumnSource | None, clock: float, fractional: bool = False
    ) -> tuple[Violation, Ending | None]:
        """Add terms while they lessen the violation, or with `fractional` that of the continuous relaxation."""
        integer, totals = self.master.program.integer.any(), [math.inf] * (10 if fractional else 2)
        while True:
            master = self.master
            least = InUnit(master.program).least_violation(self.settings, fractional=fractional)
            record = self._open("feasibility", clock)
            record.objective, offer = least.total, None
            # Term after term may trade a little of one row's violation for that of a budget on terms.
            stalled = integer and least.total > 0.9 * totals[0]
            if columns is not None and least.is_positive and least.x is not None and not stalled:
                if integer and not fractional:  # no price tells which terms help, so all are taken
                    offer = columns.unpriced(master, least.x)
                elif least.duals is not None:
                    offer = columns.restoring(master, least.x, least.duals)
            if offer is not None:
                record.problems, record.best_price, record.columns_added = offer.problems, offer.best_price, offer.count
                self.master = master.with_terms(offer.terms)
            self._close(record)
            if least.proves_infeasible and (columns is None or (offer is not None and offer.proves_none_pays)):
                return least, _INFEASIBLE
            if self.stopped or self.settings.deadline.expired:
                return least, self._limit()
            if self.master is master:
                return least, None
            clock, totals = record.seconds, [*totals[1:], least.total]

    def _follow_ray(self, feasible: Vector, solution: Solution) -> Ending | None:
        """A feasible master without an optimum has an improving ray, unless the solver is at fault."""
        master = self.master
        if (ray := improving_ray(master.program, self.settings)) is None:
            claim = f"{self.solver.name} ended with '{solution.status}' on a feasible program"
            return Status.FAILED, ": ".join(filter(None, [claim, solution.message]))
        for distance in (1e3, 1e6, 1e12, 1e20):  # past the last, solvers themselves see infinity
            self.master = master.with_violated_rows(feasible + distance * ray)
            if self.master is not master:
                return None
        return Status.UNBOUNDED, "the objective falls without limit"

    def _limit(self) -> Ending:
        return Status.LIMIT, "stopped by the callback" if self.stopped else "the time limit was reached"

    def _open(self, phase: str, clock: float) -> Round:
        now = self.settings.deadline.elapsed
        rows = len(self.master.program.row_ids)
        return Round(
            len(self.history) + 1, phase, self.master.term_count, rows, master_seconds=now - clock, seconds=now
        )

    def _close(self, record: Round) -> None:
        now = self.settings.deadline.elapsed
        record.pricing_seconds, record.seconds, record.bound = now - record.seconds, now, self.bound
        self.stopped = bool(self.observer(record)) or self.stopped
        self.history.append(replace(record, problems=[]))

    def _finish(self, status: Status, message: str) -> Outcome[M]:
        if self.answers and status == Status.LIMIT:
            self.master = self.answers[-1][0]  # frees the master that was never solved
        master, best, bound = self.master, Solution(status), self.bound
        if status in (Status.INFEASIBLE, Status.UNBOUNDED):
            bound = math.inf if status == Status.INFEASIBLE else -math.inf
            self.answers = []
        remark = self.answers[-1][2].message if self.answers and self.claimed == Status.OPTIMAL else ""
        for candidate, in_unit, answer in reversed(self.answers):
            was_priced = status == Status.CONVERGED and answer is self.answers[-1][2]
            proved = self.columns.latest_bound if self.columns and was_priced else -math.inf
            solution = in_unit.checked(self.solver, self.master_settings, answer, proved)
            if self.columns is None:
                bound = max(bound, solution.bound)
            if solution.status == Status.LIMIT and status == Status.CONVERGED:  # the check itself ran out of time
                status, message = self._limit()
            if solution.x is None:
                if status == Status.CONVERGED:
                    status, message = Status.FAILED, solution.message
                continue
            if best.x is None or candidate.program.objective(solution.x) < master.program.objective(best.x):
                master, best = candidate, solution
            if answer.status != Status.LIMIT:
                message = message or solution.message
                break
        return Outcome(status, master, best, bound, self.claimed, message, self.history, self.iterations, remark)


def _room_for_terms(master: Master) -> int:
    """How many more terms of the average size stay within `MAX_ENTRIES`."""
    entries = _entries(master.program)
    spare = MAX_ENTRIES - entries - _ENTRIES_PER_ROW * len(master.program.row_ids)
    return spare * max(1, master.term_count) // max(1, entries)


def _entries(program: Program) -> int:
    """How many numbers its matrices store. Those of a curve count for more, as a round copies them more often."""
    return program.rows.nnz + 2 * sum(curve.matrix.size for curve in program.curves)
