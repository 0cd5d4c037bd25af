"""The two ways to search: by a query, and by the topic of documents and then an aspect of their passages."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from strut.base.config.harness import Entry, Harness
from strut.index.corpora import Corpus
from strut.index.results import Hit, Origin
from strut.index.search.missing_vectors import MissingVectors
from strut.index.search.rank_fusion import Ranking, rank
from strut.index.search.scoring import ChunkScorer, Mask
from strut.index.storage.passages import load_hits
from strut.index.text.terms import terms
from strut.models.encoders.embedder import Embedder

SURVEY_DEPTH = Entry("survey.depth", 1000)
PASSAGES_PER_DOCUMENT = Entry("survey.passages_that_speak_for_a_document", 5, within=(1, 15))
ON_TOPIC = Entry("survey.share_of_best_that_is_on_topic", 0.6, within=(0.2, 0.95))
TOPIC_SHARE = Entry("survey.topic_share", 0.3, within=(0, 0.8))
CROWDING = Entry("survey.crowding", 0.95, within=(0.7, 1))


@dataclass(frozen=True)
class Searcher:
    """Valid inside one read transaction, so that scores and chunks are of the same revision."""

    scorer: ChunkScorer
    connection: sqlite3.Connection
    corpora: Mapping[str, Corpus]
    embedder: Embedder
    harness: Harness
    allowed: Mask
    allowed_by_name: Mask
    """That, and the copies in overlapping corpora, which are searched only when they are named."""
    missing: MissingVectors

    def passages(self, query: str, limit: int) -> list[Hit]:
        ranking = self._rank(query, self.allowed, limit)
        return self._hits(Ranking(ranking.positions[:limit], ranking.scores[:limit]))

    def documents(self, query: str, limit: int) -> list[Hit]:
        """Each document once, by its best passage."""
        wanted = 2 * limit
        while True:
            ranking = self._rank(query, self.allowed, wanted)
            _, firsts = np.unique(self.scorer.document_of[ranking.positions], return_index=True)
            if len(firsts) >= limit or len(ranking.positions) < wanted:
                best = np.sort(firsts)[:limit]
                return self._hits(Ranking(ranking.positions[best], ranking.scores[best]))
            wanted *= 4

    def passages_in_topics(self, topics: Sequence[str], aspect: str, documents: int, limit: int) -> list[Hit]:
        """Passages on `aspect` inside the documents that are about any of the `topics`.

        A section on trade-offs seldom repeats its document's subject, so one query for both finds neither.
        """
        depth, owner = self.harness[SURVEY_DEPTH], self.scorer.document_of
        by_topic = [self._rank(topic, self.allowed, depth, at_least=0) for topic in topics]
        about: dict[int, float] = {}
        for topic, ranking in zip(topics, by_topic, strict=True):
            for document, score in self._about(topic, ranking, 3 * documents).items():
                about[document] = max(score, about.get(document, 0))
        chosen = sorted(about, key=lambda document: -about[document])[:documents]
        inside = self.allowed & np.isin(owner, chosen)

        on_topic, on_aspect = np.zeros((2, len(inside)), np.float32)
        for ranking in by_topic:
            np.maximum.at(on_topic, ranking.positions, ranking.scores)
        ranking = self._rank(aspect, inside, depth)
        on_aspect[ranking.positions] = ranking.scores
        share = self.harness[TOPIC_SHARE]
        scores = share * on_topic + (1 - share) * on_aspect

        # Each further passage of one document counts for less, so that a long one does not crowd out the rest.
        for document in chosen:
            chunks = np.flatnonzero(inside & (owner == document))
            chunks = chunks[np.argsort(-scores[chunks], kind="stable")]
            scores[chunks] *= about[document] * self.harness[CROWDING] ** np.arange(len(chunks))
        positions = np.flatnonzero(inside)
        best = positions[np.argsort(-scores[positions], kind="stable")][:limit]
        return self._hits(Ranking(best, scores[best]))

    def mentions(self, word: str) -> bool:
        in_chunks, _ = self.scorer.keyword(self.connection, terms(word))
        return bool(in_chunks[self.allowed].any())

    def among(self, origins: Collection[Origin]) -> "Searcher":
        query = "SELECT id FROM documents WHERE corpus = ? AND name = ?"
        ids = [row[0] for origin in origins for row in self.connection.execute(query, origin[:2])]
        allowed = self.allowed_by_name & np.isin(self.scorer.document_ids, ids)[self.scorer.document_of]
        return replace(self, allowed=allowed, allowed_by_name=allowed)

    def count_documents(self) -> dict[str, int]:
        """The number of searchable documents in each corpus."""
        ids = self.scorer.document_ids[np.unique(self.scorer.document_of[self.allowed])].tolist()
        query = "SELECT corpus, count(*) FROM documents WHERE id IN (SELECT value FROM json_each(?)) GROUP BY corpus"
        return dict(self.connection.execute(query, (json.dumps(ids),)))

    def _rank(self, query: str, allowed: Mask, wanted: int, at_least: int | None = None) -> Ranking:
        """While vectors are missing, the ranking may be only `at_least` long. By default that is `wanted`."""
        vector = self.embedder.embed([query])[0]
        allowed = self.missing.rankable(query, allowed, wanted if at_least is None else at_least, self.harness)
        return rank(self.scorer, self.connection, self.harness, query, vector, allowed, wanted)

    def _about(self, topic: str, ranking: Ranking, most: int) -> dict[int, float]:
        """Documents that are about a topic, with 1 for the best: their title says so, or several passages do."""
        top = self.harness[PASSAGES_PER_DOCUMENT]
        chunk_scores: defaultdict[int, list[float]] = defaultdict(list)
        for document, score in zip(self.scorer.document_of[ranking.positions].tolist(), ranking.scores, strict=True):
            chunk_scores[document].append(float(score))
        sizes = np.bincount(self.scorer.document_of)
        totals = {document: sum(ranked[:top]) for document, ranked in chunk_scores.items()}
        by_passages = {document: total / min(top, int(sizes[document])) for document, total in totals.items()}
        likely = sorted(by_passages, key=lambda document: -by_passages[document])[:most]
        vectors = self.embedder.embed([topic, *map(self._title, likely)])
        scores = {
            document: by_passages[document] + max(0, float(title @ vectors[0]))
            for document, title in zip(likely, vectors[1:], strict=True)
        }
        best = max([*scores.values(), 1e-9])
        return {document: score / best for document, score in scores.items() if score >= self.harness[ON_TOPIC] * best}

    def _title(self, document: int) -> str:
        query = "SELECT title FROM documents WHERE id = ?"
        return str(self.connection.execute(query, (int(self.scorer.document_ids[document]),)).fetchone()[0])

    def _hits(self, ranking: Ranking) -> list[Hit]:
        chunks = self.scorer.chunk_ids[ranking.positions].tolist()
        return load_hits(self.connection, self.corpora, list(zip(chunks, ranking.scores.tolist(), strict=True)))
