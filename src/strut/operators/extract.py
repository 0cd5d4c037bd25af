"""extract: the sentences of some passages that meet a condition, each as a row of its own.

The embedding model puts the sentences in order of promise, and the language model says yes or no to each in turn. It
never writes a quote or picks one by number, which small models get wrong.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from strut.base.data import Data
from strut.base.harness import Entry
from strut.base.progress import Finding, Progress
from strut.journal import CallContext
from strut.knowledge.terms import terms
from strut.models.gateway import ModelGateway
from strut.operators.judging import BATCH, Odds, judge_all
from strut.operators.operator import Operator
from strut.operators.ordering import spread
from strut.operators.rows import Coverage, Row, Source

QUESTION = Entry("extract.question", "Does the text {focus}?")
ACCEPT = Entry("extract.accept", 0.35)
UNRELATED = Entry("extract.unrelated_below", 0.15)
CLOSE = Entry("extract.close_without_model", 0.4)
NEAR_BEST = Entry("extract.share_of_best_without_model", 0.7)
PASSAGE_SHARE = Entry("extract.passage_share", 0.3)
WORD_SHARE = Entry("extract.word_share", 0.3)
SUBJECT_SHARE = Entry("extract.subject_share", 0.3)
ON_SUBJECT = Entry("extract.share_of_best_on_subject", 0.5)
CROWDING = Entry("extract.crowding", 0.97)
FULL_SENTENCE_WORDS = 8
READING = "Reading"


class ExtractInput(Data):
    inputs: list[Row]
    focus: str = Field(description='What a sentence must do, such as "state a risk".')
    query: str | list[str] = Field(description="Words that such a sentence is likely to use.")
    about: list[str] = Field([], description="Subjects, one of which it should concern.")
    read: int = Field(32, ge=1, description="The most excerpts that the model reads.")
    enough: int = Field(16, ge=1, description="Stop once this many are found.")
    in_scope: bool = Field(False, description="The passages' documents are known to be on those subjects.")


class ExtractOutput(Data):
    extractions: list[Row]
    read: int
    coverage: Coverage


@dataclass(frozen=True)
class _Candidate:
    source: Source
    closeness: float
    """To the query, by meaning and by words: comparable from one question to the next."""
    promise: float
    """That, with how well its passage matched and how near it is to the subjects."""


class Extract(Operator[ExtractInput, ExtractOutput]):
    name = "extract"
    description = Entry("extract.description", "Pick the sentences of passages that meet a condition.")
    input = ExtractInput
    output = ExtractOutput

    async def run(self, arguments: ExtractInput, context: CallContext) -> ExtractOutput:
        candidates = await self._candidates(arguments, context)
        if self.model:
            related = [each for each in candidates if max(each.closeness, each.promise) >= context.harness[UNRELATED]]
            verdicts = await _judged(self.model, related, arguments, context)
        else:
            verdicts = _closest(candidates, arguments.enough, context)
        rows = [
            Row(sources=(candidate.source,), score=round((odds + candidate.promise) / 2, 4))
            for candidate, odds in verdicts
            if odds is not None and odds >= context.harness[ACCEPT]
        ]
        return ExtractOutput(extractions=rows, read=len(verdicts), coverage=_coverage(arguments.inputs, verdicts))

    async def _candidates(self, arguments: ExtractInput, context: CallContext) -> list[_Candidate]:
        """Every distinct excerpt, the most promising first."""
        harness = context.harness
        scored = {source: row.score for row in reversed(arguments.inputs) for source in row.sources}
        if not scored:
            return []
        queries = [arguments.query] if isinstance(arguments.query, str) else arguments.query
        texts = [source.in_context(titled=not arguments.in_scope) for source in scored]
        vectors = await self.embed([*queries, *arguments.about, *texts], context)
        of_queries, of_subjects, of_texts = np.split(vectors, [len(queries), len(queries) + len(arguments.about)])

        by_query = _blend(of_texts @ of_queries.T, _shared_words(texts, queries), harness[WORD_SHARE])
        closeness = by_query.max(axis=1)
        if self.model:
            # Each query's best gets a hearing. That finds more, and takes a model to weed out what else it lets in.
            best = by_query.max(axis=0).clip(min=harness[CLOSE])
            by_query *= best.max() / best
        promise = _blend(by_query.max(axis=1), np.array(list(scored.values())), harness[PASSAGE_SHARE])
        wanted = np.ones(len(texts), bool)
        if arguments.about:
            on_subject = of_texts @ of_subjects.T
            promise = _blend(promise, on_subject.max(axis=1), harness[SUBJECT_SHARE])
            wanted = arguments.in_scope | (on_subject >= harness[ON_SUBJECT] * on_subject.max(axis=0)).any(axis=1)
        # A scrap of a few words takes its meaning from its headings, and says little itself.
        promise *= [0.7 + 0.3 * min(1, len(terms(source.wording)) / FULL_SENTENCE_WORDS) for source in scored]

        candidates = list(compress(map(_Candidate, scored, closeness.tolist(), promise.tolist()), wanted))
        order = spread(
            [each.promise for each in candidates], [each.source.origin for each in candidates], harness[CROWDING]
        )
        return [candidates[index] for index, _ in order]


def _blend(main: NDArray[Any], other: NDArray[Any], share: float) -> NDArray[np.float64]:
    return np.asarray((1 - share) * main + share * other, np.float64)


def _shared_words(texts: Sequence[str], queries: Sequence[str]) -> NDArray[np.float64]:
    """For each text and query, how many of the query's words the text has. Four are as good as all."""
    asked = [set(terms(query)) for query in queries]
    shares = [
        [len(words & found) / max(1, min(len(words), 4)) for words in asked] for found in map(set, map(terms, texts))
    ]
    return np.array(shares, np.float64).clip(max=1)


