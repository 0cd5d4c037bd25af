"""Requests on the catalog. A document is named by its name, path or id, with `CORPUS:` before it if need be."""

from dataclasses import KW_ONLY

from strut.base.progress import Report
from strut.index.catalog.catalog import Direction
from strut.index.results import CatalogEntry, Link
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest, Names


class ListDocuments(BlockingRequest[list[CatalogEntry]]):
    _: KW_ONLY
    corpus: Names = ()
    where: str | None = None

    def work(self, container: Container, report: Report) -> list[CatalogEntry]:
        return container.indexed().catalog(report).documents(corpus=self.corpus, where=self.where)


class ShowDocument(BlockingRequest[CatalogEntry]):
    document: str
    _: KW_ONLY
    corpus: Names = ()

    def work(self, container: Container, report: Report) -> CatalogEntry:
        return container.indexed().catalog(report).show(self.document, corpus=self.corpus)


class ListLinks(BlockingRequest[list[Link]]):
    """The links within `depth` steps, nearest first."""

    document: str
    _: KW_ONLY
    corpus: Names = ()
    types: Names = ()
    direction: Direction = "both"
    depth: int = 1

    def work(self, container: Container, report: Report) -> list[Link]:
        return container.indexed().catalog(report).links(**vars(self))


class AddLink(BlockingRequest[Link]):
    source: str
    target: str
    link_type: str
    _: KW_ONLY
    corpus: Names = ()

    def work(self, container: Container, report: Report) -> Link:
        return container.indexed().catalog(report).link(**vars(self))


class RemoveLink(AddLink):
    def work(self, container: Container, report: Report) -> Link:
        return container.indexed().catalog(report).unlink(**vars(self))


class CountLinks(BlockingRequest[dict[str, int]]):
    def work(self, container: Container, report: Report) -> dict[str, int]:
        return container.indexed().catalog(report).count_links()
