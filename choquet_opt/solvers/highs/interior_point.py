"""Mehrotra's predictor-corrector steps on a dense wide program. Each is one product of rows² × columns."""

import numpy as np
from scipy.linalg import lapack

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.status import Status
from choquet_opt.solvers.highs.basis import BASIC, LOWER, UPPER, Basis
from choquet_opt.solvers.highs.dual_form import WideProgram
from choquet_opt.solvers.highs.working_set import Vertex
from choquet_opt.solvers.newton.cholesky import cholesky_solve
from choquet_opt.solvers.newton.gram import Gram

_COLD = 10
_WORTH_SHEDDING = 10_000
_CORRECTIONS = 3
_LEAST_LEVERAGE = 0.15
_SIDES = np.array([[1.0], [-1.0]])


class InteriorPoint:
    """Values of the columns and then of the rows, strictly within their bounds, with duals for each finite bound.

    Arrays with two rows hold the lower bounds' entries and the upper bounds'. With `least_gap`, steps aim at
    the centre for that gap, and stay further from the bounds.
    """

    def __init__(self, wide: WideProgram, least_gap: float = 0.0) -> None:
        self.least_gap = least_gap
        self.rows, self.width = wide.rows, len(wide.cost)
        self.cost = np.concatenate([wide.cost, np.zeros(len(wide.row_lower))])
        self.bounds = np.concatenate([wide.lower, wide.row_lower, wide.upper, wide.row_upper]).reshape(2, -1)
        lower, upper = self.bounds
        self.movable = lower < upper
        self.held = np.isfinite(self.bounds) & self.movable
        inset = self._insets()
        self.values = np.clip(0.0, lower + inset, upper - inset)
        self.room = np.where(self.held, _SIDES * (self.values - self.bounds), 1.0)
        self.prices = np.zeros(len(wide.row_lower))
        # Every product of room and dual starts near one level.
        self._level = (np.abs(wide.cost).mean() or 1.0) * _median(self.room)
        self.duals = self.held * _COLD * self._level / self.room
        self.gap, self._infeasibility = np.inf, 1.0
        self._kept, self._y, self._constant = np.arange(self.width), np.zeros(self.width), 0.0

    @property
    def y(self) -> Vector:
        """The values of all the program's columns, those shed included."""
        y = self._y.copy()
        y[self._kept] = self.values[: self.width]
        return y

    def _insets(self) -> Vector:
        """How far from its bounds each value starts: midway, or else with as much effect as a typical boxed column."""
        insets = (self.bounds[1] - self.bounds[0]) / 2
        boxed, open_ended = np.flatnonzero(self.held[:, : self.width].all(axis=0)), insets == np.inf
        insets[open_ended] = _median(insets[boxed]) if len(boxed) else 1.0
        if len(boxed) and len(columns := np.flatnonzero(open_ended[: self.width])):
            norms = np.sqrt(np.einsum("ij,ij->j", self.rows, self.rows))
            insets[columns] *= np.clip(norms[boxed].mean() / (norms[columns] + 1e-100), 1e-3, 1e3)
        return insets

    def move_near(self, prices: Vector, y: Vector, gap: float) -> None:
        """Go to an earlier answer, less a share of the way that leaves room to reach `gap` in a few steps."""
        values = np.clip(np.concatenate([y, self.rows @ y]), *self.bounds)
        duals = self.held * np.maximum(_SIDES * (self.cost - self._transposed(prices)), 0.0)
        product = gap * self._size(values) / self.held.sum()
        share = min(1.0, 1.6 * (product / self._level) ** 0.4)
        self.values = values + share * (self.values - values)
        self.prices, self.duals = prices, duals + share * self.duals / _COLD
        self.room = np.where(self.held, _SIDES * (self.values - self.bounds), 1.0)
        self._infeasibility = 0.05

    def step(self, centring: bool = False) -> bool:
        """A predictor and a corrector, or a step towards the centre. False, and no move, if rounding has taken over."""
        ratios = self.duals / self.room
        ease = self.movable / (ratios[0] + ratios[1] + 1e-14)
        normal = Gram([self.rows.T], len(self.rows))(ease[: self.width], Deadline())
        normal.flat[:: len(normal) + 1] = normal.diagonal() * (1 + 1e-14) + ease[self.width :] + 1e-100
        factor, failure = lapack.dpotrf(normal, lower=True, overwrite_a=True)
        if failure:
            return False
        self._factor, self._row_ease = factor, ease[self.width :]
        reduced, count = self.cost - self._transposed(self.prices), np.count_nonzero(self.held)
        signs, positive, gap = self.held * _SIDES, self.duals + ~self.held, np.vdot(self.room, self.duals)

        def direction(targets: Matrix) -> tuple[Vector, Vector, Matrix, Matrix, float, float]:
            pulls = targets / self.room
            drift = ease * (pulls[0] - pulls[1] - reduced)
            moved = self.values + drift
            prices = cholesky_solve(factor, moved[self.width :] - self.rows.dot(moved[: self.width]))
            values = drift + ease * self._transposed(prices)
            room = signs * values
            duals = pulls - self.duals - ratios * room
            return values, prices, room, duals, _reach(self.room, room), _reach(positive, duals)

        targets = aim = gap / count
        if not centring:
            _, _, room, duals, primal, dual = direction(np.zeros(ratios.shape))
            shrink = np.vdot(self.room + min(1, primal) * room, self.duals + min(1, dual) * duals) / gap
            aim = max(shrink**3 * aim, self.least_gap * self._size(self.values) / count)
            targets = aim - room * duals
        values, prices, room, duals, primal, dual = direction(self.held * targets)
        # Gondzio's corrections pull in the products that would block a longer step. They pay if a factor is dear.
        for _ in range(0 if centring else min(_CORRECTIONS, len(normal) // 160)):
            ahead = (self.room + min(1, 1.5 * primal + 0.1) * room) * (self.duals + min(1, 1.5 * dual + 0.1) * duals)
            targets = targets + np.maximum(np.clip(ahead, 0.1 * aim, 10 * aim) - ahead, -10 * aim)
            corrected = direction(self.held * targets)
            if min(1, corrected[4]) + min(1, corrected[5]) < 1.01 * (min(1, primal) + min(1, dual)):
                break
            values, prices, room, duals, primal, dual = corrected
        if not np.isfinite(values).all():
            return False
        share = 0.9 if centring else 0.95 if self.least_gap else 0.9995
        primal, dual = min(1.0, share * primal), min(1.0, share * dual)
        self.values, self.room = self.values + primal * values, self.room + primal * room
        self.prices, self.duals = self.prices + dual * prices, self.duals + dual * duals
        self._change = duals[0] - duals[1]
        self._infeasibility *= 1 - min(primal, dual)
        self.gap = max(np.vdot(self.room, self.duals) / self._size(self.values), self._infeasibility)
        return True

    def shed(self) -> None:
        """Fix at their bounds the columns whose reduced costs are far from zero, beside their change in the last step.

        Later steps are the cheaper for it. A column fixed in error costs accuracy, which the caller must check.
        """
        width = self.width
        if self.rows.size < _WORTH_SHEDDING:
            return
        reduced, change = self.duals[0, :width] - self.duals[1, :width], np.abs(self._change[:width])
        lower, upper = self.bounds[:, :width]
        bound = np.where(reduced > 0, lower, upper)
        distance = np.abs(self.values[:width] - bound)
        near = np.where(upper - lower < np.inf, 0.03 * (upper - lower), 0.0)
        one_sided, height = np.isfinite(lower) != np.isfinite(upper), len(self.prices)
        if not self.least_gap and np.count_nonzero(one_sided) > 2 * height:  # near is then beside a typical basic value
            sizes = np.abs(self.values[:width] - np.where(np.isfinite(lower), lower, upper))[one_sided]
            near[one_sided] = 0.1 * np.sort(sizes)[-1 - height // 2]
        settled = (np.abs(reduced) > 3 * (change + change.mean())) & (distance < near)
        if not 0.2 * width <= np.count_nonzero(settled) < width:
            return
        self._y[self._kept] = fixed = np.where(settled, bound, 0.0)
        self._constant += self.cost[:width] @ fixed
        activity = self.rows @ fixed
        self.values[width:] -= activity
        self.bounds[:, width:] -= activity
        stay = np.flatnonzero(~settled)
        self._kept, self.rows, self.width = self._kept[stay], self.rows[:, stay], len(stay)
        stay = np.concatenate([stay, np.arange(width, len(self.cost))])
        for name in ("cost", "bounds", "movable", "held", "values", "room", "duals"):
            setattr(self, name, getattr(self, name).take(stay, axis=-1))

    def excess(self) -> float:
        """How far the columns take a row past its bounds, at worst."""
        activity = self.rows @ self.values[: self.width]
        return float((_SIDES * (self.bounds[:, self.width :] - activity)).max())

    def _size(self, values: Vector) -> float:
        return 1 + abs(float(self._constant + self.cost @ values))

    def _transposed(self, prices: Vector) -> Vector:
        return np.concatenate((prices.dot(self.rows), -prices))

    def holding_rows(self) -> Matrix:
        """The rows with leverage: without one of them, the centre would move far.

        A row that binds has leverage 1. One that does not may still be all that fences in some direction.
        """
        inverse = lapack.dtrtri(self._factor, lower=True)[0]
        return 1 - self._row_ease * np.einsum("ij,ij->j", inverse, inverse) > _LEAST_LEVERAGE

    def stopped(self, status: Status) -> Vertex:
        return Vertex(status, self.prices, self.y)

    def vertex(self) -> Vertex:
        """Independent variables that their bounds press on least are basic, and the others go to a bound."""
        ratios = self.duals / self.room
        statuses = np.where(ratios[1] > ratios[0], UPPER, LOWER).astype(np.int8)
        ease, height = self.movable / (ratios.sum(axis=0) + 1e-14), len(self.prices)
        # At a degenerate optimum the easiest are dependent, so pivoted elimination picks among them.
        easiest = np.argsort(-ease[: self.width])[: 3 * height]
        candidates = np.concatenate([easiest, self.width + np.arange(height)])
        weighted = np.vstack([self.rows[:, easiest].T, np.eye(height)]) * np.sqrt(ease[candidates] + 1e-100)[:, None]
        for row, other in enumerate(lapack.dgetrf(weighted)[1].tolist()):
            candidates[row], candidates[other] = candidates[other], candidates[row]
        statuses[candidates[:height]] = BASIC
        values = np.where(statuses == BASIC, self.values, np.where(statuses == LOWER, *self.bounds))
        y, columns = self._y.copy(), np.full(len(self._y), LOWER, dtype=np.int8)
        y[self._kept], columns[self._kept] = values[: self.width], statuses[: self.width]
        return Vertex(Status.OPTIMAL, self.prices, y, Basis(columns, statuses[self.width :]))


def _median(values: Matrix) -> float:
    return float(np.sort(values, axis=None)[values.size // 2])


def _reach(positive: Matrix, change: Matrix) -> float:
    """The longest step, up to 2, that keeps every entry nonnegative."""
    return 1 / max(0.5, -float((change / positive).min()))
