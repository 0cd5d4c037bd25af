"""`Answer`, built from a run's state. A run that stopped early gives a partial answer."""

from collections.abc import Iterator
from typing import Any

from strut.answering.content import AnswerContent
from strut.answering.coverage import Coverage, coverage_of
from strut.answering.markdown import as_markdown, plan_as_markdown
from strut.answering.step_outputs import StepOutputs
from strut.answering.step_summary import summarize_actions
from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.folders import place
from strut.evidence.operator_output import Found
from strut.evidence.operator_rows import Row, Statement
from strut.journal import Failure, RunState
from strut.plans.bundling import bundles, finished_outputs


class Citation(Data):
    chash: str
    corpus: str
    document: str
    path: str
    lines: tuple[int, int]
    page: int | None
    section: tuple[str, ...]
    quote: str
    part: str = ""
    recognised: bool = False

    @property
    def place(self) -> str:
        return place(self.path, self.lines[0], self.page, self.part, self.recognised)

    def within(self, passage: str) -> tuple[str, str, str]:
        """Split the cited passage into the text before the quote, the quote, and the text after it."""
        start, end = map(int, self.chash.rpartition(":")[2].split("-"))
        return passage[:start], passage[start:end], passage[end:]


class PlanStep(Data):
    id: str
    tool: str
    bundle: str | None = None


class PlanSummary(Data):
    name: str
    source: str
    steps: list[PlanStep]
    reading: str
    """How the question was understood."""
    bindings: dict[str, Any]


class Choice(Data):
    model: str
    reason: str


class Answer(Data):
    run: str
    status: str
    model: str
    routing: list[Choice]
    """The models that were called, in order."""
    answer: str
    """Markdown. Its numbers in brackets count the `citations` from 1."""
    found: Found
    short_answer: str | None
    missing: list[str]
    """What was asked, and was not found or not read."""
    query: str | None = None
    """The SQL behind a computed answer."""
    statements: list[Statement]
    citations: list[Citation]
    rows: list[dict[str, Any]]
    coverage: Coverage
    estimate: bool
    """Whether a count or list is based on top search hits or on a model, and so is not exact."""
    unapplied: list[str]
    """What the question says that the plan did not apply."""
    changes: list[str]
    plan: PlanSummary | None
    usage: Usage
    error: Failure | None
    outputs: dict[str, dict[str, Any]] | None = None
    """For a plan that was run without a question: each step's output, except inner steps of a bundle."""


def answer_of(state: RunState) -> Answer:
    outputs = StepOutputs(state)
    content = AnswerContent.of(outputs)
    answer = Answer(
        run=state.run,
        status=state.status,
        model=state.model,
        routing=[Choice(model=choice.model, reason=choice.reason) for choice in state.routing],
        answer="\n\n".join(filter(None, [as_markdown(content), summarize_actions(outputs)])),
        changes=state.changed_files(),
        statements=[*content.lead, *content.failed, *content.notices, *content.findings, *content.notes],
        **dict(content.conclusion),
        query=content.query,
        citations=[Citation(**source.model_dump(include=set(Citation.model_fields))) for source in content.sources],
        rows=[_flatten(rank, row) for rank, row in enumerate(content.rows, 1)],
        coverage=coverage_of(content.tally, content.rows),
        estimate=content.is_estimate,
        unapplied=state.plan.unapplied if state.plan else [],
        plan=_plan_summary(outputs),
        usage=state.usage,
        error=state.failure,
        outputs=None if state.start.request.get("text") else _visible_outputs(state),
    )
    if state.plan and state.start.request.get("dry_run"):
        return answer.but(answer=plan_as_markdown(state.plan), statements=[])
    return answer


def _plan_summary(outputs: StepOutputs) -> PlanSummary | None:
    if not (adopted := outputs.state.plan):
        return None
    bundle_of = {step: name for name, members in bundles(outputs.state).items() for step in members}
    return PlanSummary(
        name=adopted.plan["name"],
        source=adopted.source,
        steps=[
            step
            for name, tool in outputs.tools.items()
            for step in (PlanStep(id=name, tool=tool, bundle=bundle_of.get(name)), *_nested_steps(outputs, name))
        ],
        reading=adopted.reading,
        bindings={name: value for name, value in adopted.bindings.items() if not name.startswith("_")},
    )


def _nested_steps(outputs: StepOutputs, step: str) -> Iterator[PlanStep]:
    for path in outputs.rounds_of(step):
        for inner in outputs.state.plans[path].plan["steps"]:
            yield PlanStep(id=f"{path}/{inner['id']}", tool=inner["tool"])


def _visible_outputs(state: RunState) -> dict[str, dict[str, Any]]:
    hidden = {step for name in bundles(state) for step in name.split("+")[:-1]}
    finished, steps = finished_outputs(state), state.plan.plan["steps"] if state.plan else []
    return {step["id"]: finished[step["id"]] for step in steps if step["id"] in finished.keys() - hidden}


def _flatten(rank: int, row: Row) -> dict[str, Any]:
    place = row.document._asdict() if row.document else {}
    if row.sources:
        place |= row.sources[0].model_dump(mode="json", include={"corpus", "document", "section", "lines", "chash"})
    return {"rank": rank, "text": row.wording, "score": row.score, **place, **row.fields}
