"""What the loop needs of a restricted master. The modeling layer provides it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from choquet_opt.core.arrays import Terms, Vector
from choquet_opt.core.pricer import PricingProblem
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Solution


@dataclass(frozen=True, eq=False)
class Duals:
    """Multipliers of the rows, and of the curves' arguments."""

    rows: Vector
    slopes: tuple[Vector, ...]

    @classmethod
    def of(cls, program: Program, solution: Solution) -> "Duals":
        assert solution.x is not None and solution.duals is not None
        rows = program.signed(solution.duals)
        return cls(rows, program.slopes(solution.x, rows) if solution.slopes is None else solution.slopes)

    def flat(self) -> Vector:
        return np.concatenate([self.rows, *self.slopes])

    def unflatten(self, program: Program, flat: Vector) -> "Duals":
        rows, *slopes = np.split(flat, np.cumsum([len(self.rows), *map(len, self.slopes)])[:-1])
        return Duals(program.signed(rows), tuple(slopes))


class Master(Protocol):
    """The model over the terms and rows listed so far. Changing it gives a new master.

    Sequences run over the families that are being priced.
    """

    @property
    def program(self) -> Program: ...

    @property
    def term_count(self) -> int: ...

    def pricing_problems(self, x: Vector, duals: Duals, *, feasibility: bool = False) -> list[PricingProblem]:
        """With `feasibility`, the objective plays no part in the prices."""

    def bound(self, x: Vector, duals: Duals, problems: Sequence[PricingProblem], prices: Sequence[float]) -> float:
        """A bound over the whole families, given proved bounds on the prices of their unlisted terms."""

    def terms_among(self, columns: NDArray[np.bool_]) -> list[NDArray[np.bool_]]:
        """For each listed term, whether one of its columns is marked."""

    def using_unlisted_terms(self) -> Program | None:
        """For an integer master, a relaxation of the points that use a term outside it, if one is known."""

    def with_terms(self, terms: Sequence[Terms], leaving: Sequence[Terms] | None = None) -> Self:
        """With `terms` in place of those `leaving`. The same object if no term arrives."""

    def with_violated_rows(self, x: Vector) -> Self:
        """The same object if no separator finds a new violated row."""
