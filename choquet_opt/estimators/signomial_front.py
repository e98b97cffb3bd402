"""The entries of a fitted estimator's front."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from choquet_opt.modeling import Result
from choquet_opt.signomial import Signomial


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of the front: signomials in the user's units, and how they did on held-out rows."""

    signomials: list[Signomial]
    C: float | None
    score: float
    loss: float
    results: list[Result] = field(default_factory=list)

    @property
    def n_terms(self) -> int:
        return max(f.n_terms for f in self.signomials)

    def to_dict(self) -> dict[str, Any]:
        figures = {name: x if math.isfinite(x) else None for name, x in [("score", self.score), ("loss", self.loss)]}
        return {"signomials": [f.to_dict() for f in self.signomials], "C": self.C, **figures}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Entry":
        score, loss = (math.nan if data[name] is None else data[name] for name in ("score", "loss"))
        return cls([Signomial.from_dict(f) for f in data["signomials"]], data["C"], score, loss)
