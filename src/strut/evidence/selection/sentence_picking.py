"""Pick the sentences of some passages that meet a condition.

The embedding model and the reranker order the sentences, and the language model says yes or no to each. It never
writes a quote or picks one by number, which small models get wrong.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import DownloadError
from strut.base.progress import Finding, Notice, Progress
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_rows import Row, Texts
from strut.evidence.selection.criteria import as_question
from strut.evidence.selection.diversity import spread
from strut.evidence.selection.yes_no_judge import Odds, judge_all
from strut.index.text.terms import terms
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway

ACCEPT = Entry("extract.accept", 0.6, within=(0.1, 0.9))
VERDICT_SHARE = Entry("extract.verdict_share", 0.75, within=(0.3, 1))
UNRELATED = Entry("extract.unrelated_below", 0.15, within=(0, 0.4))
CLOSE = Entry("extract.close_without_model", 0.4, within=(0.1, 0.8))
NEAR_BEST = Entry("extract.share_of_best_without_model", 0.6, within=(0.3, 1))
PASSAGE_SHARE = Entry("extract.passage_share", 0.3, within=(0, 0.5))
WORD_SHARE = Entry("extract.word_share", 0.3, within=(0, 0.5))
SUBJECT_SHARE = Entry("extract.subject_share", 0.3)
ON_SUBJECT = Entry("extract.share_of_best_on_subject", 0.5)
CROWDING = Entry("extract.crowding", 0.97, within=(0.8, 1))
RERANKED = Entry("extract.reranked", 32, within=(0, 200))
RERANKER_SHARE = Entry("extract.reranker_share", 0.6, within=(0, 1))
SURE = Entry("extract.reranker_sure_above", 0.4, within=(0, 1))
DEFAULT_READ = 32
FULL_SENTENCE_WORDS = 8
CODE_WEIGHT = 0.8
REFERENCE_WEIGHT = 0.6
READING = "Reading"

_REFERENCES = re.compile(r"(?:[\d.]+ )?(?:references|bibliography|see also|further reading|links)", re.IGNORECASE)


class Picking(Data):
    focus: str = Field("", description='In place of fields: pick the sentences that do this, such as "state a risk".')
    query: Texts = Field([], description="Words that such a sentence is likely to use.")
    question: str = Field("", description="What it should answer, for the reranker.")
    about: list[str] = Field([], description="Subjects, one of which it should concern.")
    read: int = Field(DEFAULT_READ, ge=1, description="The most excerpts that the model reads.")
    enough: int = Field(16, ge=1, description="Stop once this many are found.")
    in_scope: bool = Field(False, description="The passages' documents are known to be on those subjects.")


@dataclass(frozen=True)
class Candidate:
    row: Row
    closeness: float
    """To the query, by meaning and by words: comparable from one question to the next."""
    promise: float
    """That, with how well its passage matched and how near it is to the subjects."""
    answers: float = 0
    """By the reranker."""


Verdicts = list[tuple[Candidate, Odds]]


def accepted(verdicts: Verdicts, context: CallContext) -> list[Row]:
    """The verdict weighs most, since one search's promise can't be compared with another's."""
    share = context.harness[VERDICT_SHARE]
    return [
        candidate.row.but(score=round(share * odds + (1 - share) * candidate.promise, 4))
        for candidate, odds in verdicts
        if odds is not None and odds >= context.harness[ACCEPT]
    ]


def reranker_is_sure(candidates: Sequence[Candidate], context: CallContext) -> bool:
    return any(candidate.answers > context.harness[SURE] for candidate in candidates)


async def shortlist(
    index: IndexReader, rows: Sequence[Row], arguments: Picking, context: CallContext, *, wide: bool
) -> list[Candidate]:
    """Every distinct excerpt that is worth reading, the most promising first. A `wide` list is for a model to check."""
    harness = context.harness
    pieces = list({(piece.sources, piece.text): piece for row in reversed(rows) for piece in row.pieces()}.values())
    if not pieces:
        return []
    queries = arguments.query or [arguments.focus]
    texts = [piece.in_context(titled=not arguments.in_scope) for piece in pieces]
    vectors = await index.embed([*queries, *arguments.about, *texts], context)
    of_queries, of_subjects, of_texts = np.split(vectors, [len(queries), len(queries) + len(arguments.about)])

    by_query = _blend(of_texts @ of_queries.T, _shared_words(texts, queries), harness[WORD_SHARE])
    closeness = by_query.max(axis=1)
    if wide:
        # Scale each query's scores so that its best match is read. That finds more, but also more wrong ones.
        best = by_query.max(axis=0).clip(min=harness[CLOSE])
        by_query *= best.max() / best
    promise = _blend(by_query.max(axis=1), np.array([piece.score for piece in pieces]), harness[PASSAGE_SHARE])
    wanted = np.ones(len(texts), bool)
    if arguments.about:
        on_subject = of_texts @ of_subjects.T
        promise = _blend(promise, on_subject.max(axis=1), harness[SUBJECT_SHARE])
        wanted = arguments.in_scope | (on_subject >= harness[ON_SUBJECT] * on_subject.max(axis=0)).any(axis=1)
    # A fragment of a few words takes its meaning from its headings, and says little itself.
    promise *= [0.7 + 0.3 * min(1, len(terms(piece.wording)) / FULL_SENTENCE_WORDS) for piece in pieces]
    # Code repeats a subject's words, and seldom states anything about it.
    promise *= [CODE_WEIGHT if any(source.kind == "code" for source in piece.sources) else 1 for piece in pieces]
    # So does a list of references.
    promise *= [REFERENCE_WEIGHT if _is_reference(piece) else 1 for piece in pieces]
    if wide and arguments.query:
        wanted &= np.maximum(closeness, promise) >= harness[UNRELATED]

    candidates = list(compress(map(Candidate, pieces, closeness.tolist(), promise.tolist()), wanted))
    order = spread(
        [candidate.promise for candidate in candidates],
        [candidate.row.origin for candidate in candidates],
        harness[CROWDING],
    )
    candidates = [candidates[position] for position, _ in order]
    if not (candidates and harness[RERANKED] and is_latin(arguments.question)):
        return candidates
    return await _reranked(index, candidates[: max(harness[RERANKED], arguments.read)], arguments.question, context)


