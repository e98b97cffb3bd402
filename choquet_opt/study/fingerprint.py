"""A digest of what an object holds and does, the same in every process.

Pickled bytes will not serve: they depend on which objects are shared and on the order of sets, and they name a
function without its code. Here a user's function or class counts by its code and all that the code refers to, and
a library's by its name and version. Comments, line numbers and file locations do not count.
"""

import copyreg
import dis
import functools
import hashlib
import site
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

_ATOMS = (type(None), bool, int, float, complex, str, bytes, type(...), range, slice)
_BOOKKEEPING = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}
_BOOKKEEPING |= {"__annotations__", "__dataclass_fields__", "__static_attributes__"}


def fingerprint(*objects: Any) -> str:
    return _Walk().digest(objects).hex()[:32]


class _Walk:
    def __init__(self) -> None:
        self._done: dict[int, tuple[Any, bytes]] = {}  # holds each object, so that its id is not reused

    def digest(self, thing: Any) -> bytes:
        if type(thing) in _ATOMS:
            return hashlib.sha256(b"\0" + thing if type(thing) is bytes else ascii(thing).encode()).digest()
        if id(thing) not in self._done:
            self._done[id(thing)] = thing, b"cycle"
            total = hashlib.sha256(type(thing).__name__.encode())
            for part in self._parts(thing):
                total.update(self.digest(part))
            self._done[id(thing)] = thing, total.digest()
        return self._done[id(thing)][1]

    def _parts(self, thing: Any) -> Any:
        if type(thing) in (list, tuple):
            return thing
        if type(thing) in (dict, types.MappingProxyType):
            return list(thing.items())
        if type(thing) in (set, frozenset):
            return sorted(map(self.digest, thing))
        if isinstance(thing, np.ndarray):
            return thing.dtype.str, thing.shape, thing.tolist() if thing.dtype.hasobject else thing.tobytes()
        if isinstance(thing, types.ModuleType):
            return _library(thing.__name__) or Path(thing.__file__ or "").read_bytes(), thing.__name__
        if isinstance(thing, type | types.FunctionType):
            library = _library(thing.__module__)
            if library and "<locals>" not in thing.__qualname__ and "<lambda>" not in thing.__qualname__:
                return library, thing.__module__, thing.__qualname__
            return _class_parts(thing) if isinstance(thing, type) else _function_parts(thing, bool(library))
        if isinstance(thing, types.CodeType):
            return thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames
        if isinstance(thing, property):
            return thing.fget, thing.fset
        if isinstance(thing, functools.cached_property):
            return (thing.func,)
        if "__wrapped__" in dir(thing):  # staticmethod, classmethod, lru_cache, numba's dispatchers
            return (thing.__wrapped__,)
        return _state(thing)


def _state(thing: Any) -> tuple[Any, ...]:
    try:
        reducer = copyreg.dispatch_table.get(type(thing))
        reduced = reducer(thing) if reducer else thing.__reduce_ex__(4)
    except Exception:  # a lock or an open file that the user's code mentions: only its kind can count
        return (type(thing),)
    if isinstance(reduced, str):
        return (reduced,)
    maker, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
    if isinstance(state, dict):
        state = {name: value for name, value in state.items() if not _is_cache(thing, name)}
    return maker, arguments, state, list(items or ()), list(pairs or ())


def _is_cache(thing: Any, name: Any) -> bool:
    if type(thing).__module__.startswith("scipy.sparse"):
        return str(name).startswith("_has_")
    return isinstance(getattr(type(thing), str(name), None), functools.cached_property)


def _class_parts(cls: type) -> tuple[Any, ...]:
    members = {name: member for name, member in sorted(vars(cls).items()) if name not in _BOOKKEEPING}
    return cls.__name__, cls.__bases__, members


def _function_parts(function: types.FunctionType, in_library: bool) -> tuple[Any, ...]:
    names = [] if in_library else sorted(set(_global_names(function.__code__)) - {"__file__", "__name__"})
    referred = {name: function.__globals__[name] for name in names if name in function.__globals__}
    enclosed = [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]
    return function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, referred


def _global_names(code: types.CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _global_names(constant)


def _library(module: str | None) -> str:
    """The name and version of the installed library that holds a module, or "" for the user's own code."""
    top = (module or "").partition(".")[0]
    if top == "choquet_opt" or top in sys.stdlib_module_names:
        return top
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    if top == "__main__" or module not in sys.modules:
        return ""
    if file is None or file.startswith(_installed_folders()):
        return f"{top} {getattr(sys.modules.get(top), '__version__', '')}"
    return ""


@functools.cache
def _installed_folders() -> tuple[str, ...]:
    return (*site.getsitepackages(), site.getusersitepackages())
