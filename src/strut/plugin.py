"""The public names for plug-ins. They load on first use, so that a declaration costs next to nothing."""

from importlib import import_module
from typing import TYPE_CHECKING

from strut.base.config.harness import Entry
from strut.base.errors import InputError, Refused, StrutError
from strut.base.plugins import Command, Plugin

if TYPE_CHECKING:
    from strut.base.data_model import Data
    from strut.journal import CallContext
    from strut.service.plugin_loader import Host
    from strut.tool_gateway import LOOKING, Capability, Contract, Risk, Tool

__all__ = [
    "LOOKING",
    "CallContext",
    "Capability",
    "Command",
    "Contract",
    "Data",
    "Entry",
    "Host",
    "InputError",
    "Plugin",
    "Refused",
    "Risk",
    "StrutError",
    "Tool",
]

_HOMES = {
    "Host": "service.plugin_loader",
    "Data": "base.data_model",
    "CallContext": "journal",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'strut.plugin' has no attribute {name!r}")
    return getattr(import_module(f"strut.{_HOMES.get(name, 'tool_gateway')}"), name)
