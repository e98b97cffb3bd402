"""The models of one signomial fit: a formulation at some C, on some rows, within a budget of terms."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from choquet_opt.core.arrays import Terms, Vector
from choquet_opt.core.errors import ModelError
from choquet_opt.core.term_data import TermData
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.solving import Formulation, Solving
from choquet_opt.modeling import Binary, Model, Result
from choquet_opt.modeling.per_term import TermVariable
from choquet_opt.signomial import ExponentSet, Signomial, SignomialVariable

Exponents = ExponentSet | Callable[[Rows], ExponentSet]
"""A set, or a function that makes one from the rows that are fitted, so that no held-out row has a say."""
_HEADROOM = 10.0
"""When an L1 fit is cut to a budget, a weight may grow to this multiple of the sum of them all."""


def _count_odd(terms: Terms) -> Vector:
    quarters, thirds = (np.abs(parts * terms - np.rint(parts * terms)) < 1e-9 for parts in (4, 3))
    return np.count_nonzero(~(quarters | thirds), axis=1)


_ODD_EXPONENTS = TermData(_count_odd, 0.0, math.inf, "odd_exponents")


class Setting(NamedTuple):
    """`C` is `None` for a formulation that sets its own."""

    C: float | None
    budget: int | None


@dataclass(frozen=True)
class Problem:
    """`parameters` go to the formulation, with C. `merges` says whether it may see equal rows as one.

    With `charges_exponents`, each nonzero exponent of a term that a binary switches on costs 1, as the term does,
    and one that is not a multiple of 1/4 or 1/3 costs 2.
    """

    formulation: Formulation
    names: Sequence[str]
    parameters: Mapping[str, Any]
    positive: bool
    merges: bool
    withholds_groups: bool
    """The extra named `groups` is meant for the splitter alone."""
    takes_C: bool = False
    counts_terms: bool = False
    is_pool: bool = False
    charges_exponents: bool = False

    def examined(self, rows: Rows, spare: Mapping[str, Any]) -> "Problem":
        """With `takes_C`, `counts_terms` and `is_pool` read off a model.

        A signature with **parameters does not say what it passes them on to, so that is found by calling it: with C,
        with the `spare` parameters too, and with neither.
        """
        formulation = self.formulation
        candidates = [replace(self, takes_C=formulation.accepts("C"))]
        if formulation.accepts("**"):
            candidates.append(replace(candidates[0], parameters={**self.parameters, **spare}))
            candidates += [] if formulation.names("C") else [self]
        failures = []
        for problem in candidates:
            try:
                model = problem._build(rows, 1.0 if problem.takes_C and "C" not in formulation.fixed else None)
            except TypeError as failure:
                failures.append(failure)
            else:
                return replace(problem, counts_terms=switches(model) is not None, is_pool=unknown_of(model).is_pool)
        raise failures[0]

    def over(self, exponents: Exponents) -> "Problem":
        return replace(self, parameters={**self.parameters, "exponents": exponents})

    def solve(self, rows: Rows, setting: Setting, solving: Solving, start: Result | None) -> Result:
        """A model with binaries takes the budget as a row. Any other is solved first, and cut down if need be."""
        rows = rows.merged() if self.merges and not rows.extras else rows
        model = self._build(rows, setting.C)
        if setting.budget is not None and (used := switches(model)) is not None:
            if self.charges_exponents:
                model = model.add(exponent_costs=((unknown_of(model).n_features + _ODD_EXPONENTS) * used).sum())
            return solving.solve(model.add(at_most_max_terms=used.sum() <= setting.budget), start)
        result = solving.solve(model, start)
        if setting.budget is None or not result.has_solution or signomial_of(result).n_terms <= setting.budget:
            return result
        return solving.solve(self._cut(rows, setting, result))

    def _build(self, rows: Rows, C: float | None, **changes: Any) -> Model:
        parameters = {**self.parameters, **({} if C is None else {"C": C}), **changes}
        if callable(parameters.get("exponents")):
            parameters["exponents"] = parameters["exponents"](rows)
        if self.withholds_groups:
            rows = replace(rows, extras={name: extra for name, extra in rows.extras.items() if name != "groups"})
        model = self.formulation.build(rows, self.names, **parameters)
        f = unknown_of(model)
        return model.add(positive_weights=f.weights >= 0) if self.positive else model

    def _cut(self, rows: Rows, setting: Setting, result: Result) -> Model:
        """The same model, with binaries that keep the best few of the result's terms."""
        found = signomial_of(result)
        pool = {"exponents": found.exponents} if self.formulation.names("exponents") else {}
        model = self._build(rows, setting.C, **pool)
        weights = unknown_of(model).weights
        kept = Binary("kept", like=weights)
        limits = {
            "only_kept": abs(weights) <= _HEADROOM * float(np.abs(found.weights).sum()) * kept,
            "at_most_max_terms": kept.sum() <= setting.budget,
        }
        return Model(model.objective, {**model.constraints, **limits}, name=model.name, solver="search")


def unknown_of(model: Model) -> SignomialVariable:
    found = [function for function in model.functions if isinstance(function, SignomialVariable)]
    if len(found) != 1:
        raise ModelError(f"the formulation must have exactly one SignomialVariable, and has {len(found)}")
    return found[0]


def signomial_of(result: Result) -> Signomial:
    return result[unknown_of(result.model).name]


def switches(model: Model) -> Any:
    """The model's binaries that have one entry per term, or `None`."""
    names = [leaf.name for leaf in model.leaves if isinstance(leaf, TermVariable) and leaf.kind == "binary"]
    return model[names[0]] if names else None
