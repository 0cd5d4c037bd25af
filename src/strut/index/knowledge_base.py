"""The entry point to one workspace's index: indexing, search, the catalog and citations."""

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from strut.base.config.harness import Harness
from strut.base.config.settings import Settings
from strut.base.errors import InputError, Refused
from strut.base.folders import short_path
from strut.base.progress import Notice, Progress, Report, ignore
from strut.base.safe_text import counted, listed
from strut.index.catalog.catalog import Catalog
from strut.index.catalog.model_extracted_metadata import ExtractedAspects
from strut.index.catalog.repeats import repeated_documents, repeated_files
from strut.index.catalog.where import RunConditions, Selector
from strut.index.corpora import Corpora, Corpus
from strut.index.ingest.vectors import ChunkEmbedder
from strut.index.ingest.watched import WatchedCorpora
from strut.index.results import Indexed, Origin, Skipped, Unread
from strut.index.search.missing_vectors import SHARE, MissingVectors
from strut.index.search.scoring import ChunkScorer
from strut.index.search.searcher import Searcher
from strut.index.storage.citations import Citations
from strut.index.storage.document_store import DocumentStore
from strut.index.storage.eraser import Eraser
from strut.index.storage.index_db import READER_VERSION, IndexDatabase
from strut.index.storage.table_store import StoredSheet, stored_sheets
from strut.index.storage.user_db import open_user_db
from strut.index.storage.vector_store import VectorStore
from strut.index.viewing.indexed_file import IndexedFile
from strut.models.encoders.embedder import Embedder, Vectors
from strut.models.encoders.embedder_choice import is_server, load_embedder
from strut.models.encoders.entailment import EntailmentModel
from strut.models.encoders.reranker import Reranker
from strut.models.encoders.spans import SpanFinder
from strut.workers import LocalPool, Workers

_RECIPE = str(READER_VERSION)
_EMBEDDING_LOCK = "embedding.lock"
_OTHER_EMBEDDER = "Another Strut is using this index with another embedder. Give both the same one, and index again."
_REBUILDING = "The way files are read has changed, so the index is rebuilt."
TEXTS_PER_TASK = 32
REQUESTS_AT_ONCE = 4
QUIET_TEXTS = 500
"""Embedding up to this many texts takes a few seconds, and shows no progress."""


