"""Choquistic regression and sparse signomial models, stated as optimization models that you can edit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from choquet_opt import datasets, solvers
from choquet_opt.capacity import Capacity, CapacityVariable
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import (
    ChoquetOptError,
    DataError,
    FitWarning,
    ModelError,
    NoSolutionError,
    SizeError,
    UnsupportedModelError,
)
from choquet_opt.core.family import Functional, TermFamily
from choquet_opt.core.pricer import Priced, Pricer, PricingProblem
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import SmoothFunction
from choquet_opt.core.solver import Capabilities, Settings, Solution, Solver, Start
from choquet_opt.core.status import Status
from choquet_opt.core.term_data import TermData
from choquet_opt.formulations.choquet_regression import choquet_regression
from choquet_opt.formulations.choquistic import choquistic
from choquet_opt.formulations.ordinal_choquistic import ordinal_choquistic
from choquet_opt.formulations.preferences import preference_logistic, preference_margin, preference_variance
from choquet_opt.formulations.sc0 import sc0, sc0_procedure
from choquet_opt.formulations.sc0_feature_selection import sc0_feature_selection
from choquet_opt.formulations.shrunk_choquet import shrunk_choquet_regression, shrunk_choquistic
from choquet_opt.formulations.signomial_regression import sc0_regression, sscr_regression
from choquet_opt.formulations.sparse_choquistic import sparse_choquistic
from choquet_opt.formulations.sscr import sscr
from choquet_opt.generation.history import Round
from choquet_opt.generation.options import Generation, Smoothing, Stabilizer
from choquet_opt.generation.registry import PRICERS
from choquet_opt.modeling import (
    Binary,
    Constraint,
    Expression,
    FunctionVariable,
    Integer,
    Model,
    Point,
    Representation,
    Result,
    Scale,
    Separator,
    Shape,
    Usage,
    Variable,
    absolute,
    between,
    cvar,
    epsilon_insensitive,
    hinge,
    huber,
    logistic,
    norm1,
    path,
    positive_part,
    quantile,
    signs,
    smooth_loss,
    squared,
    squared_hinge,
    sum_squares,
)
from choquet_opt.pricing.ascent import Ascent
from choquet_opt.pricing.enumerate import Enumerate
from choquet_opt.pricing.exact import Exact
from choquet_opt.pricing.mincut import MinCut
from choquet_opt.pricing.pairs import Pairs
from choquet_opt.pricing.swap import Swap
from choquet_opt.signomial import ExponentSet, Signomial, SignomialVariable

if TYPE_CHECKING:
    from choquet_opt.estimators import ChoquetRegressor, ChoquisticClassifier
    from choquet_opt.study import compare

PRICERS["enumerate"] = Enumerate
PRICERS["ascent"] = Ascent
PRICERS["swap"] = Swap
PRICERS["pairs"] = Pairs
PRICERS["mincut"] = MinCut
PRICERS["exact"] = Exact

# Names whose modules are slow to import, and so wait until first use.
_DEFERRED = {
    "ChoquetRegressor": "choquet_opt.estimators",
    "ChoquisticClassifier": "choquet_opt.estimators",
    "compare": "choquet_opt.study",
}


def __getattr__(name: str) -> Any:
    if name == "study":
        return import_module("choquet_opt.study")
    if name in _DEFERRED:
        return getattr(import_module(_DEFERRED[name]), name)
    raise AttributeError(f"module 'choquet_opt' has no attribute {name!r}")
