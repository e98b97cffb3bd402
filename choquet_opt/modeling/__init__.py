"""Variables, expressions, losses, models and results."""

from typing import TYPE_CHECKING

import lazy_loader

# Every solve needs it. Its BLAS threads spin for a tenth of a second once loaded, and would slow the first small fits.
import scipy.linalg  # noqa: F401

from choquet_opt.modeling.constraints import Constraint, Lazy, Separator, between
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.inputs import signs
from choquet_opt.modeling.losses import (
    absolute,
    cvar,
    epsilon_insensitive,
    hinge,
    huber,
    logistic,
    norm1,
    positive_part,
    quantile,
    smooth_loss,
    squared,
    squared_hinge,
    sum_squares,
)
from choquet_opt.modeling.model import Model
from choquet_opt.modeling.per_term import TermExpression
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.unknown import FunctionVariable, Representation, Shape, Usage
from choquet_opt.modeling.variables import Binary, Integer, Scale, Variable

if TYPE_CHECKING:
    from choquet_opt.modeling.result import Result
    from choquet_opt.modeling.solve import path
else:  # the compiler and the loop wait for the first solve
    __getattr__ = lazy_loader.attach(__name__, submod_attrs={"result": ["Result"], "solve": ["path"]})[0]

__all__ = [
    "Binary",
    "Constraint",
    "Expression",
    "FunctionVariable",
    "Integer",
    "Lazy",
    "Model",
    "Point",
    "Representation",
    "Result",
    "Scale",
    "Separator",
    "Shape",
    "TermExpression",
    "Usage",
    "Variable",
    "absolute",
    "between",
    "cvar",
    "epsilon_insensitive",
    "hinge",
    "huber",
    "logistic",
    "norm1",
    "path",
    "positive_part",
    "quantile",
    "signs",
    "smooth_loss",
    "squared",
    "squared_hinge",
    "sum_squares",
]
