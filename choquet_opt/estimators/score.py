"""The score γ·C_μ(u) + offset, read from any solved Choquet model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from choquet_opt.capacity import Capacity, CapacityVariable
from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import ModelError, NoSolutionError
from choquet_opt.estimators.held_warnings import warn
from choquet_opt.modeling import Constraint, Model, Result
from choquet_opt.modeling.checks.scales import at_unit_scale

PAPERS_BOUNDS = "0 <= beta <= 1"


@dataclass(frozen=True, eq=False)
class Score:
    """One offset for a regression, and one for each boundary between neighbouring classes."""

    capacity: Capacity
    gamma: float
    offsets: Vector

    @classmethod
    def of(cls, result: Result) -> "Score | None":
        """γ·(C − beta) + intercept, with γ the capacity's scale. `None` if there is no point, or γ is 0."""
        model, mu = result.model, capacity_of(result.model)
        if not result.has_solution or (gamma := 1.0 if mu.per is None else float(result.value(mu.per))) <= 0:
            return None
        offsets = np.zeros(1)
        for name, sign in (("beta", -1), ("intercept", 1)):
            if name in model.variables:
                offsets = offsets + sign * (1.0 if model[name].per is None else gamma) * np.atleast_1d(result[name])
        return cls(result[mu.name], gamma, offsets)

    def __call__(self, utilities: Matrix) -> Matrix:
        """One column for each offset."""
        return self.gamma * self.capacity.choquet(utilities)[:, None] + self.offsets

    def to_dict(self) -> dict[str, Any]:
        return {"capacity": self.capacity.to_dict(), "gamma": self.gamma, "offsets": self.offsets.tolist()}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Score":
        return cls(Capacity.from_dict(data["capacity"]), float(data["gamma"]), np.array(data["offsets"], dtype=float))


def capacity_of(model: Model) -> CapacityVariable:
    if len(model.functions) != 1 or not isinstance(model.functions[0], CapacityVariable):
        found = ", ".join(f"{function.name} ({function.describe()})" for function in model.functions) or "none"
        raise ModelError(f"a Choquet estimator needs a formulation with one CapacityVariable; this one has {found}")
    return model.functions[0]


def with_free_threshold(model: Model) -> Model:
    """Without the paper's 0 ≤ β ≤ 1, which can keep the mean probability from the base rate. Other bounds stay."""
    blocks = model.constraints.items()
    names = [name for name, block in blocks if isinstance(block, Constraint) and repr(block) == PAPERS_BOUNDS]
    return model.drop(*names) if names else model


def check_readable(model: Model, names: list[str], offsets: int) -> None:
    """Refuse a model whose score `Score.of` would misread."""
    mu = capacity_of(model)
    if mu.m != len(names) or list(mu.criteria) not in (names, list(range(mu.m))):
        raise ModelError(f"the criteria of {mu.name} must be the columns of X, in order; use CapacityVariable(..., X)")
    size = max((len(model[name]) for name in ("beta", "intercept") if name in model.variables), default=1)
    if size != offsets:
        raise ModelError(
            f"the formulation has {size} thresholds named beta, and y needs {offsets}. "
            "Ordered classes need one for each boundary, as in ordinal_choquistic."
        )


def warn_of_unread_variables(model: Model) -> None:
    mu = capacity_of(model)
    known = {None, "beta", "intercept", getattr(mu.per, "name", None)}
    arguments = [argument for leaf in model.leaves for argument in getattr(leaf, "arguments", ())]
    scores = [a for a in arguments if any(getattr(leaf, "variable", None) is mu for leaf in a.parts)]
    if unread := {getattr(leaf, "name", None) for score in scores for leaf in score.parts} - known:
        warn(
            f"the formulation's loss also depends on {', '.join(sorted(map(str, unread)))}, which predictions leave "
            "out. They use the capacity, its scale, and variables named beta or intercept."
        )


def any_capacity(model: Model) -> Capacity:
    """For a model whose data say nothing: some capacity that meets its constraints."""
    mu = capacity_of(model)
    result = Model(subject_to=model.constraints if mu.per is None else at_unit_scale(model)).solve()
    if not result.has_solution:
        raise NoSolutionError(f"the constraints {', '.join(result.conflict())} cannot all hold; relax or drop one")
    return result[mu.name]
