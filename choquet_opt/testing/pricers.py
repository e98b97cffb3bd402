"""The conformance suite for pricers."""

import copy
import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import SizeError
from choquet_opt.core.family import term_keys
from choquet_opt.core.pricer import Priced, Pricer, PricingProblem
from choquet_opt.generation.registry import get_pricer
from choquet_opt.testing.report import require, run_checks

MAX_ENUMERATED = 1_000_000


def check_pricer(pricer: Pricer | str, problems: Iterable[PricingProblem]) -> list[str]:
    """Checks the pricer on each problem, and returns the names of the checks. A heuristic need not find the best term.

    A bound is compared with the price of every unknown term, so use families of at most a million terms. In a larger
    one it is compared only with the terms returned, and the check's name says so.
    """
    pricer = get_pricer(pricer)
    checks: dict[str, Callable[[], None]] = {}
    for number, problem in enumerate(problems):
        require(isinstance(problem, PricingProblem), "problems must be those of a solve's rounds, in `round.problems`")
        scope = "every term" if problem.family.count <= MAX_ENUMERATED else "its own terms only"
        checks[f"problem {number}: terms, and bound against {scope}"] = partial(_check_answer, pricer, problem, None)
        checks[f"problem {number}: same seed, same answer"] = partial(_check_seed, pricer, problem)
        checks[f"problem {number}: deadline"] = partial(_check_answer, pricer, problem, 0.0)
    require(checks, "check_pricer needs at least one pricing problem")
    return run_checks(f"pricer {pricer.name!r}", checks)


def _priced(pricer: Pricer, problem: PricingProblem, deadline: Deadline) -> Priced:
    given = copy.deepcopy(problem)
    priced = pricer.price(given, deadline, np.random.default_rng(0))
    require(isinstance(priced, Priced), f"it returned a {type(priced).__name__}, not a co.Priced")
    before, after = ([each.known, each.weights, *(duals for _, duals in each.scores)] for each in (problem, given))
    require(all(map(np.array_equal, before, after)), "it changed the problem that it was given")
    return priced


def _check_answer(pricer: Pricer, problem: PricingProblem, seconds: float | None) -> None:
    deadline = Deadline(seconds)
    priced = _priced(pricer, problem, deadline)
    require(seconds is None or deadline.elapsed <= 1, f"with no time at all, it took {deadline.elapsed:.1f} s")
    terms, batches = np.asarray(priced.terms), []
    if len(terms):
        require(np.ndim(terms) == 2, f"terms have shape {np.shape(terms)}, not one row each")
        admitted = problem.family.admit(terms)
        require(len(set(term_keys(admitted))) == len(set(term_keys(terms))), "some terms are not in the family")
        batches.append(admitted)
    require(priced.bound is not None and not math.isnan(priced.bound), "the bound is no number; leave it out instead")
    if priced.bound == math.inf:
        return
    best = _best_price(problem, batches)
    if problem.family.count <= MAX_ENUMERATED:
        try:
            best = max(best, _best_price(problem, problem.family.batches(4096)))
        except SizeError as error:
            raise AssertionError(f"its bound cannot be checked on this problem: {error}") from error
    require(priced.bound >= best - 1e-9 * max(1.0, abs(best)), f"bound {priced.bound} is below a term's price, {best}")


def _best_price(problem: PricingProblem, batches: Iterable[np.ndarray]) -> float:
    prices = (problem.price(terms)[problem.is_new(terms)].max(initial=-math.inf) for terms in batches)
    return float(max(prices, default=-math.inf))


def _check_seed(pricer: Pricer, problem: PricingProblem) -> None:
    first, second = (_priced(pricer, problem, Deadline()) for _ in range(2))
    require(np.array_equal(first.terms, second.terms) and first.bound == second.bound, "two runs with one seed differ")
