"""The server's tools. Their names and arguments are public. A path in one must be inside the workspace."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from strut.answering.answer import Answer
from strut.base.config.harness import Harness
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.index import CatalogEntry, Link, Passage, QueryResult, TableInfo
from strut.index.ingest.watched import relying_on_watcher
from strut.index.results import Skipped
from strut.mcp_server import brief
from strut.operators import CORE_OPERATORS
from strut.plans.library.library import PlanInfo
from strut.plans.library.matching import PlanMatch
from strut.plans.plan import Plan
from strut.plans.validation import ValidationResult
from strut.service.dependency_container import Container
from strut.service.requests import catalog, plans, tables
from strut.service.requests.base import BlockingRequest, Caller, Request, as_list
from strut.service.requests.history import ScratchRows
from strut.service.requests.index import Cite, Index
from strut.service.requests.runs import Ask, CallTool, RunPlan
from strut.workspace.path_rules import readable

LISTED = ("ask", "search", "cite", "tables", "sql", "index", "result")
"""What a client is shown unless it asks for all. The others can still be called."""
SEARCH = (
    "Find passages by keywords and meaning, quickly and with no language model. Use it to read the sources "
    "yourself, or to find where something is."
)
SEARCH_ARGUMENTS = {
    "query": {"type": "string"},
    "corpus": {"type": "array", "items": {"type": "string"}, "description": "Default: all that are indexed."},
    "where": {"type": "string", "description": "Only documents with such fields: status=Final,created>=2020."},
    "limit": {"type": "integer", "minimum": 1, "default": 10},
    "offset": {"type": "integer", "minimum": 0, "default": 0},
}
"""Those that are shown in the short list."""
DEFAULT_ROWS = 1000
MOST_NAMED = 10


@dataclass(frozen=True)
class McpTool:
    name: str
    description: str
    input: type[Data]
    output: type
    request: Callable[..., Request[Any]] | None
    """Takes the tool's arguments by name. `result` has none, since it waits for the request of an earlier call."""
    effect: Literal["adds", "removes"] | None = None
    """On what the user has stored."""
    is_operator: bool = False
    """It checks its own arguments, and knows their aliases."""

    @property
    def has_detail(self) -> bool:
        """It takes `detail`, and has a brief result beside its whole one."""
        return self.name in {"ask", "search", "result"}

    @property
    def begins_run(self) -> bool:
        return self.is_operator or self.output is Answer

    def output_of(self, result: object) -> object:
        return self.output.of(result) if issubclass(self.output, Wrapper) else result


class Wrapper(Data):
    """An output must be an object, so a list or a text becomes its only field."""

    @classmethod
    def of(cls, result: Any) -> Self:
        (field,) = cls.model_fields
        return cls(**{field: result})


class CorpusInput(Data):
    corpus: list[str] = Field([], description="Only these corpora. Default: all that are indexed.")


class FilterInput(CorpusInput):
    where: str | None = Field(None, description="Only documents with such aspects: status=Final,created>=2020.")


class RunInput(FilterInput):
    follow: str = Field("", description="The run of an earlier answer, whose rows “those” then means.")
    effort: Literal["quick", "normal", "thorough"] = "normal"
    yes: bool = Field(False, description="Go ahead with a long or costly scan. Otherwise its estimate is returned.")


class QuestionInput(RunInput):
    question: str
    paths: list[str] = Field([], description="Folders or files in the workspace, to index first and answer from.")


class SqlInput(CorpusInput):
    query: str = Field(description="One SELECT statement, in SQLite's dialect.")
    limit: int | None = Field(None, ge=1, description="The most rows to return. Default: as many as fit on a page.")


class TablesInput(CorpusInput):
    name: str = Field("", description="Only tables with this in their name, title, file or a column's name.")
    offset: int = Field(0, ge=0)


class IndexInput(Data):
    paths: list[str] = Field([], description='Folders or files in the workspace, or "." for all of it.')


