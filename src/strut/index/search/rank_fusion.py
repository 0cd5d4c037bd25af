"""Fuse keyword and vector scores into one order."""

import sqlite3
from typing import NamedTuple

import numpy as np

from strut.base.config.harness import Entry, Harness
from strut.index.search.scoring import ChunkScorer, Mask, Positions, Scores
from strut.index.text.terms import terms

DEPTH = Entry("search.depth", 100, within=(20, 400))
VECTOR_SHARE = Entry("search.vector_share", 0.6, within=(0, 1))
DOCUMENT_SHARE = Entry("search.document_share", 0.5, within=(0, 1))
FEEDBACK = Entry("search.feedback", 0.5, within=(0, 2))
FEEDBACK_HITS = Entry("search.feedback_hits", 3, within=(1, 10))


class Ranking(NamedTuple):
    """Chunks by position, best first, with scores from 0 to 1."""

    positions: Positions
    scores: Scores


def rank(
    scorer: ChunkScorer,
    connection: sqlite3.Connection,
    harness: Harness,
    query: str,
    vector: Scores,
    allowed: Mask,
    wanted: int,
) -> Ranking:
    """The best of the `allowed` chunks by either measure, ordered by both.

    A chunk's keyword score is partly its document's, since a query's words are often spread over a document.
    """
    depth = max(harness[DEPTH], wanted)
    in_chunks, in_documents = scorer.keyword(connection, terms(query))
    in_chunks *= allowed
    near = scorer.shortlist(vector, allowed, depth)
    near = near[_best(scorer.similarity(vector, near), depth)]
    matching = _best(in_chunks, depth)
    candidates = np.union1d(near, matching[in_chunks[matching] > 0])
    if not len(candidates):
        return Ranking(candidates, np.zeros(0, np.float32))

    share = harness[DOCUMENT_SHARE]
    whole = in_documents[scorer.document_of[candidates]]
    keyword = (1 - share) * _of_best(in_chunks[candidates]) + share * _of_best(whole)
    keyword, share = _spread(keyword, depth), harness[VECTOR_SHARE]

    def fused(direction: Scores) -> Scores:
        return (1 - share) * keyword + share * _spread(scorer.similarity(direction, candidates), depth)

    # The best few hits say what the query means in this corpus, so the rest are also scored for likeness to them.
    scores = fused(vector)
    leaders = _best(scores, harness[FEEDBACK_HITS])
    scores = fused(vector + harness[FEEDBACK] * scorer.mean(candidates[leaders], scores[leaders] ** 2))
    order = np.argsort(-scores, kind="stable")
    return Ranking(candidates[order], scores[order].astype(np.float32))


def _best(scores: Scores, count: int) -> Positions:
    """Positions of the `count` highest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    # The cut of a sample is a floor for the cut of the whole, and spares partitioning nearly all of it.
    sample = scores[:: max(1, len(scores) // (20 * count))]
    above = np.flatnonzero(scores > np.partition(sample, -count)[-count])
    pool = above if len(above) >= count else np.arange(len(scores))
    return pool[np.argpartition(-scores[pool], count - 1)[:count]]


def _of_best(scores: Scores) -> Scores:
    return scores / max(float(scores.max()), 1e-9)


def _spread(scores: Scores, depth: int) -> Scores:
    """The best score becomes 1, and the one at `depth` becomes 0. With fewer than that, 0 stays 0."""
    floor = float(np.partition(scores, -depth)[-depth]) if len(scores) > depth else 0.0
    if floor >= scores.max():
        floor = 0.0
    return _of_best(np.maximum(scores - floor, 0))
