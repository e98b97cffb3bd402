"""A fit's warnings wait for its end, so that they point at the caller's line and a discarded attempt leaves none.

`warnings.catch_warnings` would do, but after fits in several threads it can leave the whole process silenced.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from choquet_opt.core.errors import FitWarning

_HELD: ContextVar[list[Warning]] = ContextVar("held")


@contextmanager
def held_warnings() -> Iterator[list[Warning]]:
    held: list[Warning] = []
    token = _HELD.set(held)
    try:
        yield held
    finally:
        _HELD.reset(token)


def warn(message: str, category: type[Warning] = FitWarning) -> None:
    if (held := _HELD.get(None)) is None:
        warnings.warn(message, category, stacklevel=2)
    else:
        held.append(category(message))
