"""Fitted estimators, capacities and signomials as JSON. A file holds data only: it cannot choose code to run."""

import hashlib
import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import choquet_opt
from choquet_opt.core.errors import DataError
from choquet_opt.files import write_atomically

FORMAT = "choquet-opt model"
VERSION = 1
_KINDS = (
    "Capacity",
    "Signomial",
    "ChoquisticClassifier",
    "ChoquetRegressor",
    "SignomialClassifier",
    "SignomialRegressor",
)


def save(model: Any, path: str | PathLike[str], *, about: Mapping[str, Any] | None = None) -> Path:
    """Write a fitted estimator, a `Capacity` or a `Signomial`, atomically. `about` is any JSON to keep beside it."""
    kind = type(model).__name__
    if kind not in _KINDS or type(model) is not getattr(choquet_opt, kind):
        raise DataError(
            f"a {type(model).__qualname__} cannot be saved; save one of {', '.join(_KINDS)}. "
            "From a Result, take the capacity or the signomial by its name, as in result['mu']."
        )
    content = {"kind": kind, "about": dict(about or {}), "model": model.to_dict()}
    try:
        content = json.loads(json.dumps(content, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise DataError(f"the model's names, and `about`, must be text, finite numbers or lists: {error}") from None
    document = {"format": FORMAT, "version": VERSION, **content, "checksum": _checksum(content)}
    return write_atomically(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def load(path: str | PathLike[str]) -> Any:
    """What `save` wrote. It predicts exactly as before; an estimator comes without `model_` and `result_`."""
    return load_with_about(path)[0]


def load_with_about(path: str | PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """The model, and the `about` that it was saved with."""
    path = Path(path)
    document = _document(path)
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise DataError(
            f"{path.name} has format version {version}, and this choquet-opt reads up to {VERSION}; upgrade choquet-opt"
        )
    content = {key: document.get(key) for key in ("kind", "about", "model")}
    if version != VERSION or document.get("checksum") != _checksum(content):
        raise DataError(f"{path.name} was changed or damaged after it was saved; restore it, or fit the model again")
    if str(content["kind"]) not in _KINDS:
        raise DataError(f"{path.name} holds a {content['kind']!r}, which this choquet-opt does not know; upgrade it")
    try:
        return getattr(choquet_opt, document["kind"]).from_dict(document["model"]), dict(document["about"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{path.name} does not describe a {content['kind']}: {error!r}. Fit the model again.") from None


def _document(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if not content.strip() or FORMAT.encode() in content[:200]:
            raise DataError(f"{path.name} is cut short or damaged ({error}); restore it, or fit again") from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f"{path.name} is not a saved model; `co.save` and `choquet-opt fit --save` write those")
    return document


def _checksum(content: Mapping[str, Any]) -> str:
    """Of the values, so that a tool may lay the file out anew, sort its keys or write 1.0 as 1."""
    values = json.loads(json.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
