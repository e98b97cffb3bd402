"""Errors and warnings. Each message names the part at fault, the reason and a way forward."""


class ChoquetOptError(Exception):
    """Base of every error that this package raises on purpose."""


class DataError(ChoquetOptError, ValueError):
    """The data or an argument cannot be used as given."""


class ModelError(ChoquetOptError, ValueError):
    """The model is malformed: a name is unknown or repeated, or an expression is not convex."""


class UnsupportedModelError(ChoquetOptError, ValueError):
    """The chosen solver or pricer is unknown, not installed, or unable to handle the model."""


class SizeError(ChoquetOptError, ValueError):
    """The job is past a stated size limit, and was refused before any work."""


class NoSolutionError(ChoquetOptError, LookupError):
    """A value, dual or slack was asked for that the result does not have."""


class FitWarning(UserWarning):
    """The model was solved as stated, but its answer is likely to mislead."""