Verdicts = list[tuple[_Candidate, Odds]]


async def _judged(
    model: ModelGateway, candidates: Sequence[_Candidate], arguments: ExtractInput, context: CallContext
) -> Verdicts:
    """Reads in order until enough is found, or half the allowance has gone by with nothing new."""
    question = context.harness[QUESTION].format(focus=arguments.focus)
    queue = candidates[: arguments.read]
    traits = await model.traits(context)
    stride = traits.concurrency * (1 if traits.small else context.harness[BATCH])
    verdicts: Verdicts = []
    found = last_find = 0
    while len(verdicts) < len(queue) and found < arguments.enough and len(verdicts) - last_find < arguments.read / 2:
        context.report(Progress(READING, len(verdicts), len(queue)))
        turn = queue[len(verdicts) : len(verdicts) + stride]
        texts = [candidate.source.in_context(titled=not arguments.in_scope) for candidate in turn]
        for candidate, odds in zip(turn, await judge_all(model, question, texts, context), strict=True):
            verdicts.append((candidate, odds))
            if odds is not None and odds >= context.harness[ACCEPT]:
                found, last_find = found + 1, len(verdicts)
                context.report(Finding(candidate.source.wording, candidate.source.place))
    context.report(Progress(READING, len(verdicts), len(verdicts)))
    return verdicts


def _closest(candidates: Sequence[_Candidate], enough: int, context: CallContext) -> Verdicts:
    """With no model, yes is for the few that are close to the query, and nearly as promising as the best."""
    floor = context.harness[NEAR_BEST] * max((candidate.promise for candidate in candidates), default=0)
    close = [each for each in candidates if each.closeness >= context.harness[CLOSE] and each.promise >= floor]
    chosen = set(close[:enough])
    return [(candidate, float(candidate in chosen)) for candidate in candidates]


def _coverage(inputs: Sequence[Row], verdicts: Verdicts) -> Coverage:
    judged = {candidate.source for candidate, odds in verdicts if odds is not None}
    finished = [row for row in inputs if row.sources and judged.issuperset(row.sources)]
    passages = Counter(row.sources[0].origin for row in finished)
    whole = {
        row.sources[0].origin
        for row in finished
        if passages[row.sources[0].origin] == row.fields.get("passages_in_document")
    }
    unknown = {candidate.source.origin for candidate, odds in verdicts if odds is None}
    partly = {source.origin for source in judged} - whole
    return Coverage(read_whole=len(whole), read_partly=len(partly), unknown=len(unknown))
