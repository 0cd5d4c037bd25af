"""What an answer says, before it is formatted: its statements, rows, sources and notes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from strut.answering.coverage import notes_on
from strut.answering.step_outputs import StepOutputs
from strut.base.safe_text import listed
from strut.evidence.operator_output import Tally, View
from strut.evidence.operator_rows import Row, Source, Statement, computed
from strut.evidence.verification.quoting import quoted
from strut.journal import RunState


@dataclass(frozen=True)
class AnswerContent:
    lead: list[Statement]
    rows: Sequence[Row]
    columns: Mapping[str, str]
    """With columns the rows are a table. Without, they are evidence, and `findings` quotes them."""
    findings: list[Statement]
    sources: list[Source]
    reading: str
    """How the question was understood. Only exact figures show it, because they depend on it."""
    notes: list[Statement]
    tally: Tally
    is_estimate: bool

    @classmethod
    def of(cls, outputs: StepOutputs) -> Self:
        state, (table, cited) = outputs.state, outputs.table()
        rows, tally = table.rows or (), outputs.tally(list(outputs.results))
        findings = [] if table.columns else [statement for row in rows for statement in quoted(row)]
        # With no model, a summary only repeats the first findings.
        statements = [item for item in table.statements if state.model != "none" or item not in findings]
        caveats = _caveats(state, table, statements, tally) if outputs.results else ()
        lead = [*map(computed, caveats), *table.warnings, *statements]
        inexact = outputs.tally(outputs.lineage(outputs.final_steps[0])).inexact if table.counts else []
        if inexact:
            lead.append(computed(f"This is an estimate: {listed(inexact)}."))
        sources = list(dict.fromkeys([*(source for row in rows for source in row.sources), *cited]))
        reading = state.plan.reading if state.plan and table.counts else ""
        notes = list(map(computed, notes_on(tally, rows)))
        return cls(lead, rows, table.columns, findings, sources, reading, notes, tally, bool(inexact))


def _caveats(state: RunState, table: View, statements: Sequence[Statement], tally: Tally) -> Iterator[str]:
    """What the reader must know before anything else."""
    if state.plan and state.plan.unapplied:
        yield f"Not applied: {listed([f'“{part}”' for part in state.plan.unapplied])}. What follows leaves that out."
    if state.status != "completed":
        if table.rows:
            yield "The run stopped early. This is what it had found."
    elif not (table.rows or statements) and tally.unknown:
        yield "No answer: there was no usable verdict on some of the passages, and none of the rest answers this."
    elif not (table.rows or statements):
        yield "No answer to this was found in the documents."
    elif state.model == "none" and not (table.columns or statements):
        yield (
            "No language model was used. These are the sources' own sentences, picked and ordered "
            "for their closeness to the question; nothing has judged whether they answer it."
        )
