"""filter: the rows that meet a criterion. Conditions on fields and aspects are exact; only the rest needs a model."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.safe_text import counted, listed
from strut.evidence.batch_request import NUMBER, TEXT, BatchStep, Numbered
from strut.evidence.operator_output import VERDICTS, Conclusion, OperatorOutput, Tally, View, columns_of
from strut.evidence.operator_rows import Row, Rows, Texts, computed
from strut.evidence.row_loader import RowLoader, gaps
from strut.index.catalog.document_metadata import fold, key_of
from strut.index.catalog.where import Condition, parse
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema
from strut.operators.base import Operator, main_input
from strut.operators.search import Conditions
from strut.tables.columns import Columns, source_of
from strut.tables.compiling.clauses import Clauses
from strut.tables.compiling.conditions import selecting
from strut.tables.phrasing import conditions_in
from strut.tables.query import run_query
from strut.tables.table import Table
from strut.tables.where_queries import cells_meeting

TASK = Entry("filter.task", "Keep the items that meet this criterion, each with a reason of a few words: {criterion}")

_AND = re.compile(r"(?<!\s)\s++(?:and|&&?)\s+(?=[\w()]+\s*(?:[<>=]|!=))", re.IGNORECASE)
_SPACED = r"[^\W\u0e00-\uffff]"
"""A letter of a script that puts spaces between its words."""

Source = Literal["auto", "aspects", "llm"]


class FilterInput(Data):
    items: Rows
    criterion: str = Field("", description="Conditions such as status=Final, or words for a model to judge by.")
    source: Source = "auto"
    aspect_field: str = Field("", description="The aspect that the criterion is a value of.")
    where: Conditions = Field([], description="Conditions that must hold too. They are tried first.")
    either: Conditions = Field([], description="Sets of conditions, of which one must hold.")
    unless: Conditions = Field([], description="Conditions that rule a row out. One that lacks their key stays.")
    mentions: Texts = Field([], description="Words or phrases that its text must have, as whole words in any case.")
    show: Texts = Field([], description="Aspects to add to each row as fields.")
    recall: float = Field(0.9, gt=0, le=1, description="For the cascade over many rows. At 1 the model reads them all.")


class Rationale(Data):
    id: str
    reason: str


class FilterOutput(OperatorOutput):
    items: list[Row]
    rationale: list[Rationale]
    """For every row that came in."""
    clauses: Clauses | None = None
    """If SQL alone chose the rows."""
    shows_its_conditions: bool = False
    """The fields that it adds say why a row is there, and are not what was asked for."""

    def view(self) -> View:
        noun = "document" if all(row.document for row in self.items) else "row"
        statement = computed(f"{counted(len(self.items), noun)} {'matches' if len(self.items) == 1 else 'match'}.")
        conclusion = None
        if len(self.items) == 1 and (only := self.items[0]).document and only.facts and "via" not in only.fields:
            statement = computed(f"{only.document.document} – {only.facts}.")
            if self.shows_its_conditions:
                conclusion = Conclusion(found="yes", short_answer=only.document.document)
        return View([statement], self.items, columns_of(self.items), counts=True, conclusion=conclusion)


@dataclass
class _Remaining:
    """The rows that are still in, by position, and the reason for keeping or dropping each row."""

    left: dict[int, Row]
    reasons: dict[int, str] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)
    where: list[str] = field(default_factory=list)

    def narrow(self, table: Table, conditions: list[str], why: str, why_not: str) -> None:
        query = Clauses(select=["rowid - 1"], where=conditions).sql(table.name)
        self.keep({position for (position,) in run_query(query, [table], most_rows=table.rows).rows}, why, why_not)
        self.where += conditions

    def keep(self, positions: Collection[object], why: str, why_not: str) -> None:
        self.reasons |= {position: why if position in positions else why_not for position in self.left}
        self.left = {position: row for position, row in self.left.items() if position in positions}


class Filter(Operator[FilterInput, FilterOutput]):
    name = "filter"
    description = Entry("filter.description", "Keep the rows that meet a criterion.")
    rows_argument, task_argument, rows_output = "items", "criterion", "items"
    aliases = main_input("items", predicate="criterion")

    async def work(self, arguments: FilterInput, context: CallContext) -> FilterOutput:
        remaining, is_done = await self.index.read(partial(_by_code, arguments), context)
        if not is_done and remaining.left:
            relevance, positions = (await self.backends(context)).relevance, list(remaining.left)
            judged = await relevance.judge(
                arguments.criterion, list(remaining.left.values()), arguments.recall, context
            )
            remaining.left = {positions[at]: row for at, row in judged.matches.items()}
            remaining.reasons.update(zip(positions, judged.reasons, strict=True))
            remaining.tally += judged.tally
        reasons = (remaining.reasons.get(position, "there is no condition") for position in range(len(arguments.items)))
        rationale = [Rationale(id=row.id, reason=reason) for row, reason in zip(arguments.items, reasons, strict=True)]
        clauses = Clauses(where=remaining.where) if is_done and not arguments.mentions else None
        items = list(remaining.left.values())
        output = FilterOutput(items=items, rationale=rationale, tally=remaining.tally, clauses=clauses)
        keys = {condition.key for expression in arguments.where for condition in parse(expression)}
        return output.but(shows_its_conditions=bool(keys) and keys >= set(arguments.show))

    async def rows_to_read(self, arguments: FilterInput, context: CallContext) -> list[Row]:
        return await self.digests(arguments.items, arguments.criterion, context)

    async def batch_step(
        self, arguments: FilterInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[FilterOutput] | None:
        columns = await self.index.columns(arguments.items, context)
        columns.filled.update(keys)
        has_conditions = arguments.where or arguments.either or arguments.unless or arguments.mentions
        if has_conditions or _as_conditions(arguments, columns) is not None:
            return None

        def apply(reply: Any, items: Numbered) -> tuple[FilterOutput, dict[int, Row]]:
            reasons = {entry["item"]: entry["reason"] for entry in reply}
            kept = {number: items[number] for number in sorted(reasons)}
            rationale = [
                Rationale(id=row.id, reason=reasons.get(n, "the model left it out")) for n, row in items.items()
            ]
            return FilterOutput(items=list(kept.values()), rationale=rationale, tally=Tally(inexact=[VERDICTS])), kept

        task = context.harness[TASK].format(criterion=arguments.criterion)
        return BatchStep(task, list_schema(object_schema(item=NUMBER, reason=TEXT)), apply, 30)


def _by_code(arguments: FilterInput, loader: RowLoader) -> tuple[_Remaining, bool]:
    """Apply the exact conditions. Also returns whether the criterion was one of them."""
    columns, remaining = loader.columns(arguments.items), _Remaining(dict(enumerate(arguments.items)))
    exact = _as_conditions(arguments, columns)
    where = [*(condition for expression in arguments.where for condition in parse(expression)), *(exact or ())]
    either, unless = list(map(parse, arguments.either)), list(map(parse, arguments.unless))
    others = [condition.key for conditions in (*either, *unless) for condition in conditions]
    remaining.tally += gaps(arguments.items, columns, [condition.key for condition in where if condition.value != "*"])
    remaining.tally += Tally(inexact=gaps(arguments.items, columns, others).inexact)
    table = columns.table([*others, *(condition.key for condition in where)])
    if where:
        shown = ", ".join(map(str, where))
        remaining.narrow(table, selecting(table, where), f"it meets {shown}", f"it does not meet {shown}")
    if either:
        why, why_not = f"it meets {' or '.join(arguments.either)}", f"it meets none of {listed(arguments.either)}"
        remaining.narrow(table, selecting(table, either=either), why, why_not)
    for written, conditions in zip(arguments.unless, unless, strict=True):
        remaining.narrow(table, selecting(table, unless=[conditions]), f"not {written}", f"it meets {written}")
    for phrase in arguments.mentions:
        mentioning = {position for position, row in remaining.left.items() if _mentions(loader, row, phrase)}
        remaining.keep(mentioning, f"it mentions “{phrase}”", f"it does not mention “{phrase}”")
    for key in arguments.show:
        cells = columns[key].items
        remaining.left = {at: row.having(**{key: ", ".join(cells[at]) or None}) for at, row in remaining.left.items()}
    return remaining, exact is not None


def _as_conditions(arguments: FilterInput, columns: Columns) -> list[Condition] | None:
    """The criterion as conditions on fields and aspects, or `None` if it needs a model."""
    criterion, key = arguments.criterion.strip(), key_of(arguments.aspect_field)
    if not criterion:
        return []
    if arguments.source == "llm":
        return None
    with suppress(InputError):
        written = parse(_AND.sub(",", criterion))
        if arguments.source == "aspects" or all(
            _is_literal(condition, columns) or " " not in criterion for condition in written
        ):
            return written
    phrased = conditions_in(criterion, columns)
    if phrased and (not key or any(source_of(condition.key) == key for condition in phrased)):
        return phrased
    if key and (key in columns or arguments.source == "aspects"):
        equal = [Condition(key, "=", criterion)]
        is_exact = columns[key].kind != "text" or _is_a_value(equal[0], columns)
        return equal if is_exact else [Condition(key, "=", f"*{criterion}*")]
    if arguments.source == "aspects":
        known = listed([name for name, _ in columns.filled.most_common(8)])
        raise InputError(f"{criterion!r} is not a condition on these rows' aspects ({known}). Write KEY=VALUE.")
    return None


def _is_literal(condition: Condition, columns: Columns) -> bool:
    """Whether the value is one value. "status=Final, about caching" is not, unless a row has exactly that."""
    is_compound = re.search(r"[,<>=]| (?:and|or|but) ", condition.value)
    return condition.key in columns and (not is_compound or _is_a_value(condition, columns))


def _is_a_value(condition: Condition, columns: Columns) -> bool:
    cells = {
        item for cell in columns[condition.key].cells if cell for item in ([cell] if isinstance(cell, str) else cell)
    }
    return bool(cells_meeting(list(cells), [condition._replace(operator="=")]))


def _mentions(loader: RowLoader, row: Row, phrase: str) -> bool:
    start = f"(?<!{_SPACED})" if re.match(_SPACED, phrase[0]) else ""
    end = f"(?:e?s)?(?!{_SPACED})" if re.match(_SPACED, phrase[-1]) else ""
    # Question parsing removes hyphens, and a text may break its lines anywhere.
    words = re.sub(r"(?<=\w)(?:\\[ -])+(?=\w)", r"[\\s_‐-]+", re.escape(fold(phrase))).replace(r"\ ", r"\s*")
    pattern = re.compile(start + words + end)
    texts = [row.document.title, *loader.store.texts(row.document)] if row.document else [row.in_context()]
    return any(pattern.search(fold(text)) for text in texts)
