"""What the two signomial estimators share."""

import copy
import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from choquet_opt.core.arguments import require_count, require_positive
from choquet_opt.core.arrays import Matrix
from choquet_opt.core.errors import DataError
from choquet_opt.core.status import Status
from choquet_opt.estimators.base import Estimator
from choquet_opt.estimators.columns import Column
from choquet_opt.estimators.held_warnings import warn
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.signomial_path import MAX_BUDGET, Path, Target, Trial, solved
from choquet_opt.estimators.signomial_problem import Problem, Setting, signomial_of
from choquet_opt.estimators.signomial_units import Units, encoded, feature_names, least_spread
from choquet_opt.estimators.solving import Formulation, Solving, report
from choquet_opt.estimators.tables import prediction_table, training_table
from choquet_opt.modeling import Model, Result
from choquet_opt.signomial import ExponentSet, Signomial

MAX_FINAL_ROWS = {"l1": 100_000, "l0": 20_000}
"""Past these, the fit that ends a path is on a sample too: more rows cost minutes or gigabytes, and gain little."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of the front: signomials in the user's units, and how they did on held-out rows."""

    signomials: list[Signomial]
    C: float | None
    score: float
    loss: float
    results: list[Result] = field(default_factory=list)

    @property
    def n_terms(self) -> int:
        return max(f.n_terms for f in self.signomials)

    def to_dict(self) -> dict[str, Any]:
        figures = {name: x if math.isfinite(x) else None for name, x in [("score", self.score), ("loss", self.loss)]}
        return {"signomials": [f.to_dict() for f in self.signomials], "C": self.C, **figures}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Entry":
        score, loss = (math.nan if data[name] is None else data[name] for name in ("score", "loss"))
        return cls([Signomial.from_dict(f) for f in data["signomials"]], data["C"], score, loss)


