"""Declare and load plug-ins. Only the declaration is imported until one of its tools or commands is used."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strut.base.errors import StrutError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "strut.plugins"


@dataclass(frozen=True)
class Command:
    """`strut PLUGIN NAME` calls the tool `PLUGIN_NAME`. With `--json` it prints the output, and else its rendering."""

    name: str
    help: str
    arguments: Sequence[str] = ()
    """The tool's positional arguments. `name?` is optional, and `name...` takes any number."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The tool's options, each with its help text. `name!` is a flag."""
    prepare: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Converts the command line's values to the tool's arguments."""
    has_failed: Callable[[dict[str, Any]], bool] = lambda output: False
    """Whether the command exits with 1."""


@dataclass(frozen=True)
class Plugin:
    summary: str
    tools: str
    """`module:function`. It is given a `Host`, and returns tools whose names start with the plug-in's and `_`."""
    commands: Sequence[Command] = ()
    examples: Sequence[str] = ()
    """Examples of tasks that need the tools. An agent is offered the tools when its task is like these."""
    applies: Callable[[Path, Mapping[str, Any]], bool] = lambda workspace, settings: True
    """Whether to offer the plug-in to agents in this workspace."""


@cache
def installed() -> Mapping[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    entries = sorted(entry_points(group=GROUP), key=lambda entry: entry.name)
    return {entry.name: entry for entry in entries if re.fullmatch("[a-z][a-z0-9]*", entry.name)}


def plugin_named(name: str) -> Plugin:
    try:
        if not isinstance(plugin := installed()[name].load(), Plugin):
            raise TypeError(f"{installed()[name].value} is not a Plugin")
    except Exception as error:
        raise plugin_error(name, error) from error
    return plugin


def plugin_error(name: str, error: Exception) -> StrutError:
    return StrutError(f"The plug-in {name} does not load ({type(error).__name__}: {error}). Fix it, or uninstall it.")
