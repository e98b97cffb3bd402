"""Pricers by name. The package root fills this in."""

from collections.abc import Callable

from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.pricer import Pricer

PRICERS: dict[str, Callable[[], Pricer]] = {}


def get_pricer(choice: str | Pricer) -> Pricer:
    if isinstance(choice, str) and choice.lower() in PRICERS:
        return PRICERS[choice.lower()]()
    if isinstance(choice, Pricer) and not isinstance(choice, type):
        return choice
    raise UnsupportedModelError(
        f"unknown pricer {choice!r}. Name one of {', '.join(PRICERS)}, or pass an object with a `name` and a `price`."
    )
