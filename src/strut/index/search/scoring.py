"""Score every chunk of some corpora by keywords (BM25) and by vectors, from an in-memory copy of one index revision.

Chunks and documents are numbered by position here. A deleted chunk still has a position, and is not `live`.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strut.index.search.bm25 import length_norm, term_weight
from strut.index.storage.segments import POSTING, SLOT, scales_of, stacked

Scores = NDArray[np.float32]
Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]

SHORTLIST = 3_000
MOST_CACHED_POSTINGS = 8_000_000


class _Weights(NamedTuple):
    """One term's BM25 weight in each chunk, and in each document, that has it."""

    chunks: Positions
    in_chunks: Scores
    documents: Positions
    in_documents: Scores


class ChunkScorer:
    def __init__(self, connection: sqlite3.Connection, corpora: Sequence[str], *, with_vectors: bool = True) -> None:
        query = "SELECT id, slots FROM segments WHERE corpus IN (SELECT value FROM json_each(?)) ORDER BY id"
        rows = connection.execute(query, (json.dumps(corpora),)).fetchall()
        slots = np.frombuffer(b"".join(data for _, data in rows), SLOT)
        starts = np.cumsum([0, *(len(data) // SLOT.itemsize for _, data in rows)])
        self._starts = {segment: int(start) for (segment, _), start in zip(rows, starts, strict=False)}
        self._segments = json.dumps(list(self._starts))
        self._vectors = np.zeros((len(slots), 0), np.int8)
        self._scales = np.zeros(len(slots), np.float32)
        if with_vectors:
            self._read_vectors(connection)
            self._scales[:] = slots["scale"]
        self.has_vector: Mask = self._scales != 0
        self.chunk_ids = slots["chunk"].copy()
        self.live: Mask = slots["document"] != 0
        self.document_ids, self.document_of = np.unique(slots["document"], return_inverse=True)
        self._documents = int(np.count_nonzero(self.document_ids))
        self._chunks = int(self.live.sum())
        lengths = slots["length"] * self.live
        self._chunk_norms = _length_norms(lengths, self._chunks)
        self._document_norms = _length_norms(np.bincount(self.document_of, lengths), self._documents)
        self._weights: dict[str, _Weights] = {}
        self._cached_postings = 0

    def keyword(self, connection: sqlite3.Connection, terms: Sequence[str]) -> tuple[Scores, Scores]:
        """BM25 of every chunk, and of every document as a whole."""
        chunks, documents = np.zeros(len(self.live), np.float32), np.zeros(len(self.document_ids), np.float32)
        for term, repeats in Counter(terms).items():
            weights = self._weights.get(term) or self._weigh(connection, term)
            np.add.at(chunks, weights.chunks, weights.in_chunks * repeats if repeats > 1 else weights.in_chunks)
            in_documents = weights.in_documents * repeats if repeats > 1 else weights.in_documents
            np.add.at(documents, weights.documents, in_documents)
        return chunks, documents

    def add_vectors(self, positions: Positions, vectors: Sequence[bytes]) -> None:
        self._put(positions, block := stacked(vectors))
        self._scales[positions] = scales_of(block)
        self.has_vector[positions] = True
        vars(self).pop("_signs", None)

    def similarity(self, vector: Scores, positions: Positions) -> Scores:
        """The cosine between `vector` and each of these chunks."""
        cosines = np.empty(len(positions), np.float32)
        for first in range(0, len(positions), 512):
            block = self._vectors.take(positions[first : first + 512], axis=0)
            cosines[first : first + 512] = np.vecdot(block.astype(np.float32), vector)
        cosines *= self._scales[positions]
        return cosines

    def mean(self, positions: Positions, weights: Scores) -> Scores:
        """The weighted mean of these chunks' vectors."""
        total: Scores = (weights * self._scales[positions]) @ self._vectors[positions]
        return total / max(weights.sum(), np.float32(1e-9))

    def shortlist(self, vector: Scores, allowed: Mask, at_least: int) -> Positions:
        """Chunks that may be nearest: all of a small scope, or those of a large one whose signs agree most."""
        size = max(SHORTLIST, 4 * at_least)
        if np.count_nonzero(allowed) <= size:
            return np.flatnonzero(allowed)
        centre, signs = self._signs
        distances = np.zeros(len(allowed), np.uint16)
        for column, word in zip(signs, _as_words(vector > centre), strict=True):
            distances += np.bitwise_count(column ^ word)
        furthest = np.searchsorted(np.cumsum(np.bincount(distances[allowed])), size)
        return np.flatnonzero((distances <= furthest) & allowed)

    @cached_property
    def _signs(self) -> tuple[Scores, NDArray[np.uint64]]:
        """The corpus's centre, and one sign bit per dimension relative to it, for a fast approximate search."""
        embedded = np.flatnonzero(self.has_vector)
        centre = np.rint(self._vectors[embedded[:: 1 + len(embedded) // 1000]].mean(axis=0)).astype(np.int8)
        blocks = [self._vectors[first : first + 4096] for first in range(0, len(self._vectors), 4096)]
        bits = np.concatenate([_as_words(block > centre) for block in blocks])
        return centre * self._scales[embedded].mean(), np.ascontiguousarray(bits.T)

    def _read_vectors(self, connection: sqlite3.Connection) -> None:
        query = """SELECT id, length(slots) FROM segments JOIN vectors ON segment = id
                   WHERE id IN (SELECT value FROM json_each(?))"""
        for segment, size in connection.execute(query, (self._segments,)).fetchall():
            start, count = self._starts[segment], size // SLOT.itemsize
            with connection.blobopen("vectors", "data", segment, readonly=True) as blob:
                self._put(slice(start, start + count), np.frombuffer(blob.read(), np.int8).reshape(count, -1))

    def _put(self, positions: Positions | slice, vectors: NDArray[np.int8]) -> None:
        """The first vectors set the number of dimensions."""
        if not self._vectors.size:
            self._vectors = np.zeros((len(self._vectors), vectors.shape[1]), np.int8)
        self._vectors[positions] = vectors

    def _weigh(self, connection: sqlite3.Connection, term: str) -> _Weights:
        query = "SELECT segment, data FROM postings WHERE segment IN (SELECT value FROM json_each(?)) AND term = ?"
        rows = connection.execute(query, (self._segments, term)).fetchall()
        postings = np.frombuffer(b"".join(data for _, data in rows), POSTING)
        starts = np.array([self._starts[segment] for segment, _ in rows], np.intp)
        chunks = postings["slot"] + np.repeat(starts, [len(data) // POSTING.itemsize for _, data in rows])
        live = self.live[chunks]
        chunks, counts = chunks[live], postings["count"][live].astype(np.float32)
        # A document's chunks lie side by side, so its count is the sum over a run.
        owners = self.document_of[chunks]
        opens = np.ones(len(owners), bool)
        np.not_equal(owners[1:], owners[:-1], out=opens[1:])
        runs = np.flatnonzero(opens)
        documents, document_counts = owners[runs], np.add.reduceat(counts, runs)

        if self._cached_postings > MOST_CACHED_POSTINGS:
            self._weights, self._cached_postings = {}, 0
        self._cached_postings += len(chunks) + 100
        self._weights[term] = _Weights(
            chunks,
            _bm25(counts, self._chunk_norms[chunks], self._chunks),
            documents,
            _bm25(document_counts, self._document_norms[documents], self._documents),
        )
        return self._weights[term]


def _length_norms(lengths: NDArray[np.number], population: int) -> Scores:
    mean = max(float(lengths.sum()) / max(population, 1), 1)
    return length_norm(lengths, mean).astype(np.float32)


def _as_words(bits: Mask) -> NDArray[np.uint64]:
    """Pack the last axis, with zeros to fill the last word."""
    packed = np.packbits(bits, axis=-1)
    return np.pad(packed, [*[(0, 0)] * (bits.ndim - 1), (0, -packed.shape[-1] % 8)]).view(np.uint64)


def _bm25(counts: Scores, norms: Scores, population: int) -> Scores:
    idf = float(np.log1p((population - len(counts) + 0.5) / (len(counts) + 0.5)))
    return term_weight(idf, counts, norms)
