"""What expressions are linear in."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from choquet_opt.core.arrays import Vector
from choquet_opt.modeling.point import Point

if TYPE_CHECKING:
    from choquet_opt.modeling.expression import Expression


class Leaf:  # no ABC, which would slow the compiler's many isinstance checks
    """A variable, a measurement of an unknown function, or a convex atom."""

    size: int
    unit = 1.0
    """The size of its entries, for unknowns of about one."""
    convex = False
    """It is not affine, so it may only be minimised or bounded above."""
    arguments: tuple["Expression", ...] = ()

    @abstractmethod
    def evaluate(self, point: Point) -> Vector: ...

    @property
    def owner(self) -> Any:
        """The unknown function that it measures, or else itself."""
        return getattr(self, "variable", self)
