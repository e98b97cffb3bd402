"""`choquet-opt solvers`."""

import pandas as pd

from choquet_opt.cli import console
from choquet_opt.cli.commands import Solvers
from choquet_opt.generation.registry import PRICERS
from choquet_opt.solvers import registry


def run(asked: Solvers) -> None:
    rows = {}
    for name in registry.available(interfaces=True):
        can = registry.get(name).capabilities
        rows[name] = {
            "smooth_losses": ["any"] if "custom" in can.functions else sorted(can.functions),
            "losses_in_constraints": can.curved_rows,
            "integers": can.integers,
            "generates_columns": can.duals,
            "generates_with_integers": can.fixed_duals,
            "tolerance": can.tolerance,
        }
    table, absent = pd.DataFrame.from_dict(rows, orient="index").rename_axis("solver"), registry.not_installed()
    if asked.as_json:
        return print(console.as_json({"solvers": table, "not_installed": absent, "pricers": list(PRICERS)}))
    table["smooth_losses"] = [", ".join(names) or "-" for names in table["smooth_losses"]]
    table = table.map(lambda cell: ("yes" if cell else "-") if isinstance(cell, bool) else cell)
    console.show_table(table.rename(columns=lambda name: name.replace("_", "\n")))
    console.show("\nEach solves linear programs. A model takes the first that suits it, unless it prefers another.")
    for name, package in absent.items():
        console.show(f"{name} is not installed: pip install {package}")
    console.show(f"Pricers: {', '.join(PRICERS)}.")
