"""Public data sets that load offline, and seeded generators of synthetic ones."""

from choquet_opt.datasets.bundled import load, names
from choquet_opt.datasets.dataset import Dataset
from choquet_opt.datasets.planted import planted_capacity, planted_law, planted_signomial

__all__ = ["Dataset", "load", "names", "planted_capacity", "planted_law", "planted_signomial"]
