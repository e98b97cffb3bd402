"""Pricers by name. The package root fills this in, so importing it must not import numpy."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from choquet_opt.core.errors import UnsupportedModelError

if TYPE_CHECKING:
    from choquet_opt.core.pricer import Pricer

PRICERS: dict[str, Callable[[], Pricer]] = {}


def get_pricer(choice: str | Pricer) -> Pricer:
    from choquet_opt.core.pricer import Pricer

    if isinstance(choice, str) and choice.lower() in PRICERS:
        return PRICERS[choice.lower()]()
    if isinstance(choice, Pricer) and not isinstance(choice, type):
        return choice
    raise UnsupportedModelError(
        f"unknown pricer {choice!r}. Name one of {', '.join(PRICERS)}, or pass an object with a `name` and a `price`."
    )
