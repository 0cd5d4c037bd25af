"""Search an index that is not yet wholly embedded.

A chunk is never ranked without its vector: the best matches by keywords are embedded on the spot. The chunks that happen
to have a vector already get no advantage, since they join the candidates only once nearly all have one.
"""

import sqlite3

import numpy as np

from strut.base.config.harness import Entry, Harness
from strut.index.ingest.vectors import ChunkEmbedder
from strut.index.search.rank_fusion import DEPTH
from strut.index.search.scoring import ChunkScorer, Mask, Positions, Scores
from strut.index.text.terms import terms

SHARE = Entry("search.chunks_embedded_for_each_question", 500)
NEARLY_ALL = 0.9


class MissingVectors:
    """Valid inside one read transaction. The caller saves `made` after it."""

    def __init__(self, scorer: ChunkScorer, connection: sqlite3.Connection, embedder: ChunkEmbedder) -> None:
        self._scorer = scorer
        self._connection = connection
        self._embedder = embedder
        self.made: dict[bytes, bytes] = {}

    def rankable(self, query: str, allowed: Mask, wanted: int, harness: Harness) -> Mask:
        """The `allowed` chunks to rank for this query. Each has a vector, and there are `wanted` or more if possible."""
        scorer = self._scorer
        missing = allowed & ~scorer.has_vector
        if np.count_nonzero(missing) <= harness[SHARE]:
            self._embed(np.flatnonzero(missing))
            return allowed

        # Ranking takes its depth of chunks by each of two measures. With only half as many, nDCG@10 fell by 0.02.
        positions, size = np.flatnonzero(allowed), 2 * max(harness[DEPTH], wanted)
        matches = self._matches(query, allowed)[positions]
        # Among the chunks that match nothing, those with a vector cost nothing to add.
        best = positions[np.lexsort((missing[positions] & (matches == 0), -matches))[:size]]
        self._embed(best[missing[best]])
        embedded: Mask = allowed & scorer.has_vector
        if np.count_nonzero(matches) < size or np.count_nonzero(embedded) >= NEARLY_ALL * len(positions):
            return embedded
        candidates = np.zeros_like(allowed)
        candidates[best] = True
        return candidates

    def _matches(self, query: str, allowed: Mask) -> Scores:
        """How well each chunk and its document match the query's words."""
        in_chunks, in_documents = self._scorer.keyword(self._connection, terms(query))
        own, whole = in_chunks * allowed, in_documents[self._scorer.document_of] * allowed
        matches: Scores = 2 * own / max(own.max(), 1e-9) + whole / max(whole.max(), 1e-9)
        return matches

    def _embed(self, positions: Positions) -> None:
        if len(positions):
            chunks = self._scorer.chunk_ids[positions].tolist()
            self.made |= self._embedder.embed(chunks)
            self._scorer.add_vectors(positions, [self.made[key] for key in self._embedder.store.keys(chunks)])
