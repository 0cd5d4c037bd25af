"""Bring the index of one corpus up to date with its files.

Changes flow as a stream: files are read here, their new chunks are embedded by the workers, and finished documents
are committed every few seconds. Memory stays flat, and an interrupted run keeps what it finished.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from strut.base.progress import Progress, Report
from strut.base.text import sha256
from strut.knowledge import segments
from strut.knowledge.corpora import Corpus
from strut.knowledge.documents import Document
from strut.knowledge.freshness import settled_signature, signature
from strut.knowledge.intake import describe, read_documents
from strut.knowledge.results import Indexed, Skipped
from strut.knowledge.store import Batch, FileRecord, NewChunk, Store
from strut.knowledge.terms import gist
from strut.knowledge.walk import Found, walk
from strut.models.embedder import Embedder
from strut.workers import Workers

CHUNKS_PER_TASK = 16
DOCUMENTS_PER_TASK = 64
COMMIT_SECONDS = 10


@dataclass
class _Task:
    """Chunks to embed, and the changes that are complete once this task and all before it are."""

    chunks: list[NewChunk] = field(default_factory=list)
    changes: Batch = field(default_factory=Batch)
    bytes_read: int = 0


def _embed(embedder: Embedder, task: _Task) -> _Task:
    for new in task.chunks:
        new.vector = segments.quantise(embedder.embed([gist(new.indexed_text)])[0])
    return task


class Indexer:
    """One pass over one corpus. The caller keeps other indexers out meanwhile."""

    def __init__(self, corpus: Corpus, store: Store) -> None:
        self._corpus = corpus
        self._store = store
        self._known: dict[str, FileRecord] = {}
        self._counts: Counter[str] = Counter()
        self._task = _Task()
        entries = list(walk(corpus))
        self.found = [entry for entry in entries if isinstance(entry, Found)]
        self.skipped = [entry for entry in entries if isinstance(entry, Skipped)]

    def run(self, embedder: Embedder, workers: Workers, report: Report) -> Indexed:
        name = self._corpus.name
        self._known = self._store.files(name)
        doubtful = [file for file in self.found if not self._looks_unchanged(file)]
        total = sum(file.status.st_size for file in doubtful)

        def advance(done: int) -> None:
            report(Progress(f"Indexing {name}", min(done, total), total, "bytes"))

        advance(0)
        with closing(workers.map(partial(_embed, embedder), self._tasks(doubtful, embedder))) as tasks:
            self._commit(tasks, advance)
        self._store.compact(name)
        for file in self._store.files(name).values():
            self.skipped += [Skipped(file.name, problem) for problem in file.problems]
        documents, chunks = self._store.size(name)
        added, updated, removed = (self._counts[change] for change in ("added", "updated", "removed"))
        skipped = sorted(self.skipped, key=lambda each: each.path)
        return Indexed(name, added, updated, removed, documents - added - updated, chunks, skipped)

    def _looks_unchanged(self, file: Found) -> bool:
        known = self._known.get(file.name)
        return known is not None and known.signature is not None and known.signature == signature(file.status)

    def _commit(self, tasks: Iterable[_Task], advance: Callable[[int], None]) -> None:
        batch, chunks, since, done = Batch(), 0, time.monotonic(), 0
        try:
            for task in tasks:
                batch += task.changes
                chunks += sum(len(document.chunks) for document in task.changes.documents)
                if chunks >= segments.SIZE * 0.9 or time.monotonic() - since > COMMIT_SECONDS:
                    full, batch, chunks, since = batch, Batch(), 0, time.monotonic()
                    self._store.commit(self._corpus.name, full)
                if task.bytes_read:
                    advance(done := done + task.bytes_read)
        finally:
            self._store.commit(self._corpus.name, batch)

    def _tasks(self, doubtful: Iterable[Found], embedder: Embedder) -> Iterator[_Task]:
        for file in doubtful:
            yield from self._read(file, embedder)
            yield self._next_task()
        # Vanished files go last, so that a renamed one finds its vectors.
        for name in self._known.keys() - {file.name for file in self.found}:
            self._remove(name, self._store.documents(self._corpus.name, name))
            self._task.changes.gone_files.append(name)
        yield self._next_task()

    def _next_task(self) -> _Task:
        task, self._task = self._task, _Task()
        return task

    def _remove(self, file: str, names: Iterable[str]) -> None:
        for name in names:
            self._task.changes.gone_documents.append((file, name))
            self._counts["removed"] += 1

    def _read(self, file: Found, embedder: Embedder) -> Iterator[_Task]:
        before = self._store.documents(self._corpus.name, file.name)
        mark, digest, unread = signature(file.status), None, file.status.st_size
        problems: list[str] = []
        try:
            data = file.path.read_bytes()
            digest = hashlib.sha256(data).hexdigest()
            if (known := self._known.get(file.name)) and known.hash == digest:
                before, problems = {}, list(known.problems)
            else:
                self._task.changes.files.append(FileRecord(file.name, None, None))
                for document in read_documents(file.name, data, problems):
                    share = min(unread, len(document.text)) if document.name else unread
                    unread -= share
                    yield from self._add(file, document, before.pop(document.name or file.name, None), share, embedder)
            mark = mark or settled_signature(file.path, digest)
        except OSError as error:
            mark, problems = None, [f"unreadable: {error.strerror}"]
        self._remove(file.name, before)
        self._task.changes.files.append(FileRecord(file.name, mark, digest, problems))
        self._task.bytes_read += unread

    def _add(
        self, file: Found, document: Document, hash_before: str | None, size: int, embedder: Embedder
    ) -> Iterator[_Task]:
        """`size` is its part of the file's bytes, which progress counts chunk by chunk."""
        # A record that has only moved within its file is stored again, but does not count as updated.
        content = sha256(repr((document.title, document.text, document.fields)))[:32]
        if (digest := f"{content} {sha256(repr(document))[:32]}") == hash_before:
            self._task.bytes_read += size
            return
        if not (hash_before and hash_before.startswith(content)):
            self._counts["updated" if hash_before else "added"] += 1
        new = describe(file.name, document, digest, embedder)
        for index, each in enumerate(new.chunks):
            self._task.bytes_read += (part := size // (len(new.chunks) - index))
            size -= part
            each.vector = self._store.known_vector(each.vector_key)
            if each.vector is None:
                self._task.chunks.append(each)
            if len(self._task.chunks) == CHUNKS_PER_TASK:
                yield self._next_task()
        self._task.bytes_read += size
        self._task.changes.documents.append(new)
        if len(self._task.changes.documents) == DOCUMENTS_PER_TASK:
            yield self._next_task()
