"""An answer, read out of a run's state. A run that stopped early gives what it had."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from strut.base.budget import Usage
from strut.base.data import Data
from strut.base.text import counted, listed
from strut.control.wording import as_markdown
from strut.journal import Failure, RunState
from strut.journal.events import PlanAdopted
from strut.operators.extract import ExtractOutput
from strut.operators.rank import RankOutput
from strut.operators.rows import Coverage, Row, Source, Statement
from strut.operators.search import SearchOutput
from strut.operators.summarize import SummarizeOutput, quoted

Output = TypeVar("Output", bound=Data)


class Citation(Data):
    chash: str
    corpus: str
    document: str
    path: str
    lines: tuple[int, int]
    page: int | None
    section: tuple[str, ...]
    quote: str


class PlanStep(Data):
    id: str
    tool: str


class PlanSummary(Data):
    name: str
    source: str
    steps: list[PlanStep]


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
    plan: PlanSummary | None
    usage: Usage
    error: Failure | None


@dataclass(frozen=True)
class _Results:
    search: SearchOutput | None
    extract: ExtractOutput | None
    rank: RankOutput | None
    summarize: SummarizeOutput | None

    @property
    def rows(self) -> list[Row]:
        return self.rank.ranked if self.rank else self.extract.extractions if self.extract else []

    @property
    def coverage(self) -> Coverage:
        scope = self.search.coverage if self.search else Coverage()
        read = self.extract.coverage if self.extract else Coverage()
        return read.model_copy(update={"total": scope.total, "unreadable": scope.unreadable})


def answer_of(state: RunState) -> Answer:
    results = _Results(
        _output(state, "search", SearchOutput),
        _output(state, "extract", ExtractOutput),
        _output(state, "rank", RankOutput),
        _output(state, "summarize", SummarizeOutput),
    )
    rows = results.rows
    findings = [quoted(row) for row in rows]
    written = results.summarize.statements if results.summarize and state.model != "none" else []
    lead = [*map(_computed, _verdict(state, results)), *written]
    notes = list(map(_computed, _notes(results)))
    sources = list(dict.fromkeys(source for row in rows for source in row.sources))
    return Answer(
        run=state.run,
        status=state.status,
        model=state.model,
        routing=[Choice(model=each.model, reason=each.reason) for each in state.routing],
        answer=as_markdown(lead, rows, notes, sources),
        statements=[*lead, *findings, *notes],
        citations=[Citation(**source.model_dump(include=set(Citation.model_fields))) for source in sources],
        rows=[_flat(rank, row) for rank, row in enumerate(rows, 1)],
        coverage=results.coverage,
        plan=_summary(state.plan) if state.plan else None,
        usage=state.usage,
        error=state.failure,
    )


def _output(state: RunState, step: str, kind: type[Output]) -> Output | None:
    output = state.output(step)
    return None if output is None else kind.model_validate(output)


def _summary(adopted: PlanAdopted) -> PlanSummary:
    steps = [PlanStep(id=step["id"], tool=step["tool"]) for step in adopted.plan["steps"]]
    return PlanSummary(name=adopted.plan["name"], source=adopted.source, steps=steps)


def _flat(rank: int, row: Row) -> dict[str, Any]:
    source: Source = row.sources[0]
    place = source.model_dump(mode="json", include={"corpus", "document", "section", "lines", "chash"})
    return {"rank": rank, "text": row.wording, "score": row.score, **row.fields, **place}


def _computed(text: str) -> Statement:
    return Statement(text=text, kind="computed")


def _verdict(state: RunState, results: _Results) -> Iterator[str]:
    """What must be said before anything else."""
    yield from _standing(state, results)
    if results.search and results.search.absent:
        yield f"No document mentions {listed([f'“{word}”' for word in results.search.absent], 'or')}."


def _standing(state: RunState, results: _Results) -> Iterator[str]:
    if state.status != "completed":
        if results.rows:
            yield "The run stopped early. This is the evidence that it had found."
    elif not results.rows and results.coverage.unknown:
        yield "No answer: the model gave no usable verdict on some of the passages, and none of the rest answers this."
    elif not results.rows:
        yield "No answer to this was found in the documents."
    elif state.model == "none":
        yield (
            "No language model was used. These are the sources' own sentences, picked and ordered by the embedding "
            "model for their closeness to the question; nothing has judged whether they answer it."
        )
    elif results.summarize and results.summarize.unknown:
        yield f"The model gave no usable summary of {counted(results.summarize.unknown, 'finding')}."
    elif results.summarize and not results.summarize.statements:
        yield "No answer to this was found in the documents. These passages come nearest."


def _notes(results: _Results) -> Iterator[str]:
    if results.extract:
        coverage = results.coverage
        yield (
            f"Read {counted(results.extract.read, 'excerpt')}. Of {counted(coverage.total, 'document')} searched: "
            f"{coverage.read_whole} read whole, {coverage.read_partly} in part."
        )
        if coverage.unknown:
            yield f"The model gave no usable verdict on parts of {counted(coverage.unknown, 'document')}."
        if coverage.unreadable:
            yield f"{counted(coverage.unreadable, 'file')} could not be read, wholly or in part."
