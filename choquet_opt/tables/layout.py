"""Where the table lies in a grid of cells: below any title, with or without a header."""

import re
from typing import Any

import pandas as pd

from choquet_opt.core.errors import DataError
from choquet_opt.tables.values import is_missing, looks_numeric

TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum|summe|gesamt):?")
AVERAGE = re.compile(r"(?i)(mean|average):?")


def find_table(cells: pd.DataFrame, header: bool | None, notes: list[str]) -> tuple[pd.DataFrame, bool]:
    """The rows of data, still as text, and whether a header names them. Whatever is skipped goes into `notes`."""
    filled = cells.notna() & (cells != "")
    cells, filled = cells[filled.any(axis=1)], filled[filled.any(axis=1)]
    if cells.empty:
        return pd.DataFrame(), False
    counts = filled.sum(axis=1)
    usual = int(counts.quantile(0.75, interpolation="higher"))

    lines = list(cells.index)

    def is_prose(line: int) -> bool:
        words = cells.loc[line][filled.loc[line]].tolist()
        is_comment = str(words[0]).startswith("#") and len(words) != usual
        below = cells.loc[lines[1]][filled.loc[lines[1]]]
        is_above_header = len(words) < usual == len(below) and not any(map(looks_numeric, below))
        is_short = len(words) <= usual / 2 or (is_above_header and cells.loc[line].isna().any())
        return is_comment or (is_short and not looks_numeric(words[0]) and not _recurs(cells, filled, line))

    while len(lines) > 1 and is_prose(lines[0]):
        notes.append(f"skipped line {lines[0]} as a title: {_shown(cells.loc[lines.pop(0)])}")
    while len(lines) > 1 and usual > 2 and counts[lines[-1]] == 1 and _is_footnote(cells.loc[lines], filled.loc[lines]):
        notes.append(f"skipped line {lines[-1]} as a footnote: {_shown(cells.loc[lines.pop()])}")
    cells = cells.loc[lines, filled.loc[lines].any()]
    _refuse_ragged(cells)

    first, body = cells.iloc[0], cells.iloc[1:]
    header = _has_header(first, body) if header is None else header
    if header:
        repeats = (body == first).all(axis=1)
        notes += [f"skipped line {line}, which repeats the header" for line in body.index[repeats]]
        cells, names = body[~repeats], _names(first)
        if len(cells) > 1 and _are_units(cells.iloc[0]):
            notes.append(f"skipped line {cells.index[0]} as a row of units: {_shown(cells.iloc[0])}")
            cells = cells.iloc[1:]
    else:
        names = [f"column_{place}" for place in range(1, cells.shape[1] + 1)]
        notes.append(f"found no header, so the columns are column_1 to {names[-1]}")
    if len(cells) > 2 and _ends_in_totals(cells):
        raise DataError(f"line {cells.index[-1]} looks like a row of totals ({_shown(cells.iloc[-1])}); remove it")
    return cells.set_axis(names, axis=1).rename_axis("line"), header


def _recurs(cells: pd.DataFrame, filled: pd.DataFrame, line: int) -> bool:
    """Whether a full row holds this line's first cell too, which makes the line a sparse row of data."""
    place = filled.loc[line].idxmax()
    fuller = filled.sum(axis=1) > filled.loc[line].sum()
    return bool((cells.loc[fuller, place] == cells.at[line, place]).any())


def _is_footnote(cells: pd.DataFrame, filled: pd.DataFrame) -> bool:
    """Of the last line, which has one filled cell. A name below other names is a row whose values are missing."""
    place = filled.iloc[-1].idxmax()
    text, above = str(cells[place].iloc[-1]), cells.loc[filled.sum(axis=1) > 1, place].tail(500)
    is_like_above = text.count(" ") <= max((str(cell).count(" ") for cell in above.iloc[1:]), default=0)
    is_row = is_like_above and ":" not in text and cells.iloc[-1].notna().all()
    return text.startswith("#") or (" " in text and not looks_numeric(text) and not is_row)


def _are_units(row: pd.Series) -> bool:
    units = [cell for cell in row if cell not in ("", "-")]
    return bool(units) and all(isinstance(cell, str) and re.fullmatch(r"\[.*\]|\(\D*\)", cell) for cell in units)


def _ends_in_totals(cells: pd.DataFrame) -> bool:
    """A rating may be "average" too, so that word counts only where it leads the row."""
    last = [(place, str(cell)) for place, cell in cells.iloc[-1].items() if cell != ""]
    return any(
        (TOTAL.fullmatch(text) or (i == 0 and AVERAGE.fullmatch(text))) and (cells[place] == text).sum() == 1
        for i, (place, text) in enumerate(last)
    )


def _refuse_ragged(cells: pd.DataFrame) -> None:
    widths = cells.notna().sum(axis=1)
    usual = int(widths.mode().iloc[0])
    if len(odd := widths[widths != usual]):
        raise DataError(
            f"line {odd.index[0]} has {odd.iloc[0]} cells where most have {usual}: {_shown(cells.loc[odd.index[0]])}. "
            "Complete the row, or quote cells that hold the separator."
        )


def _has_header(first: pd.Series, body: pd.DataFrame) -> bool:
    sample = body.iloc[:500]
    present = sample.mask(sample.map(is_missing))
    numeric = [
        place for place, column in present.items() if sum(map(looks_numeric, column.dropna())) > 0.9 * column.count()
    ]
    if any(not looks_numeric(first[place]) and not is_missing(first[place]) for place in numeric):
        return True
    if not len(body):
        return not any(map(looks_numeric, first))
    texts = [place for place in first.index if place not in numeric]
    if not numeric:
        return sum((body[place] == first[place]).any() for place in texts) <= len(texts) / 2
    repeating = [place for place in texts if present[place].nunique() < present[place].count() / 10]
    if any(not (body[place] == first[place]).any() for place in repeating):
        raise DataError(
            f"line {first.name} may be a header or data: {_shown(first)}. Say whether the file has a header."
        )
    return False


def _names(first: pd.Series) -> list[str]:
    names = [" ".join(str(cell).split()) or f"column_{place}" for place, cell in enumerate(first, 1)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise DataError(f"the header on line {first.name} has more than one column named {repeated[0]!r}; rename one")
    return names


def _shown(row: Any) -> str:
    text = ", ".join(str(cell) for cell in row.dropna() if cell != "")
    return repr(text if len(text) <= 70 else text[:67] + "...")
