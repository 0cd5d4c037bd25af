"""Vectors come after the text: what a question embeds, and what stays right while some are missing."""

import random
import signal
import sqlite3
import subprocess
import sys
import threading
import zlib
from contextlib import closing

import numpy as np
import pytest

from strut import Strut, StrutError
from strut.base.config.harness import Harness
from strut.base.errors import Cancelled
from strut.base.progress import Progress, ignore
from strut.index.corpora import Corpus
from strut.index.ingest import chunking
from strut.index.ingest.vectors import embed_chunks, identity_of
from strut.index.knowledge_base import KnowledgeBase
from strut.index.search.missing_vectors import SHARE
from strut.index.search.rank_fusion import DEPTH
from tests.support.files import write

WORDS = "river glacier violin chess bread harbour lantern meadow copper saddle orchid tunnel falcon marble".split()
CHUNKS = 1500
QUESTION = "Where does the kestrel nest?"


class Hashing:
    """An embedder that takes no time: the sum of a random vector for each word."""

    reads_gist = False

    def __init__(self, dimensions=64):
        self.dimensions, self.identity, self.texts = dimensions, f"hashing {dimensions}", []
        self._words = {}

    def _word(self, word):
        if word not in self._words:
            self._words[word] = np.random.default_rng(zlib.crc32(word.encode())).standard_normal(self.dimensions)
        return self._words[word]

    def embed(self, texts, **options):
        self.texts += texts
        vectors = np.array([sum(map(self._word, text.split() or [""])) for text in texts], np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture
def use(monkeypatch):
    def use_embedder(embedder):
        monkeypatch.setattr(KnowledgeBase, "embedder", lambda self, report: embedder)
        return embedder

    return use_embedder


@pytest.fixture
def large(workspace):
    draw = random.Random(0)

    def document(number):
        sections = (f"## Part {part}\n\nThe {' '.join(draw.choices(WORDS, k=5))} of {number}." for part in range(29))
        return f"---\nstatus: {'Final' if number % 5 else 'Draft'}\n---\n" + "\n\n".join(sections)

    return write(workspace / "large", {f"{number:02}.md": document(number) for number in range(CHUNKS // 30)})


def knowledge_of(strut):
    return strut._service.container.knowledge


def missing(strut):
    return knowledge_of(strut).vectors.count_missing("large")


def read_text_only(strut, folder):
    knowledge_of(strut).index(Corpus(folder.name, folder), ignore)


def stored_vectors(strut):
    with knowledge_of(strut).searching([], "", Harness(), ignore) as searcher:
        scorer = searcher.scorer
        texts = dict(searcher.connection.execute("SELECT id, caption || char(10) || text FROM chunks"))
        return {texts[scorer.chunk_ids[at]]: scorer._vectors[at].tobytes() for at in np.flatnonzero(scorer.live)}


def assert_complete(strut, embedder):
    assert missing(strut) == 0
    stored = stored_vectors(strut)
    assert list(stored.values()) == embed_chunks(embedder, list(stored))


def test_a_count_loads_and_fetches_no_model(workspace, large, tmp_path):
    script = (
        "import sys; from strut import Strut; answer = Strut(model='none', models_dir=sys.argv[1]).ask(*sys.argv[2:])"
    )
    script += "; print(answer.rows[0]['value'], answer.coverage.chunks_to_embed, 'onnxruntime' in sys.modules)"
    question = "How many documents have status Draft?"
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "none", question, large], text=True)
    assert printed.split() == ["10", str(CHUNKS), "False"]
    assert not (tmp_path / "none").exists()


def test_the_first_question_embeds_its_candidates_and_later_ones_finish(strut, large, use):
    embedder = use(Hashing())
    write(large, {"birds.md": "The kestrel nests in the old bell tower."})
    first = strut.ask(QUESTION, large)
    assert CHUNKS - 4 * DEPTH.default <= first.coverage.chunks_to_embed == missing(strut) < CHUNKS
    assert f"Still to embed: {missing(strut):,} passages" in first.answer
    assert "bell tower" in first.citations[0].quote
    second, _ = (strut.ask(QUESTION, large) for _ in range(2))
    assert second.coverage.chunks_to_embed == first.coverage.chunks_to_embed - SHARE.default
    later = strut.ask(QUESTION, large)
    assert (later.coverage.chunks_to_embed, "Still to embed" in later.answer) == (0, False)
    assert_complete(strut, embedder)


def test_a_small_folder_is_embedded_whole_by_its_first_question(strut, notes):
    answer = strut.ask("Where do vegetables grow?", notes)
    assert answer.coverage.chunks_to_embed == knowledge_of(strut).vectors.count_missing("notes") == 0


def test_index_embeds_what_a_question_left_in_any_corpus(strut, large, notes, use):
    embedder = use(Hashing())
    read_text_only(strut, large)
    strut.index(notes)
    assert_complete(strut, embedder)


def test_a_search_says_what_is_left_and_a_narrow_one_is_exact(cli, strut, large, use, monkeypatch):
    use(Hashing())
    monkeypatch.setattr("strut.index.knowledge_base.KnowledgeBase._embed_share", lambda *arguments: None)
    read_text_only(strut, large)
    early = cli("search", "falcon", "--where", "status=Draft", "--json")
    assert "Still to embed: 1," in early.err
    strut.index()
    assert cli("search", "falcon", "--where", "status=Draft", "--json").json == early.json


def test_the_ranking_does_not_depend_on_which_chunks_have_a_vector(strut, large, use):
    use(Hashing())
    read_text_only(strut, large)
    knowledge, harness = knowledge_of(strut), Harness({SHARE.name: 0})

    def ranking(query):
        with knowledge.searching([], "", harness, ignore) as searcher:
            return searcher.passages(query, 50)

    before = ranking("falcon marble")
    knowledge._chunk_embedder(ignore).fill("large", 600)
    assert 0 < missing(strut) < CHUNKS / 2
    assert ranking("falcon marble") == before
    assert len(ranking("nothing matches these")) == 50


def test_a_whole_document_is_ranked_the_same_without_stored_vectors(strut, large, use):
    use(Hashing())
    read_text_only(strut, large)

    def vectors():
        with knowledge_of(strut).document_store() as store:
            return store.vectors(store.named("07.md")[0])

    early = vectors()
    with knowledge_of(strut).document_store() as store:
        origins = store.named("07.md")
    knowledge_of(strut).embed_documents(origins, ignore)
    assert CHUNKS - missing(strut) == 30
    assert np.array_equal(vectors(), early)


def test_another_embedder_only_embeds_again(strut, large, use, workspace):
    use(Hashing(64))
    strut.index(large)
    strut.catalog.link("01.md", "02.md", "cites")

    def tables():
        with closing(sqlite3.connect(workspace / ".strut/index.db")) as index:
            return [index.execute(f"SELECT * FROM {name}").fetchall() for name in ("chunks", "facets", "postings")]

    before, embedder = tables(), use(Hashing(128))
    assert "falcon" in strut.search("falcon")[0].text
    assert strut.index()[0].unchanged == 50
    assert_complete(strut, embedder)
    assert (tables(), len(strut.catalog.links("01.md"))) == (before, 1)


def test_vectors_are_not_saved_once_another_embedder_has_taken_over(strut, large, use):
    use(Hashing(64))

    def take_over(update):
        if isinstance(update, Progress) and update.task.startswith("Embedding"):
            knowledge_of(strut).vectors.adopt(identity_of(Hashing(128)))

    with Strut(watch=take_over) as first, pytest.raises(StrutError, match="another embedder"):
        first.index(large)
    assert missing(strut) == CHUNKS


def test_edits_and_erasures_during_embedding_give_no_chunk_a_wrong_vector(strut, large, use):
    embedder, changed = use(Hashing()), threading.Event()

    def change(update):
        if isinstance(update, Progress) and update.task.startswith("Embedding") and not changed.is_set():
            changed.set()
            write(large, {f"{number}.md": f"Now a heron, number {number}." for number in range(20, 50)})
            read_text_only(strut, large)
            strut.forget_files(large / "00.md", yes=True)

    with Strut(watch=change) as first:
        first.index(large)
    assert len(stored_vectors(strut)) == 19 * 30 + 30
    assert_complete(strut, embedder)


def test_interrupted_embedding_keeps_what_it_finished(strut, large, use):
    embedder = use(Hashing())

    def interrupt(update):
        if isinstance(update, Progress) and update.task.startswith("Embedding") and update.done > 500:
            raise Cancelled

    with Strut(watch=interrupt) as interrupted, pytest.raises(Cancelled):
        interrupted.index(large)
    assert 0 < missing(strut) < CHUNKS - 500
    strut.index()
    assert_complete(strut, embedder)


KILLED = """
import os, sys
from strut import Strut
from strut.index.ingest import vectors
from strut.index.knowledge_base import KnowledgeBase
from strut.index.storage import segments
from tests.index.test_vectors import Hashing
embedder, saves, save = Hashing(), [], segments._save_slots
KnowledgeBase.embedder, vectors.SAVE_SECONDS = lambda self, report: embedder, 0
segments._save_slots = lambda *parts: os.kill(os.getpid(), 9) if len(saves) == 20 else saves.append(save(*parts))
Strut(sys.argv[1]).index(sys.argv[2])
"""


def test_a_kill_in_the_middle_of_saving_loses_nothing_saved(strut, workspace, large, use, request):
    killed = subprocess.run([sys.executable, "-c", KILLED, workspace, large], cwd=request.config.rootpath, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert 0 < missing(strut) <= CHUNKS - 20 * 16
    embedder = use(Hashing())
    strut.index()
    assert_complete(strut, embedder)


def test_a_rebuild_cuts_unchanged_text_as_it_was_cut_before(strut, workspace, use, monkeypatch):
    use(Hashing())
    draw = random.Random(0)
    text = "\n\n".join(f"The {' '.join(draw.choices(WORDS, k=12))} is here." for _ in range(80))
    with monkeypatch.context() as earlier:
        earlier.setattr(chunking, "CHUNK_TOKENS", 300)
        earlier.setattr("strut.index.knowledge_base._RECIPE", "4 a hash")
        strut.index(write(workspace / "long", {"a.md": text}))
        before = strut.search("falcon", limit=100)
    assert strut.search("falcon", limit=100) == before
    assert not strut.cite(before[0].chash).stale
    write(workspace / "long", {"a.md": text + " More."})
    assert strut.index()[0].chunks > len(before)


def test_a_large_index_is_searched_with_any_number_of_dimensions(strut, large, use, monkeypatch):
    use(Hashing(100))
    strut.index(large)
    exact = strut.search("falcon marble")[0]
    monkeypatch.setattr("strut.index.search.scoring.SHORTLIST", 500)
    assert strut.search("falcon marble")[0].chash == exact.chash
