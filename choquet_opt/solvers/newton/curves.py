"""A program's curves as one long vector function of x."""

from collections.abc import Callable

import numpy as np

from choquet_opt.core.arrays import Vector, absolute_product
from choquet_opt.core.program import Program
from choquet_opt.solvers.newton.gram import canonical


class Curves:
    """The arguments z = M x + `offset` of all curves end to end, with their functions and `weights`."""

    def __init__(self, program: Program) -> None:
        curves = program.curves
        self.matrices = [canonical(curve.matrix) for curve in curves]
        self.entries = sum(matrix.size for matrix in self.matrices)
        self._transposes = [matrix.T for matrix in self.matrices]
        self._functions = [curve.function for curve in curves]
        self._width = len(program.cost)
        self._magnitude: tuple[Vector, Vector] | None = None
        self.spans: list[slice] = []
        for curve in curves:
            first = self.spans[-1].stop if self.spans else 0
            self.spans.append(slice(first, first + len(curve.offset)))
        self.offset = _join([curve.offset for curve in curves])
        self.weights = _join([curve.weights for curve in curves])
        self.domain_lower: Vector | None = None
        """None when every function is finite everywhere."""
        if any(function.domain_lower > -np.inf for function in self._functions):
            self.domain_lower = _join([np.full(len(curve.offset), curve.function.domain_lower) for curve in curves])

    def times(self, x: Vector) -> Vector:
        return _join([matrix @ x for matrix in self.matrices])

    def transposed_times(self, slopes: Vector) -> Vector:
        if len(self.spans) == 1:
            return self._transposes[0] @ slopes
        parts = (matrix @ slopes[span] for matrix, span in zip(self._transposes, self.spans, strict=True))
        return sum(parts, np.zeros(self._width))

    def magnitude(self, slopes: Vector) -> Vector:
        """|M|ᵀ |slopes|, or less: the size of the numbers that each entry of the gradient is summed from."""
        sizes = np.abs(slopes)
        if self._magnitude is not None and (sizes >= 0.8 * self._magnitude[0]).all():
            return 0.8 * self._magnitude[1]
        total = np.zeros(self._width)
        for matrix, span in zip(self._transposes, self.spans, strict=True):
            total += absolute_product(matrix, sizes[span])
        self._magnitude = sizes, total
        return total

    def split(self, vector: Vector) -> tuple[Vector, ...]:
        return tuple(vector[span] for span in self.spans)

    def value(self, z: Vector) -> Vector:
        return self._apply([function.value for function in self._functions], z)

    def slope(self, z: Vector) -> Vector:
        return self._apply([function.slope for function in self._functions], z)

    def curvature(self, z: Vector) -> Vector:
        return self._apply([function.curvature for function in self._functions], z)

    def _apply(self, methods: list[Callable[[Vector], Vector]], z: Vector) -> Vector:
        if len(methods) == 1:
            return methods[0](z)
        return _join([method(z[span]) for method, span in zip(methods, self.spans, strict=True)])


def _join(parts: list[Vector]) -> Vector:
    return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0), *parts])
