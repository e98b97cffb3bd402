"""A study described in TOML. docs/studies.md lists the keys."""

import inspect
import itertools
import tomllib
from collections.abc import Callable, Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from choquet_opt import datasets
from choquet_opt.core.errors import DataError, ModelError
from choquet_opt.formulations.lookup import Lookup
from choquet_opt.formulations.task import task_of
from choquet_opt.generation.options import Generation, Smoothing
from choquet_opt.generation.registry import get_pricer
from choquet_opt.signomial import ExponentSet
from choquet_opt.solvers import registry
from choquet_opt.study.instance import Instance
from choquet_opt.study.results import SAVED, Study
from choquet_opt.study.runner import compare
from choquet_opt.study.study_data import READING, features, from_file

_SETTINGS = ("title", "time_limit", "seeds", "tol", "accuracy", "workers", "threads", "memory_limit", "trace")
_INSTANCE_KEYS = ("data", "formulation", "parameters", "scale", "oriented", "outcome", "label")
_GENERATORS = ["planted_capacity", "planted_signomial"]
_IMPLIED_OBJECTS = {"exponents": ExponentSet, "stabilizer": Smoothing}


def run_study_file(path: str | PathLike[str], *, out: str | PathLike[str] | None = None, **overrides: Any) -> Study:
    """Run or resume a study file, and write its tables and report.html into `out`, which becomes `study.folder`.

    `out` is by default the folder NAME-results beside NAME.toml. `overrides` are arguments of `compare`, such as
    `workers`, `dask`, `retry` and `progress`; those that are None leave the file's value.
    """
    path = Path(path)
    arguments = read_study_file(path) | {name: value for name, value in overrides.items() if value is not None}
    folder = path.with_name(f"{path.stem}-results") if out is None else Path(out)
    foreign = [file.name for file in folder.glob("*") if SAVED.fullmatch(file.name)]
    if foreign and not (folder / "study.json").exists():
        raise DataError(f"{folder} holds {foreign[0]}, which the study would overwrite. Choose another `out`.")
    study = compare(**arguments, out=folder)
    study.save(folder)
    return study


def read_study_file(path: str | PathLike[str]) -> dict[str, Any]:
    """The arguments of `compare` that a file describes. The Python files that it names are run."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            return _Reader(path.parent).study({"title": path.stem, **tomllib.load(file)})
    except OSError as error:
        raise DataError(f"cannot read {error.filename}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, DataError) as error:
        raise DataError(f"{path}: {error}") from None


class _Reader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._lookup = Lookup(self._folder)

    def study(self, table: dict[str, Any]) -> dict[str, Any]:
        keys = (*_SETTINGS, "instances", "solvers", "pricers", "generations")
        _check(table, "the study", keys, required=("time_limit", "instances", "solvers"))
        instances = (pair for group in _listed(table["instances"]) for pair in self._instances(group))
        generations = _check(table.get("generations", {"default": {}}), "generations")
        return {key: table[key] for key in _SETTINGS if key in table} | {
            "models": _unique("instances", instances),
            "solvers": _unique("solvers", self._methods(table["solvers"], "solver", registry.get)),
            "pricers": _unique("pricers", self._methods(table.get("pricers", "default"), "pricer", _pricer)),
            "generations": {
                label: _call(Generation, f"generations.{label}", self._values(_check(settings, f"generations.{label}")))
                for label, settings in generations.items()
            },
        }

    def _methods(self, entries: Any, kind: str, built_in: Callable[..., Any]) -> Iterator[tuple[str, Any]]:
        for entry in _listed(entries):
            table = {"name": entry} if isinstance(entry, str) else entry
            _check(table, f"a {kind}", ("name", "label", "options"), required=("name",))
            name = str(table["name"])
            variants = list(self._crossed(table.get("options", {}), "options"))
            for suffix, options in variants:
                if ".py:" in name:
                    made = self._made(name, options)
                    base = getattr(made, "name", name)
                else:
                    made, base = (_call(built_in, name, options, name) if options else name), name
                yield _label(table.get("label", base), {} if "label" in table and len(variants) == 1 else suffix), made

    def _instances(self, group: Any) -> Iterator[tuple[str, Instance]]:
        _check(group, "an [[instances]] table", _INSTANCE_KEYS, required=("data", "formulation"))
        if group.get("outcome", "y") not in ("y", "target"):
            raise DataError(f'outcome must be "y" (the classes) or "target" (the raw value), not {group["outcome"]!r}.')
        sources = [(entry, *source) for entry in _listed(group["data"]) for source in self._data(entry)]
        settings = list(self._crossed(group.get("parameters", {}), "parameters"))
        for (entry, data_label, data, data_tags), reference in itertools.product(
            sources, _listed(group["formulation"])
        ):
            name, formulation = self._lookup.formulation(str(reference))
            declared = entry if isinstance(entry, dict) else {}
            X = features(data, group.get("scale"), group.get("oriented", bool(declared.get("falling")) or None))
            instance = Instance(formulation, X, data.y, settings[0][1])
            outcome = group.get("outcome") or ("y" if "positive" in declared else None)
            y = getattr(data, outcome or _outcome_for(instance, name, data))
            for suffix, parameters in settings:
                label = _label(f"{data_label} {group.get('label', name)}", suffix)
                tags = {"data": data.name, "formulation": name, **data_tags, **suffix}
                yield label, Instance(formulation, X, y, parameters, tags)

    def _data(self, entry: Any) -> Iterator[tuple[str, datasets.Dataset, dict[str, Any]]]:
        if isinstance(entry, str):
            if Path(entry).suffix:
                raise DataError(f'write a file as data = {{ file = "{entry}", target = "COLUMN" }}.')
            yield entry, datasets.load(entry), {}
        elif "generator" in _check(entry, "data"):
            name = entry["generator"]
            if name not in _GENERATORS:
                raise DataError(f"there is no generator named {name!r}. Choose one of: {', '.join(_GENERATORS)}.")
            options = {key: value for key, value in entry.items() if key != "generator"}
            for suffix, arguments in self._crossed(options, "data"):
                tags = {key: value for key, value in arguments.items() if key not in ("criteria", "k")}
                tags |= {"planted_k": arguments["k"]} if "k" in arguments else {}
                yield _label("planted", suffix), _call(getattr(datasets, name), name, arguments), tags
        else:
            lists = ("positive", "ignore", "falling")
            _check(entry, "a data file", ("file", "target", *lists, *READING), ("file", "target"))
            positive, ignore, falling = (_listed(entry.get(key, [])) for key in lists)
            reading = {key: entry[key] for key in READING if key in entry}
            data = from_file(self._folder / str(entry["file"]), entry["target"], positive, ignore, falling, reading)
            yield data.name, data, {}

    def _crossed(self, table: Any, what: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """Each combination of the table's lists, nested tables included: its plain settings by name, and its values."""
        for chosen in _combinations(_check(table, what)):
            yield _flattened(chosen), self._values(chosen)

    def _values(self, table: dict[str, Any]) -> dict[str, Any]:
        return {key: self._value(key, value) for key, value in table.items()}

    def _value(self, key: str, value: Any) -> Any:
        if not isinstance(value, dict):
            return None if value == "none" else value
        arguments = self._values({name: item for name, item in value.items() if name != "object"})
        if "object" in value:
            return self._made(str(value["object"]), arguments)
        return _call(_IMPLIED_OBJECTS[key], key, arguments) if key in _IMPLIED_OBJECTS else arguments

    def _made(self, reference: str, options: dict[str, Any]) -> Any:
        """A class or function is called with the options; any other object is taken as it is."""
        found = self._lookup.named(reference)
        is_maker = inspect.isclass(found) or inspect.isfunction(found)
        return _call(found, reference, options) if is_maker or options else found


