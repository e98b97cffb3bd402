"""Users' data files as DataFrames."""

from choquet_opt.tables.reader import read_table

__all__ = ["read_table"]
