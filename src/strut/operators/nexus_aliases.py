"""Operators under the names that Nexus's plans use for search and lookup."""

from typing import Any

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.evidence.operator_output import OperatorOutput, View
from strut.evidence.operator_rows import Row, Rows
from strut.evidence.row_loader import RowLoader
from strut.index.catalog.where import Condition
from strut.journal import CallContext
from strut.operators.base import Operator, main_input
from strut.operators.search import Search, SearchInput, SearchOutput, located
from strut.operators.traverse import Traverse, TraverseInput

_PROSE = {"paper", "rdr", "knowledge", "docs"}


class ScopedInput(SearchInput):
    author: str = ""
    content_type: str = ""
    year: int | None = None
    subtree: str = Field("", description="Only paths with this prefix. Separate several with commas.")
    follow_links: str = Field("", description="Add the documents that links of this type reach.")
    depth: int = Field(1, ge=1)


class ScopedOutput(SearchOutput):
    contents: list[str]
    chashes: list[str]


class SearchMetadataScoped(Operator[ScopedInput, ScopedOutput]):
    name = "search_metadata_scoped"
    description = Entry("search_metadata_scoped.description", "Search, with conditions on author, type, year or path.")
    task_argument, rows_output = "query", "rows"
    aliases = {"mode": None, "question": "query"}
    text_outputs = ("contents", "chashes", "ids")

    async def work(self, arguments: ScopedInput, context: CallContext) -> ScopedOutput:
        result = await Search(self.knowledge, self.model).work(await self._with_conditions(arguments, context), context)
        rows = result.rows
        if arguments.follow_links:
            along = TraverseInput(
                seeds=rows, link_types=[arguments.follow_links], depth=arguments.depth, scope=arguments.scope
            )
            rows = [*rows, *(await Traverse(self.knowledge, self.model).work(along, context)).rows]
        places: dict[str, Any] = await self.index.read(lambda loader: located(rows, loader.store), context)
        places |= {"rows": rows, "distances": [round(1 - row.score, 6) for row in rows]}
        return ScopedOutput(**dict(result) | places, contents=[row.wording for row in rows], chashes=places["ids"])

    async def _with_conditions(self, arguments: ScopedInput, context: CallContext) -> SearchInput:
        wanted = {
            "author": arguments.author and f"*{arguments.author}*",
            "content_type": "prose" if arguments.content_type in _PROSE else arguments.content_type,
            "path": "|".join(f"{path.strip()}*" for path in arguments.subtree.split(",") if path.strip()),
        }
        if arguments.year:
            keys = await self.index.read(lambda loader: loader.store.keys(list(self.knowledge.corpora.all())), context)
            date_key = next((key for key in ("created", "date") if key in keys and "year" not in keys), "year")
            wanted[date_key] = str(arguments.year)
        conditions = [str(Condition(key, "=", value)) for key, value in wanted.items() if value]
        return arguments.but(where=[*arguments.where, *conditions], per_document=self.name == "query")


class Query(SearchMetadataScoped):
    name = "query"
    description = Entry("query.description", "Search for documents, and give the best passage of each.")


class GetManyInput(Data):
    ids: Rows
    max_chars_per_doc: int = Field(4000, ge=1, description="For a whole document, the most passages to return.")
    limit_per_source: int | None = Field(None, ge=1, description="The most ids to read, from the first.")


class GetManyOutput(OperatorOutput):
    rows: list[Row]
    contents: list[str]
    missing: list[str]

    def view(self) -> View:
        return View(rows=self.rows)


class StoreGetMany(Operator[GetManyInput, GetManyOutput]):
    name = "store_get_many"
    description = Entry("store_get_many.description", "Load the passages behind citations or documents' addresses.")
    rows_argument, task_argument, rows_output = "ids", "ids", "rows"
    text_outputs = ("contents",)
    aliases = main_input("ids")

    async def work(self, arguments: GetManyInput, context: CallContext) -> GetManyOutput:
        wanted = arguments.ids[: arguments.limit_per_source]

        def load(loader: RowLoader) -> GetManyOutput:
            parts = [
                part for row in wanted if row.origin for part in _first_passages(loader.passages([row]), arguments)
            ]
            rows = list({row.sources: row for row in parts}.values())
            hits = [loader.store.passage(row.sources[0].chunk[-64:]) for row in rows]
            contents = [hit.text if hit else row.wording for hit, row in zip(hits, rows, strict=True)]
            missing = [row.wording for row in wanted if not row.origin]
            return GetManyOutput(rows=rows, contents=contents, missing=missing)

        return await self.index.read(load, context)


def _first_passages(passages: list[Row], arguments: GetManyInput) -> list[Row]:
    used = 0
    for count, passage in enumerate(passages):
        if (used := used + len(passage.wording)) > arguments.max_chars_per_doc and count:
            return passages[:count]
    return passages
