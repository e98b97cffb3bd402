"""The models of one signomial fit: a formulation at some C, on some rows, within a budget of terms."""

import math
from collections.abc import Mapping, Sequence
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
from choquet_opt.signomial import Signomial, SignomialVariable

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
    charges_exponents: bool = False
    withheld: tuple[str, ...] = ()
    """Extras that are meant for the splitter alone."""

    def solve(self, rows: Rows, setting: Setting, solving: Solving, start: Result | None) -> Result:
        """A model with binaries takes the budget as a row. Any other is solved first, and cut down if need be."""
        rows = rows.merged() if self.merges and not rows.extras else rows
        model = self._build(rows, setting.C)
        if setting.budget is not None and (used := switches(model)) is not None:
            if self.charges_exponents:
                model = model.add(exponent_costs=((unknown_of(model).n_features + _ODD_EXPONENTS) * used).sum())
            return solving.solve(model.add(max_terms=used.sum() <= setting.budget), start)
        result = solving.solve(model, start)
        if setting.budget is None or not result.has_solution or signomial_of(result).n_terms <= setting.budget:
            return result
        return solving.solve(self._cut(rows, setting, result))

    def counts_terms(self, rows: Rows, C: float | None) -> bool:
        return switches(self._build(rows, C)) is not None

    def _build(self, rows: Rows, C: float | None, **changes: Any) -> Model:
        parameters = {**self.parameters, **({} if C is None else {"C": C}), **changes}
        rows = replace(rows, extras={name: extra for name, extra in rows.extras.items() if name not in self.withheld})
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
            "max_terms": kept.sum() <= setting.budget,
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
