"""The server's tools. Their names and arguments are public. A path in one must be inside the workspace."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from strut.answering.answer import Answer
from strut.api import Strut
from strut.base.data_model import Data
from strut.base.harness import Harness
from strut.index import CatalogEntry, Link, Passage
from strut.operators import CORE_OPERATORS
from strut.plans.library.library import PlanInfo
from strut.plans.library.matching import PlanMatch
from strut.plans.validation import ValidationResult
from strut.workspace.path_rules import readable


@dataclass(frozen=True)
class McpTool:
    name: str
    description: str
    input: type[Data]
    output: type
    call: Callable[[Strut, dict[str, Any]], object]
    only_reads: bool = True
    is_operator: bool = False
    """It checks its own arguments, and knows their aliases."""


class InCorpora(Data):
    corpus: list[str] = Field([], description="Only these corpora. Default: all that are indexed.")


class Among(InCorpora):
    where: str | None = Field(None, description="Only documents with such aspects: status=Final,created>=2020.")


class Running(Among):
    follow: str = Field("", description="The run of an earlier answer, whose rows “those” then means.")
    effort: Literal["quick", "normal", "thorough"] = "normal"
    yes: bool = Field(False, description="Go ahead with a long or costly scan. Otherwise its estimate is returned.")


class QuestionInput(Running):
    question: str
    paths: list[str] = Field([], description="Folders or files in the workspace, to index first and answer from.")


class Cited(Data):
    chash: str


class Named(InCorpora):
    document: str = Field(description="Its name, path or id.")


class Walk(Named):
    types: list[str] = Field([], description="Such as requires, cites or supersedes.")
    direction: Literal["in", "out", "both"] = "both"
    depth: int = Field(1, ge=1)


class Linking(InCorpora):
    source: str
    target: str
    link_type: str


class PageInput(Among):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1)


class PlanName(Data):
    plan: str = Field(description="A name from plan_list, or a plan file in the workspace.")


class PlanRun(PlanName, Running):
    bindings: dict[str, Any] = {}


class Asked(InCorpora):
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


def _ask(strut: Strut, given: dict[str, Any]) -> Answer:
    return strut.ask(paths=[readable(strut.workspace, path) for path in given.pop("paths")], **given)


def _documents(strut: Strut, given: dict[str, Any]) -> Documents:
    found = strut.catalog.documents(corpus=given["corpus"], where=given["where"])
    return Documents(documents=found[given["offset"] :][: given["limit"]], total=len(found))


def _plan(strut: Strut, given: dict[str, Any]) -> str | Path:
    """Takes it out of what is given."""
    plan: str = given.pop("plan")
    return plan if plan in {each.name for each in strut.plans.list()} else readable(strut.workspace, plan)


_OWN = [
    McpTool(
        "ask",
        "Answer a question from the project's documents and code, with checked citations. Counts and breakdowns are "
        "over the whole corpus, and the answer says how much was read.",
        QuestionInput,
        Answer,
        _ask,
    ),
    McpTool("cite", "The whole passage behind a citation.", Cited, Passage, lambda strut, given: strut.cite(**given)),
    McpTool("catalog_list", "The indexed documents, with their aspects.", PageInput, Documents, _documents),
    McpTool(
        "catalog_show", "One document's aspects.", Named, CatalogEntry, lambda strut, given: strut.catalog.show(**given)
    ),
    McpTool(
        "catalog_links",
        "The typed links from and to a document.",
        Walk,
        Links,
        lambda strut, given: Links(links=strut.catalog.links(**given)),
    ),
    McpTool(
        "catalog_link",
        "Add a link between two documents.",
        Linking,
        Link,
        lambda strut, given: strut.catalog.link(**given),
        only_reads=False,
    ),
    McpTool(
        "catalog_unlink",
        "Remove a link that was added.",
        Linking,
        Link,
        lambda strut, given: strut.catalog.unlink(**given),
        only_reads=False,
    ),
    McpTool("plan_list", "The plan library.", Data, PlanList, lambda strut, given: PlanList(plans=strut.plans.list())),
    McpTool(
        "plan_show",
        "A plan's steps and bindings.",
        PlanName,
        PlanText,
        lambda strut, given: PlanText(yaml=strut.plans.show(_plan(strut, given)).as_yaml()),
    ),
    McpTool(
        "plan_match",
        "How a question is read, and which plans fit it.",
        Asked,
        Matches,
        lambda strut, given: Matches(matches=strut.plans.match(**given)),
    ),
    McpTool(
        "plan_check",
        "Find what is wrong with a plan, without running it.",
        PlanName,
        ValidationResult,
        lambda strut, given: strut.plans.check(_plan(strut, given)),
    ),
    McpTool(
        "plan_run",
        "Run a plan on what is indexed.",
        PlanRun,
        Answer,
        lambda strut, given: strut.plans.run(_plan(strut, given), **given),
    ),
    McpTool(
        "plan_save",
        "Keep the plan of an answer in the library.",
        Saving,
        Saved,
        lambda strut, given: Saved(file=str(strut.plans.save(**given))),
        only_reads=False,
    ),
    McpTool(
        "scratch",
        "The rows that an answer selected, ready to pass to an operator.",
        OfRun,
        Rows,
        lambda strut, given: Rows(rows=strut.scratch(**given)),
    ),
]


def offers() -> Iterator[McpTool]:
    yield from _OWN
    for each in CORE_OPERATORS:
        yield McpTool(
            each.name,
            Harness()[each.description],
            each.input,
            each.output,
            partial(_operator, each.name),
            is_operator=True,
        )


def _operator(name: str, strut: Strut, given: dict[str, Any]) -> dict[str, Any]:
    return strut.tool(name, {key: given[key] for key in given.keys() - {"yes"}}, yes=given.get("yes") is True)
