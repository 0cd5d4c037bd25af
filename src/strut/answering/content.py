"""What an answer says, before it is formatted: its statements, rows, sources and notes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from strut.answering.coverage import notes_on
from strut.answering.short_answer import conclusion_of
from strut.answering.step_outputs import StepOutputs
from strut.answering.unread_files import might_have_needed, naming
from strut.base.safe_text import counted, listed, only_if
from strut.evidence.operator_output import Conclusion, Tally, View
from strut.evidence.operator_rows import Row, Source, Statement, computed
from strut.evidence.verification.quoting import quoted
from strut.journal import RunState

NOT_FOUND = "No answer to this was found in the documents."
NO_VERDICT = "No answer: there was no usable verdict on some of the passages, and none of the rest answers this."
NO_MODEL = "No language model was used, so nothing has judged whether this answers the question."


@dataclass(frozen=True)
class AnswerContent:
    lead: list[Statement]
    """The answer itself."""
    failed: list[Statement]
    notices: list[Statement]
    rows: Sequence[Row]
    columns: Mapping[str, str]
    """With columns the rows are a table. Without, they are evidence, and `findings` quotes them."""
    findings: list[Statement]
    sources: list[Source]
    reading: str
    """How the question was understood. Only exact figures show it, because they depend on it."""
    query: str | None
    query_in_words: str
    notes: list[Statement]
    tally: Tally
    is_estimate: bool
    conclusion: Conclusion

    @classmethod
    def of(cls, outputs: StepOutputs) -> Self:
        state, (table, cited) = outputs.state, outputs.table()
        rows, tally = table.rows or (), outputs.tally(list(outputs.results))
        quotes = [] if table.columns else [statement for row in rows for statement in quoted(row)]
        failed = [statement for statement in table.statements if statement.kind == "unsupported"]
        # With no model, a summary only repeats the first findings.
        repeated = quotes if state.model == "none" else []
        statements = [item for item in table.statements if item not in failed and item not in repeated]
        shown_whole = {(item.text, item.citations) for item in statements if item.form and item.kind == "cited"}
        findings = [quote for quote in quotes if (quote.text, quote.citations) not in shown_whole]

        inexact = outputs.tally(outputs.lineage(outputs.final_steps[0])).inexact if table.counts else []
        unapplied = state.plan.unapplied if state.plan else []
        conclusion = conclusion_of(table, statements)
        if conclusion.found == "yes" and (inexact or unapplied or state.status != "completed"):
            conclusion = conclusion.but(found="partly")
        is_unjudged = state.model == "none" and conclusion.found == "partly"
        sources = list(dict.fromkeys([*(source for row in rows for source in row.sources), *cited]))
        question, is_whole = state.start.request.get("text", ""), conclusion.found == "yes" and not table.counts
        unread = might_have_needed(tally.unread, question, sources, is_answered=is_whole)
        conclusion = conclusion.but(missing=[*conclusion.missing, *naming(unread)])
        if conclusion.found == "yes" and table.counts and any(item.is_whole and not item.is_picture for item in unread):
            conclusion = conclusion.but(found="partly")
        notices = [
            *_notices(state, conclusion, len(failed)),
            *only_if(is_unjudged, NO_MODEL),
            *only_if(inexact, f"This is an estimate: {listed(inexact)}."),
        ]
        return cls(
            lead=[*map(computed, _openings(state, table, statements, tally) if outputs.results else ()), *statements],
            failed=failed,
            notices=[*table.warnings, *map(computed, notices)],
            rows=rows,
            columns=table.columns,
            findings=findings,
            sources=sources,
            reading=state.plan.reading if state.plan and table.counts and not table.query else "",
            query=outputs.query() if table.counts else table.query or None,
            query_in_words=table.query_in_words,
            notes=list(map(computed, notes_on(tally, rows))),
            tally=tally,
            is_estimate=bool(inexact),
            conclusion=conclusion.but(missing=[*conclusion.missing, *unapplied]),
        )


def _openings(state: RunState, table: View, statements: Sequence[Statement], tally: Tally) -> Iterator[str]:
    """What stands before the statements, since they are not the answer to what was asked."""
    if state.plan and state.plan.unapplied and (table.counts or not table.columns):
        yield f"Not applied: {listed([f'“{part}”' for part in state.plan.unapplied])}. What follows leaves that out."
    if state.status != "completed":
        if table.rows:
            yield "The run stopped early. This is what it had found."
    elif not (table.rows or statements) and tally.unknown:
        yield NO_VERDICT
    elif not (table.rows or statements) or (table.conclusion and table.conclusion.found == "no" and not table.columns):
        yield NOT_FOUND
    elif state.model == "none" and not (table.columns or statements):
        yield "These are the sources' own sentences, picked and ordered for their closeness to the question."


def _notices(state: RunState, conclusion: Conclusion, failed: int) -> Iterator[str]:
    yield from (text if text.endswith(".") else f"Not found: {text}." for text in conclusion.missing)
    if failed:
        yield f"{counted(failed, 'statement')} failed the check against the sources, and {'is' if failed == 1 else 'are'} left out."
