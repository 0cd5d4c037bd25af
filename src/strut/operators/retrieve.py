"""retrieve: the whole passages that best answer a question, up to a number of tokens."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, zip_longest

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import DownloadError
from strut.base.progress import Notice, Report
from strut.evidence.document_scope import Scope, selection
from strut.evidence.operator_output import Tally
from strut.evidence.operator_rows import Row, Texts
from strut.evidence.selection.passage_ranking import PassageRanker, weight_of
from strut.evidence.selection.related_passages import RelatedPassages
from strut.evidence.selection.sentence_picking import is_latin
from strut.evidence.whole_passages import Units, tokens_in, without_repeats
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.operators.search import Conditions, Search, SearchInput, SearchOutput, located

RERANKED = Entry("retrieve.reranked", 20, within=(4, 100))
LENGTH_PENALTY = Entry("retrieve.length_penalty", 0.15, within=(0, 0.5))
"""Taken off the score of a passage that would fill the whole budget, and in proportion for a shorter one."""
OVERRUN = 0.2
"""The share of the budget by which the last passage may exceed it."""
MOST_PASSED_OVER = 3
"""Passages that do not fit, before the search for one that does is given up."""
TOKENS_PER_HIT = 100
"""Fewer than a chunk has, so that enough are found to fill the budget."""


class RetrieveInput(Data):
    question: str = Field("", description="What the passages should answer. With none, search alone orders them.")
    query: Texts = Field([], description="More searches. Each supplies its best passage at least.")
    topic: Texts = Field([], description="Look only inside the documents that are about these.")
    documents: int = Field(6, ge=1, description="With a topic: documents to look inside.")
    prefer: Texts = Field([], description="Documents, by name or id, that supply most of the passages.")
    others: bool = Field(True, description="Whether any other documents do.")
    corpus: Texts = []
    where: Conditions = []
    tokens: int = Field(2000, ge=1, description="About how much text to return.")
    section_tokens: int = Field(0, ge=0, description="Give a passage's whole section, if it has at most so many.")
    least_share: float = Field(0, ge=0, le=1, description="Leave out what scores under this share of the best.")
    skip: list[str] = Field([], description="Citations of passages that have been read already.")
    watch_for: list[str] = Field([], description="Words to report if no document has them.")
    scope: Scope = Scope()


class Retrieve(Operator[RetrieveInput, SearchOutput]):
    name = "retrieve"
    description = Entry(
        "retrieve.description", "Find the whole paragraphs, lists and functions that answer a question."
    )
    task_argument, rows_output = "question", "rows"
    text_outputs = ("ids",)

    async def work(self, arguments: RetrieveInput, context: CallContext) -> SearchOutput:
        return await context.blocking(partial(self._work, arguments, context))

    def _work(self, arguments: RetrieveInput, context: CallContext, report: Report) -> SearchOutput:
        chosen = selection(self.knowledge, arguments.scope, arguments.corpus, arguments.where)
        queries = list(dict.fromkeys(filter(None, [arguments.question, *arguments.query]))) or arguments.topic
        reranked = context.harness[RERANKED]
        shared = arguments.model_dump(include={"topic", "documents", "prefer", "others", "watch_for"})
        searching = SearchInput(**shared, limit=reranked + arguments.tokens // TOKENS_PER_HIT)
        searching, search = searching.but(scope=arguments.scope), Search(self.knowledge, None)
        results = [
            search.search(searching.but(query=[query]), chosen, context, report) for query in queries if chosen.corpora
        ]
        _, absent, tally = results[0] if results else ([], [], Tally(notes=chosen.notes))

        with self.knowledge.document_store() as store:
            units = Units(store)
            related = RelatedPassages(
                store, units, chosen.documents(store, arguments.scope) if arguments.others else []
            )
            ranker = PassageRanker(partial(self._rerank, units, report), related, context.harness)
            rankings = []
            for query, (hits, _, _) in zip(queries, results, strict=False):
                found = _distinct([unit for hit in hits for unit in units.overlapping(Row.of(hit))])
                count = reranked if query == arguments.question else reranked // 2 if arguments.question else 0
                best = ranker.ranked(query, found[:count], follow=query == arguments.question) if count else []
                rest = sorted(found[count:], key=lambda row: -row.score * weight_of(row, query, context.harness))
                rankings.append(
                    _worth_reading([*best, *(row.but(score=0) if best else row for row in rest)], arguments)
                )
            penalty = context.harness[LENGTH_PENALTY] / arguments.tokens
            rows = _filled(
                _by_score(rankings, penalty) if arguments.question else _in_turns(rankings), units, arguments
            )
            distances = [round(1 - row.score, 6) for row in rows]
            return SearchOutput(rows=rows, distances=distances, absent=absent, tally=tally, **located(rows, store))

    def _rerank(self, units: Units, report: Report, question: str, rows: Sequence[Row]) -> Sequence[float] | None:
        if not (rows and is_latin(question)):
            return None
        texts = [f"{row.sources[0].heading_line()}\n{units.as_written(row)}" for row in rows]
        try:
            return self.knowledge.reranker(report).scores(question, texts)
        except DownloadError as error:
            report(Notice(f"Going on without the reranker. {error}"))
            return None


def _worth_reading(ranking: Sequence[Row], arguments: RetrieveInput) -> list[Row]:
    read = set(arguments.skip)
    unread = [row for row in ranking if row.sources[0].chash not in read]
    return [row for row in unread if row.score >= arguments.least_share * unread[0].score]


def _distinct(rows: Sequence[Row]) -> list[Row]:
    first: dict[object, Row] = {}
    for row in rows:
        first.setdefault(row.sources, row)
    return list(first.values())


def _in_turns(rankings: Sequence[Sequence[Row]]) -> list[Row]:
    return _distinct(list(filter(None, chain.from_iterable(zip_longest(*rankings)))))


def _by_score(rankings: Sequence[Sequence[Row]], penalty: float) -> list[Row]:
    """Each search's best passage comes first, since it may be the only one for a part of the question.

    The rest lose `penalty` for each token, so that one long passage does not crowd out several as good.
    """
    leaders = sorted((row for ranking in rankings for row in ranking[:1]), key=lambda row: -row.score)
    rest = sorted(chain.from_iterable(rankings), key=lambda row: penalty * tokens_in([row]) - row.score)
    return _distinct([*leaders, *rest])


def _filled(ranked: Sequence[Row], units: Units, arguments: RetrieveInput) -> list[Row]:
    """The best passages that fit. A section is given whole only while there is room for it."""
    rows, room, taken, passed_over = list[Row](), arguments.tokens, set[object](), 0
    for unit in (unit for unit in ranked if unit.sources[0] not in taken):
        row = units.widened(unit, min(arguments.section_tokens, room)) if arguments.section_tokens else unit
        size = tokens_in([row.but(sources=tuple(source for source in row.sources if source not in taken))])
        if not rows or (room > 0 and size <= room + OVERRUN * arguments.tokens):
            rows.append(row)
            taken.update(row.sources)
            room -= size
        elif (passed_over := passed_over + 1) > MOST_PASSED_OVER:
            break
    return without_repeats(rows)
