"""What commands print: results on standard output, and everything else on standard error. Users' text stays text."""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from choquet_opt.files import plain
from choquet_opt.page import cell_text

OPTIONS = {
    "classes": "--classes LOWEST,...,HIGHEST",
    "directions": "--direction COLUMN=HOW or COLUMN=WORST,...,BEST",
    "formulation": "MODEL",
    "formulation_params": "--param NAME=VALUE",
    "random_state": "--seed",
    "sample_weight": "--weights",
    "time_limit": "--time-limit",
    **{name: f"--{name}" for name in ("missing", "solver", "pricer", "tol")},
}
"""The estimators' arguments that have options of their own."""
_SET_BY = OPTIONS | {name: f"--param {name}=VALUE" for name in ("loss", "max_terms", "class_weight", "big_m")}
_SET_BY |= {name: f"--{name}" for name in ("names", "separator", "encoding", "sheet")}
_SET_BY |= {"header": "--header or --no-header", "decimal": "--decimal '.' or --decimal ','"}
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_UNWRAPPED = 10_000


def hinted(message: str) -> str:
    """With the option that sets each Python argument in it, which is known by the = after it or an _ within it."""
    named = dict.fromkeys(re.findall(r"(?<![\w'-])(\w+_\w+|\w+(?==))", message))
    hints = [
        f"{name} is {_SET_BY[name]}" for name in named if name in _SET_BY and _SET_BY[name].split()[0] not in message
    ]
    return f"{message} (On the command line, {' and '.join(hints)}.)" if hints else message


def show(text: str = "", style: str = "") -> None:
    _console().print(_text(text, style), soft_wrap=True)


def heading(text: str) -> None:
    show("\n" + text, "bold")


def show_table(frame: pd.DataFrame, digits: int = 4, decimals: Mapping[Any, int] | None = None) -> None:
    """With its index as the first column. Numbers have `digits` significant digits, or their column's `decimals`."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(_text(frame.index.name or ""), overflow="fold")
    for name, kind in frame.dtypes.items():
        table.add_column(_text(name), justify="right" if kind.kind in "iuf" else "left", overflow="fold")
    for name, places in (decimals or {}).items():
        frame = frame.assign(**{name: frame[name].map(f"{{:z.{places}f}}".format, na_action="ignore")})
    for row in frame.itertuples(name=None):
        table.add_row(*(_text(cell_text(value, digits)) for value in row))
    _console().print(table)


def as_json(content: Any) -> str:
    """Strict JSON in ASCII, where a number that is not finite is null."""
    return json.dumps(plain(content, lambda _: None), indent=1)


def tell(text: str, style: str = "dim") -> None:
    _console(stderr=True).print(_text(text, style), soft_wrap=True)


def note(text: str) -> None:
    tell(hinted(f"Note: {text}."))


def step(doing: str, quiet: bool = False) -> AbstractContextManager[Any]:
    """A spinner on a terminal, and one line elsewhere."""
    if not quiet and sys.stderr.isatty():
        return _console(stderr=True).status(_text(doing), spinner="line")
    if not quiet:
        tell(f"{doing} ...")
    return nullcontext()


def _console(stderr: bool = False) -> Console:
    on_screen = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, width=None if on_screen else _UNWRAPPED)


def _text(value: Any, style: str = "") -> Text:
    return Text(_CONTROL.sub("?", str(value)), style)
