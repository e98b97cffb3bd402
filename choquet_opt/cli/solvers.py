"""`choquet-opt solvers`."""

from choquet_opt.cli.options import Json


def solvers(
    as_json: Json = False,
) -> None:
    """List the installed solvers and what each can do."""
    import pandas as pd

    from choquet_opt.cli import console
    from choquet_opt.generation.registry import PRICERS
    from choquet_opt.solvers import registry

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
    if as_json:
        return console.show_json({"solvers": table, "not_installed": absent, "pricers": list(PRICERS)})
    for name in table.select_dtypes(bool):
        table[name] = table[name].map({True: "yes", False: "-"})
    losses = [", ".join(names) or "-" for names in table["smooth_losses"]]
    marks = {text: f"({n})" for n, text in enumerate(dict.fromkeys(text for text in losses if "," in text), 1)}
    table["smooth_losses"] = [marks.get(text, text) for text in losses]
    headings = {"losses_in_constraints": "... in\nconstraints", "generates_columns": "column\ngeneration"}
    headings |= {"smooth_losses": "smooth\nlosses", "generates_with_integers": "... under\nintegers"}
    console.show_table(table.rename(columns=headings))
    console.show("".join(f"\n{mark} {text}" for text, mark in marks.items()))
    console.show(
        "\nEach solves linear programs. A model takes the first that can handle it, unless it prefers another."
    )
    for name, package in absent.items():
        console.show(f"{name} is not installed: pip install {package}")
    console.show(f"Pricers: {', '.join(PRICERS)}.")
