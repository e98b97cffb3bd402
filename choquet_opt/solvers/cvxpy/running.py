"""Running a solver on cvxpy's data so that a deadline and Ctrl-C can stop it."""

from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from choquet_opt.core.deadline import Deadline
from choquet_opt.solvers.interrupts import call_in_child, grace, interrupt_deferred, interruptibly

_ECOS_INTERRUPTED, _SCS_INTERRUPTED = -4, -5


def run(problem: Any, chain: Any, data: dict[str, Any], options: dict[str, Any], deadline: Deadline) -> Any:
    """The solver's raw answer, or `None` if there was no time, or it had to be killed at the deadline."""
    solver, seconds = chain.solver.name(), deadline.remaining
    if not seconds:
        return None
    if solver == "CLARABEL":
        return _run_clarabel(chain.solver, data, options, seconds)
    # SCS resumes from its last answer to the same problem.
    call = partial(chain.solve_via_data, problem, data, warm_start=solver == "SCS", solver_opts=options)
    if solver not in ("ECOS", "SCS"):
        return call()
    may_overrun = solver == "ECOS" and options.get("max_iters", 100) * _step_seconds(data) > seconds + grace(seconds)
    if may_overrun or _is_heavy(data):
        return _run_in_child(solver, data, options, seconds)
    raw = interruptibly(call)
    if raw["info"].get("exitFlag") == _ECOS_INTERRUPTED or raw["info"].get("status_val") == _SCS_INTERRUPTED:
        raise KeyboardInterrupt
    return raw


def _run_clarabel(interface: Any, data: dict[str, Any], options: dict[str, Any], seconds: float) -> Any:
    """Clarabel looks at its clock only between steps, so it runs in a child where a step may outlast the grace."""
    native = interface.parse_solver_opts(options.pop("verbose", False), options)
    settings = {name: getattr(native, name) for name in (*options, "verbose") if hasattr(native, name)}
    dims, width = data["dims"], len(data["c"])
    quadratic = sparse.triu(data["P"], format="csc") if "P" in data else sparse.csc_array((width, width))
    arguments = (quadratic, data["c"], data["A"], data["b"]), (dims.zero, dims.nonneg, dims.soc, dims.exp), settings
    if seconds == np.inf or settings["verbose"] or _step_seconds(data) <= min(1.0, grace(seconds)):
        return _clarabel(*arguments)
    return _in_child(_clarabel, arguments, {}, seconds + grace(seconds))


def _clarabel(arrays: tuple, dims: tuple, settings: dict[str, Any]) -> SimpleNamespace:
    """As cvxpy does it, but open to Ctrl-C, and on plain data, so that a child need not import cvxpy."""
    import clarabel

    zero, nonnegative, second_order, exponential = dims
    cones = [clarabel.ZeroConeT(zero), clarabel.NonnegativeConeT(nonnegative)]
    cones += [*map(clarabel.SecondOrderConeT, second_order), *(clarabel.ExponentialConeT() for _ in range(exponential))]
    native = clarabel.DefaultSettings()
    for name, value in settings.items():
        setattr(native, name, value)
    solver = clarabel.DefaultSolver(*arrays, cones, native)
    with interrupt_deferred() as pressed:
        solver.set_termination_callback(lambda _: pressed.is_set())
        answer = solver.solve()
    numbers = {name: getattr(answer, name) for name in ("x", "z", "obj_val", "iterations", "solve_time")}
    return SimpleNamespace(status=str(answer.status), **numbers)


def _step_seconds(data: dict[str, Any]) -> float:
    """A pessimistic time for an interior-point step, from a factorisation that takes the short columns last of all."""
    matrices = [data[key] for key in "GA" if data.get(key) is not None]
    heights = sum(np.diff(matrix.indptr) for matrix in matrices)
    widths = np.concatenate([np.bincount(matrix.indices) for matrix in matrices]).astype(float)
    dense = float(np.count_nonzero(heights > 4))
    flops = min(widths @ widths + dense**3 / 3, float(np.sum(np.square(heights, dtype=float))) + len(widths) ** 3 / 3)
    return 1e-9 * flops + 2e-7 * widths.sum() + 2e-6 * len(widths)


def _is_heavy(data: dict[str, Any]) -> bool:
    """Whether ordering and factorising, which nothing can interrupt, may take about a second."""
    matrices = [data[key] for key in "GA" if data.get(key) is not None]
    by_column = sum(np.sum(np.square(np.diff(matrix.indptr), dtype=float)) for matrix in matrices)
    by_row = sum(np.sum(np.square(np.bincount(matrix.indices), dtype=float)) for matrix in matrices)
    return bool(min(by_column, by_row) > 1e8)


def _run_in_child(solver: str, data: dict[str, Any], options: dict[str, Any], seconds: float) -> Any:
    """ECOS or SCS in a process that can be killed, at the deadline or on Ctrl-C."""
    from cvxpy.reductions.solvers.conic_solvers import ecos_conif, scs_conif

    arguments: tuple[Any, ...]
    if solver == "ECOS":
        cone, equal = (None if data[key] is None else sparse.csc_matrix(data[key]) for key in "GA")
        arguments = (data["c"], cone, data["h"], ecos_conif.dims_to_solver_dict(data["dims"]), equal, data["b"])
    else:
        arguments = ({key: data[key] for key in "PAbc" if key in data}, scs_conif.dims_to_solver_dict(data["dims"]))
        seconds += grace(seconds)  # SCS may yet stop by itself, with a point
    return _in_child(import_module(solver.lower()).solve, arguments, options | {"verbose": False}, seconds)


def _in_child(function: Any, arguments: tuple, options: dict[str, Any], seconds: float) -> Any:
    from cvxpy import SolverError

    try:
        return call_in_child(function, arguments, options, seconds)
    except RuntimeError as error:
        raise SolverError(f"the solver's process failed: {error}") from error
