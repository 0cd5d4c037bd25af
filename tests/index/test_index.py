import os
import shutil
import threading
import unicodedata

import pytest

from strut import Strut, StrutError
from strut.base.errors import Cancelled
from strut.base.progress import Progress
from strut.models.encoders.embedder import Embedder
from tests.support.files import write

NOTE = "# Café notes\n\nThe naïve résumé costs 5 euros.\n"


def counts(indexed):
    (result,) = indexed
    return result.added, result.updated, result.removed, result.unchanged


def found(strut, query, **options):
    return [hit.document for hit in strut.search(query, **options)]


@pytest.fixture
def embedded(monkeypatch):
    """Every text that is embedded from here on."""
    texts, real = [], Embedder.embed
    monkeypatch.setattr(
        Embedder, "embed", lambda self, batch, **how: (texts.extend(batch), real(self, batch, **how))[1]
    )
    return texts


def test_only_changed_chunks_are_embedded_again(strut, notes, embedded):
    assert counts(strut.index(notes)) == (3, 0, 0, 0)
    embedded.clear()
    (notes / "garden.txt").touch()
    assert counts(strut.index(notes)) == (0, 0, 0, 3)
    write(notes, {"cache.md": "\n\n" + (notes / "cache.md").read_text().replace("10 entries", "12 entries")})
    (notes / "retries.md").rename(notes / "moved.md")
    assert counts(strut.index(notes)) == (1, 1, 1, 1)
    assert ["12 entries" in text for text in embedded] == [True]
    assert strut.search("stale reply revalidation")[0].lines == (15, 18)


def test_hits_are_stale_until_the_next_index_and_gone_after_it(strut, notes):
    strut.index(notes)
    write(notes, {"cache.md": "# Cache\n\nRewritten."})
    (notes / "retries.md").unlink()
    assert {hit.document: hit.stale for hit in strut.search("cache")} == {
        "cache.md": True,
        "retries.md": True,
        "garden.txt": False,
    }
    strut.index()
    assert sorted((hit.document, hit.stale) for hit in strut.search("cache")) == [
        ("cache.md", False),
        ("garden.txt", False),
    ]


def test_an_edit_that_keeps_the_size_and_time_is_noticed(strut, notes):
    os.utime(notes / "cache.md", (1e9, 1e9))
    strut.index(notes)
    write(notes, {"cache.md": (notes / "cache.md").read_text().replace("10", "12")})
    os.utime(notes / "cache.md", (1e9, 1e9))
    assert counts(strut.index(notes)) == (0, 1, 0, 2)


def test_the_store_does_not_grow_over_edits(workspace, notes):
    sizes = []
    for edit in range(40):
        write(
            notes, {f"log{edit % 2}.md": "\n".join(f"## Day {day}\n\nEdit {edit} on day {day}." for day in range(12))}
        )
        with Strut(workspace) as strut:
            strut.index(notes)
        sizes.append((workspace / ".strut/index.db").stat().st_size)
    assert sizes[-1] <= sizes[10] * 1.05


def test_merging_segments_changes_no_result(strut, workspace, tmp_path):
    for number in range(24):
        write(workspace / "grown", {f"{number}.md": f"Note {number} is about {'cats ' * number}and {number % 5} dogs."})
        strut.index(workspace / "grown")
    with Strut(tmp_path) as at_once:
        at_once.index(workspace / "grown")
        assert strut.search("cats and 3 dogs") == at_once.search("cats and 3 dogs")


@pytest.mark.parametrize(
    "saved",
    [
        NOTE.encode("latin-1"),
        NOTE.encode("utf-16"),
        NOTE.encode("utf-16-le"),
        NOTE.encode("utf-16-be"),
        NOTE.encode("utf-32"),
        NOTE.encode("utf-8-sig"),
        NOTE.replace("\n", "\r\n").encode(),
        NOTE.replace("\n", "\r").encode(),
        NOTE.replace("costs", "costs\0").encode(),
        unicodedata.normalize("NFD", NOTE).encode(),
    ],
    ids=range(10),
)
def test_a_file_reads_the_same_however_it_was_saved(strut, workspace, saved):
    strut.index(write(workspace / "d", {"a.md": saved}))
    (hit,) = strut.search("resume")
    assert (hit.title, hit.text, hit.lines) == ("Café notes", NOTE.strip(), (1, 3))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Кэш хранит десять записей и очищается каждую ночь, когда сервер свободен.", "cp1251"),
        ("キャッシュは十件の記録を保持し、毎晩サーバーが空いているときに消去されます。", "shift_jis"),
        ("缓存可以保存十条记录，并且在每天晚上服务器空闲的时候清空。", "gbk"),
        ("Größe: “fünf” – ação", "cp1252"),
        ("It’s 5°C, and it costs 5 €.", "cp1252"),
        ("Pamięć podręczna przechowuje dziesięć wpisów i jest czyszczona każdej nocy.", "cp1250"),
        ("Önbellek on kayıt tutar ve her gece boşaltılır, değişiklik yapılmaz.", "cp1254"),
    ],
)
def test_legacy_encodings_are_recognised(strut, workspace, text, encoding):
    strut.index(write(workspace / "d", {"a.txt": text.encode(encoding)}))
    assert strut.search("x")[0].text == text