class KnowledgeBase:
    def __init__(
        self,
        workspace: Path,
        state: Path,
        settings: Settings,
        workers: Callable[[], Workers] = LocalPool,
        run_conditions: RunConditions | None = None,
        embedder: Callable[[Report], Embedder] | None = None,
    ) -> None:
        """Without `run_conditions`, no `where` may be given. `embedder` gives one that is shared with another."""
        self.workers = workers
        self._workspace = workspace
        self._state = state
        self._settings = settings
        self.user_db = open_user_db(state)
        self._store = IndexDatabase(state)
        self.database_file = self._store.database.path
        self._selector = Selector(self.database_file, run_conditions)
        self.vectors = VectorStore(self._store)
        self.corpora = Corpora(self.user_db, workspace)
        self.citations = Citations(self._store.database, self.user_db, self.corpora)
        self.extracted = ExtractedAspects(self._store.database, self.user_db)
        self.eraser = Eraser(self._store, self.user_db, self.corpora, self.citations, self.extracted)
        self.watched = WatchedCorpora()
        self._load_embedder = embedder or partial(load_embedder, settings, workspace)
        self._embedder: Embedder | None = None
        self._scorer: tuple[object, ChunkScorer] | None = None
        self._is_share_due = True
        """Whether the next search embeds a share of the chunks that have no vector. One question may make many searches."""

    def embedder(self, report: Report) -> Embedder:
        if self._embedder is None:
            self._embedder = self._load_embedder(report)
        return self._embedder

    def reranker(self, report: Report) -> Reranker:
        return Reranker.load(self._settings.models_dir, report)

    def entailment(self, report: Report) -> EntailmentModel:
        return EntailmentModel.load(self._settings.models_dir, report)

    def span_finder(self, report: Report) -> SpanFinder:
        return SpanFinder.load(self._settings.models_dir, report)

    def embed(self, texts: Sequence[str], report: Report) -> Vectors:
        embedder = self.embedder(report)
        if len(texts) <= TEXTS_PER_TASK:
            return embedder.embed(texts)
        batches = (texts[first : first + TEXTS_PER_TASK] for first in range(0, len(texts), TEXTS_PER_TASK))
        parts: list[Vectors] = []
        for part in self._embedding_workers().map(embedder.embed, batches):
            parts.append(part)
            if len(texts) > QUIET_TEXTS:
                report(Progress("Embedding", min(len(parts) * TEXTS_PER_TASK, len(texts)), len(texts)))
        return np.concatenate(parts)

    def define(
        self, paths: Sequence[Path], name: str | None, include: Sequence[str] | None, exclude: Sequence[str] | None
    ) -> Corpus:
        """The corpus for paths that the user asks to index. A forgotten one is allowed again, in the corpus that held it."""
        returning = [path for path in self.corpora.excluded() if path in paths]
        self.corpora.allow(returning)
        homes = [corpus for corpus in self.corpora.all().values() if all(map(corpus.contains, paths))]
        if returning and homes and (name, include, exclude) == (None, None, None):
            return max(homes, key=lambda corpus: len(corpus.root.parts))
        return self.corpora.define(paths, name, include, exclude)

    def index(self, corpus: Corpus, report: Report, *, reread: bool = False) -> Indexed:
        """Bring a corpus's text up to date, and remember it. A new one with nothing to read is refused."""
        return self._index_each([corpus], report, reread=reread)[0]

    def embed_all(self, report: Report) -> None:
        """Give every chunk its vector. Other commands can index and search meanwhile."""
        from strut.base.locks import file_lock

        with file_lock(self._state / _EMBEDDING_LOCK, "another Strut that is embedding", report):
            embedder = self._chunk_embedder(report)
            for name in self.corpora.all():
                while self.vectors.count_missing(name):
                    if not embedder.fill(name):
                        raise Refused(_OTHER_EMBEDDER)

    def embed_documents(self, origins: Iterable[Origin], report: Report) -> None:
        embedder = self._chunk_embedder(report)
        if chunks := self.vectors.missing_in_documents([(origin.corpus, origin.document) for origin in origins]):
            embedder.fill_chunks(chunks)

    def prepare_to_search(self, report: Report) -> None:
        """For a search that no refresh comes before. Index again if a release that read files differently made the index."""
        self._is_share_due = True
        if (recipe := self._store.fact("recipe")) and recipe != _RECIPE:
            self.refresh(list(self.corpora.all().values()), report)

    def _index_each(self, corpora: Sequence[Corpus], report: Report, *, reread: bool) -> list[Indexed]:
        """A rebuild empties the whole index, so the corpora that were not asked for are then indexed too."""
        recipe = self._store.fact("recipe")
        try:
            indexed = [self._index(corpus, report, reread=reread) for corpus in corpora]
        except InputError:
            self._refill(recipe, (), report)
            raise
        self._refill(recipe, corpora, report)
        if indexed:
            # The question that had to wait for most of the text to be read does not wait for a share of the vectors too.
            self._is_share_due = all(result.added + result.updated <= result.unchanged for result in indexed)
        return indexed

    def _refill(self, old_recipe: str | None, done: Sequence[Corpus], report: Report) -> None:
        if old_recipe and old_recipe != self._store.fact("recipe"):
            names = {corpus.name for corpus in done}
            self.refresh([corpus for name, corpus in self.corpora.all().items() if name not in names], report)

    def _index(self, corpus: Corpus, report: Report, *, reread: bool) -> Indexed:
        from strut.index.ingest.indexer import Indexer

        workers = self.workers()
        with self.writing(report), self.watched.reading(corpus.name):
            is_new = corpus.name not in self.corpora.all()
            indexer = Indexer(corpus, self._store)
            for path in self.corpora.excluded():
                command = f"`strut index {shlex.quote(short_path(str(path)))}`"
                if is_new and all(member.is_relative_to(path) for member in corpus.paths):
                    raise InputError(f"{path} was removed with `strut forget`. To read it again, run {command}.")
                indexer.leave_out(path, f"forgotten, until you run {command}")
            if is_new and not indexer.found:
                raise _nothing_to_read(corpus, indexer.skipped)
            if (recipe := self._store.fact("recipe")) != _RECIPE:
                if recipe:
                    report(Notice(_REBUILDING))
                    self.extracted.tie_to_files()
                self._store.start_over(_RECIPE)
            if reread:
                self._store.invalidate(corpus.name)
            self.corpora.save(corpus)
            indexed = indexer.run(workers, report, self.secrets_near(corpus))
            if is_new and not indexed.chunks and not self.sheets([corpus.name]):
                self._store.forget(corpus.name)
                self.corpora.forget(corpus.name)
                raise _nothing_to_read(corpus, indexed.skipped)
            self.extracted.restore()
            return indexed

    def refresh(self, corpora: Sequence[Corpus], report: Report, *, reread: bool = False) -> list[Indexed]:
        """Index known corpora again. One whose folder is missing, as on an unplugged disk, is left as it is."""
        present = [corpus for corpus in corpora if any(path.exists() for path in corpus.paths)]
        for corpus in corpora:
            if corpus not in present:
                report(Notice(f"{corpus.paths[0]} is missing, so the corpus {corpus.name} stays as last indexed."))
        if self._store.fact("recipe") == _RECIPE:
            present = [corpus for corpus in present if not self.watched.can_skip(corpus.name)]
        return self._index_each(present, report, reread=reread)

    @contextmanager
    def searching(
        self, names: Sequence[str], where: str, harness: Harness, report: Report, warn: Report | None = None
    ) -> Iterator[Searcher]:
        """The searcher embeds what it needs. Warnings about `where` go to `warn`, if it is given."""
        corpora = {corpus.name: corpus for corpus in self.corpora.select(names)}
        if self._store.fact("recipe") != _RECIPE:
            raise InputError("The index is missing, or was made by another release. Run `strut index` to rebuild it.")
        embedder = self._chunk_embedder(report)
        self._embed_share(embedder, list(corpora), harness[SHARE])
        with self._store.database.read() as connection:
            key = (self._store.fact("revision"), *corpora)
            if self._scorer is None or self._scorer[0] != key:
                is_same_embedder = self.vectors.identity() == embedder.identity
                self._scorer = (key, ChunkScorer(connection, list(corpora), with_vectors=is_same_embedder))
            scorer = self._scorer[1]
            allowed = scorer.live
            if (chosen := self._selector.select(connection, where, list(corpora), warn or report)) is not None:
                allowed = allowed & np.isin(scorer.document_ids, list(chosen))[scorer.document_of]
            missing = MissingVectors(scorer, connection, embedder)
            repeated = np.isin(scorer.document_ids, list(repeated_documents(connection, corpora)))[scorer.document_of]
            yield Searcher(
                scorer, connection, corpora, embedder.embedder, harness, allowed & ~repeated, allowed, missing
            )
        self.vectors.save(embedder.identity, missing.made)

    def most_in_a_chunk(self, stems: Collection[str], corpora: Sequence[str], where: str) -> int:
        """How many of these stems one chunk has, at most. It needs no embedder."""
        with self._store.database.read() as connection:
            scorer = ChunkScorer(connection, corpora, with_vectors=False)
            chosen = self._selector.select(connection, where, corpora, ignore) or ()
            allowed = scorer.live & np.isin(scorer.document_ids, list(chosen))[scorer.document_of]
            found = [scorer.keyword(connection, [stem])[0][allowed] > 0 for stem in stems]
        return int(np.sum(found, axis=0).max(initial=0))

    def _embed_share(self, embedder: ChunkEmbedder, corpora: Sequence[str], share: int) -> None:
        """Embed all of a small remainder, or else a share of it. It is left to `strut index` while that runs."""
        is_due, self._is_share_due = self._is_share_due, False
        missing = {name: self.vectors.count_missing(name) for name in corpora}
        if not (total := sum(missing.values())) or (total > share and not is_due):
            return
        from strut.base.locks import is_locked

        if not is_locked(self._state / _EMBEDDING_LOCK):
            for name, count in missing.items():
                embedder.fill(name, share)
                share -= min(share, count)

    def _chunk_embedder(self, report: Report) -> ChunkEmbedder:
        return ChunkEmbedder(self.vectors, self.embedder(report), self._embedding_workers, report)

    def _embedding_workers(self) -> Workers:
        """A server is called from this machine, which has its key and knows the secrets to mask."""
        return LocalPool(REQUESTS_AT_ONCE) if is_server(self._settings.embedder) else self.workers()

    @contextmanager
    def document_store(self) -> Iterator[DocumentStore]:
        corpora = self.corpora.all()
        with self._store.database.read() as connection:
            yield DocumentStore(connection, corpora, self._selector, lambda: self.embedder(ignore))

    @contextmanager
    def indexed_file(self, corpus: str, document: str, path: str) -> Iterator[IndexedFile]:
        corpora = self.corpora.all()
        with self._store.database.read() as connection:
            yield IndexedFile(connection, corpora, corpus, document, path)

    def sheets(self, corpora: Sequence[str]) -> list[StoredSheet]:
        """The tables in the files of these corpora, each file once."""
        chosen = {name: corpus for name, corpus in self.corpora.all().items() if name in corpora}
        with self._store.database.read() as connection:
            repeats = repeated_files(connection, chosen)
            return [sheet for sheet in stored_sheets(connection, corpora) if (sheet.corpus, sheet.file) not in repeats]

    def has_files_of_records(self) -> bool:
        """Whether any table is not inside a document."""
        query = "SELECT 1 FROM sheets WHERE json_extract(description, '$.document') IS NULL LIMIT 1"
        return bool(self._store.database.rows(query))

    def catalog(self, report: Report) -> Catalog:
        return Catalog(self._store.database, self.user_db, self.corpora, self._selector, report)

    def count_documents(self, corpus: str) -> int:
        return self._store.count_documents(corpus)

    def unread(self, corpora: Sequence[str]) -> list[Unread]:
        """The files in a supported format that could not be read, or only in part. Each is given once."""
        known = self.corpora.all()
        files = {known[name].root / item.file: item for name in corpora for item in self._store.unread(name)}
        return list(files.values())

    def close(self) -> None:
        self._store.database.close()
        self.user_db.close()

    def writing(self, report: Report) -> AbstractContextManager[None]:
        """The lock for changing the index."""
        from strut.base.locks import file_lock

        return file_lock(self._state / "index.lock", "another Strut that is indexing", report)

    def secrets_near(self, corpus: Corpus) -> frozenset[str]:
        """The values of the hidden files in the workspace, and in the corpus's folders outside it."""
        from strut.base.secrets.masking import masker_for

        outside = (path for path in corpus.paths if path.is_dir() and not path.is_relative_to(self._workspace))
        maskers = [masker_for(folder) for folder in (self._workspace, *outside)]
        for masker in maskers:
            masker.refresh()
        return frozenset().union(*(masker.values for masker in maskers))


def _nothing_to_read(corpus: Corpus, skipped: Sequence[Skipped]) -> InputError:
    where = listed([str(path) for path in corpus.paths])
    why = ""
    if skipped:
        why = f": {counted(len(skipped), 'item')} skipped, such as {skipped[0].path} ({skipped[0].reason})"
    return InputError(f"There is nothing to read in {where}{why}. Name a folder with documents in it.")
