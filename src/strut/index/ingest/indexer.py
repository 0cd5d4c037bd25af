"""Bring the index of one corpus up to date with its files.

Changes flow as a stream: files are read here, parsed by the workers, checked here for chunks that have their vectors
already, embedded by the workers, and committed every few seconds. Memory stays flat, and an interrupted run keeps what it
finished.
"""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from strut.base.progress import Progress, Report
from strut.index.corpora import Corpus
from strut.index.ingest.freshness import settled_signature, signature
from strut.index.ingest.parse import FilePart, Parsed, ParsedDocument, has_records, parse, read_documents
from strut.index.ingest.walk import CorpusFile, walk
from strut.index.readers import prepare_to_read
from strut.index.results import Indexed, Skipped
from strut.index.storage import segments
from strut.index.storage.index_db import Batch, FileRecord, IndexDatabase, NewChunk
from strut.index.text.terms import content_words
from strut.models.encoders.embedder import Embedder
from strut.workers import Workers, map_with_keys

CHUNKS_PER_TASK = 16
DOCUMENTS_PER_TASK = 64
BYTES_PER_TASK = 100_000
COMMIT_SECONDS = 10


@dataclass
class _Task:
    """Chunks to embed, and the changes that are complete once this task and all before it are."""

    chunks: list[NewChunk] = field(default_factory=list)
    changes: Batch = field(default_factory=Batch)
    bytes_read: int = 0


@dataclass
class _FileState:
    """The state of one file while it is being indexed."""

    file: CorpusFile
    unseen: dict[str, str]
    """The digests of the file's indexed documents that this pass has not seen yet."""
    unread: int
    signature: str | None
    digest: str | None = None
    problems: list[str] = field(default_factory=list)


class _Part(NamedTuple):
    state: _FileState
    is_last: bool


def _has_secrets(results: Iterable[Parsed], secrets: Iterable[str]) -> bool:
    documents = [read.new for parsed in results for read in parsed.documents if read.new]
    chunks = (chunk.indexed_text for new in documents for chunk in new.chunks)
    text = "\n".join([*chunks, *(f"{new.title} {new.aspects} {new.mentions}" for new in documents)])
    return any(secret in text for secret in secrets)


def _embed(embedder: Embedder, texts: Sequence[str]) -> list[bytes]:
    return [segments.quantise(embedder.embed([content_words(text)])[0]) for text in texts]


