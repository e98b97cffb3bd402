"""Learns the shapes of all utilities together with a capacity, since interactions bend those of an additive model.

The problem is not convex, so it is no formulation. Its capacity is only a means, and is thrown away.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, cholesky, solve_triangular
from scipy.optimize import nnls

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.tasks import Regression, Task, row_losses
from choquet_opt.estimators.terms import Terms
from choquet_opt.formulations.shrunk_choquet import allowances

RIDGE_RULE = 4.0
BLUR = 0.8
JAGGED_SPREAD = 1.5
JAGGED_ODDS = 0.2
MAX_ITERATIONS = 30
ENOUGH_GAIN = 0.05


@dataclass(frozen=True, eq=False)
class Shape:
    """A column's utility is `design @ heights`, stretched so that `landmarks @ heights` spans [0, 1].

    The heights are prior · exp(bends), and the bends are normal about 0 with this `covariance`.
    """

    design: Matrix
    landmarks: Matrix
    prior: Vector
    covariance: Matrix

    def utility(self, bends: Vector) -> Vector:
        heights, worst, _ = self._stretched(bends)
        return self.design @ heights - worst @ heights

    def derivatives(self, bends: Vector) -> Matrix:
        """Of each row's utility, in each bend."""
        heights, worst, best = self._stretched(bends)
        return (self.design - worst - np.outer(self.utility(bends), best - worst)) * heights

    def likelier_precision(self, information: Matrix, pull: Vector) -> Matrix:
        """The inverse of `covariance`, or of one that allows jumps if the evidence favours it.

        The log-likelihood of the bends b is taken to be pull·b − b·information·b / 2.
        """
        smooth = np.linalg.inv(self.covariance)
        jagged = np.linalg.inv(self.covariance + JAGGED_SPREAD**2 * np.eye(len(pull)))

        def evidence(precision: Matrix) -> float:
            volume = np.linalg.slogdet(precision)[1] - np.linalg.slogdet(information + precision)[1]
            return float(pull @ np.linalg.solve(information + precision, pull) + volume) / 2

        return jagged if evidence(jagged) + np.log(JAGGED_ODDS) > evidence(smooth) else smooth

    def _stretched(self, bends: Vector) -> tuple[Vector, Vector, Vector]:
        """The heights that make the range 1, and the worst and best landmarks."""
        heights = self.prior * np.exp(bends)
        values = self.landmarks @ heights
        return heights / (np.ptp(values) or 1.0), self.landmarks[values.argmin()], self.landmarks[values.argmax()]


class Learned(NamedTuple):
    """Each column's heights; the ridge, which suits the formulation too; and whether there was time to finish."""

    heights: list[Vector]
    ridge: float
    finished: bool


def learn_shapes(
    shapes: Sequence[Shape], rows: Rows, task: Task, max_k: int, deadline: Deadline, shrinkage: float = 1.0
) -> Learned:
    """The most probable heights, by damped Gauss-Newton steps from the prior. Each costs O(rows · unknowns²).

    An additive model on the prior shapes comes first, and ranks the columns. Then the heaviest may interact, and then
    bend: as many as make 256 bends, or one for every four rows.
    """
    fit = _Fit(shapes, rows, task, shrinkage)
    finished = _descend(fit, max_k, deadline)
    if isinstance(task, Regression) and task.loss != "squared" and fit.weights.sum() < fit.unit:
        # Where most targets tie, no small step beats a constant under a kinked loss. The squared loss finds a way.
        smooth = _Fit(shapes, rows, Regression("squared", 0.5), shrinkage)
        finished = _descend(smooth, max_k, deadline)
        return Learned(smooth.heights(), smooth.ridge * fit.dispersion / smooth.dispersion, finished)
    return Learned(fit.heights(), fit.ridge, finished)


def _descend(fit: "_Fit", max_k: int, deadline: Deadline) -> bool:
    """False if time ran out."""
    shapes, ranked = fit.shapes, np.arange(len(fit.shapes))
    for iteration in range(MAX_ITERATIONS):
        if deadline.expired:
            return False
        if iteration == 3:
            ranked = np.argsort(-fit.weights, kind="stable")
            fit.interact(Terms(ranked, max_k))
        if iteration == 4:
            flexible = [i for i in ranked.tolist() if len(shapes[i].prior) > 1]
            totals = np.cumsum([len(shapes[i].prior) for i in flexible])
            fit.bend(sorted(flexible[: int(np.sum(totals <= max(256, fit.rows.weights.sum() / 4)))]))
        if fit.step(choose_priors=iteration in (5, 7)) < ENOUGH_GAIN and iteration >= 7:
            break
    return True


