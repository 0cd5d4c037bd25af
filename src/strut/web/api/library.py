"""The indexed folders and what is in them."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Annotated, Any

from pydantic import Field

from strut.base.errors import InputError
from strut.base.ignores import INSTALLED
from strut.base.safe_text import one_line
from strut.evidence.operator_rows import Row
from strut.index import Hit, TableInfo
from strut.index.corpora import existing
from strut.index.readers import format_of
from strut.service.dependency_container import Container
from strut.service.requests.catalog import ListLinks, ShowDocument
from strut.service.requests.index import ForgetCorpus, Search
from strut.service.requests.serving import IndexText, OpenDocument
from strut.service.requests.tables import ListTables
from strut.web.api.conversations import Text
from strut.web.backend import Backend
from strut.web.jobs import Job
from strut.web.views.answer import located
from strut.web.views.document import document_view

MOST_SKIPPED = 500
MOST_FOLDERS = 500
MOST_LINKS = 300
LONGEST_HIT = 400


class Library:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def library(self) -> dict[str, Any]:
        latest, problems = dict(self._backend.watcher.latest), dict(self._backend.watcher.problems)

        def corpus(container: Container, name: str, paths: list[Path]) -> dict[str, Any]:
            skipped = latest[name].skipped if name in latest else []
            return {
                "name": name,
                "paths": paths,
                "documents": container.knowledge.count_documents(name),
                "passages": latest[name].chunks if name in latest else None,
                "unembedded": container.knowledge.vectors.count_missing(name),
                "skipped": skipped[:MOST_SKIPPED],
                "skipped_in_all": len(skipped),
                "is_missing": not any(path.exists() for path in paths),
                "problem": problems.get(name, ""),
            }

        corpora = await self._backend.read(lambda own: [corpus(own, *item) for item in own.corpora().items()])
        return {"corpora": corpora, "problem": problems.get("", "")}

    async def folders(self, path: str = "") -> dict[str, Any]:
        """The names of the folders in one, to choose from. A browser's own dialog would not give their paths."""
        return await asyncio.to_thread(_folders_in, self._in_workspace(path))

    async def add_folder(self, path: Text) -> dict[str, str]:
        chosen = await asyncio.to_thread(existing, self._in_workspace(path))

        async def work(job: Job) -> None:
            self._backend.watcher.record(await job.run(IndexText(chosen)))

        return {"job": self._backend.jobs.start("index", work, str(chosen)).id}

    async def remove_folder(self, corpus: str) -> None:
        async with self._backend.watcher.lock:
            await self._backend.call(ForgetCorpus(corpus))
        self._backend.watcher.latest.pop(corpus, None)
        self._backend.pulse.beat(index=True)

    async def search(
        self, query: str, corpus: str = "", limit: Annotated[int, Field(ge=1, le=100)] = 10
    ) -> dict[str, Any]:
        request = Search(query, corpus=[corpus] if corpus else [], limit=limit, beside_questions=True)
        hits = await self._backend.call(request)
        return {"hits": list(map(_hit_view, hits))}

    async def document(
        self,
        corpus: str,
        document: str,
        path: str = "",
        chash: str = "",
        at: Annotated[int | None, Field(ge=1, le=10**12)] = None,
        as_text: bool = False,
    ) -> dict[str, Any]:
        request = OpenDocument(corpus, document, path=path, chash=chash, at=at, as_text=as_text)
        return await asyncio.to_thread(document_view, await self._backend.call(request))

    async def fields_and_links(self, corpus: str, document: str) -> dict[str, Any]:
        entry = await self._backend.call(ShowDocument(document, corpus=[corpus]))
        links = []
        for link in (await self._backend.call(ListLinks(f"{corpus}:{entry.document}")))[:MOST_LINKS]:
            is_out = (link.source_corpus, link.source) == (corpus, entry.document)
            other = (link.target_corpus, link.target) if is_out else (link.source_corpus, link.source)
            links.append({"type": link.type, "is_out": is_out, "place": {"corpus": other[0], "document": other[1]}})
        return {"fields": entry.aspects, "links": links}

    async def tables(self) -> list[dict[str, Any]]:
        return [_table_view(table) for table in await self._backend.call(ListTables())]

    def _in_workspace(self, path: str) -> Path:
        return self._backend.service.workspace / os.path.expanduser(path.strip())  # noqa: PTH111 - Path raises on ~unknown


def _hit_view(hit: Hit) -> dict[str, Any]:
    text = one_line(Row.of(hit).wording or hit.text)[:LONGEST_HIT]
    return located(hit) | {"title": hit.title, "section": hit.section[-2:], "text": text}


def _table_view(table: TableInfo) -> dict[str, Any]:
    if table.document is None:
        group = "combined" if table.members else "catalog"
    else:
        format_ = format_of(PurePath(table.document))
        group = "file" if format_ and format_.family == "records" else "inside"
    columns = [column.name for column in table.columns]
    return {"name": table.name, "document": table.document, "rows": table.rows, "columns": columns, "group": group}


def _folders_in(given: Path) -> dict[str, Any]:
    if not (folder := existing(given)).is_dir():
        raise InputError(f"{folder} is not a folder.")
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.is_dir() and not entry.name.startswith(".") and entry.name not in INSTALLED:
                    names.append(entry.name)
    return {"path": folder, "parent": folder.parent, "folders": sorted(names, key=str.casefold)[:MOST_FOLDERS]}
