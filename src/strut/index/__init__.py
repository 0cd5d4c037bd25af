"""What Strut knows about your files.

In: `walk` finds files, `readers` turn them into documents, `chunking` cuts those up, and `indexer` writes the `store`.
Out: a `snapshot` scores chunks, `ranking` fuses the scores, `searcher` returns hits, and `citations` resolves them.
About documents: their `aspects`, which `where` filters on, and their `mentions`, which the `catalog` shows as links.
The `shelf` reads documents by identity, and `phrasing` finds conditions on aspects in ordinary words.
"""

from typing import TYPE_CHECKING

from strut.index.results import CatalogEntry, Hit, Indexed, Link, Origin, Passage, Skipped

if TYPE_CHECKING:
    from strut.index.knowledge_base import KnowledgeBase

__all__ = ["CatalogEntry", "Hit", "Indexed", "KnowledgeBase", "Link", "Origin", "Passage", "Skipped"]


def __getattr__(name: str) -> object:
    """It loads on first use, so that a process which only reads files starts quickly."""
    if name != "KnowledgeBase":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from strut.index.knowledge_base import KnowledgeBase

    return KnowledgeBase
