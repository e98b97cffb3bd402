"""Fit the exponents and weights of a few monomials together, by variable projection on a smoothed loss."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.exchange import Exchange
from choquet_opt.signomial.family import at_points
from choquet_opt.signomial.grid import ExponentGrid

_STIFF = 1e4
"""The curvature that holds a step on the surface of the L1 ball, as a multiple of the term's own."""
_EDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Sets:
    """Several sets of equally many terms, one along the first axis of each field."""

    exponents: Matrix
    coefficients: Matrix
    """The weights of the terms, then those of the free columns."""
    values: Matrix
    """Of the rows."""
    loss: Vector

    def __getitem__(self, which: Any) -> "Sets":
        return Sets(*(getattr(self, field.name)[which] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.loss)

    def put(self, which: Any, other: "Sets") -> None:
        for field in fields(self):
            getattr(self, field.name)[which] = getattr(other, field.name)


class Refit:
    """Levenberg–Marquardt steps in the exponents, each followed by a Newton step in the weights, for many sets at once.

    Kinks are rounded over a width that follows the residuals down. A step costs sets × rows × (terms × features)².
    """

    def __init__(self, exchange: Exchange, grid: ExponentGrid, lower: float, upper: float, deadline: Deadline) -> None:
        """`lower` and `upper` bound every weight."""
        self.exchange, self.grid, self.lower, self.upper, self.deadline = exchange, grid, lower, upper, deadline
        # Each entry of a map adds (factor + tilt·d)·exp(logs·d) to one row. Derivatives have the tilts.
        rows, logs, factors, tilts = [], [], [], []
        for functional, matrix in exchange.maps:
            measured, entries = at_points(functional), matrix.tocoo()
            rows.append(entries.row)
            logs.append(measured.logs[entries.col])
            factors.append(entries.data * (measured.feature is None))
            tilts.append(np.zeros_like(logs[-1]))
            if measured.feature is not None:
                tilts[-1][:, measured.feature] = entries.data / measured.points[entries.col, measured.feature]
        row, self.factors = np.concatenate(rows), np.concatenate(factors)
        self.logs, self.tilts = (np.ascontiguousarray(np.concatenate(part).T) for part in (logs, tilts))
        self.is_tilted, height = bool(self.tilts.any()), len(exchange.offset)
        self.summing = None
        if not np.array_equal(row, np.arange(height)):
            self.summing = sparse.csr_array((np.ones(len(row)), (np.arange(len(row)), row)), shape=(len(row), height))

    def columns(self, exponents: Matrix) -> Matrix:
        """The rows' values for each term alone."""
        return self._summed(self._entries(exponents)[1])

    def jacobian(self, exponents: Matrix) -> Matrix:
        """Their derivatives in each exponent: sets × (terms·features) × rows."""
        powers, entries = self._entries(exponents)
        slopes = entries[:, :, None] * self.logs
        if self.is_tilted:
            slopes += powers[:, :, None] * self.tilts
        return self._summed(slopes.reshape(len(exponents), -1, self.logs.shape[1]))

    def design(self, exponents: Matrix) -> Matrix:
        free = self.exchange.free.T
        return np.concatenate([self.columns(exponents), np.broadcast_to(free, (len(exponents), *free.shape))], axis=1)

    def model(self, values: Matrix, sharpness: float, bold: Matrix) -> tuple[Matrix, Vector, Matrix, Matrix]:
        """The width of the kinks, and the smoothed loss with its slopes and curvatures."""
        distances = self.exchange.losses.distances(values)
        width = np.ones((len(values), 1))
        if distances.shape[1]:
            middle = distances.shape[1] // 2
            width = np.clip(np.partition(distances, middle, axis=1)[:, [middle]] / sharpness, 1e-12, 1e100)
        loss, slope, curvature = self.exchange.losses.smoothed(values, width, bold)
        return width, loss.sum(axis=1), slope, curvature

    def weighted(self, exponents: Matrix, values: Matrix, sharpness: float, steps: int) -> Sets:
        """The sets with weights fitted, starting from those that come closest to the rows' `values`."""
        design, values = self.design(exponents), np.broadcast_to(values, (len(exponents), len(self.exchange.offset)))
        best = None
        for _ in range(steps):
            _, _, slope, curvature = self.model(values, sharpness, False)
            sets = self._linear_step(exponents, design, values, slope, curvature)
            if best is None:
                best = sets
            else:
                best.put(sets.loss < best.loss, sets[sets.loss < best.loss])
            values = best.values
        assert best is not None
        return best

    def improved(self, sets: Sets, frozen: Matrix, sharpness: float, steps: int, gain: float) -> Sets:
        """Move the exponents that are not `frozen`, until a step gains less than `gain`. They leave the grid."""
        sets, live = sets[np.arange(len(sets))], np.arange(len(sets))
        damping, frozen = np.full(len(sets), 1e-3), np.broadcast_to(frozen, sets.exponents.shape)
        bold = np.zeros(len(sets), dtype=bool)
        for _ in range(steps):
            if not len(live) or self.deadline.expired:
                break
            now = sets[live]
            width, loss, slope, curvature = self.model(now.values, sharpness, bold[live, None])
            exponents = self._exponent_step(now, frozen[live], slope, curvature, damping[live])
            new = self._linear_step(exponents, self.design(exponents), now.values, slope, curvature)
            fall = loss - self.exchange.losses.smoothed(new.values, width)[0].sum(axis=1)
            better = fall > 0
            sets.put(live[better], new[better])
            settled = np.where(better, (fall < gain) & (damping[live] < 1e-2), damping[live] > 1e2)
            damping[live] = np.maximum(damping[live] * np.where(better, 0.15, np.where(bold[live], 1.0, 10.0)), 1e-9)
            bold[live] = better & (fall < 0.02 * loss)
            live = live[~settled]
        return sets

    def _entries(self, exponents: Matrix) -> tuple[Matrix, Matrix]:
        powers = np.exp(exponents @ self.logs)
        return powers, powers * (self.factors + exponents @ self.tilts if self.is_tilted else self.factors)

    def _summed(self, entries: Matrix) -> Matrix:
        if self.summing is None:
            return entries
        return (entries.reshape(-1, entries.shape[-1]) @ self.summing).reshape(
            *entries.shape[:-1], self.summing.shape[1]
        )

    def _linear_step(self, exponents: Matrix, design: Matrix, values: Matrix, slope: Matrix, curvature: Matrix) -> Sets:
        """The coefficients that minimise the quadratic model at `values`, with weights held where they meet a bound."""
        count, offset = exponents.shape[1], self.exchange.offset
        gram = (design * curvature[:, None]) @ design.transpose(0, 2, 1)
        pull = _times(design, curvature * (values - offset) - slope)
        coefficients, held = solve(gram, pull), np.zeros(pull.shape, dtype=bool)
        for attempt in range(4):
            weights = coefficients[:, :count]
            outside = (weights < self.lower) | (weights > self.upper)
            if not outside.any():
                break
            np.clip(weights, self.lower, self.upper, out=weights)
            held[:, :count] |= outside
            if attempt < 3:
                coefficients = coefficients + solve(gram, pull - _times(gram, coefficients), held)
        values = offset + (coefficients[:, None] @ design)[:, 0]
        return Sets(exponents, coefficients, values, np.nan_to_num(self.exchange.losses.total(values), nan=math.inf))

    def _exponent_step(self, sets: Sets, frozen: Matrix, slope: Matrix, curvature: Matrix, damping: Vector) -> Matrix:
        size, count, features = sets.exponents.shape
        first = int(np.argmin(frozen.all(axis=(0, 2))))  # the terms before this one stay, and need no derivatives
        exponents, frozen, weights = sets.exponents[:, first:], frozen[:, first:], sets.coefficients[:, :count]
        moving = self.jacobian(exponents) * np.repeat(weights[:, first:], features, axis=1)[:, :, None]
        both = np.concatenate([moving, self.design(sets.exponents)], axis=1)
        width = moving.shape[1]
        gradient = _times(both, slope)
        both *= np.sqrt(curvature)[:, None]
        gram = both @ both.transpose(0, 2, 1)

        fixed, normals = self._faces(exponents, gradient[:, :width].reshape(exponents.shape), frozen)
        held = np.zeros(gradient.shape, dtype=bool)
        held[:, :width] = fixed.reshape(size, width)
        held[:, width : width + count] = (weights <= self.lower) | (weights >= self.upper)
        own = self._own_curvatures(gram, width, features, first)
        for term in range(exponents.shape[1]):
            block, normal = slice(term * features, (term + 1) * features), normals[:, term]
            extra = damping[:, None, None] * np.eye(features) + _STIFF * normal[:, :, None] * normal[:, None]
            gram[:, block, block] += own[:, term, None, None] * extra
        step = np.nan_to_num(solve(gram, -gradient, held)[:, :width].reshape(exponents.shape))
        reach = self.grid.radius / self.grid.T
        step /= np.maximum(1.0, np.abs(step).max(axis=2, keepdims=True) / (0.25 * reach))
        moved = exponents + step
        moved[normals * moved < 0] = 0.0
        moved = np.where(frozen, exponents, self.grid.project(moved.reshape(-1, features)).reshape(moved.shape))
        return np.concatenate([sets.exponents[:, :first], moved], axis=1)

    def _own_curvatures(self, gram: Matrix, width: int, features: int, first: int) -> Matrix:
        """The mean curvature in each moving term's exponents when its weight follows them: the unit of its damping."""
        diagonal, exponent = np.einsum("bii->bi", gram), np.arange(width)
        weight = width + first + exponent // features
        own = diagonal[:, :width] - (1 - 1e-6) * gram[:, exponent, weight] ** 2 / (diagonal[:, weight] + 1e-300)
        return own.reshape(len(gram), -1, features).mean(axis=2)

    def _faces(self, exponents: Matrix, gradient: Matrix, frozen: Matrix) -> tuple[Matrix, Matrix]:
        """The exponents that the exponent set holds still, and the normal of each term that presses on the L1 ball."""
        grid, signs = self.grid, np.sign(exponents) * (np.abs(exponents) > _EDGE)
        steps = exponents * grid.T
        fixed = (
            frozen | ((steps >= grid.upper - _EDGE) & (gradient < 0)) | ((steps <= grid.lower + _EDGE) & (gradient > 0))
        )
        used = signs != 0
        fixed |= ~used & (used.sum(axis=2, keepdims=True) >= grid.max_features)
        sliding = used & ~fixed
        pressure = -(gradient * signs * sliding).sum(axis=2, keepdims=True) / np.maximum(
            sliding.sum(axis=2, keepdims=True), 1
        )
        pressing = (pressure > 0) & (np.abs(steps).sum(axis=2, keepdims=True) >= grid.radius * (1 - 1e-7))
        fixed |= pressing & ~used & (np.abs(gradient) <= pressure)
        return fixed, np.where(used, signs, -np.sign(gradient)) * (pressing & ~fixed)


def solve(gram: Matrix, right: Matrix, held: Matrix = False) -> Matrix:
    """Solve each nearly singular positive system, with the `held` unknowns at zero."""
    scale = np.logical_not(held) / np.sqrt(np.einsum("bii->bi", gram) + 1e-300)
    scaled = np.nan_to_num(gram * scale[:, None] * scale[:, :, None])
    np.einsum("bii->bi", scaled)[:] = 1 + 1e-11
    return scale * np.linalg.solve(scaled, (scale * right)[:, :, None])[:, :, 0]


def _times(matrices: Matrix, vectors: Matrix) -> Matrix:
    return (matrices @ vectors[:, :, None])[:, :, 0]
