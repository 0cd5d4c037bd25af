"""The base class of `summarize` and `generate`, which differ only in their instruction."""

from abc import abstractmethod
from collections.abc import Collection
from itertools import islice
from typing import Any, TypeVar

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.safe_text import counted, only_if
from strut.evidence.batch_request import BatchStep, Numbered
from strut.evidence.generation.writer import GeneratedText, WritingTask
from strut.evidence.operator_output import OperatorOutput, Tally, View, tag
from strut.evidence.operator_rows import Row, Statement, computed
from strut.journal import CallContext
from strut.operators.base import Operator

FIRST = Entry(
    "writing.limit_in_a_bundle", "Use only the first {limit} items, in the order that the step before left them."
)
NOT_WRITTEN = "Writing needs a language model, and none was used. These are the sources' own sentences."


class WritingInput(Data):
    cited: bool = Field(False, description="Put each statement's citations in the prose too.")
    names: list[str] = Field([], description="Names that a statement may use only if its sources do.")
    limit: int | None = Field(None, ge=1, description="Use only this many of the first rows.")
    sentences: int | None = Field(None, ge=1, le=40, description="The most sentences to write.")


class WritingOutput(OperatorOutput):
    statements: list[Statement]
    citations: list[str]
    rows: list[Row]
    """The statements that passed their checks, for a later step."""
    left_out: int
    by_model: bool

    def view(self) -> View:
        if self.left_out:
            warning = computed(f"The model gave no usable summary of {counted(self.left_out, 'finding')}.")
            return View([warning, *self.statements])
        if self.by_model and not self.statements:
            return View([computed("No answer to this was found in the documents. These passages come nearest.")])
        return View(self.statements)


In = TypeVar("In", bound=WritingInput)
Out = TypeVar("Out", bound=WritingOutput)


class WritingOperator(Operator[In, Out]):
    rows_output = "rows"

    @abstractmethod
    def writing_task(self, arguments: In, context: CallContext) -> WritingTask: ...

    def input_rows(self, arguments: In) -> list[Row]:
        return super().input_rows(arguments)[: arguments.limit]

    async def work(self, arguments: In, context: CallContext) -> Out:
        rows, task = await self.rows_to_read(arguments, context), self.writing_task(arguments, context)
        written = await (await self.backends(context)).writer.write(rows, task, context)
        output = self._output(written, arguments)
        if written.is_quoted:
            return output.but(tally=Tally(notes=only_if(rows and self.name == "generate", NOT_WRITTEN)))
        return output.but(tally=output.tally + await self.index.tally(rows, context))

    async def batch_step(self, arguments: In, keys: Collection[str], context: CallContext) -> BatchStep[Out]:
        task = self.writing_task(arguments, context)

        async def apply(reply: Any, items: Numbered) -> tuple[Out, Numbered]:
            first = Numbered(islice(items.items(), arguments.limit))
            written = await task.checked(reply, first, (await self.backends(context)).checker, context)
            return self._output(written, arguments), items

        limited = only_if(arguments.limit, context.harness[FIRST].format(limit=arguments.limit))
        return BatchStep(" ".join([task.batch_instruction(context), *limited]), task.schema, apply)

    def _output(self, written: GeneratedText, arguments: In) -> Out:
        return self.output(
            statements=written.statements,
            citations=written.citations,
            rows=written.rows,
            left_out=len(written.unknown),
            by_model=not written.is_quoted,
            tally=Tally(unknown=list(dict.fromkeys(map(tag, written.unknown)))),
            **dict.fromkeys(self.text_outputs, written.prose(cited=arguments.cited)),
        )
