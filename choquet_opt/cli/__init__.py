"""The `choquet-opt` command. Each subcommand has a file, and imports the library only once it runs."""

from choquet_opt.cli.app import main

__all__ = ["main"]
