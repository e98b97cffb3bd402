"""Which paths a command may write to, decided before any work."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from choquet_opt.core.errors import DataError

_NOT_OURS = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".arff", ".parquet", ".pq", ".data", ".py", ".toml"}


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
