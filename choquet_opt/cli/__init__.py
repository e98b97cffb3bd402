"""The `choquet-opt` command. commands.py lists the arguments, and each command then runs in the module of its name."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from choquet_opt.cli.commands import Command
from choquet_opt.core.errors import ChoquetOptError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0, with 1 after an error, with 2 after a mistake in the arguments, or with 130 after Ctrl-C."""
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        invoke_without_command=True,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in Command.__subclasses__():
        app.command()(command)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="choquet-opt")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            print("Interrupted.", file=sys.stderr)
        raise
    except Exception as error:
        if os.environ.get("CHOQUET_OPT_TRACEBACK"):
            raise
        from choquet_opt.cli.console import hinted, tell

        tell(f"Error: {hinted(str(error)) if isinstance(error, ChoquetOptError) else _described(error)}", "red")
        sys.exit(1)


def _root(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    """Fit, explain and compare choquistic and sparse signomial models. Start with `choquet-opt demo`."""
    if version:
        from importlib import metadata

        print(f"choquet-opt {metadata.version('choquet-opt')}")


def _described(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(map(str, filter(None, [error.filename, error.strerror])))
    if isinstance(error, MemoryError):
        return "there is not enough memory; use fewer rows or columns"
    return f"{type(error).__name__}: {error}\nSet CHOQUET_OPT_TRACEBACK=1 to see where it arose."
