"""The record of one round."""

import math
from dataclasses import dataclass, field

from choquet_opt.core.pricer import PricingProblem


@dataclass
class Round:
    """What a callback sees, and a row of `Result.history`."""

    round: int
    phase: str
    """"optimality", or "feasibility" while the master has no feasible point; the objective is then the violation."""
    terms: int
    rows: int
    objective: float = math.nan
    bound: float = -math.inf
    best_price: float = math.nan
    columns_added: int = 0
    rows_added: int = 0
    master_seconds: float = 0.0
    pricing_seconds: float = 0.0
    seconds: float = 0.0
    problems: list[PricingProblem] = field(default_factory=list, repr=False)
    """This round's pricing problems. Only a callback sees them; the history does not keep them."""
