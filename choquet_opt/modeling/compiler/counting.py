"""What rows that count terms say about the terms that are not listed."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from choquet_opt.core.program import Program
from choquet_opt.modeling.compiler.exchange import binary_sums, on_binaries
from choquet_opt.solvers.trivial import curved_rows

if TYPE_CHECKING:
    from choquet_opt.modeling.compiler.master import RestrictedMaster


def using_unlisted_terms(master: "RestrictedMaster") -> Program | None:
    """A relaxation of the points that use an unlisted term, if each such term needs its one binary.

    A new integer, at least 1, counts those terms. Each adds to a row whatever suits it within the range of the row's
    data, and rows that their weights could mend are left out.
    """
    (layout, *others), program = master.priced, master.program
    if others or len(layout.binaries) != 1 or layout.big_m == np.inf:
        return None
    low, high = np.zeros((2, len(program.row_ids)))
    free = curved_rows(program)
    for group, rows in master.groups:
        expression, data = group.expression, on_binaries(group.expression, layout)
        own = sum(leaf.owner is layout.variable for leaf in expression.parts)
        free[rows] |= own > (len(binary_sums(expression, layout)) if expression.size == 1 else 0)
        low[rows], high[rows] = data.low, data.high
    below, above = np.flatnonzero(~free & np.isfinite(high)), np.flatnonzero(~free & np.isfinite(low))
    counts = sparse.csc_array(np.concatenate([high[below], low[above]])[:, None])
    return Program.of(
        np.zeros(len(program.cost) + 1),
        sparse.hstack([program.rows[np.concatenate([below, above])], counts], format="csc"),
        np.pad(program.row_lower[below], (0, len(above)), constant_values=-np.inf),
        np.pad(program.row_upper[above], (len(below), 0), constant_values=np.inf),
        np.append(program.lower, 1.0),
        np.append(program.upper, np.inf),
        np.append(program.integer, True),
    )
