"""Delimited text as rows of cells."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from choquet_opt.core.errors import DataError
from choquet_opt.tables.grid import Grid

SEPARATORS = "\t;|, "  # on a tie the earlier wins, as commas and spaces also occur within cells
SAMPLE_LINES = 500


def split_cells(lines: Iterator[str], separator: str | None) -> tuple[Grid, str]:
    """The stripped cells, and the separator that was used."""
    sample = list(islice(lines, SAMPLE_LINES)) or [""]
    if len(first := sample[0].strip()) == 5 and first.lower().startswith("sep="):  # Excel's own hint
        separator, sample[0] = separator or first[4], "\n"
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator is not None and len(separator) != 1:
        raise DataError(f"separator= must be one character, got {separator!r}")
    separator = separator or _likeliest(sample)
    return Grid(_rows(chain(sample, lines), separator)), separator


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            if " " in (text := "".join(row)) or not text.isprintable():
                if "\0" in text:
                    raise DataError(f"line {line} is not text: the file is damaged, or needs another encoding=")
                if any(_holds_rows(cell, separator, len(row)) for cell in row if "\n" in cell):
                    raise DataError(
                        f"a quote on line {line} makes one cell of the lines after it, which look like rows. Close or "
                        "remove the quote or, if it is one cell, remove its line breaks."
                    )
                row = [" ".join(cell.split()) for cell in row]
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {line} cannot be split into cells ({error}); look for an unclosed quote") from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """A stray quote makes one cell of the lines after it. That cell holds a row's separators for each line break."""
    counts = [part.count(separator) for part in cell.splitlines() if part.strip()]
    if len(counts) < 2:
        return False
    return sum(counts) == (width - 1) * (len(counts) - 1) if width > 1 else min(counts) == max(counts) > 0


def _likeliest(sample: list[str]) -> str:
    """The separator that gives the most rows one width above one."""

    def agreement(separator: str) -> float:
        rows = csv.reader(sample, delimiter=separator, skipinitialspace=True)
        try:
            widths = Counter(len(row) for row in rows if "".join(row).strip())
        except csv.Error:
            return 0.0
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        share = (width > 1) * count / max(1, widths.total())
        return share if separator != " " else 0.5 * share * (share > 0.5)

    scores = {separator: agreement(separator) for separator in SEPARATORS}
    best = max(scores.values())
    return next(separator for separator, score in scores.items() if score >= 0.8 * best) if best else ";"
