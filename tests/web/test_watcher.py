from watchfiles import Change

from strut.index.ingest import watched
from strut.index.ingest.watched import relying_on_watcher
from strut.web.watcher import needs_a_pass, unwanted_in
from tests.support.files import write


def test_what_is_never_read_starts_no_pass_unless_it_may_hold_a_secret(strut, notes):
    files = {
        ".gitignore": "out/\n*.tmp.md\n.env\n",
        "out/a.md": "A.",
        "b.tmp.md": "B.",
        "db.sketch": "x",
        ".env": "A=1",
    }
    (indexed,) = strut.index(write(notes, files | {"broken.pdf": "x"}))

    def passes(kind, names):
        return [name for name in names if needs_a_pass(kind, notes / name, notes, unwanted_in(indexed))]

    assert passes(Change.modified, [*files, "broken.pdf", "cache.md"]) == [
        ".gitignore",
        ".env",
        "broken.pdf",
        "cache.md",
    ]
    assert passes(Change.added, ["out/new/b.md", "outer.md", "db.sketch"]) == ["outer.md", "db.sketch"]


def test_only_a_search_relies_on_a_watcher_and_only_while_that_has_seen_nothing(strut, notes, monkeypatch):
    strut.index(notes)
    knowledge = strut._service.container.knowledge

    def is_walked():
        return bool(knowledge.refresh(knowledge.corpora.select(["notes"]), print))

    with knowledge.watched.watching(["notes"]):
        with relying_on_watcher():
            assert [is_walked(), is_walked()] == [True, False]
            knowledge.watched.note_changes(["notes"])
            assert [is_walked(), is_walked()] == [True, False]
            with monkeypatch.context() as later:
                later.setattr(watched, "TRUSTED_SECONDS", 0)
                assert is_walked()
        assert is_walked()
    with relying_on_watcher():
        assert is_walked()
