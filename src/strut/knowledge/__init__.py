"""What Strut knows about your files.

In: `walk` finds files, `readers` turn them into documents, `chunking` cuts those up, and `indexer` writes the `store`.
Out: a `snapshot` scores chunks, `ranking` fuses the scores, `searcher` returns hits, and `citations` resolves them.
"""

from strut.knowledge.base import KnowledgeBase
from strut.knowledge.results import Hit, Indexed, Passage, Skipped

__all__ = ["Hit", "Indexed", "KnowledgeBase", "Passage", "Skipped"]
