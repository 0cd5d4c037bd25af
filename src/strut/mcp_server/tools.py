"""The server's tools. Their names and arguments are public. A path in one must be inside the workspace."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from pydantic import Field

from strut.answering.answer import Answer
from strut.base.config.harness import Harness
from strut.base.data_model import Data
from strut.index import CatalogEntry, Link, Passage
from strut.operators import CORE_OPERATORS
from strut.plans.library.library import PlanInfo
from strut.plans.library.matching import PlanMatch
from strut.plans.validation import ValidationResult
from strut.service.dependency_container import Container
from strut.service.requests import catalog, plans
from strut.service.requests.base import Caller, Request
from strut.service.requests.history import ScratchRows
from strut.service.requests.index import Cite
from strut.service.requests.runs import Ask, CallTool, RunPlan
from strut.workspace.path_rules import readable


@dataclass(frozen=True)
class McpTool:
    name: str
    description: str
    input: type[Data]
    output: type
    request: Callable[[dict[str, Any]], Request[Any]]
    wrap: Callable[[Any], object] = lambda result: result
    """Makes the output from the request's result."""
    only_reads: bool = True
    is_operator: bool = False
    """It checks its own arguments, and knows their aliases."""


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


class Cited(Data):
    chash: str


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


class Links(Data):
    links: list[Link]


class PlanList(Data):
    plans: list[PlanInfo]


class Matches(Data):
    matches: list[PlanMatch]


class PlanText(Data):
    yaml: str


class Saved(Data):
    file: str


class Rows(Data):
    rows: list[dict[str, Any]]


class _AskInWorkspace(Request[Answer]):
    given: dict[str, Any]

    async def execute(self, container: Container, caller: Caller) -> Answer:
        paths: Any = [readable(container.workspace, path) for path in self.given["paths"]]
        return await Ask(**self.given | {"paths": paths}).submit(container, caller)


class _WithPlan(Request[Any]):
    """A request whose plan is in the library, or is a file in the workspace."""

    request: Callable[..., Request[Any]]
    given: dict[str, Any]

    async def execute(self, container: Container, caller: Caller) -> Any:
        plan = self.given["plan"]
        if plan not in {known.name for known in await plans.ListPlans().submit(container, caller)}:
            plan = readable(container.workspace, plan)
        return await self.request(**self.given | {"plan": plan}).submit(container, caller)


class _PageOfDocuments(Request[Documents]):
    given: dict[str, Any]

    async def execute(self, container: Container, caller: Caller) -> Documents:
        given = self.given
        documents = await catalog.ListDocuments(corpus=given["corpus"], where=given["where"]).submit(container, caller)
        return Documents(documents=documents[given["offset"] :][: given["limit"]], total=len(documents))


_TOOLS = [
    McpTool(
        "ask",
        "Answer a question from the project's documents and code, with checked citations. Counts and breakdowns are "
        "over the whole corpus, and the answer says how much was read.",
        QuestionInput,
        Answer,
        _AskInWorkspace,
    ),
    McpTool("cite", "The whole passage behind a citation.", Cited, Passage, lambda given: Cite(**given)),
    McpTool("catalog_list", "The indexed documents, with their aspects.", PageInput, Documents, _PageOfDocuments),
    McpTool(
        "catalog_show", "One document's aspects.", Named, CatalogEntry, lambda given: catalog.ShowDocument(**given)
    ),
    McpTool(
        "catalog_links",
        "The typed links from and to a document.",
        Walk,
        Links,
        lambda given: catalog.ListLinks(**given),
        lambda links: Links(links=links),
    ),
    McpTool(
        "catalog_link",
        "Add a link between two documents.",
        Linking,
        Link,
        lambda given: catalog.AddLink(**given),
        only_reads=False,
    ),
    McpTool(
        "catalog_unlink",
        "Remove a link that was added.",
        Linking,
        Link,
        lambda given: catalog.RemoveLink(**given),
        only_reads=False,
    ),
    McpTool(
        "plan_list",
        "The plan library.",
        Data,
        PlanList,
        lambda given: plans.ListPlans(),
        lambda plans: PlanList(plans=plans),
    ),
    McpTool(
        "plan_show",
        "A plan's steps and bindings.",
        PlanName,
        PlanText,
        partial(_WithPlan, plans.ShowPlan),
        lambda plan: PlanText(yaml=plan.as_yaml()),
    ),
    McpTool(
        "plan_match",
        "How a question is interpreted, and which plans match it.",
        Asked,
        Matches,
        lambda given: plans.MatchPlans(**given),
        lambda matches: Matches(matches=matches),
    ),
    McpTool(
        "plan_check",
        "Find what is wrong with a plan, without running it.",
        PlanName,
        ValidationResult,
        partial(_WithPlan, plans.CheckPlan),
    ),
    McpTool(
        "plan_run",
        "Run a plan on what is indexed.",
        PlanRun,
        Answer,
        partial(_WithPlan, RunPlan),
    ),
    McpTool(
        "plan_save",
        "Save an answer's plan in the library.",
        Saving,
        Saved,
        lambda given: plans.SavePlan(**given),
        lambda file: Saved(file=str(file)),
        only_reads=False,
    ),
    McpTool(
        "scratch",
        "The rows that an answer selected, ready to pass to an operator.",
        OfRun,
        Rows,
        lambda given: ScratchRows(**given),
        lambda rows: Rows(rows=rows),
    ),
]


def all_tools() -> Iterator[McpTool]:
    yield from _TOOLS
    for operator in CORE_OPERATORS:
        description, request = Harness()[operator.description], partial(_call_operator, operator.name)
        yield McpTool(operator.name, description, operator.input, operator.output, request, is_operator=True)


def _call_operator(name: str, given: dict[str, Any]) -> CallTool:
    return CallTool(name, {key: given[key] for key in given.keys() - {"yes"}}, yes=given.get("yes") is True)
