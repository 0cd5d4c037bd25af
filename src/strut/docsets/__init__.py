"""Offline library documentation, from DevDocs.

`devdocs` loads a docset from a folder or the site, `html_pages` converts its HTML to Markdown, and `docset` stores that
in one SQLite file. `collection` manages the user's docsets, and prefers those that `project_manifests` finds in use.
"""

from strut.docsets.collection import Docs
from strut.docsets.docset import Doc, DocHit, DocsetInfo

__all__ = ["Doc", "DocHit", "Docs", "DocsetInfo"]
