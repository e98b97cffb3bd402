"""Public data sets that load offline."""

from choquet_opt.datasets.bundled import load, names
from choquet_opt.datasets.dataset import Dataset

__all__ = ["Dataset", "load", "names"]
