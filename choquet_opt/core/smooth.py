"""Smooth convex functions of one variable, applied elementwise."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from choquet_opt.core.arrays import Vector


class SmoothFunction(ABC):
    """A convex, differentiable function. Subclass it with a value and two derivatives to make your own loss."""

    name: str = "custom"
    """What solvers list in `Capabilities.functions`."""
    domain_lower: float = -math.inf
    """The function is finite for arguments above this."""

    @abstractmethod
    def value(self, z: Vector) -> Vector: ...

    @abstractmethod
    def slope(self, z: Vector) -> Vector: ...

    @abstractmethod
    def curvature(self, z: Vector) -> Vector: ...

    def conjugate(self, slopes: Vector) -> Vector:
        """sup over z of slopes·z − value(z), elementwise; infinite for a slope that the function never has."""
        reach = 1e9
        low = np.full(len(slopes), np.arcsinh(max(-reach, self.domain_lower + 1e-12)))
        high = np.full(len(slopes), np.arcsinh(reach))
        with np.errstate(all="ignore"):
            for _ in range(60):
                middle = (low + high) / 2
                below = self.slope(np.sinh(middle)) < slopes
                low, high = np.where(below, middle, low), np.where(below, high, middle)
            z = np.sinh(high)
            attained = np.abs(self.slope(z) - slopes) <= 1e-9 * (1 + np.abs(slopes))
            return np.where(attained, slopes * z - self.value(z), np.inf)


def _x_log_x(x: Vector) -> Vector:
    return x * np.log(np.maximum(x, 1e-300))


@dataclass(frozen=True)
class Logistic(SmoothFunction):
    """log(1 + exp(−z)): the negative log-likelihood of a margin z."""

    name = "logistic"

    def value(self, z: Vector) -> Vector:
        return np.log1p(np.exp(-np.abs(z))) - np.minimum(z, 0.0)

    def slope(self, z: Vector) -> Vector:
        return -1.0 / (1.0 + np.exp(np.minimum(z, 700.0)))

    def curvature(self, z: Vector) -> Vector:
        decay = np.exp(-np.abs(z))
        return decay / (1.0 + decay) ** 2

    def conjugate(self, slopes: Vector) -> Vector:
        p = np.clip(-slopes, 0.0, 1.0)
        return np.where(np.abs(p + slopes) <= 1e-12, _x_log_x(p) + _x_log_x(1.0 - p), np.inf)


@dataclass(frozen=True)
class Square(SmoothFunction):
    """z²."""

    name = "squared"

    def value(self, z: Vector) -> Vector:
        return z * z

    def slope(self, z: Vector) -> Vector:
        return 2.0 * z

    def curvature(self, z: Vector) -> Vector:
        return np.full(len(z), 2.0)

    def conjugate(self, slopes: Vector) -> Vector:
        return slopes * slopes / 4.0


@dataclass(frozen=True)
class PositiveSquare(SmoothFunction):
    """max(z, 0)²."""

    name = "squared_hinge"

    def value(self, z: Vector) -> Vector:
        return np.maximum(z, 0.0) ** 2

    def slope(self, z: Vector) -> Vector:
        return 2.0 * np.maximum(z, 0.0)

    def curvature(self, z: Vector) -> Vector:
        return np.where(z > 0, 2.0, 0.0)

    def conjugate(self, slopes: Vector) -> Vector:
        return np.where(slopes >= -1e-12, slopes * slopes / 4.0, np.inf)


@dataclass(frozen=True)
class Huber(SmoothFunction):
    """z² / 2 within ±delta, and delta·(|z| − delta / 2) beyond."""

    delta: float = 1.0
    name = "huber"

    def value(self, z: Vector) -> Vector:
        inner = np.minimum(np.abs(z), self.delta)
        return inner * (np.abs(z) - inner / 2.0)

    def slope(self, z: Vector) -> Vector:
        return np.clip(z, -self.delta, self.delta)

    def curvature(self, z: Vector) -> Vector:
        return np.where(np.abs(z) <= self.delta, 1.0, 0.0)

    def conjugate(self, slopes: Vector) -> Vector:
        return np.where(np.abs(slopes) <= self.delta * (1 + 1e-12), slopes * slopes / 2.0, np.inf)


@dataclass(frozen=True)
class LogGap(SmoothFunction):
    """−log(1 − exp(−z)) for z > 0: what the gap between two thresholds adds to an ordinal likelihood."""

    name = "log_gap"
    domain_lower = 0.0

    def value(self, z: Vector) -> Vector:
        return np.where(z > 0, -np.log(-np.expm1(-np.maximum(z, 1e-300))), np.inf)

    def slope(self, z: Vector) -> Vector:
        return -1.0 / np.expm1(np.clip(z, 1e-150, 700.0))

    def curvature(self, z: Vector) -> Vector:
        slope = self.slope(z)
        return slope * (slope - 1.0)

    def conjugate(self, slopes: Vector) -> Vector:
        p = np.maximum(-slopes, 0.0)
        return np.where(slopes <= 1e-12, _x_log_x(p) - _x_log_x(1.0 + p), np.inf)
