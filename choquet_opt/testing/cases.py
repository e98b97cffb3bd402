"""Small programs whose answers were derived by hand."""

from dataclasses import dataclass, replace
from math import e, inf, log, sqrt

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Huber, LogGap, Logistic, PositiveSquare, SmoothFunction, Square
from choquet_opt.core.status import Status


@dataclass(frozen=True)
class Case:
    """A program with its optimum, or the status that it has instead. Points and duals given here are unique."""

    program: Program
    answer: float | Status
    x: list[float] | None = None
    duals: list[float] | None = None


class Exponential(SmoothFunction):
    """A function known only by its derivatives."""

    def value(self, z: Vector) -> Vector:
        return np.exp(np.minimum(z, 700.0))

    slope = curvature = value


def _curve(
    function: SmoothFunction, matrix: Matrix, offset: Matrix = 0, weights: Matrix = 1, rows: Matrix = None
) -> Curve:
    size = len(matrix)
    in_rows = None if rows is None else sparse.csr_array(rows, dtype=float)
    return Curve(
        function, np.array(matrix, float), np.full(size, offset, float), np.full(size, weights, float), in_rows
    )


def _smooth(cost: list[float], curve: Curve, *rows: Matrix, **bounds: Matrix) -> Program:
    return replace(Program.of(cost, *rows, **bounds), curves=(curve,))


def cases() -> dict[str, Case]:
    of = Program.of
    two_for_one = _curve(Logistic(), [[1], [-1]], weights=[2, 1])  # least at sigmoid(x) = 2/3
    disc = _curve(Square(), np.eye(2), weights=0, rows=[[1, 1]])
    return {
        "lower sides": Case(of([2, 3], [[1, 1], [1, 3]], [4, 6], lower=0), 9, [3, 1], [1.5, 0.5]),
        "upper sides": Case(of([-3, -2], [[1, 1], [2, 1]], row_upper=[4, 6], lower=0), -10, [2, 2], [-1, -1]),
        "equalities": Case(of([1, -3], [[1, 1], [1, -1]], [3, 1], [3, 1], constant=5), 4, [2, 1], [-1, 2]),
        "ranged rows": Case(of([1, -3], [[1, 1], [1, -1]], [1, -1], [3, 2]), -5, [1, 2], [-1, 2]),
        "rows of one variable": Case(of([2, -3], [[1, 0], [0, 2]], [1, -inf], [inf, 4]), -4, [1, 2], [2, -1.5]),
        "slack and free rows": Case(of([1], [[1], [1], [1]], [1, -5, -inf]), 1, [1], [1, 0, 0]),
        "no rows": Case(of([1, -2], lower=[-3, -inf], upper=[4, -1]), -1, [-3, -1], []),
        "empty rows": Case(of([1], [[0], [0], [2]], [-1, 0, 3], [1, 0, inf]), 1.5, [1.5]),
        "fixed and unused columns": Case(
            of([1, 5, 0], [[1, 1, 0]], 3, lower=[0, 2, 7], upper=[inf, 2, 7]), 11, [1, 2, 7], [1]
        ),
        "no objective": Case(of([0, 0], [[1, 1]], 1, lower=0), 0),
        "infeasible": Case(of([1, 1], [[1, 1], [1, 1]], [3, -inf], [inf, 2], lower=0), Status.INFEASIBLE),
        "infeasible empty row": Case(of([1], [[0], [1]], [1, 0]), Status.INFEASIBLE),
        "unbounded": Case(of([-1, 0], [[1, -1]], row_upper=1, lower=0), Status.UNBOUNDED),
        # Two points of opposite labels at ±1: w = 1 costs 1, and any less costs 4 for each unit saved.
        "hinge": Case(
            of([1, 1, 0, 2, 2], [[1, -1, 1, 1, 0], [1, -1, -1, 0, 1]], 1, lower=[0, 0, -inf, 0, 0]),
            1,
            [1, 0, 0, 0, 0],
            [0.5, 0.5],
        ),
        "logistic": Case(_smooth([0], two_for_one), log(27 / 4), [log(2)], []),
        "logistic with a row": Case(_smooth([0], two_for_one, [[1]], -inf, 0), log(8), [0], [-0.5]),
        "logistic and infeasible": Case(_smooth([0], two_for_one, [[1], [1]], [1, -inf], [inf, 0]), Status.INFEASIBLE),
        "squared": Case(_smooth([0, 0], _curve(Square(), np.eye(2), [-1, -2]), [[1, 1]], 5, 5), 2, [2, 3], [2]),
        "squared hinge": Case(_smooth([1], _curve(PositiveSquare(), [[-1], [-1]], [1, -3])), 0.75, [0.5], []),
        "huber": Case(_smooth([0], _curve(Huber(2.0), [[1], [1]], [0, -10], [4, 1])), 17.5, [0.5], []),
        "log gap": Case(_smooth([1], _curve(LogGap(), [[1]])), log(4), [log(2)], []),
        "custom function": Case(_smooth([-e], _curve(Exponential(), [[1]])), 0, [1], []),
        # The least of −x − y on x² + y² ≤ r is −√(2r), whose derivative at r = 8 is −1/4.
        "curved row": Case(_smooth([-1, -1], disc, [[0, 0]], -inf, 8), -4, [2, 2], [-0.25]),
        # log(1 + exp(−x)) ≤ r binds at x = 0, where its slope is −1/2.
        "logistic row": Case(
            _smooth([1], _curve(Logistic(), [[1]], weights=0, rows=[[1]]), [[0]], -inf, log(2)), 0, [0], [-2]
        ),
        "knapsack": Case(
            of([-10, -13, -7], [[4, 6, 3]], row_upper=9, lower=0, upper=1, integer=True, constant=-100), -120, [0, 1, 1]
        ),
        "general integers": Case(
            of([1, 1, -1], np.diag([2, 2, 2]), [-7, 1, -inf], [inf, inf, 9], integer=[True, False, True]),
            -6.5,
            [-3, 0.5, 4],
        ),
        "integer infeasible": Case(of([1, 1], [[2, 2]], 3, 3, lower=0, upper=5, integer=True), Status.INFEASIBLE),
        "integers with a loss": Case(
            _smooth([0], two_for_one, lower=-5, upper=5, integer=True), 2 * log(1 + 1 / e) + log(1 + e), [1]
        ),
        "integers in a curved row": Case(
            _smooth([-1, -1], disc, [[0, 0]], -inf, 7, lower=-5, upper=5, integer=[True, False]),
            -2 - sqrt(3),
            [2, sqrt(3)],
        ),
    }


