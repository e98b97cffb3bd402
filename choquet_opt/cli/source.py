"""The files of a command: the table that DATA names, where a faulty cell lies in it, and which outputs are safe."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt import datasets
from choquet_opt.cli.commands import Reading
from choquet_opt.cli.names import items
from choquet_opt.core.errors import DataError
from choquet_opt.tables import RawTable, open_table

_NOT_OURS = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".arff", ".parquet", ".pq", ".data", ".py", ".toml"}


def is_bundled(data: str) -> bool:
    return data in datasets.names() and not Path(data).is_file()


def open_source(data: str, reading: Reading) -> RawTable:
    """A bundled set has its features, its raw outcome as "target", and the papers' two classes as "class"."""
    if is_bundled(data):
        bundled = datasets.load(data)
        return RawTable.of(bundled.X.assign(**{"target": bundled.target, "class": bundled.y}))
    if not Path(data).exists():
        raise DataError(f"there is no file {data!r}, and the bundled sets are {', '.join(datasets.names())}")
    options: dict[str, Any] = {field.name: getattr(reading, field.name) for field in fields(Reading)}
    options["names"] = None if reading.names is None else items(reading.names)
    return open_table(data, **options)


def place(marked: pd.Series) -> str:
    """Where the first marked row lies in the file, and how many more there are."""
    lines = marked.index[marked]
    return f"on {lines.name} {lines[0]}" + f" (and {len(lines) - 1:,} more)" * (len(lines) > 1)


def refuse(values: pd.Series, wrong: pd.Series, why: str) -> None:
    if wrong.any():
        raise DataError(f"column {values.name!r} holds {str(values[wrong].iloc[0])!r} {place(wrong)}, {why}")


def numbers(values: pd.Series, why: str) -> pd.Series:
    """Finite numbers, and NaN for a gap. Any other cell is refused."""
    read = (values if values.dtype.kind in "biuf" else pd.to_numeric(values.astype(object), "coerce")).astype(float)
    refuse(values, values.notna() & ~np.isfinite(read), why)
    return read


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[str | Path], writes: str = "") -> None:
    """Each output, by option, must be writable and differ from the inputs and from the other outputs.

    One with the suffix of a data file or a script, unless that is what the command `writes`, is taken for a slip.
    """
    taken = [(Path(path), "which is an input") for path in inputs if Path(path).is_file()]
    for option, path in outputs.items():
        if path is None:
            continue
        for other, why in taken:
            if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
                raise DataError(f"{option} would overwrite {other}, {why}; choose another name")
        folder = path.resolve().parent
        if path.is_dir():
            raise DataError(f"{option} {path} is a folder; name a file")
        if not folder.is_dir():
            raise DataError(f"{option} {path} cannot be written, as there is no folder {path.parent}")
        if path.suffix.lower() in _NOT_OURS - {writes}:
            raise DataError(f"{option} does not write {path.suffix} files; choose another name than {path.name}")
        needed = [path] * path.exists() + [folder] * (path.is_file() or not path.exists())
        if not all(os.access(item, os.W_OK) for item in needed):
            raise DataError(f"{option} {path} cannot be written: permission denied")
        taken.append((path, f"which {option} writes"))
