"""summarize: a few checked sentences over some rows: short, detailed, or in the words of the evidence."""

from typing import Literal

from pydantic import Field

from strut.base.config.harness import Entry
from strut.evidence.generation.writer import WritingTask
from strut.evidence.operator_rows import Rows
from strut.journal import CallContext
from strut.operators.base import main_input
from strut.operators.writing_operator import WritingInput, WritingOperator, WritingOutput

SHORT = Entry("summarize.short", "Summarize the findings.")
DETAILED = Entry("summarize.detailed", "Summarize the findings in detail, with a sentence for each main point.")
EVIDENCE = Entry("summarize.evidence", "Copy, word for word, the sentences of the findings that matter most.")
MODES = {"short": (SHORT, 3), "detailed": (DETAILED, 8), "evidence": (EVIDENCE, 6)}
"""Each mode's instruction, and the most sentences that it writes."""


class SummarizeInput(WritingInput):
    content: Rows
    mode: Literal["short", "detailed", "evidence"] = "short"
    task: str = Field("", description="What to write, in place of the mode's own instruction.")


class SummarizeOutput(WritingOutput):
    summary: str


class Summarize(WritingOperator[SummarizeInput, SummarizeOutput]):
    name = "summarize"
    description = Entry("summarize.description", "Condense rows into checked, cited sentences.")
    rows_argument, task_argument, text_outputs = "content", "task", ("summary",)
    aliases = main_input("content", with_citations="cited")

    async def resolve_rows(self, arguments: SummarizeInput, context: CallContext) -> SummarizeInput:
        return await super().resolve_rows(arguments.but(cited=arguments.cited or arguments.mode == "evidence"), context)

    def writing_task(self, arguments: SummarizeInput, context: CallContext) -> WritingTask:
        task, sentences = MODES[arguments.mode]
        return WritingTask(arguments.task or context.harness[task], arguments.sentences or sentences, arguments.names)
