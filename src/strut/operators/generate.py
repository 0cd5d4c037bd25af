"""generate: what an instruction asks for, written from some rows and checked against them."""

from pydantic import Field

from strut.base.config.harness import Entry
from strut.evidence.generation.writer import WritingTask
from strut.evidence.operator_rows import Rows
from strut.journal import CallContext
from strut.operators.base import main_input
from strut.operators.writing_operator import WritingInput, WritingOperator, WritingOutput

SENTENCES = Entry("generate.sentences", 8)


class GenerateInput(WritingInput):
    template: str = Field(pattern=r"\S", description="What to write.")
    context: Rows


class GenerateOutput(WritingOutput):
    output: str
    text: str


class Generate(WritingOperator[GenerateInput, GenerateOutput]):
    name = "generate"
    description = Entry("generate.description", "Write what an instruction asks for, from rows and with citations.")
    rows_argument, task_argument, text_outputs = "context", "template", ("output", "text")
    aliases = main_input("context", with_citations="cited", outline="template", instruction="template")

    def writing_task(self, arguments: GenerateInput, context: CallContext) -> WritingTask:
        return WritingTask(arguments.template, arguments.sentences or context.harness[SENTENCES], arguments.names)
