"""The `strut` command: parse, call `Strut`, print. Each command is a module of `commands`, loaded when it is run."""

from strut.cli.entry import main

__all__ = ["main"]
