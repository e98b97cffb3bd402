"""Runs CBC on a file that PuLP wrote.

PuLP's own runner reads eight digits, misreports stops and bounds, and on Ctrl-C leaves CBC running.
"""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status
from choquet_opt.solvers.interrupts import grace, run
from choquet_opt.solvers.pulp.form import PulpForm, column_name
from choquet_opt.solvers.trivial import OUT_OF_TIME


def executable() -> str | None:
    """The CBC that PuLP 3 bundles, or else the one that PuLP finds."""
    import pulp

    bundled = getattr(getattr(pulp, "PULP_CBC_CMD", None), "pulp_cbc_path", None)
    found = (bundled and pulp.COIN_CMD(path=bundled).available()) or pulp.COIN_CMD().available()
    return found or None


def solve_with_cbc(
    program: Program, form: PulpForm, settings: Settings, point: Vector | None, options: dict[str, Any], folder: Path
) -> Solution:
    options = dict(options)
    path = options.pop("path", None) or executable()
    if path is None:
        raise UnsupportedModelError("solver 'cbc' is not installed: run `pip install 'pulp[cbc]'`.")
    model, text, binary, start = (folder / name for name in ("model.mps", "text.sol", "binary.sol", "start.sol"))
    for answer in (text, binary):  # of an earlier attempt
        answer.unlink(missing_ok=True)
    if not model.exists():
        form.problem.writeMPS(str(model))
    if settings.deadline.expired:
        return OUT_OF_TIME
    native: dict[str, Any] = {"primalTolerance": 1e-9, "dualTolerance": 1e-9}
    if program.integer.any():
        # CBC measures its gap without our objective constant, and by default ignores gains below 1e-5.
        gap = settings.tol / 4
        native |= {"ratioGap": 0 if program.constant else gap, "allowableGap": gap, "increment": min(gap, 1e-7)}
        native |= {"integerTolerance": 1e-9, "primalTolerance": 1e-7, "dualTolerance": 1e-7}
        native["randomCbcSeed"] = settings.seed % 2**30 + 1  # 0 would mean the time of day
    if point is not None:
        lines = (f"{column} {column_name(column)} {value!r} 0\n" for column, value in enumerate(point.tolist()))
        start.write_text("Stopped on time - objective value 0\n" + "".join(lines))
        native["mipStart"] = start
    seconds = settings.deadline.remaining
    if seconds < math.inf:
        native |= {"timeMode": "elapsed", "seconds": max(seconds, 0.01)}
    command = [str(path), str(model)]
    for option, value in (native | options).items():
        command += [f"-{option}", str(value)]
    command += ["-solve" if program.integer.any() else "-initialSolve"]
    command += ["-printingOptions", "all", "-solution", str(text), "-saveSolution", str(binary)]
    done = run(command, seconds + grace(seconds))  # some versions ignore their time limit on an LP
    if done is None:
        return OUT_OF_TIME
    log = done.stdout.decode(errors="replace")
    if unknown := re.search(r"(?:No match for|Unrecognized parameter -) ([^\s,]+)", log):
        raise UnsupportedModelError(f"CBC has no option {unknown[1]!r}. Use its own names, such as maxNodes or cuts.")
    if not text.exists():
        return Solution(Status.FAILED, message=f"CBC gave no answer: {log.strip()[-200:]}")
    return _read(program, form, text, binary, log, native | options)


def _read(program: Program, form: PulpForm, text: Path, binary: Path, log: str, options: dict[str, Any]) -> Solution:
    headline, *lines = text.read_text().splitlines()
    message = headline.partition(" - objective")[0]
    status = Status.OPTIMAL if message.startswith("Optimal") else Status.LIMIT
    if "nfeasible" in message:
        return Solution(Status.INFEASIBLE, message=message)
    if "nbounded" in message:
        return Solution(Status.UNBOUNDED, message=message)
    if not binary.exists() or not message.startswith(("Optimal", "Stopped")) or "difficulties" in message:
        return Solution(Status.FAILED, message=f"CBC: {message}")

    # The binary file has two counts, the objective, then the rows' values and duals and the columns' values.
    height, width = np.fromfile(binary, dtype=np.intc, count=2)
    numbers = np.fromfile(binary, offset=2 * np.dtype(np.intc).itemsize)[1:]
    names = [line.removeprefix("**").split()[1] for line in lines if line.strip()]
    x, duals = np.clip(0.0, program.lower, program.upper), np.zeros(len(program.row_lower))
    for name, value in zip(names[height:], numbers[2 * height : 2 * height + width], strict=True):
        if name.startswith("x"):
            x[int(name[1:])] = value
    count = re.search(r"Total iterations:\s+(\d+)|(\d+) iterations", log)
    iterations = int(count[1] or count[2]) if count else 0
    message = "" if status == Status.OPTIMAL else f"CBC: {message}"
    if not program.integer.any():
        np.add.at(duals, [form.rows[name] for name in names[:height]], numbers[height : 2 * height])
        return Solution(status, x, duals, iterations=iterations, message=message)

    bound = -math.inf
    if printed := re.search(r"Lower bound:\s+(-?\d+\.(\d+))\s", log):
        bound = float(printed[1]) - 0.5 * 10.0 ** -len(printed[2])  # it is printed rounded
    objective = float(program.cost @ x)
    if status == Status.OPTIMAL:
        allowed = max(float(options["allowableGap"]), float(options["ratioGap"]) * abs(objective))
        bound = max(bound, objective - allowed - float(options["increment"]))
    found = "no integer solution" not in headline
    return Solution(
        status, x if found else None, bound=bound + program.constant, iterations=iterations, message=message
    )
