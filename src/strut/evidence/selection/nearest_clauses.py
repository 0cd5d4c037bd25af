"""Find the few clauses of a row that bear most on a claim or a criterion, so that only those are judged.

Every clause is compared with it by keywords, and in a whole document by meaning too. The reranker helps to order the best.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from strut.base.config.harness import Entry
from strut.base.progress import Progress, Report
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_rows import Row
from strut.evidence.row_loader import RowLoader
from strut.evidence.selection.clauses import clauses, wording
from strut.evidence.selection.criteria import subject_of
from strut.index.search.bm25 import length_norm, term_weight
from strut.index.text.terms import terms
from strut.journal import CallContext
from strut.models.encoders.embedder import Vectors
from strut.models.encoders.reranker import Reranker

BY_KEYWORDS = Entry("clauses.reranked_by_keywords", 10, within=(4, 50))
BY_MEANING = Entry("clauses.reranked_by_meaning", 3, within=(0, 50))
RERANKER_WEIGHT = 8
"""Its score is from 0 to 1, and BM25 gives about 2 for each rare word."""
DEFINITION_WEIGHT = 2
WHOLE_CHARACTERS = 700
"""A passage or a text up to this length is judged whole."""
QUIET_ROWS = 10

Scores = NDArray[np.float64]

_QUOTED_TERM = re.compile(r"""(?:[“"‘]|(?<!\w)')([^\W\d][\w -]{2,40}?)[.,]?[”"’']""")


@dataclass
class Nearest:
    clauses: list[list[Row]] = field(default_factory=list)
    """For each row some of its clauses, the nearest first. Each has the reranker's score."""
    searched: int = 0
    """How many clauses the rows have in all."""
    having: Counter[str] = field(default_factory=Counter)
    """How many of those have each keyword."""


async def nearest_clauses(index: IndexReader, rows: Sequence[Row], query: str, context: CallContext) -> Nearest:
    sizes = context.harness[BY_KEYWORDS], context.harness[BY_MEANING]
    vector = None
    if origins := {row.document for row in rows if row.document}:
        await context.blocking(lambda report: index.knowledge.embed_documents(origins, report))
        (vector,) = await index.embed([query], context)

    def work(report: Report) -> Nearest:
        reranker, nearest = index.knowledge.reranker(report), Nearest()
        for row in rows:
            if len(rows) > QUIET_ROWS:
                report(Progress("Searching", len(nearest.clauses), len(rows)))
            with index.knowledge.document_store() as store:
                parts, likeness = _parts(row, vector, RowLoader(store))
            nearest.clauses.append(_ordered(parts, likeness, query, reranker, *sizes) if parts else [])
            nearest.searched += len(parts)
            nearest.having.update(word for part in parts for word in set(terms(wording(part))))
        return nearest

    return await context.blocking(work)


def _parts(row: Row, query: Vectors | None, loader: RowLoader) -> tuple[list[Row], Scores | None]:
    """Its clauses, and for a whole document, how near the passage of each is to the query."""
    if row.document and query is not None:
        if not (passages := loader.passages([row])):
            return [], None
        sizes = [len(passage.sources) for passage in passages]
        likeness = np.repeat(loader.store.vectors(row.document) @ query, sizes).astype(np.float64)
        return list(clauses([source for passage in passages for source in passage.sources])), likeness
    if len(row.in_context()) <= WHOLE_CHARACTERS:
        return [row], None
    if row.text or not row.sources:
        return row.pieces(), None
    return [*([Row(text=row.facts, sources=row.sources)] if row.facts else []), *clauses(row.sources)], None


def _ordered(
    parts: Sequence[Row], likeness: Scores | None, query: str, reranker: Reranker, by_keywords: int, by_meaning: int
) -> list[Row]:
    texts = list(map(wording, parts))
    keywords = _bm25(query, texts) + DEFINITION_WEIGHT * _defining(subject_of(query), texts)
    order = np.argsort(-keywords, kind="stable")
    pool, rest = order[:by_keywords].tolist(), order[by_keywords:].tolist()
    pool += (rest if likeness is None else sorted(rest, key=lambda at: -likeness[at]))[:by_meaning]
    scores = np.array(reranker.scores(query, [texts[at] for at in pool]))
    fused = keywords[pool] + RERANKER_WEIGHT * scores
    return [parts[pool[at]].but(score=float(scores[at])) for at in np.argsort(-fused, kind="stable")]


def _bm25(query: str, texts: Sequence[str], k1: float = 0.8, b: float = 0.25) -> Scores:
    """Among these texts alone, so that words which the whole document repeats count for little."""
    words, counts = sorted(set(terms(query))), [Counter(terms(text)) for text in texts]
    frequency = np.array([[count[word] for word in words] for count in counts], np.float64)
    lengths = np.array([count.total() for count in counts], np.float64)[:, None]
    having = (frequency > 0).sum(axis=0)
    rarity = np.log(1 + (len(texts) - having + 0.5) / (having + 0.5))
    saturated = term_weight(1, frequency, length_norm(lengths, max(float(lengths.mean()), 1), k1=k1, b=b))
    return np.asarray(saturated @ rarity, np.float64)


def _defining(subject: str, texts: Sequence[str]) -> Scores:
    """From 0 to 1, how nearly each text has the subject in quotation marks, as the definition of a term does.

    Keywords miss a definition, since the whole document repeats its term.
    """
    words = set(terms(subject))

    def overlap(term: str) -> float:
        own = set(terms(term))
        return len(words & own) / max(len(words | own), 1)

    return np.array([max(map(overlap, _QUOTED_TERM.findall(text)), default=0) for text in texts], np.float64)
