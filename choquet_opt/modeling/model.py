"""The declarative model: named objective parts and named constraints."""

import warnings
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cached_property
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from choquet_opt.core.errors import FitWarning, ModelError
from choquet_opt.core.pricer import Pricer
from choquet_opt.core.solver import Solver
from choquet_opt.generation.history import Round
from choquet_opt.generation.options import Generation
from choquet_opt.modeling.blocks import (
    Block,
    ConstraintBlock,
    constraint_block,
    is_constraint,
    leaves_of,
    objective_part,
)
from choquet_opt.modeling.export import printing
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.per_term import TermExpression, TermVariable
from choquet_opt.modeling.unknown import FunctionVariable
from choquet_opt.modeling.variables import Unknown

if TYPE_CHECKING:
    from choquet_opt.modeling.export.cvxpy_problem import CvxpyProblem
    from choquet_opt.modeling.result import Result

TASKS = ("binary", "ordinal", "regression", "ranking")


class Model:
    """Minimise the sum of the objective parts, subject to the constraints. It never changes; edits give new models.

    A part with several entries counts as their sum. `solver` names the solver to prefer when the caller names none.
    `task` tells the command line and study files what y is: "binary", "ordinal", "regression" or "ranking".
    """

    def __init__(
        self,
        minimize: Mapping[str, Any] | None = None,
        subject_to: Mapping[str, Any] | None = None,
        *,
        name: str = "model",
        solver: str | None = None,
        task: str | None = None,
    ) -> None:
        if task is not None and task not in TASKS:
            raise ModelError(f"task must be one of {', '.join(map(repr, TASKS))}, got {task!r}")
        for argument, blocks in (("minimize", minimize), ("subject_to", subject_to)):
            if blocks is not None and not isinstance(blocks, Mapping):
                raise ModelError(f"{argument} must map names to blocks, as in {argument}={{'name': ...}}")
        self._objective = {str(key): objective_part(key, part) for key, part in (minimize or {}).items()}
        self._constraints = {str(key): constraint_block(key, block) for key, block in (subject_to or {}).items()}
        self._name, self._solver, self._task = name, solver, task
        if repeated := self._objective.keys() & self._constraints.keys():
            raise ModelError(f"{min(repeated)!r} names both an objective part and a constraint; rename one")
        self._variables = self._variables_by_name()

    @property
    def name(self) -> str:
        return self._name

    @property
    def solver(self) -> str | None:
        return self._solver

    @property
    def task(self) -> str | None:
        return self._task

    @property
    def objective(self) -> Mapping[str, Expression]:
        return MappingProxyType(self._objective)

    @property
    def constraints(self) -> Mapping[str, ConstraintBlock]:
        return MappingProxyType(self._constraints)

    @property
    def blocks(self) -> Mapping[str, Block]:
        return {**self._objective, **self._constraints}

    @property
    def variables(self) -> Mapping[str, Any]:
        return MappingProxyType(self._variables)

    @property
    def functions(self) -> list[FunctionVariable]:
        return [variable for variable in self._variables.values() if isinstance(variable, FunctionVariable)]

    @cached_property
    def leaves(self) -> tuple[Leaf | TermVariable, ...]:
        found = dict.fromkeys(leaf for block in self.blocks.values() for leaf in leaves_of(block))
        scales = [per.leaf for leaf in found if (per := getattr(leaf.owner, "per", None)) is not None]
        return tuple(found | dict.fromkeys(scales))

    def __getitem__(self, name: str) -> Any:
        """The variable of that name or, failing that, the block."""
        everything = {**self.blocks, **self._variables}
        self._require([name], everything, "variable or block")
        return everything[name]

    def add(self, /, **blocks: Any) -> "Model":
        """A model with further blocks: an expression joins the objective, and anything else is a constraint."""
        if taken := blocks.keys() & self.blocks.keys():
            raise ModelError(f"the model already has a block {min(taken)!r}; use replace, or another name")
        return self._rebuilt({**self.blocks, **blocks})

    def drop(self, *names: str) -> "Model":
        """A model without these blocks."""
        self._require(names, self.blocks, "block")
        return self._rebuilt({name: block for name, block in self.blocks.items() if name not in names})

    def replace(self, /, **blocks: Any) -> "Model":
        """A model with these blocks in place of those of the same names."""
        self._require(blocks, self.blocks, "block")
        return self._rebuilt({**self.blocks, **blocks})

    def solve(
        self,
        solver: str | Solver | None = None,
        *,
        pricer: str | Pricer | None = None,
        generation: Generation | None = None,
        time_limit: float | None = None,
        tol: float | None = None,
        seed: int = 0,
        verbose: bool = False,
        callback: Callable[[Round], object] | None = None,
        start: "Result | None" = None,
    ) -> "Result":
        """Solve the model, and recheck the answer against it.

        Args:
            solver: A name or an object. By default, the best installed solver that can handle the model.
            pricer: A name or an object that finds terms to add. By default, the family's own choice.
            generation: Stabiliser, columns per round, initial columns and column dropping.
            time_limit: Seconds for the whole solve.
            tol: The relative gap to stop at: by default 1e-6, or what the solver and the pricer can afford.
            seed: For every random choice.
            verbose: Print a line for each round.
            callback: Called with each `Round`. Return `True` to stop.
            start: An earlier result, of this model or a similar one, whose terms and basis are reused.
        """
        from choquet_opt.modeling.solve import solve

        result = solve(self, solver, pricer, generation, time_limit, tol, seed, verbose, callback, start)
        for note in result.verdict.warnings:
            warnings.warn(note, FitWarning, stacklevel=2)
        return result

    def conflict(self, **options: Any) -> list[str]:
        """Names of constraints that cannot all hold, though any but one of them can. Empty if the model is feasible."""
        from choquet_opt.modeling.conflict import minimal_conflict

        return minimal_conflict(self, options)

    def to_cvxpy(self) -> "CvxpyProblem":
        """The model as a cvxpy problem with every term listed. `problem["mu"]` and the like give its variables."""
        from choquet_opt.modeling.export.cvxpy_problem import CvxpyProblem

        return CvxpyProblem(self)

    def write(self, path: str | PathLike[str]) -> None:
        """Write a linear or mixed-integer model, with every term listed, to an `.lp` or `.mps` file."""
        from choquet_opt.modeling.export.model_files import write

        write(self, path)

    def to_latex(self) -> str:
        """The formulation as an `aligned` environment."""
        return printing.as_latex(self)

    def __repr__(self) -> str:
        return printing.as_text(self)

    def _repr_latex_(self) -> str:
        return f"$${self.to_latex()}$$"

    def _rebuilt(self, blocks: Mapping[str, Any]) -> "Model":
        objective = {name: block for name, block in blocks.items() if not is_constraint(block)}
        constraints = {name: block for name, block in blocks.items() if is_constraint(block)}
        return Model(objective, constraints, name=self._name, solver=self._solver, task=self._task)

    def _variables_by_name(self) -> dict[str, Any]:
        owners: dict[str, Any] = {}
        for leaf in self.leaves:
            named: list[Any] = [leaf] if isinstance(leaf, Unknown) or getattr(leaf, "kind", None) == "binary" else []
            for owner in [*named, *([leaf.variable] if hasattr(leaf, "variable") else [])]:
                if owners.setdefault(owner.name, owner) is not owner:
                    raise ModelError(
                        f"two different variables are named {owner.name!r}. "
                        f"Use model[{owner.name!r}] to reach the model's own, or give the new one another name."
                    )
        return {name: _as_expression(owner) for name, owner in owners.items()}

    @staticmethod
    def _require(names: Any, known: Mapping[str, Any], kind: str) -> None:
        for name in names:
            if name not in known:
                hint = "".join(f" Did you mean {match!r}?" for match in get_close_matches(str(name), known, n=1))
                raise ModelError(f"the model has no {kind} {name!r}; it has {', '.join(known)}.{hint}")


def _as_expression(owner: Any) -> Any:
    if isinstance(owner, TermVariable):
        return TermExpression.of_leaf(owner)
    return owner.declaration if isinstance(owner, Unknown) else owner