class Indexer:
    """One pass over one corpus. The caller keeps other indexers out meanwhile."""

    def __init__(self, corpus: Corpus, store: IndexDatabase) -> None:
        self._corpus = corpus
        self._store = store
        self._known = store.files(corpus.name)
        self._counts: Counter[str] = Counter()
        self._task = _Task()
        entries = list(walk(corpus))
        self.found = [entry for entry in entries if isinstance(entry, CorpusFile)]
        self.skipped = [entry for entry in entries if isinstance(entry, Skipped)]
        # The embedder loads next, which hides the time that this takes.
        prepare_to_read((file.path, file.status.st_size) for file in self.found if not self._looks_unchanged(file))

    def leave_out(self, path: Path, reason: str) -> None:
        """Skip a file or folder that the walk found."""
        prefix = os.path.join(path, "")  # noqa: PTH118 - Path drops a trailing slash
        rest = [file for file in self.found if not f"{file.path}/".startswith(prefix)]
        if len(rest) < len(self.found):
            self.skipped.append(Skipped(os.path.relpath(path, self._corpus.root), reason))
        self.found = rest

    def run(self, embedder: Embedder, workers: Workers, report: Report, secrets: Collection[str] = ()) -> Indexed:
        """`secrets` are values to mask wherever they appear, besides what looks like a secret."""
        name = self._corpus.name
        if secrets:
            self._store.invalidate_if_contains(name, secrets)
        self._known = self._store.files(name)
        changed = [file for file in self.found if not self._looks_unchanged(file)]
        total = sum(file.status.st_size for file in changed)

        def advance(done: int) -> None:
            report(Progress(f"Indexing {name}", min(done, total), total, "bytes"))

        advance(0)
        with closing(self._parsed(changed, embedder, workers, secrets)) as parsed:
            texts = ((task, [new.indexed_text for new in task.chunks]) for task in self._tasks(parsed))
            with closing(map_with_keys(workers, partial(_embed, embedder), texts)) as embedded:
                self._commit(embedded, advance)
        self._store.compact(name)
        for file in self._store.files(name).values():
            self.skipped += [Skipped(file.name, problem) for problem in file.problems]
        documents, chunks = self._store.count_documents(name), self._store.count_chunks(name)
        added, updated, removed = (self._counts[change] for change in ("added", "updated", "removed"))
        skipped = sorted(self.skipped, key=lambda item: item.path)
        return Indexed(name, added, updated, removed, documents - added - updated, chunks, skipped)

    def _parsed(
        self, files: Iterable[CorpusFile], embedder: Embedder, workers: Workers, secrets: Collection[str]
    ) -> Generator[tuple[list[_Part], list[Parsed]], None, None]:
        """Parse in the workers. They may be remote, so they get no secrets; a batch that holds one is redone here."""
        parse_batch = partial(parse, embedder, self._corpus.root.name)
        batches = (((parts, pieces), pieces) for parts, pieces in self._batches(files))
        with closing(map_with_keys(workers, parse_batch, batches, holds_gil=True)) as parsed:
            for (parts, pieces), results in parsed:
                yield parts, parse_batch(pieces, secrets) if secrets and _has_secrets(results, secrets) else results

    def _looks_unchanged(self, file: CorpusFile) -> bool:
        known = self._known.get(file.name)
        return known is not None and known.signature is not None and known.signature == signature(file.status)

    def _commit(self, tasks: Iterable[tuple[_Task, list[bytes]]], advance: Callable[[int], None]) -> None:
        batch, chunks, since, done = Batch(), 0, time.monotonic(), 0
        try:
            for task, vectors in tasks:
                for new, vector in zip(task.chunks, vectors, strict=True):
                    new.vector = vector
                batch += task.changes
                chunks += sum(len(document.chunks) for document in task.changes.documents)
                if chunks >= segments.SIZE * 0.9 or time.monotonic() - since > COMMIT_SECONDS:
                    full, batch, chunks, since = batch, Batch(), 0, time.monotonic()
                    self._store.commit(self._corpus.name, full)
                if task.bytes_read:
                    advance(done := done + task.bytes_read)
        finally:
            self._store.commit(self._corpus.name, batch)

    def _batches(self, files: Iterable[CorpusFile]) -> Iterator[tuple[list[_Part], list[FilePart]]]:
        """Group small files into one task."""
        parts, pieces, size = [], [], 0
        for part, piece in chain.from_iterable(map(self._pieces, files)):
            parts.append(part)
            pieces.append(piece)
            content = piece.content
            size += len(content) if isinstance(content, bytes) else sum(len(record.text) for record in content)
            if size >= BYTES_PER_TASK or len(pieces) == DOCUMENTS_PER_TASK:
                yield parts, pieces
                parts, pieces, size = [], [], 0
        if parts:
            yield parts, pieces

    def _pieces(self, file: CorpusFile) -> Iterator[tuple[_Part, FilePart]]:
        """A file of records may be far too large for one task, so it is split here."""
        before = self._store.documents(self._corpus.name, file.name)
        state = _FileState(file, dict(before), file.status.st_size, signature(file.status))
        last = FilePart(file.name, [], {})
        try:
            data = file.path.read_bytes()
            state.digest = hashlib.sha256(data).hexdigest()
            if (known := self._known.get(file.name)) and known.hash == state.digest:
                state.unseen, state.problems = {}, list(known.problems)
            elif has_records(file.name):
                records = read_documents(file.name, data, state.problems)
                while group := list(islice(records, DOCUMENTS_PER_TASK)):
                    names = (record.name or file.name for record in group)
                    digests = {name: before[name] for name in names if name in before}
                    yield _Part(state, is_last=False), FilePart(file.name, group, digests)
            else:
                last = FilePart(file.name, data, before)
            state.signature = state.signature or settled_signature(file.path, state.digest)
        except OSError as error:
            state.signature, state.problems = None, [f"unreadable: {error.strerror}"]
        yield _Part(state, is_last=True), last

    def _tasks(self, parsed: Iterable[tuple[list[_Part], list[Parsed]]]) -> Iterator[_Task]:
        for parts, results in parsed:
            for (state, is_last), (documents, problems) in zip(parts, results, strict=True):
                name = state.file.name
                if documents:
                    self._task.changes.files.append(FileRecord(name, None, None))
                for document in documents:
                    yield from self._add(state, document)
                if is_last:
                    self._remove(name, state.unseen)
                    record = FileRecord(name, state.signature, state.digest, [*state.problems, *problems])
                    self._task.changes.files.append(record)
                    self._task.bytes_read += state.unread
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

    def _add(self, state: _FileState, document: ParsedDocument) -> Iterator[_Task]:
        """Queue the document's chunks for embedding. Each counts for its share of the file in the progress."""
        size = state.unread if document.size is None else min(state.unread, document.size)
        state.unread -= size
        before = state.unseen.pop(document.name, None)
        if (new := document.new) is None:
            self._task.bytes_read += size
            return
        if not (before and before.split()[0] == new.hash.split()[0]):
            self._counts["updated" if before else "added"] += 1
        for index, chunk in enumerate(new.chunks):
            self._task.bytes_read += (part := size // (len(new.chunks) - index))
            size -= part
            chunk.vector = self._store.known_vector(chunk.vector_key)
            if chunk.vector is None:
                self._task.chunks.append(chunk)
            if len(self._task.chunks) == CHUNKS_PER_TASK:
                yield self._next_task()
        self._task.bytes_read += size
        self._task.changes.documents.append(new)
        if len(self._task.changes.documents) == DOCUMENTS_PER_TASK:
            yield self._next_task()
