"""How a package adds tools and commands. Its declaration is all that is imported until one of them is used."""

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
    """The tool's, by position. `name?` may be left out, and `name...` takes any number."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The tool's, by name, each with its help. `name!` is a flag."""
    prepare: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """From what was typed to the tool's arguments."""
    has_failed: Callable[[dict[str, Any]], bool] = lambda output: False
    """Whether the exit status is to be 1."""


@dataclass(frozen=True)
class Plugin:
    summary: str
    tools: str
    """`module:function`. It is given a `Host`, and returns tools whose names start with the plug-in's and `_`."""
    commands: Sequence[Command] = ()
    examples: Sequence[str] = ()
    """Of tasks that need the tools. An agent is shown them when its task is like these."""
    applies: Callable[[Path, Mapping[str, Any]], bool] = lambda workspace, settings: True
    """Whether agents in this workspace are to know of it."""


@cache
def installed() -> Mapping[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {
        each.name: each
        for each in sorted(entry_points(group=GROUP), key=lambda each: each.name)
        if re.fullmatch("[a-z][a-z0-9]*", each.name)
    }


def plugin_named(name: str) -> Plugin:
    try:
        if not isinstance(plugin := installed()[name].load(), Plugin):
            raise TypeError(f"{installed()[name].value} is no Plugin")
    except Exception as error:
        raise plugin_error(name, error) from error
    return plugin


def plugin_error(name: str, error: Exception) -> StrutError:
    return StrutError(f"The plug-in {name} does not load ({type(error).__name__}: {error}). Mend it, or uninstall it.")
