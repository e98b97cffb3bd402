"""Decision variables."""

from typing import Any

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import ModelError
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.notation import Notation
from choquet_opt.modeling.point import Point


class Unknown(Leaf):
    """The columns of one variable. One without a name is a helper that the compiler made."""

    def __init__(
        self,
        name: str | None,
        size: int,
        lower: Any = -np.inf,
        upper: Any = np.inf,
        integer: bool = False,
        per: "Scale | None" = None,
    ) -> None:
        self.name, self.size, self.integer, self.per = name, size, integer, per
        try:
            self.lower, self.upper = np.full(size, lower, dtype=float), np.full(size, upper, dtype=float)
        except (TypeError, ValueError):
            raise ModelError(
                f"variable {name!r} needs a whole size, and bounds that are one number or one for each entry"
            ) from None
        self.declaration: Expression | None = None

    def evaluate(self, point: Point) -> Vector:
        if self in point.limits and not point.unit_scale:
            return point.limits[self]
        values = point.values.get(self)
        if values is None:  # nothing in the model mentions it, so any value within its bounds is optimal
            values = np.clip(0.0, self.lower, self.upper)
        return values * point.scale(self.per)


class _ScaleLeaf(Unknown):
    def evaluate(self, point: Point) -> Vector:
        return np.ones(1) if point.unit_scale else point.values[self]


class _Declared(Expression):
    def __init__(self, leaf: Unknown) -> None:
        if not (leaf.lower <= leaf.upper).all():
            raise ModelError(f"variable {leaf.name!r} needs lower <= upper")
        super().__init__({leaf: np.ones(leaf.size)}, np.zeros(leaf.size), Notation.words(str(leaf.name)), leaf.per)
        self.leaf, self.name = leaf, str(leaf.name)
        leaf.declaration = self


class Scale(_Declared):
    """A nonnegative factor γ. What is declared `per` it is stored times γ, so that γ·(...) stays linear."""

    def __init__(self, name: str) -> None:
        super().__init__(_ScaleLeaf(name, 1, lower=0.0))


class Variable(_Declared):
    """A continuous scalar or vector."""

    def __init__(
        self, name: str, size: int = 1, *, lower: Any = -np.inf, upper: Any = np.inf, per: Scale | None = None
    ) -> None:
        leaf = Unknown(name, size, lower, upper, per=per)
        limits = np.concatenate([leaf.lower, leaf.upper])
        if per is not None and limits[np.isfinite(limits)].any():
            raise ModelError(f"{name!r} is stored per {per.name}, so its bounds can only be 0; use between(...)")
        super().__init__(leaf)


class Integer(_Declared):
    """An integer scalar or vector."""

    def __init__(self, name: str, size: int = 1, *, lower: Any = -np.inf, upper: Any = np.inf) -> None:
        super().__init__(Unknown(name, size, lower, upper, integer=True))


def Binary(name: str, size: int = 1, *, like: Any = None) -> Any:
    """A 0/1 scalar or vector or, with `like=f.weights`, one 0/1 variable for each term of f."""
    return Integer(name, size, lower=0, upper=1) if like is None else like.binary(name)
