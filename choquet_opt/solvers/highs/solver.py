"""HiGHS through highspy, for linear and mixed-integer linear programs."""

import math
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import DataError, UnsupportedModelError
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status
from choquet_opt.solvers.big_m import BigM
from choquet_opt.solvers.highs.basis import Basis
from choquet_opt.solvers.highs.dual_form import DualForm, suits_dual_form
from choquet_opt.solvers.highs.dual_solve import DUAL_OPTIONS, DualSolve
from choquet_opt.solvers.highs.hint import Hint
from choquet_opt.solvers.highs.scaling import taming
from choquet_opt.solvers.interrupts import call_in_child, grace
from choquet_opt.solvers.trivial import OUT_OF_TIME, settled_by_bounds

if TYPE_CHECKING:
    from choquet_opt.solvers.highs.session import Session

PROMPT_ENTRIES = 80_000
"""On a larger integer program HiGHS can go deaf to its time limit and to Ctrl-C, so it runs in a child process."""

_FATAL_LEVERAGE = 1e12
"""From about 1e15, branch and bound can crash the process. The check of the answer seeks the proof without it."""
_TIGHT = {"primal_feasibility_tolerance": 1e-8, "dual_feasibility_tolerance": 1e-9}
_CHOOSE_BY_BASIS = 0


class Highs:
    """HiGHS, hot-started from the basis of an earlier solution. Keywords are HiGHS's own options.

    A linear program with few columns beside its slacks is solved in its dual form, over the rows near the margin.
    With `solver` or `simplex_strategy` among the options, that method is run on the program as it stands.
    """

    name = "highs"
    capabilities = Capabilities(integers=True)

    def __init__(self, **options: Any) -> None:
        self.options = options

    def __repr__(self) -> str:
        return f"Highs({', '.join(f'{name}={value!r}' for name, value in self.options.items())})"

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        program = _validated(program)
        if (solution := settled_by_bounds(program)) is not None:
            return solution
        if program.integer.any() and (big_m := BigM(program)).leverage > _FATAL_LEVERAGE and big_m.entries.nnz:
            return replace(self.solve(big_m.shrunk(), settings, start), bound=-math.inf)
        scaling = taming(program)
        method = self._integer if program.integer.any() else self._linear
        return scaling.undo(method(scaling.apply(program), settings, Hint.of(start, program, scaling)))

    def _integer(self, program: Program, settings: Settings, hint: Hint) -> Solution:
        if program.rows.nnz < PROMPT_ENTRIES or self.options.get("output_flag"):
            return self._branch(program, settings, hint.x)
        self._session(settings, {})  # refuses a bad option here, and not in the child
        with TemporaryDirectory(prefix="choquet-opt-") as folder:
            record, seconds = Path(folder, "incumbent.npy"), settings.deadline.remaining
            arguments = (program, settings, hint.x, record)
            try:
                solution = call_in_child(Highs(**self.options)._branch, arguments, {}, seconds + grace(seconds))
            except RuntimeError as error:
                return Solution(Status.FAILED, message=f"HiGHS failed: {error}")
            if solution is None and record.exists():
                numbers = np.load(record)
                return replace(OUT_OF_TIME, x=numbers[1:], bound=float(numbers[0]))
            return solution or OUT_OF_TIME

    def _branch(
        self, program: Program, settings: Settings, guess: Vector | None, record: Path | None = None
    ) -> Solution:
        # At HiGHS's own integer tolerance, weight trickles through the "zero" binary of a large big-M.
        options = {"mip_rel_gap": settings.tol, "mip_abs_gap": settings.tol, "mip_feasibility_tolerance": 1e-9}
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            options["threads"] = int(threads)
        session = self._session(settings, options)
        session.load(program)
        session.record = record
        if guess is not None:
            session.start_from_point(guess)
        solution = self._run(session, program, settings)
        proved = solution.status in (Status.OPTIMAL, Status.LIMIT) and math.isfinite(session.bound)
        return replace(solution, duals=None, bound=session.bound if proved else -math.inf)

    def _linear(self, program: Program, settings: Settings, hint: Hint) -> Solution:
        iterations, basis, x, duals = 0, hint.basis, hint.x, None if hint.rough else hint.duals
        if not self.options.keys() & {"solver", "simplex_strategy"} and (hint.rough or suits_dual_form(program)):
            if self.options:
                self._session(settings, {})  # refuses a bad option, even if HiGHS need not run
            dual = DualSolve(DualForm(program), settings, hint, lambda: self._session(settings, _TIGHT | DUAL_OPTIONS))
            solution = dual.rough() or dual.exact()
            if solution.status != Status.FAILED:
                return solution
            iterations, basis, x, duals = solution.iterations, None, solution.x, solution.duals
        if basis is None and x is not None and duals is not None:
            basis = Basis.at(program, x, duals)
        attempts: list[tuple[dict[str, Any], Basis | None]] = [(_TIGHT, None), ({"presolve": "off"}, None)]
        if basis is not None:
            attempts.insert(0, ({**_TIGHT, "simplex_strategy": _CHOOSE_BY_BASIS}, basis))
        for options, first in attempts:
            session = self._session(settings, options)
            session.load(program, first)
            solution = self._run(session, program, settings)
            iterations += solution.iterations
            if solution.status != Status.FAILED:
                break
        basis = None if solution.x is None else session.basis(program, solution.x)
        return replace(solution, iterations=iterations, memory=basis)

    def _session(self, settings: Settings, options: dict[str, Any]) -> "Session":
        from choquet_opt.solvers.highs.session import Session

        return Session({"random_seed": settings.seed % 2**31, **options, **self.options})

    def _run(self, session: "Session", program: Program, settings: Settings) -> Solution:
        status = session.run(settings.deadline)
        if session.undecided:
            # Without costs the program cannot be unbounded.
            costless = replace(program, cost=np.zeros_like(program.cost))
            found = self.solve(costless, settings).status if program.cost.any() else Status.INFEASIBLE
            status = Status.UNBOUNDED if found == Status.OPTIMAL else found
        elif status == Status.OPTIMAL or (status == Status.LIMIT and session.feasible):
            return Solution(status, *session.values(), iterations=session.iterations)
        message = f"HiGHS said: {session.message}" if status == Status.FAILED else ""
        return Solution(status, iterations=session.iterations, message=message)


def _validated(program: Program) -> Program:
    """The program with no entry stored twice. HiGHS itself would take NaN without complaint."""
    if program.curves:
        raise UnsupportedModelError("solver 'highs' takes linear programs only. Use 'newton' or 'clarabel'.")
    sides = np.concatenate([program.lower, program.upper, program.row_lower, program.row_upper])
    if np.isnan(sides).any() or not math.isfinite(program.cost.sum() + program.rows.data.sum() + program.constant):
        raise DataError("The program holds NaN or an infinite coefficient. Check the data for overflow.")
    if program.rows.has_canonical_format:
        return program
    rows = program.rows.copy()
    rows.sum_duplicates()
    return replace(program, rows=rows)
