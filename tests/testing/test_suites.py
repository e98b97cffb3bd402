from dataclasses import replace

import numpy as np
import pytest

from choquet_opt import solvers
from choquet_opt.core.family import TermFamily
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.core.solver import Capabilities
from choquet_opt.core.term_data import TermData
from choquet_opt.testing import check_pricer, check_solver


class FlippedDuals:
    name, capabilities = "flipped", Capabilities()

    def solve(self, program, settings, start=None):
        solution = solvers.get("highs").solve(program, settings)
        return solution if solution.duals is None else replace(solution, duals=np.abs(solution.duals))


def test_a_wrong_dual_sign_is_caught():
    with pytest.raises(AssertionError, match=r"upper sides: duals are .*, not \[-1, -1\]"):
        check_solver(FlippedDuals())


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
        return Priced(np.array([[self.term]]), self.bound)


ONE = TermData.of(1)
NINE_IS_KNOWN = PricingProblem(Digits(), ((None, np.ones(1)),), ONE, ONE, np.array([[9]]), np.zeros(1))


def test_a_sound_pricer_passes():
    assert len(check_pricer(Fixed(3, 8), [NINE_IS_KNOWN])) == 3


@pytest.mark.parametrize(
    ("term", "bound", "fault"), [(3, 7.9, "below a term's price"), (11, np.inf, "not in the family")]
)
def test_a_faulty_pricer_is_caught(term, bound, fault):
    with pytest.raises(AssertionError, match=fault):
        check_pricer(Fixed(term, bound), [NINE_IS_KNOWN])
