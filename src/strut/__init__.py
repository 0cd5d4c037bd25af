"""Strut: a local-first agent that knows your project.

The names in `__all__` are the public Python API. They load on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from strut.api import Strut
    from strut.api.past import Undone
    from strut.api.runs import RunStopped
    from strut.base.errors import InputError, Refused, StrutError
    from strut.base.progress import Approval
    from strut.control.answer import Answer, Citation
    from strut.knowledge import CatalogEntry, Hit, Indexed, Link, Passage
    from strut.operators.rows import Statement
    from strut.runtime import Outcome

__all__ = [
    "Answer",
    "Approval",
    "CatalogEntry",
    "Citation",
    "Hit",
    "Indexed",
    "InputError",
    "Link",
    "Outcome",
    "Passage",
    "Refused",
    "RunStopped",
    "Statement",
    "Strut",
    "StrutError",
    "Undone",
]

_HOMES = {
    "api": "Strut",
    "api.past": "Undone",
    "api.runs": "RunStopped",
    "base.errors": "InputError Refused StrutError",
    "base.progress": "Approval",
    "control.answer": "Answer Citation",
    "knowledge": "CatalogEntry Hit Indexed Link Passage",
    "operators.rows": "Statement",
    "runtime": "Outcome",
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"strut.{home}"), name)
    raise AttributeError(f"module 'strut' has no attribute {name!r}")
