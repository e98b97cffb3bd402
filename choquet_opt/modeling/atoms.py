"""The convex building blocks that losses and norms are made of."""

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import ModelError
from choquet_opt.core.smooth import SmoothFunction
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.point import Point


class Atom(Leaf):
    convex = True

    def __init__(self, argument: Expression) -> None:
        self.argument = argument
        self.arguments = (argument,)
        self.size = argument.size


class Kink(Atom):
    """Zero within ±width, with slope `up` above and −`down` below."""

    def __init__(self, argument: Expression, down: float, up: float, width: float) -> None:
        super().__init__(argument)
        self.down, self.up, self.width = down, up, width

    def evaluate(self, point: Point) -> Vector:
        z = self.argument.stored(point)
        return self.up * np.maximum(z - self.width, 0.0) + self.down * np.maximum(-z - self.width, 0.0)


class Smooth(Atom):
    """A smooth convex function of each entry. `labels` are the ±1 classes, if it is a classification loss."""

    def __init__(self, function: SmoothFunction, argument: Expression, labels: Vector | None = None) -> None:
        super().__init__(argument)
        self.function, self.labels = function, labels

    def evaluate(self, point: Point) -> Vector:
        return self.function.value(self.argument.stored(point))


class TailMean(Atom):
    """The mean of the largest entries, which make up `share` of them all."""

    def __init__(self, argument: Expression, share: float) -> None:
        super().__init__(argument)
        self.share, self.size = share, 1

    def evaluate(self, point: Point) -> Vector:
        descending = np.sort(self.argument.stored(point))[::-1]
        count = self.share * len(descending)
        return np.array([np.clip(count - np.arange(len(descending)), 0.0, 1.0) @ descending / count])


def kink(argument: Expression, down: float, up: float, width: float = 0.0) -> Expression:
    if not (argument.is_affine or (down == 0 and argument.is_convex)):
        raise ModelError(f"this function of {argument} is not convex; its argument must be affine")
    if width and argument.per is not None:
        return kink(argument - width, 0.0, up) + kink(-argument - width, 0.0, down)
    return Expression.of_leaf(Kink(argument, down, up, width), argument.notation, argument.per).labelled(
        argument.labels
    )


def smooth(function: SmoothFunction, argument: Expression, labels: Vector | None = None) -> Expression:
    if not argument.is_affine:
        raise ModelError(f"{function.name}({argument}) needs an affine argument")
    if argument.per is not None:
        name = argument.per.name
        raise ModelError(
            f"{function.name}({argument}) is not convex, because its argument is stored per {name}. "
            f"Apply it to {name} * ({argument})."
        )
    return Expression.of_leaf(Smooth(function, argument, labels), argument.notation.call(function.name))
