"""A file's rows of text, before anything is known of its layout."""

from collections.abc import Iterable

import numpy as np

from choquet_opt.core.arrays import Indices

_BATCH_ROWS = 2000


class Grid:
    """The rows that are not blank, of any widths.

    A string for each cell would take several times the file's size, so a row is one string with a cell on each line.
    """

    def __init__(self, rows: Iterable[tuple[int, list[str]]]) -> None:
        """From each row's line in the file, and its cells, which hold no line break."""
        lines, kinds = [], []
        self._texts: list[str] = []
        patterns: dict[bytes, int] = {}  # of filled and empty cells
        for line, cells in rows:
            if any(cells):
                lines.append(line)
                self._texts.append("\n".join(cells))
                pattern = b"\1" * len(cells) if all(cells) else bytes(map(bool, cells))
                kinds.append(patterns.setdefault(pattern, len(patterns)))
        self._patterns, self._kinds = list(patterns), np.array(kinds, dtype=int)
        self.lines = np.array(lines, dtype=int)
        self.widths = np.array([len(pattern) for pattern in patterns], dtype=int)[self._kinds]
        self.counts = np.array([sum(pattern) for pattern in patterns], dtype=int)[self._kinds]
        """Of each row's filled cells."""

    def row(self, row: int) -> list[str]:
        return self._texts[row].split("\n")

    def holds(self, cell: str, place: int, rows: Indices) -> bool:
        """Whether any of these rows has this cell at this place."""
        return any(cell in self._texts[row] and cell in self.row(row)[place : place + 1] for row in rows.tolist())

    def copies(self, first: int, rows: Indices) -> list[int]:
        """Those of the rows that equal the row `first`."""
        text = self._texts[first].rstrip()
        return [row for row in rows.tolist() if self._texts[row].rstrip() == text]

    def filled_places(self, rows: Indices) -> Indices:
        """The places at which any of these rows has a filled cell."""
        patterns = (self._patterns[kind] for kind in np.unique(self._kinds[rows]))
        return np.array(sorted({place for pattern in patterns for place, filled in enumerate(pattern) if filled}))

    def columns(self, rows: Indices, places: Indices) -> list[str]:
        """Each as one string with a cell on each line. Every row must reach the last place, and be empty beyond it."""
        width, parts = places[-1] + 1, []
        for start in range(0, len(rows), _BATCH_ROWS):
            batch = rows[start : start + _BATCH_ROWS]
            ends = zip(batch.tolist(), (width - self.widths[batch]).tolist(), strict=True)
            cells = "\n".join([self._texts[row][: end or None] for row, end in ends]).split("\n")
            parts.append(["\n".join(cells[place::width]) for place in places])
        return ["\n".join(column) for column in zip(*parts, strict=True)]
