"""Strut: a local-first agent that knows your project.

The names in `__all__` are the public Python API. They load on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from strut.api import Strut
    from strut.api.runs import RunStopped
    from strut.base.errors import StrutError
    from strut.control import Answer
    from strut.knowledge import Entry, Hit, Indexed, Link, Passage
    from strut.runtime import Outcome

__all__ = ["Answer", "Entry", "Hit", "Indexed", "Link", "Outcome", "Passage", "RunStopped", "Strut", "StrutError"]

_HOMES = {
    "Answer": "control",
    "Outcome": "runtime",
    "RunStopped": "api.runs",
    "Strut": "api",
    "StrutError": "base.errors",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'strut' has no attribute {name!r}")
    return getattr(import_module(f"strut.{_HOMES.get(name, 'knowledge')}"), name)