class ResultInput(Data):
    run: str | None = Field(None, description="Default: that of the latest call.")
    question: str = Field("", description="In place of a run: the question or query that the call had.")
    offset: int = Field(0, ge=0, description="Where the page begins.")
    yes: bool = Field(False, description="Go ahead with a long or costly scan.")
    stop: bool = Field(False, description="Stop the run, and do not wait for it.")


class Cited(Data):
    chash: str = Field(description="As ask or search gave it: chash:…")


class Named(CorpusInput):
    document: str = Field(description="Its name, path or id.")


class Walk(Named):
    types: list[str] = Field([], description="Such as requires, cites or supersedes.")
    direction: Literal["in", "out", "both"] = "both"
    depth: int = Field(1, ge=1)


class Linking(CorpusInput):
    source: str
    target: str
    link_type: str


class PageInput(FilterInput):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1)


class PlanName(Data):
    plan: str = Field(description="A name from plan_list, or a plan file in the workspace.")


class PlanRun(PlanName, RunInput):
    bindings: dict[str, Any] = {}


class Asked(CorpusInput):
    question: str


class OfRun(Data):
    run: str | None = Field(None, description="Default: the latest answer.")


class Saving(OfRun):
    name: str


class Documents(Data):
    documents: list[CatalogEntry]
    total: int


class Links(Wrapper):
    links: list[Link]


class TableList(Data):
    tables: list[TableInfo]
    total: int
    next_offset: int | None


class Corpus(Data):
    corpus: str
    documents: int
    skipped: int
    some_skipped: list[Skipped]


class Corpora(Data):
    corpora: list[Corpus]


class PlanList(Wrapper):
    plans: list[PlanInfo]


class Matches(Wrapper):
    matches: list[PlanMatch]


class PlanText(Wrapper):
    yaml: Annotated[str, BeforeValidator(Plan.as_yaml)]


class Saved(Wrapper):
    file: Annotated[str, BeforeValidator(str)]


class Rows(Wrapper):
    rows: list[dict[str, Any]]


class _AskInWorkspace(Ask):
    async def execute(self, container: Container, caller: Caller) -> Answer:
        paths = [readable(container.workspace, str(path)) for path in as_list(self.paths)]
        return await Ask.execute(replace(self, paths=paths), container, caller)


class _IndexInWorkspace(Request[Corpora]):
    paths: list[str]

    async def execute(self, container: Container, caller: Caller) -> Corpora:
        results = await Index([readable(container.workspace, path) for path in self.paths]).submit(container, caller)
        corpora = [
            Corpus(
                corpus=result.corpus,
                documents=result.added + result.updated + result.unchanged,
                skipped=len(result.skipped),
                some_skipped=list(result.skipped[:MOST_NAMED]),
            )
            for result in results
        ]
        return Corpora(corpora=corpora)


class _PageOfTables(BlockingRequest[TableList]):
    corpus: list[str]
    name: str
    offset: int

    def work(self, container: Container, report: Report) -> TableList:
        matches = [
            replace(table, members=table.members[:MOST_NAMED])
            for table in tables.ListTables(corpus=self.corpus).work(container, report)
            if self.name.casefold() in _names_in(table).casefold()
        ]
        page = list(brief.those_that_fit(matches[self.offset :]))
        end = self.offset + len(page)
        return TableList(tables=page, total=len(matches), next_offset=end if end < len(matches) else None)


def _names_in(table: TableInfo) -> str:
    return "\n".join([table.name, table.title, table.document or "", *(column.name for column in table.columns)])


class _PageOfRows(BlockingRequest[QueryResult]):
    query: str
    corpus: list[str]
    limit: int | None

    def work(self, container: Container, report: Report) -> QueryResult:
        request = tables.RunSql(self.query, corpus=self.corpus, limit=self.limit or DEFAULT_ROWS)
        result = request.work(container, report)
        return result if self.limit else brief.of_query(result)


class _WithPlan(Request[Any]):
    """A request whose plan is in the library, or is a file in the workspace."""

    request: Callable[..., Request[Any]]
    given: dict[str, Any]

    async def execute(self, container: Container, caller: Caller) -> Any:
        plan = self.given["plan"]
        if plan not in {known.name for known in await plans.ListPlans().submit(container, caller)}:
            plan = readable(container.workspace, plan)
        return await self.request(**self.given | {"plan": plan}).submit(container, caller)


