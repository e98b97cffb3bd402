from dataclasses import replace

import numpy as np
import pytest

from choquet_opt import solvers
from choquet_opt.core.family import TermFamily
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.core.solver import Capabilities
from choquet_opt.core.term_data import TermData
from choquet_opt.testing import check_pricer, check_solver


class Spoiled:
    """HiGHS, with some fields of its answer changed."""

    name = "spoiled"

    def __init__(self, change, **capabilities):
        self.change, self.capabilities = change, Capabilities(integers=True, **capabilities)

    def solve(self, program, settings, start=None):
        solution = solvers.get("highs").solve(program, settings)
        return solution if solution.x is None else replace(solution, **self.change(solution, program))


@pytest.mark.parametrize(
    ("solver", "fault"),
    [
        (Spoiled(lambda s, _: {"duals": s.duals if s.duals is None else abs(s.duals)}), r"upper sides: duals are .*-1"),
        (Spoiled(lambda s, program: {"bound": s.bound - program.constant}), "knapsack: bound -20.* is above"),
        (Spoiled(lambda s, _: {"bound": -np.inf}), "claims optimal with the bound -inf"),
        (Spoiled(lambda s, _: {"x": s.x + 0.5 * (s.status == "limit")}), "branching: x = "),
        (Spoiled(lambda s, _: {}, fixed_duals=True), "under integers: duals are None"),
    ],
)
def test_a_faulty_solver_is_caught(solver, fault):
    with pytest.raises(AssertionError, match=fault):
        check_solver(solver)


class Digits(TermFamily):
    count = 10

    def listed(self):
        return np.arange(10)[:, None]

    def columns(self, functional, terms):
        return terms.T

    def function(self, terms, weights):
        return terms, weights


class Fixed:
    name = "fixed"

    def __init__(self, term, bound):
        self.term, self.bound = term, bound

    def price(self, problem, deadline, rng):
        problem.weights[:] += self.term == 0
        return Priced(np.array([[self.term]]), self.bound)


ONE = TermData.of(1)
NINE_IS_KNOWN = PricingProblem(Digits(), ((None, np.ones(1)),), ONE, ONE, np.array([[9]]), np.zeros(1))


def test_a_sound_pricer_passes():
    assert len(check_pricer(Fixed(3, 8), [NINE_IS_KNOWN])) == 3


@pytest.mark.parametrize(
    ("term", "bound", "fault"),
    [(3, 7.9, "below a term's price"), (11, np.inf, "not in the family"), (0, 8, "changed the problem")],
)
def test_a_faulty_pricer_is_caught(term, bound, fault):
    with pytest.raises(AssertionError, match=fault):
        check_pricer(Fixed(term, bound), [NINE_IS_KNOWN])
