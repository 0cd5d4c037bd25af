"""Bring the text, keywords and fields of one corpus up to date with its files. Vectors come later.

Changes flow as a stream: files are read here, parsed by the workers, and committed every few seconds. Memory stays flat,
and an interrupted run keeps what it finished.
"""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from strut.base.progress import Progress, Report
from strut.base.secrets.masking import Masker
from strut.index.catalog import sidecars
from strut.index.corpora import Corpus
from strut.index.ingest.freshness import settled_signature, signature
from strut.index.ingest.parse import FilePart, Parsed, has_records, parse, read_documents
from strut.index.ingest.tables import MOST_SEARCHABLE_ROWS, FileTables
from strut.index.ingest.walk import CorpusFile, is_unread, walk
from strut.index.readers import prepare_to_read
from strut.index.results import Indexed, Skipped
from strut.index.sheets.typed_sheet import TypedSheet
from strut.index.storage import segments
from strut.index.storage.index_db import Batch, FileRecord, IndexDatabase
from strut.workers import Workers, map_with_keys

DOCUMENTS_PER_TASK = 64
BYTES_PER_TASK = 100_000
COMMIT_SECONDS = 10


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
    tables: list[TypedSheet] | None = field(default_factory=list)
    """`None` if the stored ones stay."""


class _Part(NamedTuple):
    state: _FileState
    is_last: bool


def _has_secrets(results: Iterable[Parsed], secrets: Iterable[str]) -> bool:
    documents = [read.new for parsed in results for read in parsed.documents if read.new]
    chunks = (chunk.indexed_text for new in documents for chunk in new.chunks)
    cells = (
        text for parsed in results for table in parsed.tables for block in table.sheet.blocks for text in block.columns
    )
    text = "\n".join([*chunks, *cells, *(f"{new.title} {new.aspects} {new.mentions}" for new in documents)])
    return any(secret in text for secret in secrets)


