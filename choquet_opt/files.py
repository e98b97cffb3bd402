"""Writing a file so that it is either whole or untouched, and values in the types that JSON has."""

import math
import os
import secrets
import shutil
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd


def write_atomically(path: str | PathLike[str], content: str | bytes) -> Path:
    """Write beside the file, text as UTF-8, then rename. A link is followed, and a file keeps its permissions."""
    path, content = Path(path), content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        path.write_bytes(content)
        return path
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    return path


def plain(value: Any, not_finite: Callable[[float], Any] = str) -> Any:
    """In strict JSON's types, with a table as a list of rows. By default infinity and NaN are "inf" and "nan"."""
    if isinstance(value, pd.DataFrame):
        value = value.reset_index(drop=not any(value.index.names)).to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item, not_finite) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, not_finite) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else not_finite(value)
    return None if value is None or value is pd.NA else value if isinstance(value, int) else str(value)
