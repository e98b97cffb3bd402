"""Local search for programs in which binaries switch a few of many weights on."""

from choquet_opt.solvers.search.solver import Search

__all__ = ["Search"]
