"""aggregate: a row for each group. Exact reducers run as SQL, and any other is written by a model and checked."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.safe_text import counted, listed
from strut.evidence.batch_request import TEXT, BatchStep, Numbered
from strut.evidence.extraction.best_row_per_metric import UNSTATED
from strut.evidence.generation.writer import GeneratedText, WritingTask
from strut.evidence.operator_output import Conclusion, OperatorOutput, Tally, View, tag
from strut.evidence.operator_rows import Row, Statement, computed, decoded
from strut.evidence.row_loader import RowLoader, gaps
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema
from strut.operators.base import Operator, main_input
from strut.operators.exact_reduction import ExactReduction, counted_as, documents_of
from strut.operators.groupby import UNASSIGNED, Group, key_of_groups
from strut.tables.columns import Columns
from strut.tables.compiling.clauses import Clauses
from strut.tables.reducers import Reducer, exact

TASK = Entry("aggregate.task", 'These findings form the group "{group}". {reducer}')
IN_BUNDLE = Entry("aggregate.task_in_a_bundle", "For each group (an item's key_value), by its name: {reducer}")
ALL = "all"
HIDDEN_FIELDS = {"key_value", "summary", "value", "winners", "tie", "conflicts", "documents"}


def _groups(value: object) -> object:
    """Rows that are not grouped become one group."""
    value = decoded(value)
    parts = value if isinstance(value, list) else [value]
    grouped = all(
        isinstance(part, Group) or (isinstance(part, dict) and "items" in part and "key_value" in part)
        for part in parts
    )
    return parts if parts and grouped else [{"key_value": ALL, "items": parts}]


class AggregateInput(Data):
    groups: Annotated[list[Group], BeforeValidator(_groups)]
    reducer: str = Field(
        pattern=r"\S", description="count, distinct KEY, sum KEY, mean KEY, min KEY, max KEY, best-by KEY, or words."
    )
    source: Literal["auto", "aspects", "llm"] = "auto"
    aspect_field: str = ""
    keep: Literal["all", "most", "fewest"] = Field(
        "all", description="Keep only the groups with the top values, and their ties."
    )
    top: int = Field(1, ge=1)
    out_of: int | None = Field(None, ge=0, description="What a count is a share of.")
    as_share: bool = Field(False, description="That share is the answer, and not the count.")
    limit: int | None = Field(None, ge=1, description="A model reads only this many of each group's first rows.")
    sentences: int = Field(2, ge=1, le=20)


class AggregateOutput(OperatorOutput):
    aggregates: list[Row]
    """Each has `key_value`, `summary`, `value` if the reducer is exact, and the `documents` behind it."""
    statements: list[Statement]
    function: str
    key: str = "group"
    share: str | None = None
    clauses: Clauses | None = None
    """If SQL reduced the rows."""

    def view(self) -> View:
        columns = {"count": "rows"} if self.function == "words" else {"value": self.function}
        if self.function == "best":
            extra = (name for row in self.aggregates for name in row.fields if name == "metric" or not row.sources)
            columns = {"winners": "best", "value": "value"} | {
                name: name for name in extra if name not in HIDDEN_FIELDS
            }
        elif self.function == "distinct":
            columns["values"] = "values"
        if any(row.fields["key_value"] != ALL for row in self.aggregates):
            columns = {"key_value": self.key} | columns
        conclusion = Conclusion(found="yes", short_answer=self.share) if self.share else None
        if self.aggregates and self.function != "words" and all(row.fields["value"] is None for row in self.aggregates):
            conclusion = Conclusion()
        return View(self.statements, self.aggregates, columns, counts=True, conclusion=conclusion)


class Aggregate(Operator[AggregateInput, AggregateOutput]):
    name = "aggregate"
    description = Entry("aggregate.description", "Reduce each group, or all the rows, to one row.")
    rows_argument, task_argument, rows_output = "groups", "reducer", "aggregates"
    aliases = main_input("groups")

    def input_rows(self, arguments: AggregateInput) -> list[Row]:
        return [
            row.having(key_value=group.key_value)
            for group in arguments.groups
            for row in group.items[: arguments.limit]
        ]

    async def work(self, arguments: AggregateInput, context: CallContext) -> AggregateOutput:
        if output := await self.index.read(partial(_by_code, arguments), context):
            return output
        if output := await self.in_one_request(arguments, context):
            return output
        groups, jobs = [group for group in arguments.groups if group.items], []
        for group in groups:
            rows = await self.digests(group.items[: arguments.limit], arguments.reducer, context)
            task = context.harness[TASK].format(group=group.key_value, reducer=arguments.reducer)
            jobs.append((rows, WritingTask(task, arguments.sentences, rows_to_quote=1)))
        output = _written_output(groups, await (await self.backends(context)).writer.write_each(jobs, context))
        tally = await self.index.tally([row for rows, _ in jobs for row in rows], context)
        return output.but(tally=output.tally + tally)

    async def rows_to_read(self, arguments: AggregateInput, context: CallContext) -> list[Row]:
        return await self.digests(self.input_rows(arguments), arguments.reducer, context)

    async def batch_step(
        self, arguments: AggregateInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[AggregateOutput] | None:
        columns = await self.index.columns([*self.input_rows(arguments), Row()], context)
        columns.filled.update(keys)
        if _reducer(arguments, columns):
            return None
        task = WritingTask(context.harness[IN_BUNDLE].format(reducer=arguments.reducer), arguments.sentences)

        async def apply(reply: Any, items: Numbered) -> tuple[AggregateOutput, Numbered]:
            members: dict[str, dict[int, Row]] = {}
            for number, row in items.items():
                members.setdefault(row.fields.get("key_value", ALL), {})[number] = row
            by_group = {entry["group"].strip().casefold(): entry["statements"] for entry in reply}
            checker = (await self.backends(context)).checker
            written = [
                await task.checked(by_group[name.casefold()], Numbered(rows), checker, context)
                if name.casefold() in by_group
                else GeneratedText(unknown=list(rows.values()))
                for name, rows in members.items()
            ]
            groups = [Group(key_value=name, items=list(rows.values())) for name, rows in members.items()]
            return _written_output(groups, written), items

        schema = list_schema(object_schema(group=TEXT, statements=task.schema))
        return BatchStep(task.batch_instruction(context), schema, apply, 40)


def _reducer(arguments: AggregateInput, columns: Columns) -> Reducer | None:
    return None if arguments.source == "llm" else exact(arguments.reducer, arguments.aspect_field, columns)


def _by_code(arguments: AggregateInput, loader: RowLoader) -> AggregateOutput | None:
    rows = [row for group in arguments.groups for row in group.items]
    columns = loader.columns(rows)
    if not (reducer := _reducer(arguments, columns)):
        return None
    reduction = ExactReduction(arguments.groups, columns, reducer)
    tally = gaps(rows, columns, [reducer.key] if reducer.key else []) + Tally(notes=reduction.notes)
    reduced = sorted(
        reduction.rows(arguments.out_of), key=lambda row: str(row.fields.get("metric")).startswith(UNSTATED)
    )
    kept = reduced if arguments.keep == ALL else _top(reduced, arguments)
    clauses = reduction.clauses(reduced)
    if clauses and arguments.keep != ALL:
        order = f"{clauses.select[0]} {'DESC' if arguments.keep == 'most' else 'ASC'}"
        clauses = clauses.but(order=[order], limit=len(kept))
    is_share = arguments.as_share and arguments.out_of and reducer.function == "count" and len(kept) == 1
    return AggregateOutput(
        aggregates=kept,
        statements=list(_statements(kept, rows, reducer, arguments)),
        function=reducer.function,
        key=key_of_groups(arguments.groups),
        share=f"{kept[0].fields['value'] / (arguments.out_of or 1):.1%}" if is_share else None,
        tally=tally,
        clauses=clauses,
    )


def _top(rows: Sequence[Row], arguments: AggregateInput) -> list[Row]:
    valued = [row for row in rows if row.fields["key_value"] != UNASSIGNED and row.fields["value"] is not None]
    valued.sort(key=lambda row: row.fields["value"], reverse=arguments.keep == "most")
    best = [row.fields["value"] for row in valued[: arguments.top]]
    return [row for row in valued if row.fields["value"] in best]


def _statements(
    reduced: Sequence[Row], rows: Sequence[Row], reducer: Reducer, arguments: AggregateInput
) -> Iterator[Statement]:
    named = [row for row in reduced if row.fields["key_value"] != UNASSIGNED]
    if not named:
        yield computed("Nothing matches." if not rows else "No row has what this needs.")
    elif arguments.keep != ALL:
        labels = [f"{row.fields['key_value']} ({row.fields['summary']})" for row in named[:10]]
        tied = f", of {len(named)} with ties" if len(named) > arguments.top else ""
        yield computed(f"{arguments.keep.capitalize()}{tied}: {listed(labels)}.")
    elif reducer.function == "best" or named[0].fields["key_value"] == ALL:
        stated = [row for row in named if not str(row.fields.get("metric")).startswith(UNSTATED)]
        for row in stated or named:
            group = "" if row.fields["key_value"] == ALL else f"{row.fields['key_value']} – "
            conflicts = "".join(f" Sources differ on {conflict}." for conflict in row.fields.get("conflicts", ())[:3])
            citations = tuple(source.chash for source in row.sources)
            yield Statement(text=f"{group}{row.fields['summary']}.{conflicts}", kind="computed", citations=citations)
    else:
        unique = [
            *{row.origin or id(row): row for row in rows if row.document}.values(),
            *(row for row in rows if not row.document),
        ]
        identities, noun = counted_as(unique)
        several = " Some are in more than one." if len(unique) < len(rows) else ""
        yield computed(f"{counted(len(set(identities)), noun)}, in {counted(len(named), 'group')}.{several}")


def _written_output(groups: Sequence[Group], written: Sequence[GeneratedText]) -> AggregateOutput:
    rows, statements = [], list[Statement]()
    for group, text in zip(groups, written, strict=True):
        fields = {"key_value": group.key_value, "summary": text.prose(), "count": len(group.items)}
        sources = tuple(dict.fromkeys(source for row in text.rows for source in row.sources))
        rows.append(Row(fields=fields | {"documents": documents_of(group.items)}, sources=sources))
        statements += [
            statement.but(heading=group.key_value if group.key_value != ALL else None) for statement in text.statements
        ]
    unknown = list(dict.fromkeys(tag(row) for text in written for row in text.unknown))
    return AggregateOutput(aggregates=rows, statements=statements, function="words", tally=Tally(unknown=unknown))
