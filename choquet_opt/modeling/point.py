"""A candidate solution in the user's terms, on which expressions can be evaluated."""

from dataclasses import dataclass, field
from typing import Any

from choquet_opt.core.arrays import Terms, Vector


@dataclass(frozen=True, eq=False)
class Point:
    """Values by variable. Those declared `per` a scale are held divided by it."""

    values: dict[Any, Vector]
    """By the leaf of a variable, or of a per-term variable."""
    functions: dict[Any, Any]
    """The finished function of each `FunctionVariable`."""
    terms: dict[Any, Terms]
    """The terms that each `FunctionVariable` was solved over."""
    limits: dict[Any, Vector] = field(default_factory=dict)
    """Where a scale is zero, the limit of scale × variable, for variables that grow without bound as it vanishes."""
    unit_scale: bool = False
    _cache: dict[Any, Vector] = field(default_factory=dict, init=False, repr=False)

    def function(self, variable: Any) -> Any:
        return self.functions[variable]

    def scale(self, per: Any) -> float:
        return 1.0 if per is None or self.unit_scale else float(self.values[per.leaf][0])

    def at_unit_scale(self) -> "Point":
        return self if self.unit_scale else Point(self.values, self.functions, self.terms, self.limits, True)

    def leaf(self, leaf: Any) -> Vector:
        if leaf not in self._cache:
            self._cache[leaf] = leaf.evaluate(self)
        return self._cache[leaf]

    def value(self, expression: Any) -> Any:
        """An expression's value: a float if it has one entry, otherwise an array."""
        values = expression.evaluate(self)
        return float(values[0]) if len(values) == 1 else values

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cache": {}}