class Indexer:
    """One pass over one corpus. The caller keeps other indexers out meanwhile."""

    def __init__(self, corpus: Corpus, store: IndexDatabase) -> None:
        self._corpus = corpus
        self._store = store
        self._known = store.files(corpus.name)
        self._counts: Counter[str] = Counter()
        self._batch = Batch()
        self._sidecars: dict[str, list[CorpusFile]] = {}
        entries = list(walk(corpus))
        self.found = [entry for entry in entries if isinstance(entry, CorpusFile)]
        self.skipped = [entry for entry in entries if isinstance(entry, Skipped)]
        prepare_to_read((file.path, file.status.st_size) for file in self.found if not self._looks_unchanged(file))

    def leave_out(self, path: Path, reason: str) -> None:
        """Skip a file or folder that the walk found."""
        prefix = os.path.join(path, "")  # noqa: PTH118 - Path drops a trailing slash
        rest = [file for file in self.found if not f"{file.path}/".startswith(prefix)]
        if len(rest) < len(self.found):
            self.skipped.append(Skipped(os.path.relpath(path, self._corpus.root), reason))
        self.found = rest

    def run(self, workers: Workers, report: Report, secrets: Collection[str] = ()) -> Indexed:
        """`secrets` are values to mask wherever they appear, besides what looks like a secret."""
        name = self._corpus.name
        if secrets:
            self._store.invalidate_if_contains(name, secrets)
        self._known = self._store.files(name)
        self._find_sidecars()
        changed = [file for file in self.found if not self._looks_unchanged(file)]
        total = sum(file.status.st_size for file in changed)

        def advance(done: int) -> None:
            report(Progress(f"Indexing {name}", min(done, total), total, "bytes"))

        advance(0)
        with closing(self._parsed(changed, workers, secrets)) as parsed:
            self._commit(parsed, advance)
        self._store.drop_former_chunks(name)
        self._store.compact(name)
        self._store.note_unread(name, {item.path: item.reason for item in self.skipped if is_unread(item)})
        for file in self._store.files(name).values():
            self.skipped += [Skipped(file.name, problem) for problem in file.problems]
        documents, chunks = self._store.count_documents(name), self._store.count_chunks(name)
        added, updated, removed = (self._counts[change] for change in ("added", "updated", "removed"))
        skipped = sorted(self.skipped, key=lambda item: item.path)
        return Indexed(name, added, updated, removed, documents - added - updated, chunks, skipped)

    def _find_sidecars(self) -> None:
        """A document is read again when a YAML file that may hold its fields comes, changes or goes."""
        small = {file.name: file for file in self.found if sidecars.may_pair(file.name, file.status.st_size)}
        self._sidecars = {
            name: [small[other] for other in beside] for name, beside in sidecars.candidates(small).items()
        }
        stale = {name for name, beside in self._sidecars.items() if not all(map(self._looks_unchanged, beside))}
        stale |= {name for name, used in self._store.sidecars(self._corpus.name).items() if used not in small}
        for name in stale & self._known.keys():
            self._known[name] = FileRecord(name, None, None)
            self._batch.files.append(self._known[name])

    def _read_sidecars(self, file: CorpusFile) -> Iterator[sidecars.Sidecar]:
        for other in self._sidecars.get(file.name, ()):
            with suppress(OSError):
                yield sidecars.Sidecar(other.name, other.path.read_bytes())

    def _parsed(
        self, files: Iterable[CorpusFile], workers: Workers, secrets: Collection[str]
    ) -> Generator[tuple[list[_Part], list[Parsed]], None, None]:
        """Parse in the workers. They may be remote, so they get no secrets; a batch that holds one is redone here."""
        parse_batch = partial(parse, self._corpus.root.name)
        batches = (((parts, pieces), pieces) for parts, pieces in self._batches(files, Masker(secrets, tagged=False)))
        with closing(map_with_keys(workers, parse_batch, batches, holds_gil=True)) as parsed:
            for (parts, pieces), results in parsed:
                yield parts, parse_batch(pieces, secrets) if secrets and _has_secrets(results, secrets) else results

    def _looks_unchanged(self, file: CorpusFile) -> bool:
        known = self._known.get(file.name)
        return known is not None and known.signature is not None and known.signature == signature(file.status)

    def _commit(self, parsed: Iterable[tuple[list[_Part], list[Parsed]]], advance: Callable[[int], None]) -> None:
        chunks, since, done = 0, time.monotonic(), 0
        try:
            for parts, results in parsed:
                for part, result in zip(parts, results, strict=True):
                    chunks += sum(len(document.new.chunks) for document in result.documents if document.new)
                    advance(done := done + self._add(part, result))
                rows = sum(len(table.sheet) for part in parts if part.is_last for table in part.state.tables or ())
                if (
                    chunks >= segments.SIZE * 0.9
                    or rows > MOST_SEARCHABLE_ROWS
                    or time.monotonic() - since > COMMIT_SECONDS
                ):
                    full, self._batch, chunks, since = self._batch, Batch(), 0, time.monotonic()
                    self._store.commit(self._corpus.name, full)
            # Vanished files go last, so that a renamed one finds its vectors.
            for name in self._known.keys() - {file.name for file in self.found}:
                self._remove(name, self._store.documents(self._corpus.name, name))
                self._batch.gone_files.append(name)
        finally:
            self._store.commit(self._corpus.name, self._batch)

    def _batches(self, files: Iterable[CorpusFile], masker: Masker) -> Iterator[tuple[list[_Part], list[FilePart]]]:
        """Group small files into one task."""
        parts, pieces, size = [], [], 0
        for part, piece in chain.from_iterable(self._pieces(file, masker) for file in files):
            parts.append(part)
            pieces.append(piece)
            content = piece.content
            size += len(content) if isinstance(content, bytes) else sum(len(record.text) for record in content)
            # A large table has few documents, and should not wait in memory for other files.
            size += part.state.file.status.st_size if part.is_last and part.state.tables else 0
            if size >= BYTES_PER_TASK or len(pieces) == DOCUMENTS_PER_TASK:
                yield parts, pieces
                parts, pieces, size = [], [], 0
        if parts:
            yield parts, pieces

    def _pieces(self, file: CorpusFile, masker: Masker) -> Iterator[tuple[_Part, FilePart]]:
        """A file of records may be far too large for one task, so it is split here."""
        before = self._store.documents(self._corpus.name, file.name)
        state = _FileState(file, dict(before), file.status.st_size, signature(file.status))
        last = FilePart(file.name, [], {})
        try:
            data = file.path.read_bytes()
            state.digest = hashlib.sha256(data).hexdigest()
            if (known := self._known.get(file.name)) and known.hash == state.digest:
                state.unseen, state.problems, state.tables = {}, list(known.problems), None
            elif has_records(file.name):
                tables = FileTables(file.name, len(data), masker)
                records, state.tables = read_documents(file.name, data, state.problems, tables), tables.tables
                while group := list(islice(records, DOCUMENTS_PER_TASK)):
                    names = [record.name or file.name for record in group]
                    digests = {name: before[name] for name in names if name in before}
                    former = self._store.former_chunks(self._corpus.name, names)
                    yield _Part(state, is_last=False), FilePart(file.name, group, digests, former)
            else:
                former = self._store.former_chunks(self._corpus.name, [file.name])
                last = FilePart(file.name, data, before, former, list(self._read_sidecars(file)))
            state.signature = state.signature or settled_signature(file.path, state.digest)
        except OSError as error:
            state.signature, state.problems = None, [f"unreadable: {error.strerror}"]
        yield _Part(state, is_last=True), last

    def _add(self, part: _Part, parsed: Parsed) -> int:
        """Add a part of a file to the batch. Returns how many of the file's bytes it counts for."""
        state, name = part.state, part.state.file.name
        if parsed.documents:
            self._batch.files.append(FileRecord(name, None, None))
        for document in parsed.documents:
            before = state.unseen.pop(document.name, None)
            if new := document.new:
                self._batch.documents.append(new)
                if not (before and before.split()[0] == new.hash.split()[0]):
                    self._counts["updated" if before else "added"] += 1
        size = min(state.unread, sum(document.size or 0 for document in parsed.documents))
        if part.is_last:
            self._remove(name, state.unseen)
            problems = [*state.problems, *parsed.problems]
            self._batch.files.append(FileRecord(name, state.signature, state.digest, problems))
            if state.tables is not None:
                self._batch.tables[name] = [*state.tables, *parsed.tables]
            size = state.unread
        state.unread -= size
        return size

    def _remove(self, file: str, names: Iterable[str]) -> None:
        for name in names:
            self._batch.gone_documents.append((file, name))
            self._counts["removed"] += 1
