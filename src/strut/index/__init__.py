"""Index the user's files and search them. `knowledge_base` is the entry point.

`ingest` finds and chunks files, which `readers` parse and whose tables `sheets` types.
`storage` has the databases, `search` ranks chunks, `catalog` has documents' aspects and links,
and `text` has helpers for terms, sentences, numbers and dates.
"""

from strut.index.results import CatalogEntry, Hit, Indexed, Link, Origin, Passage, QueryResult, TableInfo

__all__ = ["CatalogEntry", "Hit", "Indexed", "Link", "Origin", "Passage", "QueryResult", "TableInfo"]
