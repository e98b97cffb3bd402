"""Tables as CSV, Markdown and LaTeX, with every name and message kept as text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from choquet_opt.page import cell_text

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"(?!-\d+([.,]\d+)?\Z)(\s*[=+\-@]|[\t\r])")  # but not a plain negative number
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, these two would be read as its arguments
    "*": "{*}",
}


def to_csv(table: pd.DataFrame) -> str:
    """Numbers in full. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    import pandas as pd

    def inert(value: Any) -> Any:
        return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value

    table = _flat(table).rename(columns=inert)
    for place, kind in enumerate(table.dtypes):
        if kind.kind == "O":
            table.isetitem(place, pd.Series(map(inert, table.iloc[:, place]), table.index, dtype=object))
    return table.to_csv(index=False, lineterminator="\n")


def to_markdown(table: pd.DataFrame, digits: int = 4) -> str:
    rows, numeric = _cells(table, digits)
    lines = [[re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in rows]
    lines.insert(1, ["--:" if right else ":--" for right in numeric])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def to_latex(table: pd.DataFrame, digits: int = 4) -> str:
    """A `tabular` for the booktabs package."""
    rows, numeric = _cells(table, digits)
    header, *body = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in rows)
    start = r"\begin{tabular}{" + "".join("r" if right else "l" for right in numeric) + "}"
    return "\n".join([start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes the first columns; an unnamed one is left out."""
    return table.reset_index(allow_duplicates=True) if any(table.index.names) else table


def _cells(table: pd.DataFrame, digits: int) -> tuple[list[list[str]], list[bool]]:
    import pandas as pd

    table = _flat(table)
    rows = [table.columns, *table.itertuples(index=False, name=None)]
    cells = [[" ".join(cell_text(value, digits).split()) for value in row] for row in rows]
    return cells, [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]
