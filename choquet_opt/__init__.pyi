# The public names. Type checkers read this file, and so does __init__.py, to import each name on first use.

from . import (
    datasets as datasets,
    plots as plots,
    saving as saving,
    solvers as solvers,
    study as study,
    tables as tables,
    testing as testing,
)
from .capacity import Capacity as Capacity, CapacityVariable as CapacityVariable
from .core.deadline import Deadline as Deadline
from .core.errors import (
    ChoquetOptError as ChoquetOptError,
    DataError as DataError,
    FitWarning as FitWarning,
    ModelError as ModelError,
    NoSolutionError as NoSolutionError,
    SizeError as SizeError,
    UnsupportedModelError as UnsupportedModelError,
)
from .core.family import Functional as Functional, TermFamily as TermFamily
from .core.pricer import Priced as Priced, Pricer as Pricer, PricingProblem as PricingProblem
from .core.program import Curve as Curve, Program as Program
from .core.smooth import SmoothFunction as SmoothFunction
from .core.solver import (
    Capabilities as Capabilities,
    Settings as Settings,
    Solution as Solution,
    Solver as Solver,
    Start as Start,
)
from .core.status import Status as Status
from .core.term_data import TermData as TermData
from .estimators import (
    ChoquetRegressor as ChoquetRegressor,
    ChoquisticClassifier as ChoquisticClassifier,
    SignomialClassifier as SignomialClassifier,
    SignomialRegressor as SignomialRegressor,
)
from .formulations.choquet_regression import choquet_regression as choquet_regression
from .formulations.choquistic import choquistic as choquistic
from .formulations.ordinal_choquistic import ordinal_choquistic as ordinal_choquistic
from .formulations.preferences import (
    preference_logistic as preference_logistic,
    preference_margin as preference_margin,
    preference_variance as preference_variance,
)
from .formulations.sc0 import sc0 as sc0, sc0_procedure as sc0_procedure
from .formulations.sc0_feature_selection import sc0_feature_selection as sc0_feature_selection
from .formulations.shrunk_choquet import (
    shrunk_choquet_regression as shrunk_choquet_regression,
    shrunk_choquistic as shrunk_choquistic,
)
from .formulations.signomial_regression import sc0_regression as sc0_regression, sscr_regression as sscr_regression
from .formulations.sparse_choquistic import sparse_choquistic as sparse_choquistic
from .formulations.sscr import sscr as sscr
from .generation.history import Round as Round
from .generation.options import Generation as Generation, Smoothing as Smoothing, Stabilizer as Stabilizer
from .modeling import (
    Binary as Binary,
    Constraint as Constraint,
    Expression as Expression,
    FunctionVariable as FunctionVariable,
    Integer as Integer,
    Model as Model,
    Point as Point,
    Representation as Representation,
    Result as Result,
    Scale as Scale,
    Separator as Separator,
    Shape as Shape,
    Usage as Usage,
    Variable as Variable,
    absolute as absolute,
    between as between,
    cvar as cvar,
    epsilon_insensitive as epsilon_insensitive,
    hinge as hinge,
    huber as huber,
    logistic as logistic,
    norm1 as norm1,
    path as path,
    positive_part as positive_part,
    quantile as quantile,
    signs as signs,
    smooth_loss as smooth_loss,
    squared as squared,
    squared_hinge as squared_hinge,
    sum_squares as sum_squares,
)
from .pricing.ascent import Ascent as Ascent
from .pricing.enumerate import Enumerate as Enumerate
from .pricing.exact import Exact as Exact
from .pricing.mincut import MinCut as MinCut
from .pricing.pairs import Pairs as Pairs
from .pricing.swap import Swap as Swap
from .reports import report as report
from .saving import load as load, save as save
from .signomial import ExponentSet as ExponentSet, Signomial as Signomial, SignomialVariable as SignomialVariable
from .study import compare as compare
