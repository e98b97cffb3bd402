"""Outer approximation: smooth functions as tangents, for a solver of linear integer programs."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution, Solver, Start
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.checked import FEASIBILITY, completed, violation
from choquet_opt.solvers.integers import relaxed, with_integers_fixed
from choquet_opt.solvers.starts import starting_point

_MOST_REPEATS = 30


def solve_by_tangents(
    linear: Solver, smooth: Solver, program: Program, settings: Settings, start: Start | None
) -> Solution:
    """Duran and Grossmann's method. Each round costs one integer linear program and one continuous smooth one.

    `linear` picks the integers under the tangents so far, which gives a bound. `smooth` solves the rest with those
    integers fixed, which gives a feasible point and the next tangents. Without integers, `smooth` does it all.
    """
    inner = replace(settings, tol=settings.tol / 10)
    root = smooth.solve(relaxed(program), inner)
    if not program.integer.any():
        return replace(root, message=root.message or f"with no integers, {smooth.name} did all the work")
    if root.x is None or root.status in (Status.INFEASIBLE, Status.UNBOUNDED):
        return Solution(root.status, message=root.message)
    master = _Master(program)
    master.touch(root.x)
    best, objective, bound, iterations = None, math.inf, -math.inf, 0
    proposal, seen, repeats = starting_point(program, start), set(), 0
    status, message = Status.OPTIMAL, ""
    while True:
        if proposal is not None:
            integers = np.round(proposal) + 0.0
            key = integers[program.integer].tobytes()
            x = None if key in seen else completed(smooth, with_integers_fixed(program, integers), inner)
            repeats = repeats + 1 if key in seen else 0
            seen.add(key)
            if x is None or violation(program, x) > FEASIBILITY:
                master.touch(proposal)
            else:
                master.touch(x)
                if program.objective(x) < objective:
                    best, objective = x, program.objective(x)
        if relative_gap(objective, bound) <= settings.tol or status != Status.OPTIMAL:
            break
        if repeats > _MOST_REPEATS:
            status, message = Status.CONVERGED, "new tangents no longer raise the bound"
            break
        outer = master.program()
        hint = None if best is None else Start(outer, Solution(Status.CONVERGED, master.lifted(best)))
        answer = linear.solve(outer, inner, hint)
        status, message, iterations = answer.status, answer.message, iterations + answer.iterations
        if status == Status.UNBOUNDED or (status == Status.INFEASIBLE and best is not None):
            status = Status.FAILED  # the tangents are at fault, not the program
        bound = max(bound, answer.bound)
        proposal = None if answer.x is None else answer.x[: len(program.cost)]
    return Solution(status, best, bound=bound, iterations=iterations, message=message)


class _Master:
    """The program with two more columns for each entry of each curve: its argument z, and t above its tangents at z."""

    def __init__(self, program: Program) -> None:
        self.original = program
        self.offset = np.concatenate([curve.offset for curve in program.curves])
        self.slopes: list[Vector] = []
        self.intercepts: list[Vector] = []

    def lifted(self, x: Vector) -> Vector:
        arguments = [curve.argument(x) for curve in self.original.curves]
        values = [curve.function.value(z) for curve, z in zip(self.original.curves, arguments, strict=True)]
        return np.concatenate([x, *arguments, *values])

    def touch(self, x: Vector) -> None:
        slopes, intercepts = [], []
        for curve in self.original.curves:
            z = np.maximum(curve.argument(x), curve.function.domain_lower + 1e-6)
            slopes.append(curve.function.slope(z))
            intercepts.append(curve.function.value(z) - slopes[-1] * z)
        self.slopes.append(np.concatenate(slopes))
        self.intercepts.append(np.concatenate(intercepts))

    def program(self) -> Program:
        original, size = self.original, len(self.offset)
        curves, height = original.curves, len(original.row_lower)
        identity = sparse.eye_array(size)
        in_rows = [
            sparse.csr_array((height, len(c.offset))) if c.row_weights is None else c.row_weights for c in curves
        ]
        blocks = [
            [original.rows, None, sparse.hstack(in_rows)],
            [-sparse.vstack([sparse.csr_array(curve.matrix) for curve in curves]), identity, None],
            *([None, sparse.diags_array(-slopes), identity] for slopes in self.slopes),
        ]
        domains = [np.full(len(curve.offset), curve.function.domain_lower) for curve in curves]
        return Program.of(
            np.concatenate([original.cost, np.zeros(size), *(curve.weights for curve in curves)]),
            sparse.block_array(blocks, format="csc"),
            np.concatenate([original.row_lower, self.offset, *self.intercepts]),
            np.concatenate([original.row_upper, self.offset, np.full(size * len(self.slopes), np.inf)]),
            np.concatenate([original.lower, *domains, np.full(size, -np.inf)]),
            np.concatenate([original.upper, np.full(2 * size, np.inf)]),
            np.concatenate([original.integer, np.zeros(2 * size, dtype=bool)]),
            original.constant,
        )
