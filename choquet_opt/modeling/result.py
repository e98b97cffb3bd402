"""What a solve gives back."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.core.arrays import Terms, Vector
from choquet_opt.core.errors import ModelError, NoSolutionError
from choquet_opt.core.family import distinct
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.generation.loop import Outcome
from choquet_opt.modeling.blocks import leaves_of
from choquet_opt.modeling.checks.recheck import Verdict
from choquet_opt.modeling.compiler.master import RestrictedMaster
from choquet_opt.modeling.constraints import Constraint
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.per_term import TermConstraint, TermExpression
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.units import objective_unit
from choquet_opt.modeling.unknown import FunctionVariable

if TYPE_CHECKING:
    import pandas as pd

    from choquet_opt.modeling.model import Model

BINDING = 1e-6


class Result:
    """The answer to `Model.solve`. `result[name]` is the value of a variable or of an objective part.

    Attributes:
        status: What was proved; see `Status`.
        objective: Recomputed from the returned point; NaN without one.
        bound: A lower bound on the optimum of the declared model; −inf if none is known.
        violation: The worst relative violation that the recheck found.
        message: Why the solve stopped short, and anything else worth knowing.
        claimed: The status that the solver itself gave its last program.
        timings: Seconds spent on compile, master, pricing and recheck, and in total.
    """

    def __init__(
        self,
        model: "Model",
        verdict: Verdict,
        outcome: Outcome[RestrictedMaster],
        solver: str,
        pricer: str | None,
        tol: float,
        timings: dict[str, float],
    ) -> None:
        self.model, self.verdict, self.outcome = model, verdict, outcome
        self.solver, self.pricer, self.tol, self.timings = solver, pricer, tol, timings
        self.status, self.objective, self.bound = verdict.status, verdict.objective, verdict.bound
        self.violation, self.message = verdict.violation, verdict.message
        self.claimed, self.iterations = outcome.claimed, outcome.iterations

    @property
    def gap(self) -> float:
        """(objective − bound) / max(`unit`, |objective|)."""
        return relative_gap(self.objective, self.bound, self.unit)

    @cached_property
    def unit(self) -> float:
        """One or, beside a small objective, the cost of predicting nothing if that is under 0.1."""
        return objective_unit(self.outcome.master, self.objective)

    @property
    def has_solution(self) -> bool:
        return self.verdict.point is not None

    def __getitem__(self, name: str) -> Any:
        target = self.model[name]
        if isinstance(target, FunctionVariable):
            point = self._point(target)
            return target.finish(point.function(target), point)
        if not isinstance(target, Expression | TermExpression):
            raise ModelError(f"{name!r} is a constraint; see result.duals and result.slacks")
        return self.value(target if name in self.model.variables else target.sum())

    def value(self, expression: Expression | TermExpression) -> Any:
        """Any expression in the model's variables, at the solution. Per-term values follow `result.terms`."""
        point = self._point(expression)
        return expression.evaluate(point) if isinstance(expression, TermExpression) else point.value(expression)

    @property
    def terms(self) -> Terms:
        """The terms of the last master, used or not."""
        return self._point(None).terms[self._only_function()]

    @property
    def columns(self) -> Terms:
        """Every term that was ever in the master, in order of arrival."""
        generated = {layout.variable: batches for layout, batches in self.outcome.master.generated.items()}
        terms = np.concatenate(generated[self._only_function()])
        return distinct(terms)

    @property
    def duals(self) -> Mapping[str, Any]:
        """By constraint name, d(objective) / d(right-hand side)."""
        master = self.outcome.master
        with_rows = (
            {g.block for g, _ in master.groups if g.side} | {name for name, _ in master.term_rows} | {*master.lazy}
        )
        usable = self.has_solution and self.outcome.solution.duals is not None and not master.program.integer.any()
        return _ByName([name for name in self.model.constraints if usable and name in with_rows], self._dual)

    @property
    def slacks(self) -> Mapping[str, Any]:
        """By constraint name, how far each entry is from its limit."""
        names = [
            name for name, block in self.model.constraints.items() if isinstance(block, Constraint | TermConstraint)
        ]
        return _ByName(names if self.has_solution else [], self._slack)

    def binding(self) -> "pd.DataFrame":
        """For each comparison: its rows, how many bind, its least slack and its largest dual."""
        import pandas as pd

        self._point(None)
        rows, duals = {}, self.duals
        for name, values in self.slacks.items():
            slack = np.atleast_1d(values)
            scale = max((side.scale for side in getattr(self.model.constraints[name], "sides", ())), default=1.0)
            dual = np.atleast_1d(duals[name]) if name in duals else np.array([np.nan])
            rows[name] = {
                "rows": len(slack),
                "binding": int(np.sum(slack <= max(BINDING, self.tol) * scale)),
                "least_slack": slack.min(initial=np.inf),
                "largest_dual": dual[np.argmax(np.abs(dual))] if len(dual) else np.nan,
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("constraint")

    @property
    def history(self) -> "pd.DataFrame":
        """One row per round of generation. The last optimality row holds the final bound."""
        import pandas as pd

        frame = pd.DataFrame([asdict(record) for record in self.outcome.history]).drop(columns="problems")
        frame.loc[frame.index[-1], "bound"] = self.bound
        return frame

    def range(self, expression: Expression, slack: float = 0.0, **options: Any) -> Any:
        """The least and greatest value of a linear expression among solutions within `slack` of this objective.

        `slack` is relative. A vector gives two arrays. `options` go to `Model.solve`.
        """
        from choquet_opt.modeling.ranging import value_range

        self._point(expression)
        return value_range(self, expression, slack, options)

    def conflict(self, **options: Any) -> list[str]:
        """For an infeasible model, a minimal set of named constraints that cannot all hold."""
        return self.model.conflict(**options)

    def summary(self) -> str:
        text = f"{self.status}"
        if self.has_solution:
            proof = f"gap {self.gap:.1e}" if math.isfinite(self.gap) else "no bound"
            text += f" at {self.objective:.7g} ({proof})"
        text += f" by {self.solver}" + f" + {self.pricer}" * bool(self.pricer) + f" in {self.timings['total']:.3g} s"
        unproved = self.status == Status.CONVERGED and self.pricer and not math.isfinite(self.gap)
        notes = [f"{self.pricer} found no better term"] * bool(unproved) + [self.message]
        return ": ".join(filter(None, [text, "; ".join(filter(None, notes))]))

    def __repr__(self) -> str:
        return f"<Result: {self.summary()}>"

    def __getstate__(self) -> dict[str, Any]:
        outcome = replace(self.outcome, solution=replace(self.outcome.solution, memory=None))
        return {**self.__dict__, "outcome": outcome}

    def _point(self, subject: Any) -> Point:
        point = self.verdict.point
        if point is None:
            raise NoSolutionError(f"there is no solution to read, as the status is '{self.status}': {self.message}")
        if isinstance(subject, Expression | TermExpression):
            self._refuse_foreign(subject, point)
        if (per := getattr(subject, "per", None)) is not None and point.scale(per) == 0:
            name = getattr(subject, "name", subject)
            raise NoSolutionError(
                f"{name} is undefined because {per.name} is 0: there is no signal, or too much penalty"
            )
        return point

    def _refuse_foreign(self, expression: Expression | TermExpression, point: Point) -> None:
        for leaf in leaves_of(expression):
            owner: Any = leaf if getattr(leaf, "kind", None) == "binary" else leaf.owner
            if hasattr(owner, "name") and owner not in point.values and owner not in point.functions:
                raise ModelError(
                    f"{owner.name!r} in {expression} is not a variable of this result's model; "
                    f"build the expression from result.model[{owner.name!r}]"
                )

    def _only_function(self) -> FunctionVariable:
        if len(self.model.functions) != 1:
            raise ModelError(f"this needs a model with one unknown function, and it has {len(self.model.functions)}")
        return self.model.functions[0]

    def _constraint(self, name: str) -> Any:
        if name not in self.model.constraints:
            raise NoSolutionError(f"the model has no constraint {name!r}; it has {', '.join(self.model.constraints)}")
        return self.model.constraints[name]

    def _slack(self, name: str) -> Vector:
        block = self._constraint(name)
        if not isinstance(block, Constraint | TermConstraint):
            raise NoSolutionError(f"{name!r} is a shape or a separator, and has no slack")
        return block.slack(self._point(None))

    def _dual(self, name: str) -> Vector:
        block, point = self._constraint(name), self._point(None)
        master, duals = self.outcome.master, self.outcome.solution.duals
        if duals is None or master.program.integer.any():
            raise NoSolutionError(f"there are no duals: the model has integers, or {self.solver} gave none")
        if name not in self.duals:
            raise NoSolutionError(f"{name!r} has no duals: the choice of terms and their bounds absorbs it")
        duals = duals * master.unit
        pieces = [
            (group.side, group.factor * point.scale(group.expression.per) * duals[rows])
            for group, rows in master.groups
            if group.block == name and group.side is not None
        ]
        if isinstance(block, Constraint):
            total = np.zeros(block.size)
            for side, values in pieces:
                total[side.entries] += values
            return total
        per_term = [duals[rows] for block_name, rows in master.term_rows if block_name == name]
        return np.concatenate([np.zeros(0), *(values for _, values in pieces), *per_term])


class _ByName(Mapping[str, Any]):
    """Values computed on request, so that asking for one that does not exist can say why."""

    def __init__(self, names: list[str], compute: Callable[[str], Vector]) -> None:
        self._names, self._compute = names, compute

    def __getitem__(self, name: str) -> Any:
        values = self._compute(name)
        return float(values[0]) if len(values) == 1 else values

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        with np.printoptions(threshold=8, precision=5):
            return repr(dict(self))
