"""Carry terms, values and the solver's memory from one result to the next solve."""

from dataclasses import replace

import numpy as np

from choquet_opt.core.arrays import Terms
from choquet_opt.core.family import term_keys
from choquet_opt.core.solver import Solution, Start
from choquet_opt.core.status import Status
from choquet_opt.modeling.compiler.master import RestrictedMaster
from choquet_opt.modeling.compiler.planning import Plan


def earlier_terms(plan: Plan, earlier: RestrictedMaster) -> dict[str, Terms]:
    """The earlier master's terms, for each function that is in the same kind of family now."""
    listings = {listing.layout.variable.name: listing for listing in earlier.listings.values()}
    return {
        name: listings[name].terms
        for layout in plan.pricers
        if (name := layout.variable.name) in listings
        and type(listings[name].layout.family) is type(layout.family)
        and listings[name].terms.shape[1:] == layout.family.initial().shape[1:]
    }


def start_for(master: RestrictedMaster, earlier: RestrictedMaster, solution: Solution, same_solver: bool) -> Start:
    """The earlier solution as a hint. A master of the same shape takes over the earlier labels, and so the basis."""
    assert solution.x is not None
    program, old = master.program, earlier.program
    source = np.arange(len(old.cost)) if program.lineage is old.lineage else _earlier_positions(master, earlier)
    alike = program.rows.shape == old.rows.shape and master.unit == earlier.unit
    if alike and np.array_equal(source, np.arange(len(source))):
        master.program = replace(program, column_ids=old.column_ids)
        master.next_column_id = earlier.next_column_id
        return Start(old, solution if same_solver else replace(solution, memory=None))
    x = np.clip(np.where(source >= 0, solution.x[source], 0.0), program.lower, program.upper)
    return Start(replace(program, lineage=object()), Solution(Status.LIMIT, x))


def _earlier_positions(master: RestrictedMaster, earlier: RestrictedMaster) -> np.ndarray:
    """For each column, its position in the earlier master, or −1."""
    source = np.full(len(master.program.cost), -1)
    before = {(earlier.labels[leaf], leaf.size): first for leaf, first in earlier.shared.items()}
    for leaf, first in master.shared.items():
        if (position := before.get((master.labels[leaf], leaf.size))) is not None:
            source[first : first + leaf.size] = position + np.arange(leaf.size)
    for layout, listing in master.listings.items():
        for old_layout, old in earlier.listings.items():
            alike = type(layout.family) is type(old_layout.family) and layout.width == old_layout.width
            if alike and layout.variable.name == old_layout.variable.name:
                rows = {key: row for row, key in enumerate(term_keys(old.terms))}
                found = np.array([rows.get(key, -1) for key in term_keys(listing.terms)], dtype=int)
                source[listing.columns[found >= 0]] = old.columns[found[found >= 0]]
    return source
