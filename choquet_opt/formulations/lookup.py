"""Formulations by name, and the objects that a user's Python file defines."""

import inspect
import pkgutil
import runpy
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from choquet_opt import formulations
from choquet_opt.core.errors import DataError
from choquet_opt.modeling import Model


def built_in() -> dict[str, Callable[..., Any]]:
    """Every public function of this package that returns a model."""
    modules = (
        import_module(f"{formulations.__name__}.{file.name}") for file in pkgutil.iter_modules(formulations.__path__)
    )
    return {
        name: function
        for module in modules
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if not name.startswith("_") and function.__annotations__.get("return") is Model
    }


class Lookup:
    """Reads references to files from `folder`, and runs each file once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, dict[str, Any]] = {}

    def formulation(self, reference: str) -> tuple[str, Callable[..., Any]]:
        """The label and the function for a built-in name, for FILE.py (its `build`), or for FILE.py:NAME."""
        if reference.endswith(".py"):
            return Path(reference).stem, self.named(f"{reference}:build")
        if ".py:" in reference:
            return reference.rpartition(":")[2], self.named(reference)
        if reference not in (known := built_in()):
            raise DataError(
                f"there is no formulation named {reference!r}. Name a model file (FILE.py), or one of: "
                f"{', '.join(sorted(known))}."
            )
        return reference, known[reference]

    def named(self, reference: str) -> Any:
        """The object that FILE.py:NAME stands for."""
        file, _, name = reference.rpartition(":")
        path = (self._folder / file).resolve()
        if not path.is_file():
            raise DataError(f"{reference!r} must read FILE.py:NAME, and there is no file {path}.")
        if path not in self._files:
            if str(path.parent) not in sys.path:  # for good: workers too must find the modules beside it
                sys.path.append(str(path.parent))
            try:
                self._files[path] = runpy.run_path(str(path))
            except Exception as error:
                raise DataError(f"running {file} raised {type(error).__name__}: {error}") from error
        if name not in self._files[path]:
            raise DataError(f"{file} defines no {name!r}. Define it, or name another as {file}:NAME.")
        return self._files[path][name]
