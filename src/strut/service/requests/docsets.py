"""Requests on the user's offline documentation."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from pathlib import Path

from strut.base.progress import Report
from strut.docsets import Doc, DocHit, Docs, DocsetInfo
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest, Names


class AddDocset(BlockingRequest[DocsetInfo]):
    """From a folder, or from DevDocs by its slug."""

    source: str | Path

    def work(self, container: Container, report: Report) -> DocsetInfo:
        return Docs(container.workspace, container.settings.devdocs_url, report).add(self.source)


class RemoveDocset(BlockingRequest[str]):
    docset: str

    def work(self, container: Container, report: Report) -> str:
        return Docs(container.workspace).remove(self.docset)


class ListDocsets(BlockingRequest[Sequence[DocsetInfo]]):
    def work(self, container: Container, report: Report) -> Sequence[DocsetInfo]:
        return Docs(container.workspace, report=report).list()


class HasDocset(BlockingRequest[bool]):
    name: str

    def work(self, container: Container, report: Report) -> bool:
        return Docs(container.workspace).has(self.name)


class SearchDocs(BlockingRequest[Sequence[DocHit]]):
    query: str
    _: KW_ONLY
    docsets: Names = ()
    limit: int = 10

    def work(self, container: Container, report: Report) -> Sequence[DocHit]:
        return Docs(container.workspace, report=report).search(self.query, docsets=self.docsets, limit=self.limit)


class ShowDoc(BlockingRequest[Doc]):
    entry: str
    _: KW_ONLY
    docsets: Names = ()

    def work(self, container: Container, report: Report) -> Doc:
        return Docs(container.workspace, report=report).show(self.entry, docsets=self.docsets)
