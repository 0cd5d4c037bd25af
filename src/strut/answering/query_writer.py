"""Have the model write the query that answers a question. Code corrects and checks it, and allows one repair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from strut.answering import query_prompt
from strut.base.errors import ContextOverflow
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.tables.model_queries.checks import CheckedQuery, checked, dropped_conditions
from strut.tables.model_queries.expectations import Expectations
from strut.tables.model_queries.grammar import grammar
from strut.tables.model_queries.parsed_query import renamed
from strut.tables.model_queries.previews import brief_preview, full_preview
from strut.tables.names import free_name, sql_name
from strut.tables.samples import TableSample
from strut.tables.table import quoted

SMALL_REPLY_TOKENS = 120
LARGE_REPLY_TOKENS = 800
CHARACTERS_IN_A_TOKEN = 3


@dataclass(frozen=True)
class QueryWriter:
    model: ModelGateway
    context: CallContext
    may_decline: bool
    """Whether there is text that could answer instead."""

    async def write(self, question: str, samples: Sequence[TableSample]) -> CheckedQuery | None:
        """`None` if the model says that the question is for the text. The result may still have a problem."""
        shown = list(_with_plain_names(samples))
        expected = Expectations(question, shown)
        budgets = await self.model.budgets(self.context)
        room = budgets.tokens_to_read * CHARACTERS_IN_A_TOKEN // len(shown)
        previews = (brief_preview(sample) if budgets.small else full_preview(sample, room) for sample in shown)
        named = await self.context.blocking(lambda report: expected.named)
        hints = query_prompt.hints(expected, self.context.harness) if budgets.small else []
        turn = query_prompt.turn(hints, "\n".join(previews), "; ".join(map(str, named)), question)

        if (reply := await self._ask(turn, expected)) is None:
            return None
        query = await self.context.blocking(lambda report: checked(reply, expected))
        if query.problem:
            again = self.context.harness[query_prompt.REPAIR].format(turn=turn, query=reply, problem=query.problem)
            if (second := await self._ask(again, expected)) is None:
                return None
            query = _better(query, await self.context.blocking(lambda report: checked(second, expected)), expected)
        if query.problem and not query.is_empty:
            return query
        names = {own.table.name: sample.table.name for own, sample in zip(shown, samples, strict=True)}
        return replace(query, sql=renamed(query.sql, names))

    async def _ask(self, text: str, expected: Expectations) -> str | None:
        harness, is_small = self.context.harness, (await self.model.budgets(self.context)).small
        instructions = [query_prompt.INSTRUCTIONS, *([] if is_small else [query_prompt.FOR_A_LARGE_MODEL])]
        try:
            reply = await self.model.write(
                " ".join(harness[entry] for entry in instructions),
                text,
                self.context,
                max_tokens=SMALL_REPLY_TOKENS if is_small else LARGE_REPLY_TOKENS,
                examples=query_prompt.examples(harness),
                grammar=grammar(expected, query_prompt.NOT_A_QUERY if self.may_decline else ""),
            )
        except ContextOverflow:
            return None
        return None if reply is None or reply.startswith(query_prompt.NOT_A_QUERY) else reply


def _with_plain_names(samples: Sequence[TableSample]) -> Iterator[TableSample]:
    """A name that needs quotes costs a model tokens and mistakes. Of several tables, it must still tell which is which."""
    taken = {sample.table.name.lower() for sample in samples}
    for sample in samples:
        name, title = sample.table.name, sample.table.title
        if quoted(name) != name:
            title = f"{name} {title}".strip()
            plain = sql_name(name) if len(samples) > 1 else ""
            taken.add(name := free_name(plain if plain and quoted(plain) == plain else "t", taken))
        yield replace(sample, table=replace(sample.table, name=name, title=title))


def _better(first: CheckedQuery, repaired: CheckedQuery, expected: Expectations) -> CheckedQuery:
    """A total over everything is no answer about something that the table lacks."""
    dropped = dropped_conditions(first, repaired, expected)
    if first.is_empty and (repaired.problem or (dropped and repaired.is_total)):
        return first
    return replace(repaired, unapplied=list(dict.fromkeys([*repaired.unapplied, *dropped])))