def test_odd_files_are_listed_with_reasons_and_stop_nothing(strut, workspace, tmp_path):
    key = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64
    folder = write(workspace / "d", {"[.md": "one", "🐘.md": "two", "song.mp3": "x", "blob.txt": bytes(range(256)) * 9})
    write(
        folder, {".env": "A=1", "key.txt": key, "empty.md": " \n", ".gitignore": "build/\n*.tmp.md\n!keep.tmp.md\n!\n"}
    )
    write(folder, {"build/a.md": "x", "a.tmp.md": "x", "keep.tmp.md": "three", "node_modules/a.md": "x"})
    write(tmp_path, {"outside.md": "secret"})
    for name, target in {
        "loop": ".",
        "dangling.md": "gone",
        "out.md": tmp_path / "outside.md",
        "twin.md": "[.md",
    }.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.md")
    with (folder / "huge.md").open("wb") as huge:
        huge.truncate(10**9)
    (result,) = strut.index(folder)
    assert sorted(found(strut, "x")) == ["[.md", "keep.tmp.md", "🐘.md"]
    reasons = {skipped.path: skipped.reason for skipped in result.skipped}
    expected = {
        ".env": "secrets",
        "key.txt": "private key",
        "blob.txt": "binary",
        "song.mp3": "not a kind",
        "empty.md": "no text",
        "build": ".gitignore",
        "a.tmp.md": ".gitignore",
        "node_modules": "installed",
        "huge.md": "limit of 20 MB",
        "loop": "link",
        "twin.md": "link",
        "dangling.md": "nowhere",
        "out.md": "out of",
        "pipe.md": "not a regular",
    }
    assert reasons.keys() == expected.keys()
    assert {path: reasons[path] for path, words in expected.items() if words not in reasons[path]} == {}
    assert strut.index(folder)[0].skipped == result.skipped


def test_the_repositorys_ignore_rules_apply_unless_the_folder_itself_is_ignored(strut, workspace):
    write(workspace, {".gitignore": "draft*\nprivate/\n", "docs/a.md": "a", "docs/draft.md": "b", "private/c.md": "c"})
    assert [result.added for result in strut.index(["docs", "private"])] == [1, 1]


def test_patterns_are_remembered(strut, notes):
    strut.index(notes, include="*.md", exclude="retries*")
    strut.index(notes)
    assert found(strut, "x", documents=True) == ["cache.md"]


def test_two_roots_never_share_a_name_by_accident(strut, workspace):
    write(workspace, {"a/docs/x.md": "one", "b/docs/y.md": "two"})
    assert [result.corpus for result in strut.index(["a/docs", "b/docs", "a/docs"])] == ["docs", "b-docs", "docs"]
    with pytest.raises(StrutError, match="already holds"):
        strut.index("b/docs", corpus="docs")
    assert counts(strut.index(["a/docs", "b/docs"], corpus="both")) == (2, 0, 0, 0)


def test_a_project_can_be_moved(workspace, notes, tmp_path, monkeypatch):
    with Strut(workspace) as strut:
        strut.index(notes)
    monkeypatch.chdir(tmp_path)
    with Strut(workspace.rename(tmp_path / "moved")) as strut:
        hit = strut.search("cache")[0]
    assert (hit.path, hit.stale) == (str(tmp_path / "moved/notes/cache.md"), False)


def test_a_missing_folder_does_not_empty_its_corpus(strut, notes):
    strut.index(notes)
    shutil.rmtree(notes)
    assert strut.index() == []
    assert strut.search("cache")[0].stale


def test_an_interrupted_index_keeps_what_it_finished(strut, workspace):
    folder = write(workspace / "d", {f"{number:02}.md": f"Note number {number:02}." for number in range(40)})

    def interrupt(news):
        if isinstance(news, Progress) and news.done >= news.total / 2:
            raise Cancelled

    with Strut(workspace, watch=interrupt) as interrupted, pytest.raises(Cancelled):
        interrupted.index(folder)
    added, _, _, kept = counts(strut.index(folder))
    assert (20 <= kept < 40, added + kept) == (True, 40)


def test_searches_work_during_an_index_and_a_second_indexer_waits(strut, workspace, notes):
    strut.index(notes)
    write(notes, {"new.md": "Something new."})
    inside, waiting, results = threading.Event(), threading.Event(), []

    def index(watch):
        with Strut(workspace, watch=watch) as own:
            results.append(counts(own.index(notes)))

    first = threading.Thread(target=index, args=[lambda news: (inside.set(), waiting.wait(30))])
    first.start()
    assert inside.wait(30)
    assert found(strut, "cache")[0] == "cache.md"
    index(lambda news: waiting.set())
    first.join()
    assert sorted(results) == [(0, 0, 0, 4), (1, 0, 0, 3)]
