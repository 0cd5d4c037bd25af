"""Index the user's files and search them. `KnowledgeBase` is the entry point.

`ingest` finds and chunks files, which `readers` parse. `storage` has the databases, `search` ranks chunks, `catalog` has
documents' aspects and links, and `text` has helpers for terms, sentences, numbers and dates.
"""

from typing import TYPE_CHECKING

from strut.index.results import CatalogEntry, Hit, Indexed, Link, Origin, Passage, Skipped

if TYPE_CHECKING:
    from strut.index.knowledge_base import KnowledgeBase

__all__ = ["CatalogEntry", "Hit", "Indexed", "KnowledgeBase", "Link", "Origin", "Passage", "Skipped"]


def __getattr__(name: str) -> object:
    """Import `KnowledgeBase` on first use, so that a process that only parses files starts quickly."""
    if name != "KnowledgeBase":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from strut.index.knowledge_base import KnowledgeBase

    return KnowledgeBase
