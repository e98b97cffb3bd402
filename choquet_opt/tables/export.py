"""Tables as CSV, Markdown and LaTeX, with every name and message kept as text."""

import csv
import io
import re
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from choquet_opt.files import write_atomically
from choquet_opt.modeling.notation import latex_escape
from choquet_opt.page import cell_text

_FORMULA = re.compile(r"(?!-\d+([.,]\d+)?\Z)(\s*[=+\-@]|[\t\r])")  # but not a plain negative number


def to_csv(table: pd.DataFrame) -> str:
    """Numbers in full. Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cells: Any) -> list[Any]:
        return ["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells]

    table, text = _flat(table), io.StringIO()
    columns = []
    for _, values in table.items():
        cells = values.astype(object).where(values.notna(), None).tolist()
        columns.append(inert(cells) if values.dtype.kind == "O" else cells)
    rows = chain([inert(table.columns)], zip(*columns, strict=True))
    csv.writer(text, lineterminator="\n").writerows(rows)  # pandas is slower
    return text.getvalue()


def to_markdown(table: pd.DataFrame, digits: int = 4) -> str:
    rows, numeric = _cells(table, digits)
    lines = [[re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in rows]
    lines.insert(1, ["--:" if right else ":--" for right in numeric])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def to_latex(table: pd.DataFrame, digits: int = 4) -> str:
    """A `tabular` for the booktabs package."""
    rows, numeric = _cells(table, digits)
    lines = (" & ".join(map(latex_escape, row)) + r" \\" for row in rows)
    # After a line break, LaTeX would read [ or * as its argument.
    header, *body = ("{}" + line if line.startswith(("[", "*")) else line for line in lines)
    start = r"\begin{tabular}{" + "".join("r" if right else "l" for right in numeric) + "}"
    return "\n".join([start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def write_table(stem: Path, table: pd.DataFrame, shown: pd.DataFrame | None = None) -> None:
    """As CSV, and as Markdown and LaTeX, which take the `shown` form of it if there is one."""
    shown = table if shown is None else shown
    for suffix, text in {".csv": to_csv(table), ".md": to_markdown(shown), ".tex": to_latex(shown)}.items():
        write_atomically(stem.with_suffix(suffix), text)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes the first columns; an unnamed one is left out."""
    return table.reset_index(allow_duplicates=True) if any(table.index.names) else table


def _cells(table: pd.DataFrame, digits: int) -> tuple[list[list[str]], list[bool]]:
    table = _flat(table)
    rows = [table.columns, *table.itertuples(index=False, name=None)]
    cells = [[" ".join(cell_text(value, digits).split()) for value in row] for row in rows]
    return cells, [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]
