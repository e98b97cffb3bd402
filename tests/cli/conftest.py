import io
import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from choquet_opt.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def csv(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out))

    @property
    def error(self):
        assert (self.status, self.out) == (1, "")
        assert len(re.findall("^Error: ", self.err, re.M)) == 1 and "TRACEBACK" not in self.err
        return self.err.partition("Error: ")[2]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        return Run(stop.value.code, *capsys.readouterr())

    return command


@pytest.fixture
def loans(tmp_path):
    """loans.csv, where a loan is good if income is high and debt is low. `noise` says nothing."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (120, 3)).round(2), columns=["Annual Income", "debt", "noise"])
    table["rating"] = rng.choice(["low", "medium", "high"], len(table))
    score = table["Annual Income"] - table["debt"] + rng.normal(0, 0.5, len(table))
    table["outcome"] = np.where(score > 0, "good", "bad")
    table.to_csv(tmp_path / "loans.csv", index=False)
    return table