def _outcome_for(instance: Instance, name: str, data: datasets.Dataset) -> str:
    if data.y is data.target:
        return "y"
    try:
        task, _ = task_of(instance.formulation, name, list(data.X), instance.parameters)
    except ModelError as error:
        raise DataError(
            f'{error}\nSetting outcome = "y" (two classes) or "target" (the raw value) skips this trial.'
        ) from None
    return "y" if task in ("binary", "classes") else "target"


def _pricer(name: str, **options: Any) -> Any:
    return type(get_pricer(name))(**options)


def _combinations(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    def choices(key: str, value: Any) -> list[Any]:
        if value == []:
            raise DataError(
                f"{key} = [] leaves nothing to run. A list holds alternatives; write [[]] for an empty list."
            )
        return [c for item in _listed(value) for c in (_combinations(item) if isinstance(item, dict) else [item])]

    for values in itertools.product(*(choices(key, value) for key, value in table.items())):
        yield dict(zip(table, values, strict=True))


def _flattened(table: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inner = _flattened(value) if isinstance(value, dict) else {key: value}
        for name, item in inner.items():
            taken = name != key and (name in flat or name in table)
            flat[f"{key}.{name}" if taken else name] = item
    return flat


def _label(name: Any, settings: dict[str, Any]) -> str:
    return " ".join([str(name), *(f"{key}={value}" for key, value in settings.items())])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unique(what: str, pairs: Iterator[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for label, value in pairs:
        if label in found:
            raise DataError(f"two {what} are named {label!r}. Remove one, or give it another `label`.")
        found[label] = value
    return found


def _check(table: Any, what: str, keys: Collection[str] | None = None, required: Collection[str] = ()) -> Any:
    if not isinstance(table, dict):
        raise DataError(f"{what} must be a table, not {table!r}.")
    for key in table:
        if keys is not None and key not in keys:
            raise DataError(f"{what} has the unknown key {key!r}. Its keys are: {', '.join(keys)}.")
    for key in required:
        if key not in table:
            raise DataError(f"{what} needs the key {key!r}.")
    return table


def _call(function: Callable[..., Any], what: str, options: dict[str, Any], *arguments: Any) -> Any:
    try:
        return function(*arguments, **options)
    except TypeError as error:
        raise DataError(f"{what} does not take {options}: {error}.") from None
