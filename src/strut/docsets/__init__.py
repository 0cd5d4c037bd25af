"""Offline documentation, from DevDocs.

`sources` reads a docset from a folder or the site, `pages` makes Markdown of its HTML, and a `docset` is one SQLite file
of that. The `collection` has all of the user's, and prefers those that a project's `manifests` name.
"""

from strut.docsets.collection import Docs
from strut.docsets.docset import Doc, DocHit, DocsetInfo

__all__ = ["Doc", "DocHit", "Docs", "DocsetInfo"]