class _Fit:
    """`point` holds the offsets, then the bends of each column i in `places` at `places[i]`, then the terms' weights.

    It minimises loss + ridge · penalty + dispersion · bends·precision·bends / 2. The ridge follows the fit: it is
    4·m / γ² times the dispersion, a prior about as wide as the weights found.
    """

    def __init__(self, shapes: Sequence[Shape], rows: Rows, task: Task, shrinkage: float) -> None:
        self.shapes, self.rows, self.task = shapes, rows, task
        self.unbent = np.column_stack([shape.utility(np.zeros(len(shape.prior))) for shape in shapes])
        self.allowed = allowances(self.unbent, rows.y, rows.weights)
        self.ridge_rule = shrinkage * RIDGE_RULE * max(1, int(np.count_nonzero(np.ptp(self.unbent, axis=0))))
        self.point = task.constant(rows)
        self.first_bend = self.first_weight = len(self.point)
        self.places: dict[int, slice] = {}
        self.precisions: dict[int, Matrix] = {}
        self.interact(Terms(np.arange(len(shapes)), 1))
        self.dispersion, self.unit = task.noise(np.average(row_losses(task, None, rows, rows), weights=rows.weights))
        self.gamma = 15 * self.unit

    @property
    def weights(self) -> Vector:
        return self.point[self.first_weight :]

    @property
    def ridge(self) -> float:
        return float(self.ridge_rule * self.dispersion / self.gamma**2)

    def heights(self) -> list[Vector]:
        bends = {i: self.point[place] for i, place in self.places.items()}
        return [shape.prior * np.exp(bends.get(i, 0.0)) for i, shape in enumerate(self.shapes)]

    def interact(self, terms: Terms) -> None:
        self.terms, self.penalty = terms, terms.penalty(self.allowed)
        self.point = np.append(self.point, np.zeros(len(self.penalty) - len(self.weights)))

    def bend(self, columns: Sequence[int]) -> None:
        for i in columns:
            place = self.places[i] = slice(self.first_weight, self.first_weight + len(self.shapes[i].prior))
            self.precisions[i] = np.linalg.inv(self.shapes[i].covariance)
            self.point = np.insert(self.point, place.start, np.zeros(place.stop - place.start))
            self.first_weight = place.stop

    def step(self, choose_priors: bool) -> float:
        """Move once, and return the gain in log-probability."""
        scores, gradient, hessian = self._quadratic()
        if choose_priors and self.places:
            self._choose_priors(gradient, hessian)
        prior = self._prior()
        move = _bounded_newton(_factor(hessian + prior), gradient + prior @ self.point, self.weights)
        move /= max(1.0, np.abs(move[self.first_bend : self.first_weight]).max(initial=0.0) / 2)

        before = self._loss(scores) + self.point @ prior @ self.point / 2
        for length in 0.5 ** np.arange(8):
            point = self.point + length * move
            loss = self._loss(self._scores(point)[0])
            if (gain := (before - loss - point @ prior @ point / 2) / self.dispersion) > 0:
                self.point = point
                self.dispersion, self.unit = self.task.noise(loss / self.rows.weights.sum())
                break
        self.gamma = (self.gamma * max(self.weights.sum(), self.unit)) ** 0.5
        return float(gain)

    def _prior(self) -> Matrix:
        bends = (self.dispersion * precision for precision in self.precisions.values())
        return block_diag(np.zeros((self.first_bend,) * 2), *bends, 2 * self.ridge * self.penalty)

    def _choose_priors(self, gradient: Vector, hessian: Matrix) -> None:
        """For each column in turn, by Laplace's approximation with all other unknowns integrated out."""
        prior = self._prior()
        root = solve_triangular(_factor(hessian + prior), np.eye(len(prior)))
        mode = self.point - root @ ((gradient + prior @ self.point) @ root)
        for i, place in self.places.items():
            posterior = np.linalg.inv(self.dispersion * root[place] @ root[place].T)
            information = posterior - self.precisions[i]
            self.precisions[i] = self.shapes[i].likelier_precision(information, posterior @ mode[place])

    def _loss(self, scores: Matrix) -> float:
        return float(self.rows.weights @ self.task.losses(scores, self.rows.y))

    def _scores(self, point: Vector) -> tuple[Matrix, Matrix, Matrix]:
        """One column for each offset; the terms; and the score's slope in each utility."""
        utilities, weights = self.unbent.copy(), point[self.first_weight :]
        for i, place in self.places.items():
            utilities[:, i] = self.shapes[i].utility(point[place])
        blur = float(np.clip(BLUR * self.unit / self.gamma, 0.005, 0.25))  # as closely as the rows can place a kink
        terms, slopes = self.terms.at(utilities, weights, blur)
        return (terms @ weights)[:, None] + point[: self.first_bend], terms, slopes

    def _quadratic(self) -> tuple[Matrix, Vector, Matrix]:
        """The scores, and the loss's gradient and Gauss-Newton matrix."""
        scores, terms, slopes = self._scores(self.point)
        by_bend = [self.shapes[i].derivatives(self.point[place]) * slopes[:, [i]] for i, place in self.places.items()]
        jacobian = np.hstack([*by_bend, terms])
        first, second, among_offsets = self.task.derivatives(scores, self.rows)
        gradient, mixed = np.append(first.sum(axis=0), first.sum(axis=1) @ jacobian), second.T @ jacobian
        jacobian *= np.sqrt(second.sum(axis=1))[:, None]
        corner = np.diag(second.sum(axis=0)) + among_offsets
        return scores, gradient, np.block([[corner, mixed], [mixed.T, jacobian.T @ jacobian]])


def _factor(hessian: Matrix) -> Matrix:
    """The upper Cholesky factor, with enough on the diagonal to survive rounding."""
    return cholesky(hessian + np.diag(1e-9 * np.diag(hessian)))


def _bounded_newton(upper: Matrix, gradient: Vector, weights: Vector) -> Vector:
    """The move that minimises the quadratic, and keeps the last unknowns, now at `weights`, nonnegative."""
    free, target = len(gradient) - len(weights), solve_triangular(upper, -gradient, trans="T")
    corner = upper[free:, free:]
    last = nnls(corner, target[free:] + corner @ weights, maxiter=30 * len(weights))[0] - weights
    return np.append(solve_triangular(upper[:free, :free], target[:free] - upper[:free, free:] @ last), last)
