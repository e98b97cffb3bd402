"""Checks what users give to `Capacity`'s constructors, and puts it in a form."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.criteria import Criteria
from choquet_opt.capacity.envelope import Envelope
from choquet_opt.capacity.form import Form
from choquet_opt.capacity.masses import Masses
from choquet_opt.capacity.symmetric import Symmetric
from choquet_opt.capacity.table import Table
from choquet_opt.core.arguments import floats
from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.errors import DataError


def from_values(values: Any, names: Any, order: str) -> tuple[Form, Criteria]:
    if order not in ("size", "binary"):
        raise DataError(f"order is {order!r}. It must be 'size' or 'binary'.")
    if isinstance(values, Mapping) or (isinstance(values, pd.Series) and values.index.dtype == object):
        criteria = _criteria_in(values.keys(), names)
        subsets, numbers = _by_coalition(values, criteria, "values")
        if len(numbers) != 2**criteria.m - 1:
            raise DataError(
                f"values has {len(numbers)} nonempty coalitions, and {criteria.m} criteria have {2**criteria.m - 1}. "
                "Give them all, or use Capacity.from_moebius."
            )
    else:
        numbers = _numbers(values, "values")
        m = len(numbers).bit_length() - 1
        if len(numbers) < 2 or len(numbers) != 2**m or numbers[0] != 0:
            raise DataError(
                f"values has {len(numbers)} entries. It needs 2^m, starting with 0 for the empty coalition."
            )
        criteria = _criteria(names, m)
        if order == "binary":
            return Table(numbers), criteria
        subsets = sets.all_subsets(m, range(m + 1))
    table = np.zeros(2**criteria.m)
    table[sets.masks_of(subsets)] = numbers
    return Table(table), criteria


def from_moebius(masses: Any, names: Any) -> tuple[Form, Criteria]:
    if not isinstance(masses, Mapping | pd.Series):
        raise DataError("masses must map coalitions to numbers, as in {('a',): 0.4, ('a', 'b'): 0.6}.")
    criteria = _criteria_in(masses.keys(), names)
    return Masses.summed(criteria.m, *_by_coalition(masses, criteria, "masses")), criteria


def from_shapley(shapley: Any, interactions: Any, names: Any) -> tuple[Form, Criteria]:
    """m(S) = Σ B(|T ∖ S|) · I(T) over T ⊇ S, with B the Bernoulli numbers."""
    if isinstance(shapley, Mapping | pd.Series):
        criteria = _criteria_in(shapley.keys(), names)
        indices = dict(shapley.items())
    else:
        indices = dict(enumerate(_numbers(shapley, "The weights or Shapley values")))
        criteria = _criteria(names, len(indices))
    if isinstance(interactions, Mapping | pd.Series):
        pairs = list(interactions.items())
    else:
        pairs = [] if interactions is None else _pairs(interactions, criteria)
    subsets, numbers = _by_coalition([*indices.items(), *pairs], criteria, "The indices")
    return Masses(criteria.m, subsets, numbers).spread(lambda size, extra: float(_bernoulli(extra))), criteria


def from_owa(weights: Any, names: Any) -> tuple[Form, Criteria]:
    numbers = _numbers(weights, "weights")
    return Symmetric(np.concatenate([[0.0], np.cumsum(numbers)])), _criteria(names, len(numbers))


def from_dict(data: Mapping[str, Any]) -> tuple[Form, Criteria]:
    try:
        form, names, values = data["form"], data["criteria"], _numbers(data["values"], "values")
        criteria = _criteria(names, names if isinstance(names, int) else len(names))
        if form == "values":
            return from_values(values, names, "binary")
        if form == "symmetric" and len(values) == criteria.m + 1 and values[0] == 0:
            return Symmetric(values), criteria
        if form == "moebius":
            entries = list(zip(data["coalitions"], values, strict=True))
            return Masses(criteria.m, *_by_coalition(entries, criteria, "values")), criteria
        if form == "envelope":
            members = sets.members_of(sets.pad([criteria.coalition(row) for row in data["coalitions"]]), criteria.m)
            ends = values[~members.any(axis=1)].tolist() + values[members.all(axis=1)].tolist()
            if ends == [0.0, values.max()] and values.min() == 0:
                return Envelope(criteria.m, sets.words_of(members), values), criteria
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise DataError(f"This is not a capacity as Capacity.to_dict writes one: {error!r}.") from error
    raise DataError(f"This is not a capacity as Capacity.to_dict writes one: its values do not fit the form {form!r}.")


def _numbers(values: Any, argument: str) -> Vector:
    numbers = floats(values, f"{argument} must be a list of numbers")
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise DataError(f"{argument} must be a flat list of finite numbers.")
    return numbers


def _criteria(names: Any, m: int) -> Criteria:
    if isinstance(names, Integral) and names != m:
        raise DataError(f"criteria is {names}, but the numbers given are for {m} criteria.")
    return Criteria.of(None if isinstance(names, Integral) else names, m)


def _criteria_in(keys: Iterable[Any], names: Any) -> Criteria:
    """The criteria as given, or else those that the keys mention, in order of appearance."""
    if names is not None:
        return _criteria(names, int(names) if isinstance(names, Integral) else len(names))
    seen: dict[Any, None] = {}
    for key in keys:
        members = [key] if isinstance(key, str | Integral) else sorted(key) if isinstance(key, frozenset) else key
        seen.update(dict.fromkeys(members))
    if all(isinstance(name, Integral) for name in seen):
        return Criteria.of(None, 1 + int(max(seen, default=-1)))
    return Criteria.of(seen, len(seen))


def _by_coalition(entries: Any, criteria: Criteria, argument: str) -> tuple[Indices, Vector]:
    numbers: dict[tuple[int, ...], float] = {}
    for key, number in entries if isinstance(entries, list) else entries.items():
        coalition = criteria.coalition(key)
        if coalition in numbers:
            raise DataError(f"{argument}: the coalition {key!r} is given twice. Give it once.")
        numbers[coalition] = number
    if numbers.pop((), 0) != 0:
        raise DataError(f"{argument}: the empty coalition must have 0.")
    return sets.pad(list(numbers)), _numbers(list(numbers.values()), argument)


def _pairs(interactions: Any, criteria: Criteria) -> list[tuple[Any, float]]:
    if isinstance(interactions, pd.DataFrame) and criteria.names is not None:
        interactions = interactions.rename(index=str).reindex(list(criteria.names))
    matrix = criteria.points(interactions, "interactions")
    if len(matrix) != criteria.m or not np.allclose(matrix, matrix.T, rtol=0, atol=1e-12):
        raise DataError(f"interactions must be a symmetric {criteria.m} by {criteria.m} matrix, or a mapping.")
    return [((i, j), matrix[i, j]) for i, j in np.argwhere(np.triu(matrix, 1)).tolist()]


@cache
def _bernoulli(n: int) -> Fraction:
    return (
        Fraction(1) if n == 0 else -sum((math.comb(n + 1, k) * _bernoulli(k) for k in range(n)), Fraction()) / (n + 1)
    )
