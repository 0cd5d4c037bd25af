"""Embed chunks that are already indexed. Their text comes first, and is searchable without this."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial

from strut.base.progress import Notice, Progress, Report
from strut.index.storage import segments
from strut.index.storage.vector_store import ChunkTexts, VectorStore
from strut.index.text.terms import gist
from strut.models.encoders.embedder import Embedder
from strut.workers import Workers, map_with_keys

VECTOR_VERSION = 1
"""Raise this when `embed_chunks` would give other vectors with the same embedder. Chunks are then embedded again."""
CHUNKS_PER_TASK = 16
SAVE_SECONDS = 3

_REPLACING = "The embedding model has changed, so passages are embedded again. Citations, links and fields stay."


def embed_chunks(embedder: Embedder, texts: Sequence[str]) -> list[bytes]:
    vectors = embedder.embed(list(map(gist, texts)) if embedder.reads_gist else texts, as_passages=True)
    return [segments.quantise(vector) for vector in vectors]


def identity_of(embedder: Embedder) -> str:
    return f"{VECTOR_VERSION} {embedder.identity}"


class ChunkEmbedder:
    """Fills a `VectorStore` with one embedder's vectors, and first drops those of any other."""

    def __init__(self, store: VectorStore, embedder: Embedder, workers: Callable[[], Workers], report: Report) -> None:
        self.store = store
        self.embedder = embedder
        self.identity = identity_of(embedder)
        self._workers = workers
        self._report = report
        if store.adopt(self.identity):
            report(Notice(_REPLACING))

    def fill(self, corpus: str, most: int | None = None) -> bool:
        """Embed a corpus's chunks that have no vector, or `most` of them. Returns what `VectorStore.save` does."""
        total = self.store.count_missing(corpus)
        total = total if most is None else min(total, most)

        def groups() -> Iterator[list[int]]:
            left = total
            for chunks in self.store.missing(corpus):
                yield chunks[:left]
                if (left := left - len(chunks)) <= 0:
                    return

        return not total or self._save(self._embedded(groups(), total, f"Embedding {corpus}"))

    def fill_chunks(self, chunks: Sequence[int]) -> None:
        self._save(self._embedded([chunks], len(chunks), "Embedding passages"))

    def embed(self, chunks: Sequence[int]) -> dict[bytes, bytes]:
        """The chunks' vectors by their keys, unsaved, for a caller that is inside a read transaction."""
        parts = self._embedded([chunks], len(chunks), "Embedding the best matches")
        return {key: vector for part in parts for key, vector in part.items()}

    def _embedded(
        self, groups: Iterable[Sequence[int]], total: int, task: str
    ) -> Generator[dict[bytes, bytes], None, None]:
        def batches() -> Iterator[tuple[list[bytes], list[str]]]:
            for chunks in groups:
                texts: ChunkTexts = self.store.texts(chunks)
                keys = list(texts)
                for first in range(0, len(keys), CHUNKS_PER_TASK):
                    batch = keys[first : first + CHUNKS_PER_TASK]
                    yield batch, [texts[key] for key in batch]

        done = 0
        with closing(map_with_keys(self._workers(), partial(embed_chunks, self.embedder), batches())) as embedded:
            for keys, vectors in embedded:
                yield dict(zip(keys, vectors, strict=True))
                if (done := done + len(keys)) < total:
                    self._report(Progress(task, done, total))
        self._report(Progress(task, total, total))

    def _save(self, parts: Generator[dict[bytes, bytes], None, None]) -> bool:
        """Save every few seconds, and what is finished when the work is interrupted."""
        unsaved: dict[bytes, bytes] = {}
        since = time.monotonic()
        try:
            for part in parts:
                unsaved |= part
                if time.monotonic() - since > SAVE_SECONDS:
                    if not self.store.save(self.identity, unsaved):
                        break
                    unsaved, since = {}, time.monotonic()
        finally:
            parts.close()
            is_saved = self.store.save(self.identity, unsaved)
        return is_saved
