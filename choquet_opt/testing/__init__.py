"""Conformance suites for your own solver or pricer. Each raises `AssertionError` with every fault that it found."""

from choquet_opt.testing.pricers import check_pricer
from choquet_opt.testing.solvers import check_solver

__all__ = ["check_pricer", "check_solver"]
