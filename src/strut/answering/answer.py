"""An answer, read out of a run's state. A run that stopped early gives what it had."""

from collections.abc import Iterator, Sequence
from typing import Any

from strut.answering.coverage import Coverage, coverage_of, notes_on
from strut.answering.markdown import as_markdown, plan_as_markdown
from strut.answering.step_outputs import StepOutputs
from strut.answering.step_summary import deeds
from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.safe_text import listed
from strut.evidence.results import Tally, View
from strut.evidence.rows import Row, Source, Statement, computed
from strut.evidence.verification.quoting import quoted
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

    def within(self, passage: str) -> tuple[str, str, str]:
        """Its chunk's text: before the quote, the quote, and after it."""
        start, end = map(int, self.chash.rpartition(":")[2].split("-"))
        return passage[:start], passage[start:end], passage[end:]


class PlanStep(Data):
    id: str
    tool: str
    bundle: str | None = None
    """The bundle that it ran in."""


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
    """The models that took calls, in order."""
    answer: str
    """Markdown. Its numbers in brackets count the `citations` from 1."""
    statements: list[Statement]
    citations: list[Citation]
    rows: list[dict[str, Any]]
    coverage: Coverage
    estimate: bool
    """Its counts or its list rest on top hits or on a model, and are not exact."""
    unapplied: list[str]
    """What the question says that the plan did not apply."""
    changes: list[str]
    """The files that its steps changed."""
    plan: PlanSummary | None
    usage: Usage
    error: Failure | None
    outputs: dict[str, dict[str, Any]] | None = None
    """When a plan is run by name: each step's, less those inside a bundle."""


def answer_of(state: RunState) -> Answer:
    outputs = StepOutputs(state)
    table, cited = outputs.table()
    rows, tally = table.rows or (), outputs.tally(list(outputs.results))
    findings = [] if table.columns else [statement for row in rows for statement in quoted(row)]
    inexact = outputs.tally(outputs.lineage(outputs.ends[0])).inexact if table.counts else []
    # With no model, a summary is only the first of the findings.
    said = [each for each in table.statements if state.model != "none" or each not in findings]
    lead = [*map(computed, _standing(state, table, said, tally) if outputs.results else ()), *table.warnings, *said]
    if inexact:
        lead.append(computed(f"This is an estimate: {listed(inexact)}."))
    notes = list(map(computed, notes_on(tally, rows)))
    sources = list(dict.fromkeys([*(source for row in rows for source in row.sources), *cited]))
    found = (
        as_markdown(lead, rows, table.columns, notes, sources, _reading(state, table))
        if lead or rows or outputs.results
        else ""
    )
    answer = Answer(
        run=state.run,
        status=state.status,
        model=state.model,
        routing=[Choice(model=each.model, reason=each.reason) for each in state.routing],
        answer="\n\n".join(filter(None, [found, "\n".join(deeds(outputs))])),
        changes=state.changed_files(),
        statements=[*lead, *findings, *notes],
        citations=[Citation(**source.model_dump(include=set(Citation.model_fields))) for source in sources],
        rows=[_flat(rank, row) for rank, row in enumerate(rows, 1)],
        coverage=coverage_of(tally, rows),
        estimate=bool(inexact),
        unapplied=state.plan.unapplied if state.plan else [],
        plan=_summary(outputs),
        usage=state.usage,
        error=state.failure,
        outputs=None if state.start.request.get("text") else _visible(state),
    )
    if state.plan and state.start.request.get("dry_run"):
        return answer.but(answer=plan_as_markdown(state.plan), statements=[])
    return answer


def _standing(state: RunState, table: View, said: Sequence[Statement], tally: Tally) -> Iterator[str]:
    """What must be said before anything else."""
    if state.plan and state.plan.unapplied:
        yield f"Not applied: {listed([f'“{each}”' for each in state.plan.unapplied])}. What follows leaves that out."
    if state.status != "completed":
        if table.rows:
            yield "The run stopped early. This is what it had found."
    elif not (table.rows or said) and tally.unknown:
        yield "No answer: there was no usable verdict on some of the passages, and none of the rest answers this."
    elif not (table.rows or said):
        yield "No answer to this was found in the documents."
    elif state.model == "none" and not (table.columns or said):
        yield (
            "No language model was used. These are the sources' own sentences, picked and ordered "
            "for their closeness to the question; nothing has judged whether they answer it."
        )


def _reading(state: RunState, table: View) -> str:
    """An exact figure is only as good as the reading of the question, so that is shown with it."""
    return state.plan.reading if state.plan and table.counts else ""


def _summary(outputs: StepOutputs) -> PlanSummary | None:
    if not (adopted := outputs.state.plan):
        return None
    inside = {step: name for name, members in bundles(outputs.state).items() for step in members}
    return PlanSummary(
        name=adopted.plan["name"],
        source=adopted.source,
        steps=[PlanStep(id=name, tool=tool, bundle=inside.get(name)) for name, tool in outputs.tools.items()],
        reading=adopted.reading,
        bindings={name: value for name, value in adopted.bindings.items() if not name.startswith("_")},
    )


def _visible(state: RunState) -> dict[str, dict[str, Any]]:
    hidden = {step for name in bundles(state) for step in name.split("+")[:-1]}
    finished, steps = finished_outputs(state), state.plan.plan["steps"] if state.plan else []
    return {step["id"]: finished[step["id"]] for step in steps if step["id"] in finished.keys() - hidden}


def _flat(rank: int, row: Row) -> dict[str, Any]:
    place = row.document._asdict() if row.document else {}
    if row.sources:
        source: Source = row.sources[0]
        place |= source.model_dump(mode="json", include={"corpus", "document", "section", "lines", "chash"})
    return {"rank": rank, "text": row.wording, "score": row.score, **place, **row.fields}
