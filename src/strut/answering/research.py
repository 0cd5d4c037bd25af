"""research: gather, read, and then answer or look for what is missing. Each round is a plan, nested in the run."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from strut.answering.rounds import ANSWER, DOCUMENTS, EARLIER, READ, TRIED, ResearchInput, Rounds
from strut.base.config.harness import Entry
from strut.base.safe_text import counted, only_if
from strut.evidence.operator_output import Tally, View
from strut.evidence.operator_rows import Row
from strut.evidence.whole_passages import first_within, without_repeats
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext
from strut.journal.events import PlanAdopted
from strut.models.llm.gateway import ModelGateway
from strut.operators.answer import AnswerInput, AnswerOutput
from strut.operators.base import Operator
from strut.operators.compute import BY_MODEL
from strut.operators.search import absence_warnings
from strut.plans.plan import Plan
from strut.plans.references import resolve
from strut.plans.scheduler import run_plan
from strut.plans.validation import SCOPE
from strut.tool_gateway import ToolGateway


class ResearchOutput(AnswerOutput):
    absent: list[str] = []
    """Names in the question that no document has."""
    queries: list[str] = []
    """What the model asked of the tables."""

    def view(self) -> View:
        return replace(
            super().view(),
            warnings=absence_warnings(self.absent),
            query=";\n".join(self.queries) or None,
            query_in_words=BY_MODEL if self.queries else "",
        )


class Research(Operator[ResearchInput, ResearchOutput]):
    name = "research"
    description = Entry("research.description", "Answer a question in rounds of searching and reading.")
    task_argument, rows_output = "question", "rows"
    text_outputs = ("text",)

    def __init__(self, knowledge: KnowledgeBase, model: ModelGateway | None, tools: ToolGateway) -> None:
        super().__init__(knowledge, model)
        self._tools = tools

    async def work(self, arguments: ResearchInput, context: CallContext) -> ResearchOutput:
        corpora = arguments.scope.corpora or list(self.knowledge.corpora.all())
        rounds = Rounds(arguments, await self.backends(context), self.knowledge.catalog(context.report), corpora)
        bindings: dict[str, Any] = {SCOPE: arguments.scope.model_dump(mode="json", exclude_defaults=True)}
        plan, tally, absent, queries = rounds.first(), Tally(), list[str](), list[str]()
        for number in count(1):
            inner = context.within(f"round{number}")
            if (adopted := context.run.state.plans.get(inner.path)) is None:
                dumped = plan.model_dump(mode="json")
                adopted = context.run.emit(
                    PlanAdopted(path=inner.path, plan=dumped, source=self.name, bindings=bindings)
                )
            plan = Plan.model_validate(adopted.plan)
            outputs = await run_plan(plan, adopted.bindings, self._tools, inner)
            tally = sum((Tally(**output["tally"]) for output in outputs.values()), tally)
            absent += [word for output in outputs.values() for word in output.get("absent", ())]
            queries += [output["query"] for output in outputs.values() if output.get("query")]
            answer = AnswerOutput.model_validate(outputs[ANSWER])
            if not answer.moves:
                break
            read = AnswerInput.model_validate(resolve(plan.steps[-1].args, adopted.bindings | outputs))
            bindings |= _carried(read, answer, rounds, bindings)
            plan = rounds.following(number + 1, answer.moves)
        output = ResearchOutput(**dict(answer) | {"tally": tally.but(consulted=0)}, absent=absent, queries=queries)
        return _with_completeness(output, arguments)


def _carried(read: AnswerInput, answer: AnswerOutput, rounds: Rounds, before: Mapping[str, Any]) -> dict[str, Any]:
    """A model that steers keeps what it has read, as far as there is room. Any other keeps only what it quoted."""
    room = rounds.backends.budgets.most_tokens_in_a_call - 2 * rounds.tokens
    kept = first_within(without_repeats(read.evidence), room) if rounds.steers else answer.rows
    seen = kept if rounds.steers else read.evidence

    def dumped(rows: list[Row]) -> list[dict[str, Any]]:
        return [row.model_dump(mode="json") for row in rows]

    citations = [source.chash for row in seen for source in row.sources]
    citations += [] if rounds.steers else before.get(READ, [])
    return {EARLIER: dumped(kept), DOCUMENTS: dumped(read.documents), TRIED: read.tried, READ: citations}


def _with_completeness(output: ResearchOutput, asked: ResearchInput) -> ResearchOutput:
    """A list is known to be complete if every document was read, or if one passage gives all of it."""
    total, whole = sum(output.tally.scope.values()), len(output.tally.whole)
    is_one_list = asked.shape == "list" and len(output.rows) == 1
    if asked.shape not in {"list", "all"} or output.found == "no" or is_one_list or whole >= total:
        return output
    unread = f"The list may be incomplete: only the best matches were read, and {whole:,} of {counted(total, 'document')} whole."
    advice = only_if(asked.effort != "thorough", "More is read with --effort thorough.")
    return output.but(found="partly", missing=[*output.missing, " ".join([unread, *advice])])
