"""answer: read some passages, and write the checked answer to a question, or say what else to read."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.errors import ContextOverflow
from strut.base.safe_text import counted
from strut.evidence.answers.passages import Passages
from strut.evidence.answers.protocol import Answerer, AnswerTask, Move, Written, laid_out, passed
from strut.evidence.operator_output import Conclusion, Found, OperatorOutput, View
from strut.evidence.operator_rows import Row, Rows, Statement, computed
from strut.evidence.selection.yes_no_judge import with_progress
from strut.evidence.verification.statements import Checked
from strut.evidence.whole_passages import first_within, without_repeats
from strut.journal import CallContext
from strut.operators.base import Operator, main_input


class AnswerInput(AnswerTask):
    evidence: Rows
    documents: Rows = Field([], description="Documents that it may ask to open.")


class AnswerOutput(OperatorOutput):
    statements: list[Statement]
    text: str
    found: Found
    short_answer: str | None
    missing: list[str]
    rows: list[Row]
    """What the statements cite, a row for each passage."""
    moves: list[Move] = []

    def view(self) -> View:
        conclusion = Conclusion(found=self.found, short_answer=self.short_answer, missing=self.missing)
        return View(self.statements, self.rows, conclusion=conclusion)


class Answer(Operator[AnswerInput, AnswerOutput]):
    name = "answer"
    description = Entry("answer.description", "Answer a question from some passages, in checked and cited statements.")
    rows_argument, task_argument, rows_output = "evidence", "question", "rows"
    text_outputs = ("text",)
    aliases = main_input("evidence")

    async def work(self, arguments: AnswerInput, context: CallContext) -> AnswerOutput:
        backends, rows = await self.backends(context), without_repeats(arguments.evidence)
        if arguments.shape == "all":
            batches = list(_batches(rows, backends.budgets.tokens_in_a_batch))
        else:
            batches = [first_within(rows, backends.budgets.most_tokens_in_a_call)]
        await backends.confirm_reading([" ".join(row.wording for row in batch) for batch in batches], context)
        calls = [self._read(backends.answerer, arguments, batch, context) for batch in batches]
        results = await with_progress("Reading", calls, context)
        written = _merged([part for part, _ in results]) if arguments.shape == "all" else results[0][0]
        read = [row for _, batch in results for row in batch]
        unknown = [row for part, batch in results if not part.is_usable for row in batch]
        kept = passed(written.statements)
        return AnswerOutput(
            statements=[checked.statement for checked in written.statements],
            text=" ".join(checked.statement.shown for checked in kept),
            rows=_cited(kept, read),
            moves=written.moves,
            tally=await self.index.tally(read, context, unknown),
            **dict(written.conclusion),
        )

    async def _read(
        self, answerer: Answerer, arguments: AnswerInput, rows: list[Row], context: CallContext
    ) -> tuple[Written, list[Row]]:
        """The answer, and the rows that were read for it. If the window overflows, the later half is left unread."""
        documents = arguments.documents
        while True:
            passages = await self.index.read(partial(Passages.load, rows, documents), context)
            try:
                return await answerer.answer(arguments, passages, context), rows
            except ContextOverflow:
                if len(rows) > 1:
                    rows, documents = rows[: len(rows) // 2], []
                elif rows and len(sources := rows[0].sources) > 1:
                    rows = [rows[0].but(sources=sources[: len(sources) // 2])]
                else:
                    raise


def _batches(rows: Sequence[Row], tokens: int) -> Iterator[list[Row]]:
    """A document's passages stay together, so that a thing that it mentions twice is listed once."""
    documents: dict[object, list[Row]] = {}
    for row in rows:
        documents.setdefault(row.origin or row.id, []).append(row)
    rows = list(chain.from_iterable(documents.values()))
    while rows:
        yield (batch := first_within(rows, tokens))
        rows = rows[len(batch) :]


def _merged(parts: Sequence[Written]) -> Written:
    """One list from the lists of several batches, with each document's items together and none twice."""

    def document(checked: Checked) -> str:
        return "".join(source.document for source in checked.sources[:1])

    statements = [checked for part in parts for checked in part.statements]
    distinct = {(document(checked), checked.statement.shown.casefold()): checked for checked in passed(statements)}
    failed = [checked for checked in statements if checked.statement.kind == "unsupported"]
    if not distinct:
        return Written(failed)
    items = [laid_out(item, heading=document(item) or None) for item in sorted(distinct.values(), key=document)]
    documents = counted(len(set(map(document, items))), "document")
    opening = computed(f"{len(items):,} found, in {documents}.").but(form="paragraph")
    names = ", ".join(filter(None, (part.conclusion.short_answer for part in parts)))
    is_whole = not failed and all(part.is_usable and part.conclusion.found != "partly" for part in parts)
    missing = list(dict.fromkeys(text for part in parts if part.statements for text in part.conclusion.missing))
    return Written(
        [Checked(opening), *items, *failed],
        Conclusion(found="yes" if is_whole else "partly", short_answer=names, missing=missing),
    )


def _cited(statements: Sequence[Checked], read: Sequence[Row]) -> list[Row]:
    """In the order in which the answer first cites them."""
    holder = {source: at for at, row in enumerate(read) for source in row.sources}
    cited = dict.fromkeys(source for checked in statements for source in checked.sources if source in holder)
    return [
        Row(sources=tuple(source for source in read[at].sources if source in cited), score=read[at].score)
        for at in dict.fromkeys(holder[source] for source in cited)
    ]
