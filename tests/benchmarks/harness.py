"""Timing and tables shared by the benchmarks."""

import re
import time
from pathlib import Path

import numpy as np
import pandas as pd


def timed(function, repeats=3, budget=5.0):
    """The least time of up to `repeats` calls, stopping once `budget` seconds are spent, and the last value."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        value = function()
        times.append(time.perf_counter() - start)
    return min(times), value


def geometric_mean(ratios):
    return float(np.exp(np.mean(np.log(ratios))))


def show(title, rows):
    print(f"\n## {title}\n\n{pd.DataFrame(rows).to_string(index=False, float_format='{:.6g}'.format)}", flush=True)


def verdict(target, measured, met):
    print(f"{'met' if met else 'MISSED'}: {target}; measured {measured}", flush=True)


def peak_gigabytes():
    """This process's own peak on Linux. `ru_maxrss` would start from that of its parent."""
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9
