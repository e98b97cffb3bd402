"""Checks on numeric arguments."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from choquet_opt.core.errors import DataError


def require_count(name: str, value: Any, least: int = 1, otherwise: str = "") -> None:
    """`otherwise` names what else the caller takes, as in " or None"."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and int(value) >= least):
        raise DataError(f"{name} must be a whole number of at least {least}{otherwise}, got {value!r}")


def require_positive(name: str, value: Any, otherwise: str = "") -> None:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise DataError(f"{name} must be a finite positive number{otherwise}, got {value!r}")


def floats(values: Any, complaint: str, copy: bool | None = True) -> np.ndarray:
    """An array of floats, or a `DataError` that gives the complaint and numpy's reason."""
    try:
        return np.array(values, dtype=float, copy=copy)
    except (TypeError, ValueError) as error:
        raise DataError(f"{complaint} ({error})") from None
