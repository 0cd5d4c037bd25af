"""Strut: a local-first agent that knows your project.

The names in `__all__` are the public Python API. They load on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from strut.agent import Outcome
    from strut.answering.answer import Answer, Citation
    from strut.api import Strut
    from strut.base.errors import InputError, Refused, StrutError
    from strut.base.progress import Approval
    from strut.evidence.operator_rows import Statement
    from strut.index import CatalogEntry, Hit, Indexed, Link, Passage, QueryResult, TableInfo
    from strut.presentation.undo_result import Undone
    from strut.service.run_driver import RunStopped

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
    "QueryResult",
    "Refused",
    "RunStopped",
    "Statement",
    "Strut",
    "StrutError",
    "TableInfo",
    "Undone",
]

_HOMES = {
    "api": "Strut",
    "presentation.undo_result": "Undone",
    "service.run_driver": "RunStopped",
    "base.errors": "InputError Refused StrutError",
    "base.progress": "Approval",
    "answering.answer": "Answer Citation",
    "index": "CatalogEntry Hit Indexed Link Passage QueryResult TableInfo",
    "evidence.operator_rows": "Statement",
    "agent": "Outcome",
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            if not home.startswith("base."):
                import_module("strut.base.platforms").require_posix()
            return getattr(import_module(f"strut.{home}"), name)
    raise AttributeError(f"module 'strut' has no attribute {name!r}")