async def _reranked(
    index: IndexReader, candidates: list[Candidate], question: str, context: CallContext
) -> list[Candidate]:
    texts, share = [candidate.row.in_context() for candidate in candidates], context.harness[RERANKER_SHARE]
    try:
        scores = await context.blocking(lambda report: index.knowledge.reranker(report).scores(question, texts))
    except DownloadError as error:
        context.report(Notice(f"Going on without the reranker. {error}"))
        return candidates
    rescored = (
        replace(candidate, promise=(1 - share) * candidate.promise + share * score, answers=score)
        for candidate, score in zip(candidates, scores, strict=True)
    )
    return sorted(rescored, key=lambda candidate: -candidate.promise)


def is_latin(question: str) -> bool:
    """The reranker knows few words of other scripts, and takes any two that it doesn't know for the same."""
    letters = list(filter(str.isalpha, question))
    return sum(map(str.isascii, letters)) > 0.8 * len(letters)


def _is_reference(piece: Row) -> bool:
    return any(_REFERENCES.fullmatch(heading) for source in piece.sources[:1] for heading in source.headings)


def _blend(main: NDArray[Any], other: NDArray[Any], share: float) -> NDArray[np.float64]:
    return np.asarray((1 - share) * main + share * other, np.float64)


def _shared_words(texts: Sequence[str], queries: Sequence[str]) -> NDArray[np.float64]:
    """For each text and query, how many of the query's words the text has. Four are as good as all."""
    asked = [set(terms(query)) for query in queries]
    shares = [
        [len(words & text_words) / max(1, min(len(words), 4)) for words in asked]
        for text_words in map(set, map(terms, texts))
    ]
    return np.array(shares, np.float64).clip(max=1)


async def pick_by_model(
    model: ModelGateway, candidates: Sequence[Candidate], arguments: Picking, context: CallContext
) -> Verdicts:
    """Reads in order until enough is found, or half the allowance has gone by with nothing new."""
    question = as_question(arguments.focus, context)
    queue = candidates[: arguments.read]
    profile = await model.profile(context)
    stride = profile.concurrency * profile.budgets(context.harness).texts_per_call
    verdicts: Verdicts = []
    picked = last_find = 0
    while len(verdicts) < len(queue) and picked < arguments.enough and len(verdicts) - last_find < arguments.read / 2:
        context.report(Progress(READING, len(verdicts), len(queue)))
        batch = queue[len(verdicts) : len(verdicts) + stride]
        texts = [candidate.row.in_context(titled=not arguments.in_scope) for candidate in batch]
        for candidate, odds in zip(batch, await judge_all(model, question, texts, context), strict=True):
            verdicts.append((candidate, odds))
            if odds is not None and odds >= context.harness[ACCEPT]:
                picked, last_find = picked + 1, len(verdicts)
                context.report(
                    Finding(candidate.row.wording, "".join(source.place for source in candidate.row.sources[:1]))
                )
    context.report(Progress(READING, len(verdicts), len(verdicts)))
    return verdicts


def pick_closest(candidates: Sequence[Candidate], enough: int, context: CallContext) -> Verdicts:
    """Without a model: accept the few that are close to the query and nearly as promising as the best."""
    floor = context.harness[NEAR_BEST] * max((candidate.promise for candidate in candidates), default=0)
    least = 0 if reranker_is_sure(candidates, context) else context.harness[CLOSE]
    close = [candidate for candidate in candidates if candidate.closeness >= least and candidate.promise >= floor]
    chosen = set(map(id, close[:enough]))
    return [(candidate, float(id(candidate) in chosen)) for candidate in candidates]
