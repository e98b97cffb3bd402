"""Delimited text as a grid of cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from choquet_opt.core.errors import DataError

SEPARATORS = "\t;|, "  # on a tie the earlier wins, as commas and spaces also occur within cells
SAMPLE_ROWS = 200


def split_cells(text: str, separator: str | None) -> tuple[pd.DataFrame, str]:
    """Stripped cells indexed by line, with `None` past the end of a short row, and the separator that was used."""
    first = text.partition("\n")[0].strip()
    if len(first) == 5 and first.lower().startswith("sep="):  # Excel's own hint
        separator, text = separator or first[4], text[len(first) :]
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator is not None and len(separator) != 1:
        raise DataError(f"separator must be one character, got {separator!r}")
    separator = separator or _likeliest(text)
    rows = dict(_rows(text, separator, checked=True))
    width = max(map(len, rows.values()), default=0)
    if width * len(rows) > 10 * len(text) + 1000:
        raise DataError(
            f"line {max(rows, key=lambda line: len(rows[line]))} has {width:,} cells, far more than the rest"
        )
    padded = [cells if len(cells) == width else [*cells, *[None] * (width - len(cells))] for cells in rows.values()]
    return pd.DataFrame(padded, index=list(rows), dtype=object), separator


def _rows(text: str, separator: str, checked: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if checked and reader.line_num > line:
                _refuse_swallowed_rows(row, separator, line)
            cells = [" ".join(cell.split()) for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {line} cannot be split into cells ({error}); look for an unclosed quote") from None


def _refuse_swallowed_rows(row: list[str], separator: str, line: int) -> None:
    """A stray quote makes one cell of the lines after it. That cell holds a row's separators for each line break."""

    def holds_rows(cell: str) -> bool:
        counts = [part.count(separator) for part in cell.splitlines() if part.strip()]
        if len(counts) < 2:
            return False
        return sum(counts) == (len(row) - 1) * (len(counts) - 1) if len(row) > 1 else min(counts) == max(counts) > 0

    if any(map(holds_rows, row)):
        raise DataError(
            f"a quote on line {line} makes one cell of the lines after it, which look like rows. Close or remove the "
            "quote or, if it is one cell, remove its line breaks."
        )


def _likeliest(text: str) -> str:
    """The separator that gives the most rows one width above one."""

    def agreement(separator: str) -> float:
        try:
            widths = Counter(len(cells) for _, cells in islice(_rows(text[:1_000_000], separator), SAMPLE_ROWS))
        except DataError:
            return 0.0
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        share = (width > 1) * count / max(1, widths.total())
        return share if separator != " " else 0.5 * share * (share > 0.5)

    scores = {separator: agreement(separator) for separator in SEPARATORS}
    best = max(scores.values())
    return next(separator for separator, score in scores.items() if score >= 0.8 * best) if best else ";"
