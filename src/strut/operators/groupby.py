"""groupby: put rows in named groups, by a field or aspect, by theme, or by a key that a model reads."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.evidence.batch_request import NUMBER, TEXT, BatchStep, Numbered
from strut.evidence.operator_output import VERDICTS, OperatorOutput, Tally, View
from strut.evidence.operator_rows import Row, Rows, as_text
from strut.evidence.row_loader import gaps
from strut.evidence.selection.clustering import themes
from strut.index.catalog.document_metadata import key_of
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema
from strut.operators.base import Operator, main_input
from strut.operators.filter import Source
from strut.tables.columns import Columns
from strut.tables.compiling.clauses import Clauses
from strut.tables.compiling.terms import grouping, heading
from strut.tables.name_variants import merged
from strut.tables.query import run_query

TASK = Entry("groupby.task", "Group the items by {key}, and name each group briefly. Leave out an item that fits none.")
UNASSIGNED = "unassigned"
MOST_GROUPS = 1_000_000
THEMES = {"topic", "topics", "theme", "themes"}


class Group(Data):
    key_value: Annotated[str, BeforeValidator(as_text)]
    items: Rows
    key: str = "group"
    """What it is one value of, as a column's heading."""


class GroupByInput(Data):
    items: Rows
    key: str = Field(pattern=r"\S", description="A field or aspect, several with commas, year(KEY), theme, or words.")
    source: Source = "auto"
    aspect_field: str = ""


class GroupByOutput(OperatorOutput):
    groups: list[Group]
    """The largest first, or in order of time. A row with several values is in several."""
    clauses: Clauses | None = None
    """If SQL made the groups."""

    def view(self) -> View:
        rows = [Row(fields={"key_value": group.key_value, "count": len(group.items)}) for group in self.groups]
        return View(rows=rows, columns={"key_value": key_of_groups(self.groups), "count": "count"}, counts=True)


def key_of_groups(groups: Sequence[Group]) -> str:
    keys = {group.key for group in groups}
    return keys.pop() if len(keys) == 1 else "group"


class GroupBy(Operator[GroupByInput, GroupByOutput]):
    name = "groupby"
    description = Entry("groupby.description", "Put rows in groups by a field, an aspect or a key in words.")
    rows_argument, task_argument, rows_output = "items", "key", "groups"
    aliases = main_input("items", by="key")

    async def work(self, arguments: GroupByInput, context: CallContext) -> GroupByOutput:
        rows, columns = arguments.items, await self.index.columns(arguments.items, context)
        if not rows:
            return GroupByOutput(groups=[])
        if keys := _keys(arguments, columns):
            return await context.blocking(lambda report: _by_fields(rows, keys, columns))
        if arguments.key.lower() in THEMES:
            read = await self.rows_to_read(arguments, context)
            texts = [
                " ".join([row.wording, *(source.wording for source in row.sources if row.document)]) for row in read
            ]
            members = themes(texts, await self.index.embed(texts, context))
            return _output(rows, members, Tally(inexact=["its groups are clusters by the embedding model"]))
        if output := await self.in_one_request(arguments, context):
            return output
        labelled = await (await self.backends(context)).extractor.label(rows, arguments.key, context)
        return _output(labelled.rows, _members(labelled.labels, arguments.key), labelled.tally)

    async def rows_to_read(self, arguments: GroupByInput, context: CallContext) -> list[Row]:
        return await self.digests(arguments.items, arguments.key, context)

    async def batch_step(
        self, arguments: GroupByInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[GroupByOutput] | None:
        columns = await self.index.columns(arguments.items, context)
        columns.filled.update(keys)
        if _keys(arguments, columns):
            return None
        schema = list_schema(object_schema(name=TEXT, items=list_schema(NUMBER)))
        return BatchStep(context.harness[TASK].format(key=arguments.key), schema, partial(_apply, arguments.key), 12)


def _keys(arguments: GroupByInput, columns: Columns) -> list[str]:
    """The fields or aspects to group by, or none if that needs a model."""
    if arguments.source == "llm":
        return []
    parts = (arguments.aspect_field or arguments.key).split(",")
    keys = [columns.named(part) or columns.named(_head_noun(part)) for part in parts]
    if all(keys):
        return list(filter(None, keys))
    if arguments.source == "aspects" and columns.records:
        known = ", ".join(name for name, _ in columns.filled.most_common(8))
        raise InputError(f"These rows have no aspect {','.join(parts)}. They have {known or 'none'}.")
    return []


def _head_noun(words: str) -> str:
    """An "experimental dataset" is a dataset, but a "risk type" is not the document's type."""
    first, _, last = words.strip().lower().partition(" ")
    is_generic = last in {"type", "kind", "category", "status", "name", "level"}
    return "" if is_generic and first not in {"document", "record"} else last


def _by_fields(rows: Sequence[Row], keys: Sequence[str], columns: Columns) -> GroupByOutput:
    table = columns.table(keys)
    clauses = grouping(table, keys)
    query = (clauses + Clauses(select=[f"json_group_array(DISTINCT {table.name}.rowid - 1)"])).sql(table.name)
    members = {
        " / ".join(map(as_text, values)): sorted(json.loads(str(positions)))
        for *values, positions in run_query(query, [table], most_rows=MOST_GROUPS).rows
        if None not in values
    }
    in_time = keys[0].startswith(("year(", "month(")) or columns[keys[0]].kind == "date"
    output, key = _output(rows, members, gaps(rows, columns, keys), by_name=in_time), " / ".join(map(heading, keys))
    return output.but(groups=[group.but(key=key) for group in output.groups], clauses=clauses)


def _apply(key: str, reply: Any, items: Numbered) -> tuple[GroupByOutput, dict[int, Row]]:
    names = {
        number: group["name"].strip()
        for group in reply
        for number in group["items"]
        if items[number] and group["name"].strip()
    }
    positions = {number: at for at, number in enumerate(items)}
    members = _members({positions[number]: name for number, name in names.items()}, key)
    labels = {at: name for name, member_positions in members.items() for at in member_positions}
    labelled = {
        number: row.having(key_value=labels.get(positions[number], UNASSIGNED)) for number, row in items.items()
    }
    return _output(list(items.values()), members, Tally(inexact=[VERDICTS])), labelled


def _members(names: Mapping[int, str], key: str) -> dict[str, list[int]]:
    spellings = merged(names.values(), key_of(key))
    members: dict[str, list[int]] = {}
    for at, name in sorted(names.items()):
        members.setdefault(spellings[name], []).append(at)
    return members


def _output(
    rows: Sequence[Row], members: Mapping[str, Sequence[int]], tally: Tally, *, by_name: bool = False
) -> GroupByOutput:
    order = sorted(members, key=lambda name: (0 if by_name else -len(members[name]), name))
    placed = {at for positions in members.values() for at in positions}
    groups = [Group(key_value=name, items=[rows[at] for at in members[name]]) for name in order]
    left = [row for at, row in enumerate(rows) if at not in placed]
    if left:
        groups.append(Group(key_value=UNASSIGNED, items=left))
    return GroupByOutput(groups=groups, tally=tally)
