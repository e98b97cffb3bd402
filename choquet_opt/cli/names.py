"""Matching what a user typed to the names of columns, categories and classes."""

import csv
import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import as_text
from choquet_opt.estimators.tables import listed
from choquet_opt.tables.values import folded


def matches(wanted: str, names: Iterable[str]) -> list[str]:
    """The name itself if it is there, and else all that differ from it only in letter case and spacing."""
    names = list(names)
    return [wanted] if wanted in names else [name for name in names if _key(name) == _key(wanted)]


def column(wanted: str, names: Sequence[str], option: str) -> str:
    """By name or, failing that, by position: 1 is the first column and -1 the last."""
    found = matches(wanted, names)
    if len(found) > 1:
        raise DataError(f"{option} {wanted!r} could mean any of {listed(found)}; spell it exactly")
    if found:
        return found[0]
    if re.fullmatch(r"-?[1-9]\d{0,8}", wanted) and abs(place := int(wanted)) <= len(names):
        return names[place - (place > 0)]
    near = "".join(f" Did you mean {name!r}?" for name in difflib.get_close_matches(wanted, names, 1, 0.75))
    raise DataError(f"{option} {wanted!r} is no column of the data, which has {listed(names, 30)}.{near}")


def columns(values: Iterable[str] | None, names: Sequence[str], option: str) -> list[str]:
    """For an option that may be repeated, each time with one column or several between commas."""
    parts = (part for value in values or () for part in ([value] if matches(value, names) else items(value)))
    return list(dict.fromkeys(column(part, names, option) for part in parts))


def assignment(text: str, names: Sequence[str], option: str) -> tuple[str, str]:
    """COLUMN=VALUE, where either side may itself hold an equals sign."""
    splits = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("=", text)]
    if not splits:
        raise DataError(f"{option} takes COLUMN=VALUE, and got {text!r}")
    name, value = next((split for split in splits if matches(split[0], names)), splits[0])
    return column(name, names, option), value.strip()


def items(text: str) -> list[str]:
    """A list between commas. Double quotes keep a comma inside an item."""
    return [
        item.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for item in row if item.strip()
    ]


def level(cell: Any, levels: Sequence[str]) -> str:
    """The one level that a cell spells, in any letter case or as an equal number; failing that, the cell's text."""
    text = as_text(cell)
    found = [text] if text in levels else [name for name in levels if _value(name) == _value(text)]
    return found[0] if len(found) == 1 else text


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _value(text: str) -> Any:
    return float(text) if re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?", text) else " ".join(folded(text).split())
