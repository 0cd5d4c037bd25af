"""Tables to page through, sort, chart and export: an answer's, a step's, a query's, or the list of documents."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field
from starlette.responses import Response

from strut.base.data_model import Data
from strut.base.progress import Notice, ProgressUpdate
from strut.evidence.operator_rows import as_text
from strut.index.results import CatalogEntry
from strut.service.dependency_container import Container
from strut.service.requests.catalog import ListDocuments
from strut.service.requests.tables import RunSql
from strut.web.backend import Backend
from strut.web.views.answer import answer_grid
from strut.web.views.chart import chart_of
from strut.web.views.grid import Grid
from strut.web.views.plan import step_grid
from strut.web.views.wording import for_the_page

MOST_KEPT = 6
MOST_FIELDS = 8
MOST_ROWS = 1_000_000
UNLISTED_FIELDS = {"path", "title", "content_type"}

_CONDITION = re.compile("[<>=]")


class Origin(Data):
    """Where a table comes from. Its rows stay the same while `asked` does, so that no page repeats or skips one."""

    kind: Literal["answer", "step", "sql", "documents"]
    run: str = ""
    text: str = ""
    """The step's path, the query, or the words or conditions that documents are filtered by."""
    corpus: str = ""
    asked: float = 0


class Results:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._kept: dict[Origin, asyncio.Task[Grid]] = {}

    async def rows(
        self,
        origin: Origin,
        first: Annotated[int, Field(ge=0)] = 0,
        count: Annotated[int, Field(ge=1, le=1000)] = 50,
        sort: int | None = None,
        descending: bool = False,
        measure: int | None = None,
    ) -> dict[str, Any]:
        """The first page comes with the chart."""
        grid = await self._grid(origin)

        def view() -> dict[str, Any]:
            order = grid.order(sort, descending=descending)
            chart = {} if first else {"chart": chart_of(grid, order, measure)}
            return grid.page(order[first : first + count]) | chart

        return await asyncio.to_thread(view)

    async def export(self, origin: Origin, sort: int | None = None, descending: bool = False) -> Response:
        grid = await self._grid(origin)
        text = await asyncio.to_thread(lambda: grid.as_csv(grid.order(sort, descending=descending)))
        return Response(text, media_type="text/csv")

    async def _grid(self, origin: Origin) -> Grid:
        """Tabs that ask for one table together share the work. A run that has been erased gives no more rows."""
        if origin.run:
            await self._backend.read(lambda container: container.journal.state(origin.run, 1))
        task = self._kept.pop(origin, None)
        if task is None or (task.done() and task.exception()):
            task = asyncio.create_task(self._load(origin))
        self._kept = dict([*self._kept.items(), (origin, task)][-MOST_KEPT:])
        return await asyncio.shield(task)

    async def _load(self, origin: Origin) -> Grid:
        backend, corpus = self._backend, [origin.corpus] if origin.corpus else []
        if origin.kind == "answer":
            return await backend.with_state(origin.run, answer_grid)
        if origin.kind == "step":
            return await backend.with_state(origin.run, lambda state: step_grid(state, origin.text))
        if origin.kind == "sql":
            result = await backend.call(RunSql(origin.text, corpus=corpus, limit=MOST_ROWS))
            return Grid(result.columns, result.rows, notes=list(map(for_the_page, result.notes)))

        def documents(container: Container) -> Grid:
            heard: list[ProgressUpdate] = []
            where = origin.text if _CONDITION.search(origin.text) else ""
            entries = ListDocuments(corpus=corpus, where=where).work(container, heard.append)
            if words := [] if where else origin.text.casefold().split():
                entries = [entry for entry in entries if all(map(_words_about(entry).__contains__, words))]
            return _documents_grid(entries, [update.text for update in heard if isinstance(update, Notice)])

        return await backend.read(documents)


def _words_about(entry: CatalogEntry) -> str:
    fields = (as_text(value) for name, value in entry.aspects.items() if name != "path")
    return "\n".join([entry.document, entry.title, *fields]).casefold()


def _documents_grid(entries: Sequence[CatalogEntry], notes: Sequence[str]) -> Grid:
    """It has the fields that most files have. The many records of one file count once."""
    pairs = dict.fromkeys((entry.path, name) for entry in entries for name in entry.aspects)
    counts = Counter(name for _, name in pairs if name not in UNLISTED_FIELDS)
    fields = [name for name, _ in counts.most_common(MOST_FIELDS)]
    rows = [[entry.document, entry.title, *map(entry.aspects.get, fields)] for entry in entries]
    return Grid(["document", "title", *fields], rows, [[entry] for entry in entries], notes, is_chartable=False)