def covering(columns: list[int], rows: list[int], cost: list[float], integer: bool, lineage: object) -> Program:
    """Part of one table of rows, as generation would hand it over."""
    table, sides = np.array([[1, 1, 2, 0], [1, 3, 2, 1], [0, 1, 0, 1]]), np.array([4, 6, 3])
    program = Program.of(cost, table[np.ix_(rows, columns)], sides[rows], lower=0, upper=50, integer=integer)
    return replace(program, column_ids=np.array(columns), row_ids=np.array(rows), lineage=lineage)


ROUNDS: list[tuple[str, list[int], list[int], list[float], float]] = [
    ("the first program", [0, 1], [0, 1], [2, 3], 9),  # x = (3, 1)
    ("an added column", [0, 1, 2], [0, 1], [2, 3, 1], 3),  # x₂ = 3
    ("an added row", [0, 1, 2], [0, 1, 2], [2, 3, 0], 9),  # x₁ = 3
    ("a column swapped", [0, 2, 3], [0, 1, 2], [2, 1, 1], 5),  # x₂ = 2, x₃ = 3
    ("changed costs", [0, 2, 3], [0, 1, 2], [1, 5, 2], 10),  # x₀ = 4, x₃ = 3
    ("a removed row", [0, 2, 3], [0, 1], [1, 5, 2], 6),  # x₀ = 6
]
"""What changed, the columns, rows and costs, and the optimum, which is the same with and without integers."""
