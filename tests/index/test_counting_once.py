import pytest

from tests.support.files import write
from tests.support.traces import holding

NOTES = {
    f"{number}.md": f"---\ncost: 10\nid: RFC-{number}\n---\nNote {number} follows RFC-1.\n" for number in (1, 2, 3)
}


def listed(strut, **options):
    return [entry.document for entry in strut.catalog.documents(**options)]


@pytest.mark.parametrize("order", [("docs/sub", "docs"), ("docs", "docs/sub"), ("docs", "docs/sub", "docs/sub/1.md")])
def test_a_file_in_overlapping_corpora_counts_and_is_found_once(strut, workspace, order):
    write(workspace / "docs/sub", NOTES)
    for path in order:
        strut.index(path)
    answer = strut.ask("What is the total cost?")
    assert (float(answer.short_answer), answer.coverage.total) == (30, 3)
    assert listed(strut) == ["sub/1.md", "sub/2.md", "sub/3.md"]
    assert sorted(hit.document for hit in strut.search("note")) == listed(strut)
    assert [link.source for link in strut.catalog.links("RFC-1", direction="in")] == ["sub/2.md", "sub/3.md"]
    assert listed(strut, corpus="sub") == ["1.md", "2.md", "3.md"]
    rows = strut.tool("search", {"query": "note", "prefer": "sub:2.md", "others": False})["rows"]
    assert [row["document"] for row in rows] == ["2.md"]


def test_one_folder_under_two_names_counts_once(strut, workspace):
    strut.index(write(workspace / "docs", NOTES))
    strut.index("docs", corpus="again")
    assert len(listed(strut)) == 3


def test_a_renamed_folder_counts_once_with_its_later_edits(strut, workspace):
    strut.index(write(workspace / "docs", NOTES))
    write((workspace / "docs").rename("papers").resolve(), {"3.md": "---\ncost: 15\n---\nEdited."})
    strut.index("papers")
    assert float(strut.ask("What is the total cost?").short_answer) == 35


def test_copies_in_two_folders_and_a_missing_disk_still_count(strut, workspace):
    for name in ("one", "two"):
        strut.index(write(workspace / name, NOTES))
    strut.index(write(workspace / "disk", {"other.md": "Elsewhere."}))
    (workspace / "disk").rename(workspace / "away")
    assert len(listed(strut)) == 7


@pytest.mark.parametrize(
    "folder", [".trash", ".Trash-1000", "a/.ipynb_checkpoints", ".obsidian", "$RECYCLE.BIN", "logseq/bak"]
)
def test_trash_and_old_copies_are_skipped_unless_they_are_named(strut, workspace, folder):
    (result,) = strut.index(
        write(workspace / "docs", {"a.md": "New.", f"{folder}/a.md": "Old.", "trash/day.md": "Monday."})
    )
    assert (listed(strut), [item.path for item in result.skipped]) == (["a.md", "trash/day.md"], [folder])
    assert strut.index(f"docs/{folder}")[0].added == 1


FIELDS = "title: Faster sync\nauthors:\n  - Ingrid Voss\nstatus: accepted\n"


@pytest.mark.parametrize(
    ("document", "sidecar"),
    [
        ("p/README.md", "p/meta.yaml"),
        ("p/README.md", "p/kep.yml"),
        ("p/proposal.md", "p/metadata.yaml"),
        ("sync.md", "sync.yaml"),
        ("sync.txt", "sync.txt.meta.yaml"),
    ],
)
def test_a_yaml_file_beside_a_document_gives_its_fields_and_is_no_document(strut, workspace, document, sidecar):
    strut.index(
        write(workspace / "docs", {document: "Sync gets faster.", sidecar: FIELDS, "other.md": "Other.", "z.md": "Z."})
    )
    assert listed(strut, where="status=accepted, authors=Ingrid Voss") == [document]
    assert sorted(listed(strut)) == sorted([document, "other.md", "z.md"])
    assert strut.search("Ingrid Voss")[0].document == sidecar


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mkdocs.yml", "site_name: Docs\nnav: []\n"),
        ("deploy.yaml", "apiVersion: v1\nstatus: {}\ntags: [a]\n"),
        ("meta.yaml", "package:\n  name: x\n"),
        ("meta.yaml", "- a list\n"),
        ("meta.yaml", "not: [yaml\n"),
    ],
)
def test_a_programs_settings_are_no_fields(strut, workspace, name, text):
    strut.index(write(workspace / "docs", {"README.md": "Hello.", name: text}))
    assert listed(strut) == ["README.md", name]
    assert set(strut.catalog.show("README.md").aspects) == {"path", "content_type", "title"}


def test_the_fields_follow_the_sidecar_as_it_comes_changes_and_goes(strut, workspace):
    folder = write(workspace / "docs", {"p/README.md": "---\nowner: Bo\n---\nText."})

    def fields():
        strut.index(folder)
        aspects = strut.catalog.show("p/README.md").aspects
        return aspects.get("status"), aspects["owner"]

    assert fields() == (None, "Bo")
    for status in ("draft", "final"):
        write(folder, {"p/meta.yaml": f"status: {status}\nowner: Ann\n"})
        assert fields() == (status, "Bo")
    (folder / "p/meta.yaml").unlink()
    assert fields() == (None, "Bo")


def test_a_forgotten_sidecar_leaves_nothing_in_its_document(strut, workspace):
    strut.index(write(workspace / "docs", {"p/README.md": "Text.", "p/meta.yaml": "owner: Zebulon\n"}))
    strut.forget_files("docs/p/meta.yaml", yes=True)
    assert holding(workspace / ".strut", "Zebulon") == []
    strut.index()
    assert "owner" not in strut.catalog.show("p/README.md").aspects


def test_who_wrote_a_proposal_is_read_from_its_sidecar(strut, workspace):
    people = {"delta uploads": "Ingrid Voss", "dark mode": "Omar Reyes", "audit logs": "Mei Tanaka"}
    for number, (feature, author) in enumerate(people.items()):
        files = {"README.md": f"# Proposal {number}\n\nThis adds {feature}. The community asked for it.\n"}
        files |= {"meta.yaml": f"status: accepted\nauthors:\n  - {author}\n", "a.py": "a = 1", "b.py": "b = 2"}
        write(workspace / f"docs/{number}", files)
    strut.index("docs")
    rows = strut.tool("retrieve", {"question": "Who wrote the proposal that added dark mode?", "tokens": 60})["rows"]
    assert [row["document"] for row in rows[:2]] == ["1/README.md", "1/meta.yaml"]
