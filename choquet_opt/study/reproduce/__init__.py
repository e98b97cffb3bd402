"""Both papers' experiments, by their own protocols. docs/reproductions.md is the manual."""

from choquet_opt.study.reproduce.choquistic import reproduce_choquistic
from choquet_opt.study.reproduce.reproduction import Reproduction, write
from choquet_opt.study.reproduce.signomial import reproduce_signomial

__all__ = ["Reproduction", "reproduce_choquistic", "reproduce_signomial", "write"]
