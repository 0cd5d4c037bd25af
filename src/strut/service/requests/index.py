"""Requests that fill, search and erase the index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from strut.base.errors import InputError
from strut.base.progress import Notice, Report
from strut.base.safe_text import encodable
from strut.service.dependency_container import Container
from strut.service.home_folder_approval import approve_indexing
from strut.service.requests.base import BlockingRequest, Caller, Names, Paths, Request, as_list

if TYPE_CHECKING:
    from strut.index import Hit, Indexed, Passage
    from strut.index.knowledge_base import KnowledgeBase
    from strut.service.erasure.forget import Forgetting
    from strut.service.erasure.forget_report import Forgotten

LONGEST_QUERY = 100_000


class Index(Request["list[Indexed]"]):
    """Index each path as a corpus, or all of them as `corpus`. With no path, refresh what is already indexed.

    `reread` reads every file again, changed or not. `yes` approves a folder as broad as the home folder.
    """

    paths: Paths = ()
    _: KW_ONLY
    corpus: str | None = None
    include: Names | None = None
    exclude: Names | None = None
    reread: bool = False
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> list[Indexed]:
        paths = await approved_paths(as_list(self.paths), container, caller)
        return await caller.in_thread(partial(self._index, paths, container))

    def _index(self, paths: list[Path], container: Container, report: Report) -> list[Indexed]:
        knowledge = container.knowledge if paths else container.indexed()
        indexed = self._read(paths, knowledge, report)
        knowledge.embed_all(report)
        return indexed

    def _read(self, paths: list[Path], knowledge: KnowledgeBase, report: Report) -> list[Indexed]:
        if not paths:
            if self.include or self.exclude:
                raise InputError("Name the folder that --include or --exclude is for.")
            corpora = knowledge.corpora.select([self.corpus] if self.corpus else [])
            return knowledge.refresh(corpora, report, reread=self.reread)
        patterns = [None if given is None else as_list(given) for given in (self.include, self.exclude)]
        groups = [paths] if self.corpus is not None else [[path] for path in paths]
        defined = (knowledge.define(group, self.corpus, *patterns) for group in groups)
        return [knowledge.index(corpus, report, reread=self.reread) for corpus in defined]


class Search(BlockingRequest["list[Hit]"]):
    """The best passages by keywords and meaning; with `documents`, only the best of each document."""

    query: str
    _: KW_ONLY
    corpus: Names = ()
    where: str | None = None
    limit: int = 10
    documents: bool = False
    beside_questions: bool = False
    """It waits for no question, at the cost of a second copy of the vectors in memory."""

    def work(self, container: Container, report: Report) -> list[Hit]:
        from strut.index.results import still_to_embed

        if not self.query.strip() or len(self.query) > LONGEST_QUERY:
            raise InputError(f"A query must have from 1 to {LONGEST_QUERY:,} characters.")
        if self.limit < 1:
            raise InputError("The limit must be 1 or more.")
        knowledge = container.browsing if self.beside_questions else container.indexed()
        where = encodable(self.where or "")
        knowledge.prepare_to_search(report)
        with knowledge.searching(as_list(self.corpus), where, container.harness.checked(), report) as searcher:
            hits = (searcher.documents if self.documents else searcher.passages)(encodable(self.query), self.limit)
        if missing := sum(map(knowledge.vectors.count_missing, searcher.corpora)):
            report(Notice(still_to_embed(missing)))
        return hits


class Cite(BlockingRequest["Passage"]):
    """The whole chunk behind a citation, even if its file has changed since."""

    chash: str

    def work(self, container: Container, report: Report) -> Passage:
        return container.indexed().citations.resolve(self.chash)


class ListCorpora(BlockingRequest[dict[str, list[Path]]]):
    """The folders and files of each corpus."""

    def work(self, container: Container, report: Report) -> dict[str, list[Path]]:
        return container.corpora()


class ForgetCorpus(Request[int]):
    """Take a corpus out of the index, and return how many documents it had. Its files are not touched."""

    corpus: str

    async def execute(self, container: Container, caller: Caller) -> int:
        container.indexed()
        return await _forgetting(container, caller).corpus(self.corpus)


class ForgetFiles(Request["Forgotten"]):
    """Erase the text of files or folders from every store, with the runs that hold it. They need not exist any more."""

    paths: Paths
    _: KW_ONLY
    dry_run: bool = False
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> Forgotten:
        if not container.has_state:
            raise InputError(f"Nothing is stored in {container.workspace}. Name another workspace with --workspace.")
        return await _forgetting(container, caller).files(as_list(self.paths), caller.approve, dry_run=self.dry_run)


class Prune(Request[list[str]]):
    """Remove all but the latest `keep` runs and those younger than so many days, by default all but 50."""

    _: KW_ONLY
    keep: int | None = None
    older_than: float | None = None
    dry_run: bool = False

    async def execute(self, container: Container, caller: Caller) -> list[str]:
        from strut.service.erasure.prune import prune

        stores = _forgetting(container.for_reading(), caller).stores
        return await prune(stores, self.keep, self.older_than, caller.watch, dry_run=self.dry_run)


async def approved_paths(given: Sequence[str | Path], container: Container, caller: Caller) -> list[Path]:
    """The paths to index. Each must exist, and a very broad folder needs approval."""
    from strut.index.corpora import existing

    paths = [existing(path) for path in given]
    await caller.check(partial(approve_indexing, paths, container.corpora))
    return paths


def _forgetting(container: Container, caller: Caller) -> Forgetting:
    from strut.service.erasure.forget import Forgetting
    from strut.service.erasure.stores import Stores

    stored = (container.knowledge, container.journal, container.undo_history)
    return Forgetting(Stores(container.workspace, container.settings.models_dir, *stored), caller.watch)
