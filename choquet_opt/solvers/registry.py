"""Solvers by name, and the choice of one for a model."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.solver import Needs, Solver

CLASSES = ("Cvxpy", "Highs", "Newton", "Pulp", "Scip", "Search")
"""Each is in the module of its name."""


class _Entry(NamedTuple):
    class_name: str
    arguments: tuple[str, ...]
    package: str


_BUILT_IN = {  # in order of preference
    "highs": _Entry("Highs", (), "highspy"),
    "newton": _Entry("Newton", (), "scipy"),
    "clarabel": _Entry("Cvxpy", ("CLARABEL",), "clarabel"),
    "ecos": _Entry("Cvxpy", ("ECOS",), "ecos"),
    "scs": _Entry("Cvxpy", ("SCS",), "scs"),
    "scip": _Entry("Scip", (), "pyscipopt"),
    "cbc": _Entry("Pulp", ("CBC",), "pulp"),
    "search": _Entry("Search", (), "highspy"),
}
_INTERFACES = {"cvxpy": "Cvxpy", "pulp": "Pulp"}


@cache
def solver_class(name: str) -> Any:
    return getattr(import_module(f"{__package__}.{name.lower()}"), name)


@cache
def _is_installed(name: str) -> bool:
    return find_spec(_BUILT_IN[name].package) is not None


def available(*, interfaces: bool = False) -> list[str]:
    """The installed solvers, best first.

    `interfaces=True` adds every other "cvxpy:NAME" and "pulp:NAME", at the cost of importing cvxpy and PuLP.
    """
    names = [name for name in _BUILT_IN if _is_installed(name)]
    if interfaces:
        for class_name in _INTERFACES.values():
            interface = solver_class(class_name)
            names += [name for native in interface.installed() if (name := interface(native).name) not in _BUILT_IN]
    return names


def not_installed() -> dict[str, str]:
    """The package that each absent solver needs."""
    return {name: entry.package for name, entry in _BUILT_IN.items() if not _is_installed(name)}


def is_known(name: str) -> bool:
    """Whether this is the name of a solver, installed or not."""
    interface, colon, _ = name.lower().partition(":")
    return name.lower() in _BUILT_IN or bool(colon and interface in _INTERFACES)


def get(solver: str | Solver, /, **options: Any) -> Solver:
    """The solver with this name, in any case, and these native options. A solver object is returned as it is."""
    if not isinstance(solver, str):
        if isinstance(solver, type):
            raise UnsupportedModelError(f"solver must be an object, not a class: pass {solver.__name__}(...).")
        if not isinstance(solver, Solver):
            raise UnsupportedModelError(
                f"solver must be a name or an object with `name`, `capabilities` and `solve`, not {solver!r}.\n"
                f"Installed solvers: {', '.join(available())}."
            )
        return solver
    name = solver.lower()
    interface, colon, native = name.partition(":")
    if colon and interface in _INTERFACES:
        return solver_class(_INTERFACES[interface])(native, **options)
    if name not in _BUILT_IN:
        raise UnsupportedModelError(
            f"solver {solver!r} is unknown.\n"
            f"Installed solvers: {', '.join(available())}; reach any other as 'cvxpy:NAME' or 'pulp:NAME'."
        )
    entry = _BUILT_IN[name]
    if not _is_installed(name):
        raise UnsupportedModelError(
            f"solver {solver!r} is not installed: run `pip install {entry.package}`.\n"
            f"Installed solvers: {', '.join(available())}."
        )
    return solver_class(entry.class_name)(*entry.arguments, **options)


def choose(choice: str | Solver | None, needs: Needs, prefer: str | None = None) -> Solver:
    """The chosen solver, refused if it is incapable. Without a choice: `prefer` if capable, else the best that is."""
    if choice is not None:
        solver = get(choice)
        block = needs.unmet(solver.capabilities)
        if block is None:
            return solver
        others = ", ".join(other.name for other in _capable(needs, available()))
        cure = f"Installed solvers that can: {others}." if others else _no_solver(needs)
        raise UnsupportedModelError(f"solver {solver.name!r} cannot handle {block}.\n{cure}")
    for solver in _capable(needs, sorted(available(), key=lambda name: name != prefer)):
        return solver
    raise UnsupportedModelError(_no_solver(needs))


def _capable(needs: Needs, names: list[str]) -> Iterator[Solver]:
    return (solver for solver in map(get, names) if needs.unmet(solver.capabilities) is None)


def _no_solver(needs: Needs) -> str:
    blocks = [*needs.functions.values(), needs.curved_rows, needs.integers, needs.duals, needs.fixed_duals]
    together = " together with ".join(dict.fromkeys(block for block in blocks if block))
    scip_can = not _is_installed("scip") and needs.unmet(solver_class("Scip").capabilities) is None
    cure = "Install SCIP with `pip install pyscipopt`" if scip_can else "Drop or replace one of these blocks"
    return f"No installed solver can handle {together}. {cure}, or pass a solver object of your own."
