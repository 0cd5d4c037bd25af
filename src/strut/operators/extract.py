"""extract: records in the caller's schema from prose or tables, or the sentences that meet a condition."""

from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from strut.base.config.harness import Entry
from strut.evidence.batch_request import NUMBER, BatchStep, Numbered
from strut.evidence.extraction import records_from_tables
from strut.evidence.extraction.records_from_text import Records
from strut.evidence.extraction.schemas import describe, record_schema
from strut.evidence.operator_output import MODEL_VALUES, VERDICTS, OperatorOutput, Tally, View, columns_of
from strut.evidence.operator_rows import Row, Rows, decoded
from strut.evidence.selection.sentence_picking import Picking, accepted
from strut.index.catalog.document_metadata import key_of
from strut.journal import CallContext
from strut.models.llm.json_schemas import Schema, list_schema, object_schema
from strut.operators.base import Operator, main_input

TASK = Entry(
    "extract.task",
    "List the records that the items state, each with its item's number and these fields: {fields}. Use null for what "
    "is not said. From here on the items are these records, numbered from 1 in the order that you list them.",
)
PICK_TASK = Entry("extract.task_of_picking", "Keep, by number, up to {enough} of the items that {focus}.")


def _names(value: object) -> object:
    value = decoded(value)
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


class ExtractInput(Picking):
    inputs: Rows
    fields: Annotated[list[str], BeforeValidator(_names)] = Field([], description="Names of the fields to fill.")
    template: Annotated[dict[str, Any] | None, BeforeValidator(decoded)] = Field(
        None, description="A JSON schema, or each field's type or description."
    )
    single: bool = Field(False, description="One record for each row. A document's own aspects fill what they can.")

    @model_validator(mode="after")
    def _says_what_is_wanted(self) -> Self:
        if bool(self.focus) == bool(self.fields or self.template):
            raise ValueError("give either fields or a template, or else a focus")
        self.schema_of_records()
        return self

    def schema_of_records(self) -> Schema:
        return record_schema(self.fields, self.template)


class ExtractOutput(OperatorOutput):
    extractions: list[Row]

    def view(self) -> View:
        return View(rows=self.extractions, columns=columns_of(self.extractions))


class Extract(Operator[ExtractInput, ExtractOutput]):
    name = "extract"
    description = Entry("extract.description", "Pull records with the given fields out of passages or documents.")
    rows_argument, task_argument, rows_output = "inputs", "fields", "extractions"
    aliases = main_input("inputs", schema="template")

    async def work(self, arguments: ExtractInput, context: CallContext) -> ExtractOutput:
        if arguments.focus:
            return await self._pick_sentences(arguments, context)
        schema = arguments.schema_of_records()
        stated, rest = await self._from_aspects(arguments, schema, context)
        rows = await self.rows_to_read(arguments.but(inputs=rest), context)
        extractor = (await self.backends(context)).extractor
        records = await extractor.extract(rows, schema, context, single=arguments.single)
        unread = set(map(id, records.unknown))
        tally = await self.index.tally([row for row in rows if id(row) not in unread], context, records.unknown)
        return ExtractOutput(extractions=[*stated, *records.rows], tally=tally + records.tally)

    async def rows_to_read(self, arguments: ExtractInput, context: CallContext) -> list[Row]:
        if arguments.single:
            return await self.digests(arguments.inputs, describe(arguments.schema_of_records()), context)
        rows = await super().rows_to_read(arguments, context)
        if not arguments.focus:
            return rows
        candidates = await (await self.backends(context)).relevance.shortlist(rows, arguments, context)
        return [candidate.row.but(score=candidate.promise) for candidate in candidates[: arguments.read]]

    async def batch_step(
        self, arguments: ExtractInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[ExtractOutput] | None:
        if arguments.focus:
            task = context.harness[PICK_TASK].format(focus=arguments.focus, enough=arguments.enough)
            return BatchStep(task, list_schema(NUMBER), _apply_picks, 4)
        schema = arguments.schema_of_records()
        if arguments.single or (
            records_from_tables.measure_of(schema)
            and records_from_tables.tables_in(await self.rows_to_read(arguments, context))
        ):
            return None
        task, names = context.harness[TASK].format(fields=describe(schema)), list(schema["properties"])
        wanted = list_schema(object_schema(item=NUMBER, record=schema))
        return BatchStep(task, wanted, _apply_records, 60 * len(names), adds=list(map(key_of, names)))

    async def _from_aspects(
        self, arguments: ExtractInput, schema: Schema, context: CallContext
    ) -> tuple[list[Row], list[Row]]:
        """Records for the documents whose aspects fill every field, and the remaining rows."""
        records = (await self.index.columns(arguments.inputs, context)).records
        stated, rest = [], []
        for row, record in zip(arguments.inputs, records, strict=True):
            fields = {name: record.get(key_of(name)) for name in schema["properties"]}
            if row.document and not arguments.template and all(fields.values()):
                stated.append(Row(document=row.document, fields=fields))
            else:
                rest.append(row)
        return stated, rest

    async def _pick_sentences(self, arguments: ExtractInput, context: CallContext) -> ExtractOutput:
        rows, relevance = await super().rows_to_read(arguments, context), (await self.backends(context)).relevance
        verdicts = await relevance.pick(await relevance.shortlist(rows, arguments, context), arguments, context)
        read = [candidate.row for candidate, odds in verdicts if odds is not None]
        unknown = [candidate.row for candidate, odds in verdicts if odds is None]
        tally = await self.index.tally(read, context, unknown) + Tally(inexact=[VERDICTS])
        return ExtractOutput(extractions=accepted(verdicts, context), tally=tally)


def _apply_picks(reply: Any, items: Numbered) -> tuple[ExtractOutput, dict[int, Row]]:
    picked = {number: items[number] for number in reply}
    return ExtractOutput(extractions=list(picked.values()), tally=Tally(inexact=[VERDICTS])), picked


def _apply_records(reply: Any, items: Numbered) -> tuple[ExtractOutput, dict[int, Row]]:
    records = Records()
    numbered = {number: records.add(entry["record"], items[entry["item"]]) for number, entry in enumerate(reply, 1)}
    return ExtractOutput(extractions=records.rows, tally=Tally(notes=records.notes, inexact=[MODEL_VALUES])), numbered
