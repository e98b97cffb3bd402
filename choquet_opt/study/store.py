"""A study on disk: `study.json` lists the planned runs, and `runs.jsonl` gains one line as each ends.

docs/studies.md describes the format. No line is ever changed or removed, so going back to earlier settings finds
their runs again.
"""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from choquet_opt.core.errors import DataError
from choquet_opt.files import plain, write_atomically

FORMAT = "choquet-opt study"
VERSION = 1
Record = dict[str, Any]
NUMBERS = ("objective", "bound", "gap", "unit", "violation", "seconds", "peak_memory_mb", "tolerance")


class Store:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._plan = self.folder / "study.json"
        self._runs = self.folder / "runs.jsonl"

    def claim(self) -> None:
        """Make the folder, refusing one whose files of these names are not a study's."""
        if self._plan.exists() or self._runs.exists():
            self.read_plan()
        self.make_folder()

    def make_folder(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DataError(f"cannot make the folder {self.folder}: {error.strerror}. Choose another `out`.") from None

    def read_plan(self) -> Record:
        try:
            plan = json.loads(self._plan.read_bytes())
        except (OSError, ValueError):
            plan = None
        if not isinstance(plan, dict) or plan.get("format") != FORMAT:
            raise DataError(f"{self._plan} is missing or is not a study's plan. Name a study's folder, or a new one.")
        if plan.get("version") != VERSION:
            raise DataError(
                f"{self._plan} has format version {plan.get('version')}, and this choquet-opt reads version "
                f"{VERSION}. Upgrade choquet-opt, or name another folder."
            )
        return plan

    def write_plan(self, plan: Record) -> None:
        write_atomically(self._plan, json.dumps(plain({"format": FORMAT, "version": VERSION, **plan}), indent=1))

    def read_runs(self) -> dict[str, Record]:
        """The last record of each key. A line that a kill cut short is passed over."""
        records = {}
        for line in self._runs.read_bytes().splitlines() if self._runs.exists() else ():
            try:
                record = json.loads(line)
            except ValueError:
                continue
            records[record["key"]] = record
        return records

    def append(self, record: Record) -> None:
        line = json.dumps(plain(record)).encode() + b"\n"
        with self._runs.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            file.write(line if file.read(1) in (b"", b"\n") else b"\n" + line)
