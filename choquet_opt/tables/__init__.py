"""Users' data files as DataFrames."""

from choquet_opt.tables.reader import RawTable, open_table, read_table

__all__ = ["RawTable", "open_table", "read_table"]
