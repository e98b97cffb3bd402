"""Signomials, their exponent sets, and the unknown signomial of a model."""

from choquet_opt.signomial.exponents import ExponentSet
from choquet_opt.signomial.signomial import Signomial
from choquet_opt.signomial.variable import SignomialVariable

__all__ = ["ExponentSet", "Signomial", "SignomialVariable"]
