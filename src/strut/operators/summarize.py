"""summarize: a few checked sentences over some rows: short, detailed, or in the words of the evidence."""

from typing import Literal

from pydantic import Field

from strut.base.harness import Entry
from strut.evidence.generation.writer import WritingTask
from strut.evidence.rows import Rows
from strut.journal import CallContext
from strut.operators.base import main_input
from strut.operators.base_writer import Prose, WritingInput, WritingOperator

MODES = {
    "short": (Entry("summarize.short", "Summarize the findings."), 3),
    "detailed": (
        Entry("summarize.detailed", "Summarize the findings in detail, with a sentence for each main point."),
        8,
    ),
    "evidence": (
        Entry("summarize.evidence", "Copy, word for word, the sentences of the findings that matter most."),
        6,
    ),
}


class SummarizeInput(WritingInput):
    content: Rows
    mode: Literal["short", "detailed", "evidence"] = "short"
    task: str = Field("", description="What to write, in place of the mode's own instruction.")


class SummarizeOutput(Prose):
    summary: str


class Summarize(WritingOperator[SummarizeInput, SummarizeOutput]):
    name = "summarize"
    description = Entry("summarize.description", "Condense rows into checked, cited sentences.")
    input = SummarizeInput
    output = SummarizeOutput
    rows_argument, task_argument, text_outputs = "content", "task", ("summary",)
    aliases = main_input("content", with_citations="cited")

    async def resolve_rows(self, arguments: SummarizeInput, context: CallContext) -> SummarizeInput:
        return await super().resolve_rows(arguments.but(cited=arguments.cited or arguments.mode == "evidence"), context)

    def commission(self, arguments: SummarizeInput, context: CallContext) -> WritingTask:
        task, sentences = MODES[arguments.mode]
        return WritingTask(arguments.task or context.harness[task], arguments.sentences or sentences, arguments.names)
