"""The search operator and the answer pipeline as an agent calls them: they first index its edits, and they give text."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field

from strut.agent.toolsets import Toolset
from strut.answering.answer import answer_of
from strut.answering.pipeline import AnswerPipeline
from strut.answering.request import LONGEST_QUESTION, AnswerRequest
from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.evidence.document_scope import selection
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext
from strut.operators.base import READ_ONLY
from strut.operators.search import Search, SearchInput
from strut.tool_gateway.tool import In, Tool

PASSAGES = Entry("agent.passages_in_a_search", 5, within=(2, 12))
KNOWLEDGE = Toolset(
    ("search", "ask"),
    Entry(
        "domains.knowledge",
        "finding things in the project's documents and code by meaning\nwhat do the docs say about this\n"
        "why did we decide on this approach\nimplement what the design record or specification describes\n"
        "where in the codebase is this handled\nexplain how this feature works\nsummarize the notes and proposals\n"
        "make the code follow our guidelines, policy or conventions\nwhich documents cover this topic\n"
        "find the part of the code that does this, I don't know its name\ndo we already have something for this\n"
        "follow the rule that was agreed on\ncheck whether a past decision rules this out\n"
        "dig up the explanation somewhere in our notes\nanswer this from our materials",
    ),
)


class TextResult(Data):
    text: str


class TextTool(Tool[In, TextResult]):
    if_empty = ""

    def render(self, output: TextResult) -> str:
        return output.text or self.if_empty


class QueryInput(Data):
    query: str = Field(pattern=r"\S", max_length=LONGEST_QUESTION)


class SearchAsText(TextTool[QueryInput]):
    name = Search.name
    description = Entry("agent.search.description", "Find passages of the project's documents and code, by meaning.")
    contract = READ_ONLY
    offered = ("query",)
    if_empty = "[Nothing was found.]"

    def __init__(self, operator: Search, root: Path) -> None:
        self._operator = operator
        self._root = root

    async def run(self, arguments: QueryInput, context: CallContext) -> TextResult:
        def search(report: Report) -> TextResult:
            _refresh_index(knowledge := self._operator.knowledge, self._root, report)
            wanted = SearchInput(query=[arguments.query], limit=context.harness[PASSAGES])
            hits, _, _ = self._operator.search(wanted, selection(knowledge, wanted.scope, [], []), context, report)
            paths = (Path(hit.path) for hit in hits)
            names = [path.relative_to(self._root) if path.is_relative_to(self._root) else path for path in paths]
            passages = (f"{name}:{hit.lines[0]}\n{hit.text}" for name, hit in zip(names, hits, strict=True))
            return TextResult(text="\n\n".join(passages))

        return await context.blocking(search)


class AskInput(Data):
    question: str = Field(pattern=r"\S", max_length=LONGEST_QUESTION)


class Ask(TextTool[AskInput]):
    name = "ask"
    description = Entry("ask.description", "Have a question answered from the project's documents, with sources.")
    contract = READ_ONLY
    offered = ("question",)

    def __init__(self, pipeline: AnswerPipeline, root: Path) -> None:
        self._pipeline = pipeline
        self._root = root

    async def run(self, arguments: AskInput, context: CallContext) -> TextResult:
        await context.blocking(lambda report: _refresh_index(self._pipeline.knowledge, self._root, report))
        request = AnswerRequest(text=arguments.question, effort="quick")
        await self._pipeline.run(request, replace(context, profile="readonly"))
        return TextResult(text=answer_of(context.run.state.within(context.path)).answer)


def _refresh_index(knowledge: KnowledgeBase, root: Path, report: Report) -> None:
    """Update every corpus. If there is none, index the whole workspace."""
    knowledge.refresh(list(knowledge.corpora.all().values()) or [knowledge.corpora.define([root])], report)
