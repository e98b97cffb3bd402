"""One program loaded into highspy, run under a deadline and open to Ctrl-C."""

import threading
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import DataError
from choquet_opt.core.program import Program
from choquet_opt.core.status import Status
from choquet_opt.solvers.highs.basis import BASIC, LOWER, UPPER, Basis, Statuses
from choquet_opt.solvers.highs.dual_form import WideProgram
from choquet_opt.solvers.highs.working_set import Vertex

BRIEF_WORK = 1e8
"""A linear program with rows × entries below this ends within a second, and is spared the cost of a watcher."""

_DEFAULTS = {
    "output_flag": False,
    "small_matrix_value": 1e-12,
    "large_matrix_value": np.inf,
    "infinite_cost": np.inf,
    "infinite_bound": np.inf,
}
_MODEL = highspy.HighsModelStatus
_STATUSES = {
    _MODEL.kOptimal: Status.OPTIMAL,
    _MODEL.kInfeasible: Status.INFEASIBLE,
    _MODEL.kUnbounded: Status.UNBOUNDED,
    _MODEL.kTimeLimit: Status.LIMIT,
    _MODEL.kIterationLimit: Status.LIMIT,
    _MODEL.kSolutionLimit: Status.LIMIT,
    _MODEL.kObjectiveBound: Status.LIMIT,
    _MODEL.kObjectiveTarget: Status.LIMIT,
    _MODEL.kMemoryLimit: Status.LIMIT,
}
_NATIVE_BASIS = np.array([highspy.HighsBasisStatus(code) for code in (LOWER, BASIC, UPPER)], dtype=object)