def _with_plan(request: Callable[..., Request[Any]]) -> Callable[..., Request[Any]]:
    return lambda **given: _WithPlan(request, given)


class _PageOfDocuments(BlockingRequest[Documents]):
    corpus: list[str]
    where: str | None
    offset: int
    limit: int

    def work(self, container: Container, report: Report) -> Documents:
        documents = catalog.ListDocuments(corpus=self.corpus, where=self.where).work(container, report)
        return Documents(documents=documents[self.offset :][: self.limit], total=len(documents))


_TOOLS = [
    McpTool(
        "ask",
        "Answer a question from the project's documents, tables and code, with checked citations. Counts are over "
        "every document, and it says what it did not find. It may take a minute or more.",
        QuestionInput,
        Answer,
        _AskInWorkspace,
    ),
    McpTool("cite", "Read the whole passage behind a citation or a search hit.", Cited, Passage, Cite),
    McpTool(
        "tables",
        "List the tables that sql can query, with their columns: those in CSV files, workbooks and documents, "
        "`documents` (each document's fields) and `links`.",
        TablesInput,
        TableList,
        _PageOfTables,
    ),
    McpTool(
        "sql",
        "Get exact figures, lists and counts with a read-only query. Call tables first, for the names.",
        SqlInput,
        QueryResult,
        _PageOfRows,
    ),
    McpTool(
        "index",
        "Add folders or files to what is searched. With no paths, list the corpora that are indexed. Edits to indexed "
        "files are picked up without it.",
        IndexInput,
        Corpora,
        _IndexInWorkspace,
        effect="adds",
    ),
    McpTool(
        "result",
        "Get the result of an earlier ask or search that timed out, was cut off or was still working, or its next page.",
        ResultInput,
        dict,
        None,
    ),
    McpTool("catalog_list", "The indexed documents, with their aspects.", PageInput, Documents, _PageOfDocuments),
    McpTool("catalog_show", "One document's aspects.", Named, CatalogEntry, catalog.ShowDocument),
    McpTool("catalog_links", "The typed links from and to a document.", Walk, Links, catalog.ListLinks),
    McpTool("catalog_link", "Add a link between two documents.", Linking, Link, catalog.AddLink, effect="adds"),
    McpTool("catalog_unlink", "Remove a link that was added.", Linking, Link, catalog.RemoveLink, effect="removes"),
    McpTool("plan_list", "The plan library.", Data, PlanList, plans.ListPlans),
    McpTool("plan_show", "A plan's steps and bindings.", PlanName, PlanText, _with_plan(plans.ShowPlan)),
    McpTool("plan_match", "How a question is interpreted, and which plans match it.", Asked, Matches, plans.MatchPlans),
    McpTool("plan_check", "Check a plan, without running it.", PlanName, ValidationResult, _with_plan(plans.CheckPlan)),
    McpTool("plan_run", "Run a plan on what is indexed.", PlanRun, Answer, _with_plan(RunPlan)),
    McpTool("plan_save", "Save an answer's plan in the library.", Saving, Saved, plans.SavePlan, effect="adds"),
    McpTool("scratch", "The rows that an answer selected, ready to pass to an operator.", OfRun, Rows, ScratchRows),
]


def all_tools() -> Iterator[McpTool]:
    yield from _TOOLS
    for operator in CORE_OPERATORS:
        description, request = Harness()[operator.description], partial(_call_operator, operator.name)
        description = SEARCH if operator.name == "search" else description
        yield McpTool(operator.name, description, operator.input, operator.output, request, is_operator=True)


class _CallSearch(CallTool):
    async def execute(self, container: Container, caller: Caller) -> dict[str, Any]:
        with relying_on_watcher():
            return await CallTool.execute(self, container, caller)


def _call_operator(name: str, /, yes: object = False, **given: object) -> CallTool:
    return (_CallSearch if name == "search" else CallTool)(name, given, yes=yes is True)
