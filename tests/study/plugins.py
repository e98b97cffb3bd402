"""Solvers that misbehave, and a model small enough to solve by hand."""

import ctypes
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

import choquet_opt as co


def cover(need=3.0, integer=False):
    """Minimise 2a + 3b with a + b ≥ need and 0 ≤ a ≤ 2: the optimum is 4 + 3(need − 2)."""
    kind = co.Integer if integer else co.Variable
    a, b = kind("a", lower=0, upper=2), kind("b", lower=0, upper=50)
    return co.Model(minimize={"cost": 2 * a + 3 * b}, subject_to={"enough": a + b >= need})


@dataclass
class Acting:
    """HiGHS, after an act. It notes each timed call, with its process, in the file `diary`."""

    name: str
    diary: str = os.devnull
    capabilities = co.Capabilities(integers=True)

    def solve(self, program, settings, start=None):
        if settings.deadline.remaining > 0.25:
            with open(self.diary, "a") as file:
                print(self.name, settings.seed, os.getpid(), file=file)
        return getattr(self, self.name)(program, settings) or co.solvers.get("highs").solve(program, settings)

    def honest(self, program, settings):
        print("chatter")
        os.write(1, b"chatter from C")

    def violates(self, program, settings):
        return co.Solution(co.Status.OPTIMAL, np.zeros(len(program.cost)))

    def settles(self, program, settings):
        return co.Solution(co.Status.OPTIMAL, program.upper.copy(), bound=program.objective(program.upper))

    def admits(self, program, settings):
        return replace(self.settles(program, settings), status=co.Status.CONVERGED, bound=-np.inf)

    def any_vertex(self, program, settings):
        """A feasible point, found with other costs."""
        other = replace(program, cost=np.arange(len(program.cost)) * (program.cost == 0.0))
        return co.Solution(co.Status.CONVERGED, co.solvers.get("highs").solve(other, settings).x)

    def denies(self, program, settings):
        return co.Solution(co.Status.INFEASIBLE)

    def raises(self, program, settings):
        raise ZeroDivisionError("no pivot")

    def crashes(self, program, settings):
        ctypes.string_at(0)

    def hangs(self, program, settings):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
        Path(f"{self.diary}.pids").write_text(f"{os.getpid()} {child.pid}")
        ctypes.PyDLL(None).sleep(60)  # keeps the GIL, as some solvers do

    def stalls_on_seed_2(self, program, settings):
        if settings.seed == 2 and not Path(f"{self.diary}.pids").exists():
            self.hangs(program, settings)

    def hogs(self, program, settings):
        held = np.ones(300 * 2**20, dtype=np.uint8)
        time.sleep(60)
        return held

    def allocates(self, program, settings):
        np.ones(40 * 2**20, dtype=np.uint8)

    def counts_threads(self, program, settings):
        import threadpoolctl

        raise RuntimeError({pool["num_threads"] for pool in threadpoolctl.threadpool_info()})

    def imports_late(self, program, settings):
        if settings.deadline.remaining > 0.25:  # so the warm-up does not reach it
            import tabnanny  # noqa: F401

    def improves(self, program, settings):
        """Has a poor point at once, and the optimum after 0.1 s."""
        wait = settings.deadline.remaining
        time.sleep(min(wait, 0.1))
        if wait < 0.1:
            return co.Solution(co.Status.LIMIT, program.upper.copy())


def calls(diary):
    return [line.split() for line in Path(diary).read_text().splitlines()] if Path(diary).exists() else []


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "gave up waiting"
        time.sleep(0.02)
    return value


def hung_processes(diary):
    file = Path(f"{diary}.pids")
    return [int(pid) for pid in wait_until(lambda: file.exists() and file.read_text()).split()]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
