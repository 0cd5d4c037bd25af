"""filter: the rows that meet a criterion. Conditions on fields and aspects are exact; only the rest takes a model."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from pydantic import Field

from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.harness import Entry
from strut.base.safe_text import counted, listed
from strut.evidence.batch_request import NUMBER, TEXT, BatchStep, Numbered
from strut.evidence.results import VERDICTS, OperatorOutput, Tally, View, columns_of
from strut.evidence.row_loader import RowLoader, gaps
from strut.evidence.rows import Row, Rows, Texts, computed
from strut.index.catalog.aspects import fold, key_of
from strut.index.catalog.where import Condition, parse
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema
from strut.operators.base import Operator, main_input
from strut.operators.search import Conditions
from strut.tables.columns import Columns, source_of
from strut.tables.phrasing import conditions_in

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

    def view(self) -> View:
        noun = "document" if all(row.document for row in self.items) else "row"
        found = computed(f"{counted(len(self.items), noun)} {'matches' if len(self.items) == 1 else 'match'}.")
        if len(self.items) == 1 and (only := self.items[0]).document and only.facts and "via" not in only.fields:
            found = computed(f"{only.document.document} – {only.facts}.")
        return View([found], self.items, columns_of(self.items), counts=True)


@dataclass
class _Sifting:
    """Rows by position. One that is dropped stays in `reasons`."""

    left: dict[int, Row]
    reasons: dict[int, str] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)

    def keep(self, positions: Collection[int], why: str, why_not: str) -> None:
        self.reasons |= {position: why if position in positions else why_not for position in self.left}
        self.left = {position: row for position, row in self.left.items() if position in positions}


class Filter(Operator[FilterInput, FilterOutput]):
    name = "filter"
    description = Entry("filter.description", "Keep the rows that meet a criterion.")
    input = FilterInput
    output = FilterOutput
    rows_argument, task_argument, rows_output = "items", "criterion", "items"
    aliases = main_input("items", predicate="criterion")

    async def work(self, arguments: FilterInput, context: CallContext) -> FilterOutput:
        sifting, is_done = await self.index.read(partial(_by_code, arguments), context)
        if not is_done and sifting.left:
            relevance, positions = (await self.backends(context)).relevance, list(sifting.left)
            judged = await relevance.judge(arguments.criterion, list(sifting.left.values()), arguments.recall, context)
            sifting.left = {positions[at]: row for at, row in judged.matches.items()}
            sifting.reasons.update(zip(positions, judged.reasons, strict=True))
            sifting.tally += judged.tally
        reasons = (sifting.reasons.get(position, "there is no condition") for position in range(len(arguments.items)))
        rationale = [Rationale(id=row.id, reason=reason) for row, reason in zip(arguments.items, reasons, strict=True)]
        return FilterOutput(items=list(sifting.left.values()), rationale=rationale, tally=sifting.tally)

    async def rows_to_read(self, arguments: FilterInput, context: CallContext) -> list[Row]:
        return await self.digests(arguments.items, arguments.criterion, context)

    async def batch_step(
        self, arguments: FilterInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[FilterOutput] | None:
        columns = await self.index.columns(arguments.items, context)
        columns.filled.update(keys)
        if (
            arguments.where
            or arguments.either
            or arguments.unless
            or arguments.mentions
            or _exactly(arguments, columns) is not None
        ):
            return None

        def apply(reply: Any, items: Numbered) -> tuple[FilterOutput, dict[int, Row]]:
            reasons = {each["item"]: each["reason"] for each in reply}
            kept = {number: items[number] for number in sorted(reasons)}
            rationale = [
                Rationale(id=row.id, reason=reasons.get(n, "the model left it out")) for n, row in items.items()
            ]
            return FilterOutput(items=list(kept.values()), rationale=rationale, tally=Tally(inexact=[VERDICTS])), kept

        task = context.harness[TASK].format(criterion=arguments.criterion)
        return BatchStep(task, list_schema(object_schema(item=NUMBER, reason=TEXT)), apply, 30)


def _by_code(arguments: FilterInput, reader: RowLoader) -> tuple[_Sifting, bool]:
    """Also says whether that settled the criterion."""
    columns, sifting = reader.columns(arguments.items), _Sifting(dict(enumerate(arguments.items)))
    exact = _exactly(arguments, columns)
    if conditions := [*(each for expression in arguments.where for each in parse(expression)), *(exact or ())]:
        shown = ", ".join(map(str, conditions))
        needed = [each.key for each in conditions if each.value != "*"]
        sifting.tally += gaps(arguments.items, columns, needed)
        sifting.keep(columns.meeting(conditions), f"it meets {shown}", f"it does not meet {shown}")
    if arguments.either:
        met = set[int]().union(*(columns.meeting(parse(expression)) for expression in arguments.either))
        sifting.keep(met, f"it meets {' or '.join(arguments.either)}", f"it meets none of {listed(arguments.either)}")
    others = [each.key for expression in (*arguments.either, *arguments.unless) for each in parse(expression)]
    sifting.tally += Tally(inexact=gaps(arguments.items, columns, others).inexact)
    for expression in arguments.unless:
        sifting.keep(
            sifting.left.keys() - columns.meeting(parse(expression)), f"not {expression}", f"it meets {expression}"
        )
    for phrase in arguments.mentions:
        found = {position for position, row in sifting.left.items() if _mentions(reader, row, phrase)}
        sifting.keep(found, f"it mentions “{phrase}”", f"it does not mention “{phrase}”")
    for key in arguments.show:
        cells = columns[key].items
        sifting.left = {at: row.having(**{key: ", ".join(cells[at]) or None}) for at, row in sifting.left.items()}
    return sifting, exact is not None


def _exactly(arguments: FilterInput, columns: Columns) -> list[Condition] | None:
    """The criterion as conditions on fields and aspects, or `None` if it takes a model."""
    criterion, key = arguments.criterion.strip(), key_of(arguments.aspect_field)
    if not criterion:
        return []
    if arguments.source == "llm":
        return None
    with suppress(InputError):
        written = parse(_AND.sub(",", criterion))
        if arguments.source == "aspects" or all(_is_literal(each, columns) or " " not in criterion for each in written):
            return written
    if (phrased := conditions_in(criterion, columns)) and (
        not key or any(source_of(each.key) == key for each in phrased)
    ):
        return phrased
    if key and (key in columns or arguments.source == "aspects"):
        equal = [Condition(key, "=", criterion)]
        return (
            equal if columns[key].kind != "text" or columns.meeting(equal) else [Condition(key, "=", f"*{criterion}*")]
        )
    if arguments.source == "aspects":
        known = listed([name for name, _ in columns.filled.most_common(8)])
        raise InputError(f"{criterion!r} is no condition on these rows' aspects ({known}). Write KEY=VALUE.")
    return None


def _is_literal(condition: Condition, columns: Columns) -> bool:
    """In "status=Final, about caching", more than a value follows the key, unless some row has just that."""
    is_compound = re.search(r"[,<>=]| (?:and|or|but) ", condition.value)
    return condition.key in columns and (not is_compound or bool(columns.meeting([condition._replace(operator="=")])))


def _mentions(reader: RowLoader, row: Row, phrase: str) -> bool:
    start, end = (
        edge if re.match(_SPACED, phrase[at]) else ""
        for at, edge in ((0, f"(?<!{_SPACED})"), (-1, f"(?:e?s)?(?!{_SPACED})"))
    )
    # A question loses its hyphens on the way here, and a text breaks its lines anywhere.
    words = re.sub(r"(?<=\w)(?:\\[ -])+(?=\w)", r"[\\s_‐-]+", re.escape(fold(phrase))).replace(r"\ ", r"\s*")
    pattern = re.compile(start + words + end)
    texts = [row.document.title, *reader.store.texts(row.document)] if row.document else [row.in_context()]
    return any(pattern.search(fold(text)) for text in texts)
