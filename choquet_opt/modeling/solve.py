"""From a model to a result: plan, run the loop, recheck, and decide what may be claimed."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

from choquet_opt.core.arguments import require_count
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import DataError
from choquet_opt.core.pricer import Pricer
from choquet_opt.core.solver import Settings, Solver
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.core.threads import one_blas_thread
from choquet_opt.generation.history import Round
from choquet_opt.generation.loop import Loop
from choquet_opt.generation.options import Generation
from choquet_opt.modeling import log
from choquet_opt.modeling.checks import diagnostics, scales
from choquet_opt.modeling.checks.recheck import judge
from choquet_opt.modeling.compiler import planning, warm_start
from choquet_opt.modeling.compiler.reading import point_of
from choquet_opt.modeling.result import Result

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model

SECOND_OPINIONS = 2
SMALL_FAMILY = 500
STALLED_GAP = 1e-3


def solve(
    model: "Model",
    solver: str | Solver | None = None,
    pricer: str | Pricer | None = None,
    generation: Generation | None = None,
    time_limit: float | None = None,
    tol: float | None = None,
    seed: int = 0,
    verbose: bool = False,
    callback: Callable[[Round], object] | None = None,
    start: Result | None = None,
) -> Result:
    """`Model.solve`, less the warnings, which stay in `result.verdict`."""
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
        raise DataError(f"time_limit must be a number of seconds or None, got {time_limit!r}")
    if tol is not None and not (isinstance(tol, Real) and 0 < tol < 1):
        raise DataError(f"tol is a relative gap and must lie strictly between 0 and 1, got {tol!r}")
    require_count("seed", seed, 0)
    if not isinstance(start, Result | None):
        raise DataError(f"start must be the result of an earlier solve, got {type(start).__name__}")
    if not isinstance(generation, Generation | None):
        raise DataError(f"generation must be a co.Generation(...), got {type(generation).__name__}")
    deadline = Deadline(time_limit)

    def attempt(choice: str | Solver | None, list_up_to: int = 0) -> Result:
        with one_blas_thread():
            plan = planning.plan(model, choice, pricer)
            if list_up_to:
                plan = replace(plan, pricers={on: p for on, p in plan.pricers.items() if on.family.count > list_up_to})
            run = partial(_run, model, plan, generation, deadline, tol, seed, verbose, callback)
            first = run(start)
            if (unit := _finer_unit(first)) == 1:
                return _admitting_a_stall(first)
            again = run(first, unit, first)
            first.timings = again.timings  # both passes took time, whichever answers
            return _admitting_a_stall(again if _improves(again, first) else first)

    result = attempt(solver)
    if solver is None and _broke_down(result):  # the choice was ours, so other methods may have a turn
        list_up_to = SMALL_FAMILY if pricer is None else 0
        again = [result.solver] if list_up_to and result.pricer else []
        for name in again + planning.other_solvers(model, pricer, result.solver)[:SECOND_OPINIONS]:
            second = attempt(name, list_up_to)
            if _improves(second, result):
                return second
    return result


def path(build: Callable[[Any], "Model"], values: Iterable[Any], **options: Any) -> list[Result]:
    """Solve `build(value)` for each value in turn, starting each from the last one's terms and basis.

    `options` go to `Model.solve`. Start from the simplest model: small C, or large alpha.
    """
    results: list[Result] = []
    for value in values:
        results.append(build(value).solve(**{**options, "start": results[-1]} if results else options))
    return results


def _finer_unit(result: Result) -> float:
    """Solvers and pricers measure gaps against one, and so stop too soon on an objective far smaller than that."""
    if result.status != Status.CONVERGED or result.unit == 1:
        return 1.0
    return min(1.0, 2.0 ** math.floor(math.log2(max(result.unit, result.bound, -result.objective))))


def _admitting_a_stall(result: Result) -> Result:
    """A convex master has a proof at its optimum, so duals that are far from one show a point that may be poor."""
    outcome = result.outcome
    if result.status != Status.CONVERGED or outcome.solution.duals is None or outcome.master.program.integer.any():
        return result
    bound = max(result.bound, outcome.solution.bound * outcome.master.unit)
    if relative_gap(result.objective, bound, result.unit) <= max(STALLED_GAP, 10 * result.tol):
        return result
    message = f"{result.solver} lost accuracy, and its point may be poor; rescale, or use another solver"
    verdict = replace(result.verdict, status=Status.LIMIT, message=message)
    return Result(result.model, verdict, outcome, result.solver, result.pricer, result.tol, result.timings)


def _improves(second: Result, first: Result) -> bool:
    return second.status not in (Status.FAILED, Status.LIMIT) and (
        second.gap <= second.tol or not second.objective > first.objective
    )


def _as_reported(record: Round, unit: float, rounds_before: int) -> Round:
    """A round of a second pass, in the model's units and numbered on from the first."""
    if unit == 1:
        return record
    objective = record.objective * (unit if record.phase == "optimality" else 1.0)
    return replace(record, round=rounds_before + record.round, objective=objective, bound=record.bound * unit)


