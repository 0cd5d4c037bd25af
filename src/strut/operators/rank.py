"""rank: rows in order of how well they meet a criterion, with scores."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.evidence.batch_request import NUMBER, BatchStep, Numbered
from strut.evidence.operator_output import OperatorOutput, Tally, View, columns_of, tag
from strut.evidence.operator_rows import Row, Rows
from strut.evidence.row_loader import gaps
from strut.evidence.selection.diversity import spread
from strut.evidence.selection.yes_no_judge import Odds
from strut.evidence.verification.sentence_parsing import same_claim
from strut.journal import CallContext
from strut.models.encoders.embedder import Vectors
from strut.models.llm.json_schemas import list_schema, object_schema
from strut.operators.base import Operator, main_input
from strut.tables.columns import Columns
from strut.tables.compiling.clauses import Clauses
from strut.tables.compiling.measures import measure
from strut.tables.query import run_query
from strut.tables.reducers import HIGH, LOW

TASK = Entry("rank.task", "Score every item from 0 to 10 by this criterion: {criterion}")
REPEAT = Entry("rank.repeat_above", 0.9, within=(0.7, 1))
CROWDING = Entry("rank.crowding", 0.92, within=(0.7, 1))

_BY_FIELD = re.compile(
    rf"(?:by )?(?:the )?(?:(?P<low>{LOW})|{HIGH})? ?(?P<key>.*?)(?: (?:(?P<up>asc)|desc)(?:ending)?| first)?", re.I
)


class RankInput(Data):
    items: Rows
    criterion: str = Field(pattern=r"\S", description='Such as "name a large cost", or "highest KEY", which is exact.')
    limit: int | None = Field(None, ge=1)
    varied: bool = Field(False, description="Drop repeats, and keep one document from filling the top.")
    settled: bool = Field(False, description="Their scores are kept, unless a large model can improve them.")


class RankOutput(OperatorOutput):
    ranked: list[Row]
    clauses: Clauses | None = None
    """If SQL ordered the rows."""

    def view(self) -> View:
        columns = columns_of(self.ranked)
        return View(rows=self.ranked, columns=columns and {"score": "score"} | columns)


class Rank(Operator[RankInput, RankOutput]):
    name = "rank"
    description = Entry("rank.description", "Order rows by a criterion, and score them.")
    rows_argument, task_argument, rows_output = "items", "criterion", "ranked"
    aliases = main_input("items")

    async def work(self, arguments: RankInput, context: CallContext) -> RankOutput:
        columns = await self.index.columns(arguments.items, context)
        if exact := _field(arguments.criterion, columns):
            return await context.blocking(lambda report: _by_field(arguments, columns, *exact))
        items = await self.rows_to_read(arguments, context)
        relevance = (await self.backends(context)).relevance
        rows, fits = await relevance.score(arguments.criterion, items, context, settled=arguments.settled)
        output, _ = _ordered(dict(enumerate(rows)), dict(enumerate(fits)), arguments, context)
        return output.but(tally=output.tally + await self.index.tally(rows, context))

    async def rows_to_read(self, arguments: RankInput, context: CallContext) -> list[Row]:
        digests = await self.digests(arguments.items, arguments.criterion, context)
        # A digest has a score of its own, which would undo the order that was given.
        rows = [digest.but(score=item.score) for digest, item in zip(digests, arguments.items, strict=True)]
        if not (arguments.varied and rows):
            return rows
        rows.sort(key=lambda row: -row.score)
        return _distinct(rows, await self.index.embed([row.wording for row in rows], context), context.harness[REPEAT])

    async def batch_step(
        self, arguments: RankInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[RankOutput] | None:
        columns = await self.index.columns(arguments.items, context)
        match = _BY_FIELD.fullmatch(arguments.criterion.strip())
        if _field(arguments.criterion, columns) or (match and match["key"] in keys):
            return None

        def apply(reply: Any, items: Numbered) -> tuple[RankOutput, dict[int, Row]]:
            fits = {entry["item"]: entry["score"] / 10 for entry in reply if items[entry["item"]]}
            return _ordered(items, fits, arguments, context)

        schema = list_schema(object_schema(item=NUMBER, score={"type": "integer", "enum": list(range(11))}))
        return BatchStep(context.harness[TASK].format(criterion=arguments.criterion), schema, apply, 14)


def _ordered(
    rows: Mapping[int, Row], fits: Mapping[int, Odds], arguments: RankInput, context: CallContext
) -> tuple[RankOutput, dict[int, Row]]:
    """Each score is the mean of the fit and the row's earlier score, if any. Ties keep their order."""
    share, numbers = 0.5 * any(row.score for row in rows.values()), list(rows)
    scores = [
        row.score if (fit := fits.get(n)) is None else share * row.score + (1 - share) * fit for n, row in rows.items()
    ]
    order = spread(scores, [row.origin for row in rows.values()], context.harness[CROWDING] if arguments.varied else 1)
    ranked = {numbers[at]: rows[numbers[at]].but(score=score) for at, score in order[: arguments.limit]}
    unknown = [tag(row) for number, row in rows.items() if fits.get(number) is None]
    return RankOutput(ranked=list(ranked.values()), tally=Tally(unknown=unknown)), ranked


def _field(criterion: str, columns: Columns) -> tuple[str, bool] | None:
    """The number or date to sort by, and whether the lowest is first."""
    match = _BY_FIELD.fullmatch(criterion.strip())
    key = match and (columns.named(match["key"]) if match["key"] else columns.main_date)
    return (key, bool(match["low"] or match["up"])) if match and key and columns[key].kind != "text" else None


def _by_field(arguments: RankInput, columns: Columns, key: str, ascending: bool) -> RankOutput:
    table = columns.table([key])
    figure = measure(table, key)
    order = f"{figure.sql} {'ASC' if ascending else 'DESC'}"
    query = f"""SELECT rowid - 1, dense_rank() OVER (ORDER BY {order}) - 1 FROM {table.name}
                WHERE {figure.sql} IS NOT NULL ORDER BY 2, 1"""
    levels = {int(at or 0): int(level or 0) for at, level in run_query(query, [table], most_rows=table.rows).rows}
    distinct = max(levels.values(), default=0) + 1
    rows = [
        row if key in row.fields else row.having(**{key: ", ".join(items) or None})
        for row, items in zip(arguments.items, columns[key].items, strict=True)
    ]
    ranked = [rows[at].but(score=round(1 - level / distinct, 4)) for at, level in levels.items()]
    ranked += [row.but(score=0) for at, row in enumerate(rows) if at not in levels]
    tally = gaps(rows, columns, [key]) + Tally(notes=figure.notes)
    clauses = Clauses(order=[f"{order} NULLS LAST"], limit=arguments.limit)
    return RankOutput(ranked=ranked[: arguments.limit], tally=tally, clauses=clauses)


def _distinct(rows: Sequence[Row], vectors: Vectors, threshold: float) -> list[Row]:
    """Rows that read alike but differ in a figure or a negation are a conflict, not a repeat, and both stay."""
    kept: list[int] = []
    for index, row in enumerate(rows):
        alike = (earlier for earlier in kept if vectors[earlier] @ vectors[index] > threshold)
        if not any(same_claim(rows[earlier].wording, row.wording) for earlier in alike):
            kept.append(index)
    return [rows[index] for index in kept]