@dataclass(eq=False, repr=False)
class SignomialEstimator(Estimator):
    """Scales the columns, solves a formulation along a path, and keeps the best formula of each length."""

    penalty: str = "l1"
    C: Any = "auto"
    _: KW_ONLY
    max_terms: int | None = None
    exponents: Any = None
    positive: bool = False
    fit_intercept: bool = True
    cv: Any = 3

    _BUILT_IN: ClassVar[Mapping[str, Callable[..., Model]]]
    _EXPONENTS: ClassVar[ExponentSet]
    _BIG_M: ClassVar[float]

    def _fit(self, X: Any, y: Any, sample_weight: Any, extras: Mapping[str, Any], solving: Solving) -> None:
        self._check_parameters()
        table = training_table(self, X)
        columns = [Column.of(values) for _, values in table.items()]
        names = feature_names(columns)
        rows, target, scale, offset = self._rows(encoded(columns, table), y, sample_weight, extras)
        units = Units.of(rows.X, rows.weights)
        rows = replace(rows, X=units(rows.X))
        problem = self._problem(names, target.parts(rows)[0])
        final, others = self._search(problem, target, rows, solving)
        for result in final.results:
            report(result)
        if self.max_terms is None and final.is_solved and final.n_terms == final.setting.budget == MAX_BUDGET:
            message = f"the formula stopped growing at {MAX_BUDGET} terms. Set max_terms to allow more, or lower C."
            warn(message)

        def entry(trial: Trial) -> Entry:
            found = [
                self._best_known(result, target, part)
                for result, part in zip(trial.results, target.parts(rows), strict=True)
            ]
            signomials = [units.restore(f, names, scale, offset) for f in found]
            C = problem.formulation.fixed.get("C", trial.setting.C)
            loss = trial.loss * self._loss_unit(scale)
            return Entry(signomials, None if C is None else float(C), trial.score, loss, trial.results)

        entries = [entry(trial) for trial in [*sorted(others, key=lambda trial: -trial.loss), final]]
        front = dict(sorted({found.n_terms: found for found in entries}.items()))
        self._layout, self._front, self._chosen = columns, list(front.values()), list(front).index(entries[-1].n_terms)

    @property
    def signomial_(self) -> Any:
        """The formula, in the user's names and units; for more than two classes, one for each label."""
        return self._one_or_each(self._entry.signomials)

    @property
    def result_(self) -> Any:
        """The `Result` behind each signomial, on the scaled data."""
        return self._one_or_each(self._results())

    @property
    def model_(self) -> Any:
        """The `Model` behind each signomial, on the scaled data."""
        return self._one_or_each([result.model for result in self._results()])

    @property
    def C_(self) -> float | None:
        return self._entry.C

    @property
    def n_terms_(self) -> int:
        """Of the longest signomial."""
        return self._entry.n_terms

    @property
    def front_(self) -> pd.DataFrame:
        """The best fit found for each number of terms, with its cross-validated score and loss."""
        chosen = self._entry
        figures = [(entry.n_terms, entry.score, entry.loss, entry.C, entry is chosen) for entry in self._front]
        return pd.DataFrame(figures, columns=["n_terms", "score", "loss", "C", "chosen"])

    def with_terms(self, n_terms: int) -> Self:
        """A fitted copy that predicts with the entry of `front_` that has this many terms. Nothing is solved."""
        sizes = self.front_["n_terms"].tolist()
        if n_terms not in sizes:
            raise DataError(f"the front has formulas of {sizes} terms; take one, or fit with max_terms={n_terms!r}")
        other = copy.copy(self)
        other._chosen = sizes.index(n_terms)
        return other

    def encode(self, X: Any) -> pd.DataFrame:
        """X as the numbers that `signomial_` reads: yes/no as 1/0, ordered levels from 0, and "name=level" as 1/0."""
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._numbers(X), index, feature_names(self._layout))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "columns": [column.to_dict() for column in self._layout],
            "front": [entry.to_dict() for entry in self._front],
            "chosen": self._chosen,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        estimator = super().from_dict(data)
        estimator._layout = [Column.from_dict(column) for column in data["columns"]]
        estimator._front = [Entry.from_dict(entry) for entry in data["front"]]
        estimator._chosen = range(len(estimator._front))[data["chosen"]]
        return estimator

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_chosen")

    @abstractmethod
    def _rows(
        self, X: Matrix, y: Any, sample_weight: Any, extras: Mapping[str, Any]
    ) -> tuple[Rows, Target, float, float]:
        """The training rows, their target, and the scale and offset that take a fitted output to the user's units."""

    def _one_or_each(self, values: list[Any]) -> Any:
        return values[0]

    def _options(self) -> dict[str, Any]:
        """The arguments for the formulation that differ from the defaults."""
        options = {} if self.fit_intercept else {"fit_intercept": False}
        return options | ({} if self.exponents is None else {"exponents": self.exponents})

    @property
    def _entry(self) -> Entry:
        check_is_fitted(self)
        return self._front[self._chosen]

    def _columns(self) -> list[Column]:
        return self._layout

    def _results(self) -> list[Result]:
        if not self._entry.results:
            raise AttributeError("a loaded estimator has no model_ or result_; fit it again to get them")
        return self._entry.results

    def _check_parameters(self) -> None:
        if self.penalty not in ("l1", "l0"):
            raise DataError(f'penalty must be "l1" or "l0", got {self.penalty!r}')
        if not (isinstance(self.C, str) and self.C == "auto"):
            require_positive("C", self.C, ' or "auto"')
        if self.max_terms is not None:
            require_count("max_terms", self.max_terms, otherwise=" or None")
        for name in ("positive", "fit_intercept"):
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise DataError(f"{name} must be True or False, got {value!r}")

    def _problem(self, names: list[str], rows: Rows) -> Problem:
        """A formulation's own default stands, unless it is the one that the built-in formulations spell out."""
        function = self._BUILT_IN[self.penalty] if self.formulation is None else self.formulation
        formulation, options = Formulation(function, self.formulation_params), self._options()
        if twice := formulation.fixed.keys() & {*options, *([] if self.C == "auto" else ["C"])}:
            raise DataError(f"{min(twice)} is set both on the estimator and for the formulation; keep one")
        defaults = {"exponents": self._EXPONENTS, "big_m": self._BIG_M / least_spread(rows.X, rows.weights)}
        defaults = {name: value for name, value in defaults.items() if name not in {*formulation.fixed, *options}}
        for name in filter(formulation.names, list(defaults)):
            own, ours = formulation.default(name, None), defaults.pop(name)
            if own is None or (isinstance(own, ExponentSet) and own == ExponentSet()):
                options[name] = ours
        for_splitter = hasattr(self.cv, "split") and not formulation.names("groups")
        problem = Problem(formulation, names, options, self.positive, self.formulation is None, for_splitter)
        return problem.examined(rows, defaults)

    def _search(self, problem: Problem, target: Target, rows: Rows, solving: Solving) -> tuple[Trial, list[Trial]]:
        """The fit on all rows, and the path's other trials."""
        is_ours = problem.parameters.get("exponents") is self._EXPONENTS
        choices = target.exponent_choices(rows) if is_ours and not problem.counts_terms else None
        if choices:
            problem = problem.over(choices.cautious)
        if (
            is_ours
            and problem.counts_terms
            and not problem.is_pool
            and solving.solver is None
            and solving.pricer is None
        ):
            solving = replace(solving, pricer="swap")  # over one column the set is small, but listing it is slow
        if self.C != "auto" and not problem.takes_C:
            raise DataError(f"the formulation {problem.formulation.name} takes no C; use formulation_params")
        if self.C != "auto" or "C" in problem.formulation.fixed or not (problem.takes_C or problem.counts_terms):
            budget = self.max_terms or (MAX_BUDGET if problem.counts_terms and self.formulation is None else None)
            setting = Setting(None if self.C == "auto" else float(self.C), budget)
            return solved(problem, target, rows, setting, solving), []
        problem = replace(problem, charges_exponents=problem.counts_terms and problem.takes_C)
        path = Path(problem, target, rows, self.cv, solving.share(0.7))
        best = path.along_terms(self.max_terms) if problem.counts_terms else path.along_weights(choices, self.max_terms)
        if path.is_cut_short:
            message = "cross-validation stopped short, so a richer formula may be better. Raise time_limit, or set C."
            warn(message, ConvergenceWarning)
        if len(rows) > (most := MAX_FINAL_ROWS["l0" if problem.counts_terms else "l1"]):
            message = f"the formula is fitted on a random {most:,} of the {len(rows):,} rows. A fixed C uses them all."
            warn(message)
            rows = rows.sample(most, solving.rng())
        final = solved(path.problem, target, rows, best.setting, solving, best.results if best.is_solved else ())
        if best.is_solved and not final.is_solved and solving.deadline.expired:
            final = best
        others = [trial for trial in path.trials if trial.losses is not best.losses]
        return replace(best, results=final.results), others

    def _best_known(self, result: Result, target: Target, part: Rows) -> Signomial:
        """The best constant stands in where time ran out before a point was found, or a built-in model had a term."""
        if result.has_solution:
            found = signomial_of(result)
            if found.n_terms or result.status != Status.LIMIT or self.formulation is not None:
                return found
        return Signomial(np.empty((0, part.X.shape[1])), np.empty(0), target.constant(part) * self.fit_intercept)

    def _loss_unit(self, scale: float) -> float:
        return scale

    def _numbers(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return encoded(self._layout, prediction_table(self, X))

    def _outputs(self, X: Any) -> Matrix:
        numbers = self._numbers(X)
        return np.column_stack([f(numbers) for f in self._entry.signomials])
