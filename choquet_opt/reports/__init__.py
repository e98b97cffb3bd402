"""A fitted estimator in words, tables and pictures."""

from choquet_opt.reports.model_page import report

__all__ = ["report"]
