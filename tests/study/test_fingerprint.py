import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from choquet_opt.study.fingerprint import fingerprint

SOURCE = """
import dataclasses, functools, math
import numpy as np

STEP = 2
KINDS = {"a", "b", "c"}

@functools.cache
def helper(x):
    return math.sqrt(x) * STEP

def unused():
    return 1

@dataclasses.dataclass(frozen=True)
class Mine:
    size: int = 3

    @property
    def name(self):
        return "mine"

    def solve(self, x, power=2):
        return [helper(v) ** power for v in np.ravel(x) if v in KINDS]
"""


def of_source(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return fingerprint(namespace["Mine"]())


@pytest.mark.parametrize(
    "edit",
    [("STEP = 2", "STEP = 3"), ("sqrt", "exp"), ("int = 3", "int = 4"), ("power=2", "power=3"), ('"mine"', '"m"')],
)
def test_an_edit_that_the_object_can_reach_counts(edit):
    assert of_source(SOURCE.replace(*edit)) != of_source(SOURCE)


@pytest.mark.parametrize("edit", [("STEP = 2", "# a note\n\nSTEP = 2"), ("return 1", "return 2")])
def test_an_edit_that_it_cannot_reach_does_not(edit):
    assert of_source(SOURCE.replace(*edit)) == of_source(SOURCE)


def test_another_process_agrees():
    code = f"{SOURCE}\nfrom choquet_opt.study.fingerprint import fingerprint\nprint(fingerprint(Mine()))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}

    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == of_source(
        SOURCE
    )


def test_values_count_and_their_layout_does_not():
    data = np.arange(20000.0).reshape(-1, 2)
    changed = data.copy()
    changed[5000, 1] += 1e-9

    assert fingerprint(data, data) == fingerprint(data.copy(), np.asfortranarray(data))
    things = [data, changed, data.reshape(2, -1), 1, 1.0, "1", b"1", (1,), [1], threading.Lock()]
    assert len({fingerprint(thing) for thing in things}) == len(things)
