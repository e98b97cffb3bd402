"""The project's own solver for smooth losses under linear constraints."""

from choquet_opt.solvers.newton.solver import Newton

__all__ = ["Newton"]
