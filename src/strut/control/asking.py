"""Answer a question: bring its corpora up to date, bind a plan to it, and run the plan."""

from dataclasses import dataclass
from functools import partial
from importlib import resources
from typing import Any, Literal

from pydantic import Field

from strut.base.data import Data
from strut.base.harness import Entry, Harness
from strut.base.progress import Notice, Report
from strut.base.text import counted
from strut.control.plan import Plan
from strut.control.question import read
from strut.control.scheduler import run_plan
from strut.journal import CallContext
from strut.journal.events import PlanAdopted
from strut.knowledge import KnowledgeBase
from strut.knowledge.corpora import existing
from strut.tool_gateway import ToolGateway

LONGEST_QUESTION = 4000

PLAN = Entry("plans.evidence", (resources.files(__package__) / "plans/evidence.yml").read_text("utf-8"))
STATES = Entry("ask.focus_on_aspect", "state {meaning}")
STATES_OF = Entry("ask.focus_on_aspect_of_subject", "state {meaning} of {subjects}")
ANSWERS = Entry("ask.focus_on_question", 'contain information that helps to answer "{question}"')
WEIGHTY = Entry("ask.criterion_for_aspect", "state {meaning} that is specific and important")
SHARED = Entry(
    "ask.task_for_aspect",
    "The question was: {question}\nState, in one short sentence without figures, the one pattern that most of these "
    "findings share. Do not list them.",
)
DIRECT = Entry(
    "ask.task_for_lookup",
    "Answer this question briefly from the findings: {question}\nIf they do not answer it, give no statements.",
)

Effort = Literal["quick", "normal", "thorough"]
SIZES = ("documents", "passages", "excerpts", "enough", "findings", "summarized")
EFFORTS = {
    effort: {size: Entry(f"effort.{effort}.{size}", value) for size, value in zip(SIZES, values, strict=True)}
    for effort, values in {
        "quick": (4, 12, 10, 5, 5, 4),
        "normal": (6, 30, 24, 11, 8, 7),
        "thorough": (8, 120, 160, 80, 80, 16),
    }.items()
}


class Question(Data):
    """What the user asked for, as the journal keeps it."""

    text: str = Field(pattern=r"\S", max_length=LONGEST_QUESTION)
    paths: list[str] = []
    corpora: list[str] = []
    where: str = ""
    effort: Effort = "normal"
    reuse_replies: bool = True


@dataclass(frozen=True)
class Asking:
    knowledge: KnowledgeBase
    tools: ToolGateway

    async def run(self, question: Question, context: CallContext) -> None:
        """Starts or continues: a run that has adopted its plan goes straight back to it."""
        run = context.run
        if run.state.plan is None:
            corpora = await context.blocking(partial(self._refresh, question))
            plan = Plan.parse(context.harness[PLAN], PLAN.name)
            bindings = {"corpus": corpora, "where": question.where, **_bindings(question, context.harness)}
            run.emit(PlanAdopted(plan=plan.model_dump(mode="json"), source="library", bindings=bindings))
        assert run.state.plan is not None
        await run_plan(Plan.model_validate(run.state.plan.plan), run.state.plan.bindings, self.tools, context)

    def _refresh(self, question: Question, report: Report) -> list[str]:
        corpora = self.knowledge.corpora
        named = corpora.select(question.corpora) if question.corpora or not question.paths else []
        indexed = [self.knowledge.index(corpora.define([existing(path)]), report) for path in question.paths]
        indexed += self.knowledge.refresh(named, report)
        for result in indexed:
            if result.skipped and (result.added or result.updated):
                count = counted(len(result.skipped), "item")
                report(Notice(f"Skipped {count} in {result.corpus}. `strut index` says which, and why."))
        return sorted({result.corpus for result in indexed} | {corpus.name for corpus in named})


def _bindings(question: Question, harness: Harness) -> dict[str, Any]:
    reading = read(question.text, harness)
    sizes = {size: harness[entry] for size, entry in EFFORTS[question.effort].items()}
    if reading.meaning is None:
        focus, criterion, task = ANSWERS, ANSWERS, DIRECT
        particulars: dict[str, Any] = {"sentences": 3, "enough": sizes["findings"]}
    elif not reading.subjects:
        focus, criterion, task = STATES, WEIGHTY, SHARED
        particulars = {"sentences": 1, "about": reading.topics, "in_scope": True}
    else:
        focus, criterion, task = STATES_OF, WEIGHTY, SHARED
        particulars = {"sentences": 1, "about": reading.subjects}
    words = {"question": question.text, "meaning": reading.meaning, "subjects": " or ".join(reading.subjects)}
    return {
        "query": reading.queries,
        "topics": reading.topics,
        "names": reading.names,
        "focus": harness[focus].format(**words),
        "criterion": harness[criterion].format(**words),
        "task": harness[task].format(**words),
        **sizes,
        **particulars,
    }