def _broke_down(result: Result) -> bool:
    stalled = result.status == Status.LIMIT and result.outcome.status != Status.LIMIT
    return stalled or (Status.FAILED in (result.status, result.outcome.status) and result.status != Status.INFEASIBLE)


def _run(
    model: "Model",
    plan: planning.Plan,
    generation: Generation | None,
    deadline: Deadline,
    tol: float | None,
    seed: int,
    verbose: bool,
    callback: Callable[[Round], object] | None,
    start: Result | None,
    unit: float = 1.0,
    first: Result | None = None,
) -> Result:
    """One pass. A second, in a finer `unit`, reports the work of the `first` with its own."""
    assert plan.solver is not None
    pricers = list(plan.pricers.values())
    tol = tol or max([plan.solver.capabilities.tolerance, *(getattr(p, "tolerance", 0.0) for p in pricers)])
    generation = generation or (getattr(pricers[0], "generation", None) if pricers else None) or Generation()

    seeds = {} if start is None else warm_start.earlier_terms(plan, start.outcome.master)
    if generation.initial_columns is not None:
        seeds |= {layout.variable.name: generation.initial_columns for layout in plan.pricers}
    master = planning.first_master(model, plan, seeds, start.outcome.master if start else None, unit)
    hint = None
    if start is not None and start.outcome.solution.x is not None:
        earlier = start.outcome
        hint = warm_start.start_for(master, earlier.master, earlier.solution, start.solver == plan.solver.name)
    compiled = deadline.elapsed + (first.timings["compile"] - first.timings["total"] if first else 0.0)
    past = first.outcome.history if first else []

    def observe(record: Round) -> object:
        record = _as_reported(record, unit, len(past))
        if verbose:
            print(log.line(record), flush=True)
        return callback is not None and callback(record)

    if verbose:
        print(log.heading(model.name, plan, len(master.program.row_ids)), flush=True)
    settings = Settings(tol, deadline, seed)
    outcome = Loop(master, plan.solver, pricers, generation, settings, observe).run(hint)
    if first:
        history = past + [_as_reported(record, unit, len(past)) for record in outcome.history]
        iterations = first.iterations + outcome.iterations
        outcome = replace(outcome, bound=outcome.bound * unit, history=history, iterations=iterations)

    x = outcome.solution.x
    feasibility = max(1e-6, plan.solver.capabilities.tolerance)
    verdict = judge(model, outcome, None if x is None else point_of(outcome.master, x), tol, feasibility)
    verdict = scales.settle_vanishing_scales(model, outcome, verdict, settings, feasibility)
    verdict = diagnostics.diagnose(model, outcome, verdict, settings)
    timings = {
        "compile": compiled,
        "master": sum(record.master_seconds for record in outcome.history),
        "pricing": sum(record.pricing_seconds for record in outcome.history),
    }
    timings |= {"recheck": deadline.elapsed - math.fsum(timings.values()), "total": deadline.elapsed}
    pricer_name = " + ".join(p.name for p in pricers) or None
    result = Result(model, verdict, outcome, plan.solver.name, pricer_name, tol, timings)
    if verbose:
        print(result.summary(), flush=True)
    return result