class Session:
    """A private HiGHS object. It reports what HiGHS says, and checks every return code."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        # The base class lacks only the modelling layer, whose set-up takes longer than a small solve.
        self._highs: Any = highspy._core._Highs()
        self._integer = False
        self._own_threads = bool(options.get("threads"))
        self.iterations = 0
        self.record: Path | None = None
        """A file that is to hold the bound and then the values of each new incumbent, should the process be killed."""
        self.set({**_DEFAULTS, **options})

    def set(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            plain = isinstance(value, str | Real)
            if not plain or self._highs.setOptionValue(name, value) == highspy.HighsStatus.kError:
                raise DataError(f"HiGHS refuses the option {name}={value!r}. See its manual for names and ranges.")

    def load(self, program: Program | WideProgram, basis: Basis | None = None) -> None:
        """Any `basis` will do: HiGHS repairs one that is singular, or has too many or too few members."""
        height, width = program.rows.shape
        starts, positions, entries = _by_column(program.rows)
        integer, constant = np.zeros(width, dtype=np.int32), 0.0
        if isinstance(program, Program):
            integer[:], constant = program.integer, program.constant
        self._integer = bool(integer.any())
        code = self._highs.passModel(
            width,
            height,
            len(entries),
            int(highspy.MatrixFormat.kColwise),
            int(highspy.ObjSense.kMinimize),
            constant,
            program.cost,
            program.lower,
            program.upper,
            program.row_lower,
            program.row_upper,
            starts,
            positions,
            entries,
            integer,
        )
        if code == highspy.HighsStatus.kError:
            raise DataError("HiGHS refuses the program's numbers. Rescale the data, or choose another solver.")
        if basis is not None:
            native = highspy.HighsBasis()
            native.col_status = _NATIVE_BASIS[basis.columns].tolist()
            native.row_status = _NATIVE_BASIS[basis.rows].tolist()
            members = np.count_nonzero(basis.columns == BASIC) + np.count_nonzero(basis.rows == BASIC)
            native.alien = bool(members != height)  # an alien basis is factorised twice
            self._highs.setBasis(native)

    def vertex(self, wide: WideProgram, basis: Basis | None, deadline: Deadline) -> Vertex:
        """Load a dual form, and run the simplex method from `basis`."""
        self.load(wide, basis)
        status = self.run(deadline)
        y, prices = self.values()
        if status == Status.OPTIMAL and (last := self.basis(wide, y)) is not None:
            return Vertex(status, prices, y, last)
        return Vertex(status if status == Status.LIMIT else Status.FAILED, prices, y)

    def start_from_point(self, x: Vector) -> None:
        self._highs.setSolution(len(x), np.arange(len(x), dtype=np.int32), x)

    def run(self, deadline: Deadline) -> Status:
        """Solve. FAILED includes "unbounded or infeasible", for which `undecided` is true."""
        work = self._highs.getNumRow() * (self._highs.getNumNz() + 10_000)
        if self._integer or self._own_threads or work > BRIEF_WORK:
            self._run_watched(deadline)
        else:
            self._run_for(deadline.remaining)
        return _STATUSES.get(self._highs.getModelStatus(), Status.FAILED)

    def _run_for(self, seconds: float) -> None:
        # The clock of a linear program runs on from one run to the next.
        self.set({"time_limit": seconds + (0.0 if self._integer else self._highs.getRunTime())})
        self._highs.run()
        counters = ("simplex_iteration_count", "ipm_iteration_count")
        self.iterations += sum(max(0, self._info(name, 0)) for name in counters)

    def _info(self, name: str, otherwise: Any) -> Any:
        """After a failed run HiGHS has no information, and highspy then returns uninitialised memory."""
        code, value = self._highs.getInfoValue(name)
        return value if code == highspy.HighsStatus.kOk else otherwise

    def _run_watched(self, deadline: Deadline) -> None:
        """Run in a new thread, which leaves this one free for Ctrl-C and gets a thread pool of its own."""
        stop, finished = threading.Event(), threading.Event()

        def poll(kind: Any, message: Any, output: Any, reply: Any, data: Any) -> None:
            if kind == int(kinds.kCallbackMipImprovingSolution):
                assert self.record is not None
                np.save(draft := self.record.with_stem("draft"), np.append(output.mip_dual_bound, output.mip_solution))
                draft.replace(self.record)
            elif stop.is_set():
                reply.user_interrupt = True

        def work() -> None:
            try:
                self._run_for(deadline.remaining)
                self._highs.resetThreadScheduler(True)
            finally:
                finished.set()

        kinds = highspy.cb.HighsCallbackType
        watched = [kinds.kCallbackSimplexInterrupt, kinds.kCallbackIpmInterrupt, kinds.kCallbackMipInterrupt]
        watched += [] if self.record is None else [kinds.kCallbackMipImprovingSolution]
        self._highs.setCallback(poll, None)
        for kind in watched:
            self._highs.startCallback(kind)
        worker = threading.Thread(target=work, name="highs")
        try:
            worker.start()
            while not finished.wait(0.1):
                pass
        finally:
            stop.set()
            if worker.ident is not None:
                worker.join()
            for kind in watched:  # or they would interrupt the next run
                self._highs.stopCallback(kind)

    @property
    def undecided(self) -> bool:
        return self._highs.getModelStatus() == _MODEL.kUnboundedOrInfeasible

    @property
    def message(self) -> str:
        return self._highs.modelStatusToString(self._highs.getModelStatus())

    @property
    def feasible(self) -> bool:
        return self._info("primal_solution_status", None) == highspy.kSolutionStatusFeasible

    @property
    def bound(self) -> float:
        """The lower bound of an integer program."""
        return self._info("mip_dual_bound", -np.inf)

    def values(self) -> tuple[Vector, Vector]:
        """The columns' values and the rows' duals."""
        solution = self._highs.getSolution()
        return np.array(solution.col_value), np.array(solution.row_dual)

    def basis(self, program: Program | WideProgram, x: Vector) -> Basis | None:
        """The statuses of columns and rows. Reading HiGHS's own lists would make an object of each."""
        if self._info("basis_validity", None) != highspy.kBasisValidityValid:
            return None
        columns = _nearer_side(x, program.lower, program.upper)
        rows = _nearer_side(program.rows @ x, program.row_lower, program.row_upper)
        if not self._highs.getNumNz():
            return Basis(columns, np.full_like(rows, BASIC))
        basic = self._highs.getBasicVariables()[1]
        columns[basic[basic >= 0]] = BASIC
        rows[-1 - basic[basic < 0]] = BASIC
        return Basis(columns, rows)


def _nearer_side(values: Vector, lower: Vector, upper: Vector) -> Statuses:
    return np.where(upper - values < values - lower, UPPER, LOWER).astype(np.int8)


def _by_column(matrix: Matrix) -> tuple[Matrix, Matrix, Vector]:
    """Where each column starts, and the rows and values of the entries."""
    if sparse.issparse(matrix):
        return matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False), matrix.data
    height, width = matrix.shape
    positions = np.tile(np.arange(height, dtype=np.int32), width)
    return height * np.arange(width + 1, dtype=np.int32), positions, matrix.ravel(order="F")
