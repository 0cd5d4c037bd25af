import os
import random
import shutil
import subprocess

import pytest

from strut.base import git as safe_git
from strut.base import ignores
from strut.base.git import GitError
from strut.index.corpora import Corpus
from strut.index.ingest.walk import CorpusFile, walk
from strut.workspace import WorkspaceScan
from tests.support.files import write
from tests.support.repositories import git


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)


def repository(folder, files, tracked=()):
    git(write(folder, files), "init", "-q")
    if tracked:
        git(folder, "--literal-pathspecs", "add", "--force", "--", *tracked)
        git(folder, "commit", "-qm", "first")
    return folder


def texts(*names):
    return dict.fromkeys(names, "Some text.")


def listed(folder):
    """What would be indexed, which must be what the agent's tools see."""
    indexed = sorted(entry.name for entry in walk(Corpus("c", folder)) if isinstance(entry, CorpusFile))
    assert indexed == sorted(name for name in WorkspaceScan.of(folder).files if name.endswith((".md", ".txt")))
    return indexed


def skipped(folder):
    return {entry.path: entry.reason for entry in walk(Corpus("c", folder)) if not isinstance(entry, CorpusFile)}


@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("*\n!*/\n!*.md\n", ["a.md", "data/deep/c.md", "data/keep.md"]),
        ("data/**\n!data/keep.md\n", ["a.md", "a.txt", "data/keep.md"]),
        ("data/\n!data/keep.md\n", ["a.md", "a.txt"]),
        ("/*\n!/data\n/data/*\n!/data/deep/\n", ["data/deep/c.md"]),
        ("\ufeff*.txt\r\n!\r\n[z-a]\r\ndeep/ \r\n", ["a.md", "data/keep.md"]),
    ],
)
def test_negations_work_as_in_git(rules, expected, is_repository, tmp_path):
    files = texts("a.md", "a.txt", "data/keep.md", "data/b.txt", "data/deep/c.md") | {".gitignore": rules}
    assert listed((repository if is_repository else write)(tmp_path / "p", files)) == expected


def test_tracked_files_are_read_and_every_source_of_rules_is_named(tmp_path):
    files = texts("a.md", "mine.md", "global.md", "x.txt", "kept.txt", "out/kept.md", "out/b.md", "tmp/c.md")
    folder = repository(tmp_path / "p", files | {".gitignore": "*.txt\nout/\ntmp"}, ["kept.txt", "out/kept.md"])
    write(tmp_path, {"p/.git/info/exclude": "mine.md", "config/git/ignore": "global.md"})
    assert listed(folder) == ["a.md", "kept.txt", "out/kept.md"]
    assert skipped(folder) == {
        "mine.md": "ignored by .git/info/exclude",
        "global.md": "ignored by git's global excludes file",
        **dict.fromkeys(["x.txt", "out/b.md", "tmp"], "ignored by .gitignore"),
    }


def test_a_file_that_becomes_excluded_leaves_the_index_and_the_agents_tools(strut, workspace):
    repository(workspace, {"a.md": "The salary is public.", "private.md": "The salary is private."})
    strut.index(".")
    write(workspace, {".git/info/exclude": "private.md"})
    assert strut.index(".")[0].removed == 1
    assert [hit.text for hit in strut.search("salary")] == ["The salary is public."]
    for output in (strut.tool("grep", {"pattern": "salary"}), strut.tool("list_files", {})):
        assert ("a.md" in str(output), "private" in str(output)) == (True, False)


def test_each_repository_under_a_folder_has_its_own_rules(tmp_path):
    library = repository(tmp_path / "library", texts("l.txt") | {".gitignore": "no.md"}, ["l.txt", ".gitignore"])
    one = repository(tmp_path / "all/one", texts("a.md", "a.txt") | {".gitignore": "*.txt\nsub\nclone"}, ["a.md"])
    git(one, "submodule", "add", "--force", str(library), "sub")
    git(one, "worktree", "add", "../tree")
    repository(one / "nested", texts("n.txt", "no.md") | {".gitignore": "no.md"})
    repository(one / "clone", texts("c.md"), ["c.md"])
    write(one, texts("sub/no.md", "../tree/mine.md", "../loose.md") | {".git/info/exclude": "mine.md"})
    assert listed(one.parent) == ["loose.md", "one/a.md", "one/nested/n.txt", "one/sub/l.txt", "tree/a.md"]


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_named_folder_is_read_if_all_of_it_is_ignored(is_repository, workspace):
    files = texts(
        "docs/a.md", "docs/draft.md", "out/deep/b.md", "all/c.md", "some/keep.md", "some/d.md", "only/draft.md"
    )
    files[".gitignore"] = "draft*\nout/\nall/**\nsome/*\n!some/keep.md"
    (repository if is_repository else write)(workspace, files)
    folders = ("docs", "out", "out/deep", "all", "some", "only")
    assert [listed(workspace / name) for name in folders] == [
        ["a.md"],
        ["deep/b.md"],
        ["b.md"],
        ["c.md"],
        ["keep.md"],
        [],
    ]


def test_odd_names_stay_names(tmp_path):
    names = [":(top)a.md", ":!b.md", "-c.md", "new\nline.md", 'q"\\.md', "é 🐘.md", "*.md", "[x]/y.md", " s.md"]
    files = texts(*names, *(name.replace(".md", ".txt") for name in names)) | {".gitignore": "*.txt"}
    assert listed(repository(tmp_path / "p", files, ["*.txt"])) == sorted([*names, "*.txt"])


def test_deleted_files_and_folders_have_answers_too(tmp_path):
    files = texts("kept.log", "out/kept.md", "data/a.md") | {".gitignore": "*.log\nout/\nbuild/\ndata/*\n!data/a.md"}
    folder = repository(tmp_path / "p", files, ["kept.log", "out/kept.md"])
    (folder / "kept.log").unlink()
    (folder / "link").symlink_to("data")
    survey = WorkspaceScan.of(folder)
    ignored = ["gone.log", "build/", "build/deep/x", "out/x", "data/x", "a/__pycache__/x"]
    others = ["", "kept.log", "gone.md", "out/", "data/", "link/x", "gone/", "gone/x"]
    assert [name for name in ignored + others if survey.ignores(name)] == ignored


def test_no_program_that_a_repository_names_is_run(tmp_path, monkeypatch):
    program = write(tmp_path, {"spy": f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n"}) / "spy"
    program.chmod(0o755)
    folder = repository(tmp_path / "p", texts("a.md", "b.txt") | {".gitignore": "*.txt\ngit"}, [".gitignore"])
    shutil.copy(program, folder / "git")
    # Git fetches the rules of a sparse, partial clone when it first needs them.
    write(folder, texts("sub/c.md"))
    git(folder, "update-index", "--add", "--cacheinfo", f"100644,{'1' * 40},sub/.gitignore")
    git(folder, "update-index", "--skip-worktree", "sub/.gitignore")
    settings = {"core.fsmonitor": program, "core.pager": program, "remote.origin.uploadpack": program}
    settings |= {"remote.origin.url": tmp_path, "remote.origin.promisor": "true", "protocol.file.allow": "always"}
    for name, value in settings.items():
        git(folder, "config", name, str(value))
    with monkeypatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PATH", f".:{os.environ['PATH']}")
        patch.setattr(ignores, "QUESTIONS_BEFORE_LISTING", 1)
        assert listed(folder) == ["a.md", "sub/c.md"]
    assert not (tmp_path / "ran").exists()
    subprocess.run(["git", "-c", "core.fsmonitor=", "status"], cwd=folder, capture_output=True, check=False)
    assert (tmp_path / "ran").exists()


def test_inherited_variables_and_settings_that_point_elsewhere_do_not_mislead(tmp_path, monkeypatch):
    other = repository(tmp_path / "other", texts("b.md") | {"rules": "a.md"}, ["b.md"])
    folder = repository(tmp_path / "p", texts("a.md", "b.md") | {".gitignore": "b.md"})
    git(folder, "config", "core.worktree", str(other))
    variables = {"DIR": other / ".git", "WORK_TREE": other, "INDEX_FILE": other / ".git/index", "ICASE_PATHSPECS": 1}
    variables |= {"CONFIG_COUNT": 1, "CONFIG_KEY_0": "core.excludesFile", "CONFIG_VALUE_0": other / "rules"}
    for name, value in variables.items():
        monkeypatch.setenv(f"GIT_{name}", str(value))
    assert listed(folder) == ["a.md"]


def test_another_owners_repository_is_read(tmp_path, monkeypatch):
    folder = repository(tmp_path / "p", texts("a.md", "b.md") | {".gitignore": "*.md"}, ["a.md"])
    monkeypatch.setitem(safe_git._FIXED, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert listed(folder) == ["a.md"]


@pytest.mark.parametrize(("file", "cause"), [("index", "index file"), ("config", "bad config")])
def test_nothing_is_read_from_a_repository_that_git_cannot_read(file, cause, strut, workspace):
    folder = repository(workspace / "p", texts("a.md", "b.md") | {".gitignore": "b.md"}, ["a.md"])
    strut.index(folder)
    write(workspace, {f"p/.git/{file}": "[broken", "c.md": "Other text."})
    with pytest.raises(GitError, match=cause):
        strut.index(folder)
    with pytest.raises(GitError, match=cause):
        _ = WorkspaceScan.of(folder).files
    assert len(strut.search("text")) == 1
    assert (listed(workspace), WorkspaceScan.of(folder).ignores("b.md")) == (["c.md"], False)
    assert cause in skipped(workspace)["p"]


def test_git_that_never_answers_is_stopped_once(tmp_path, monkeypatch):
    folder = repository(tmp_path / "p", texts("a.md"))
    os.mkfifo(folder / ".gitignore")
    monkeypatch.setattr(safe_git, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(GitError, match="no answer"):
        skipped(folder)
    survey = WorkspaceScan.of(folder)
    assert not survey.ignores("a.md")
    monkeypatch.setattr(safe_git, "start_git", None)
    assert not survey.ignores("b.md")


def test_without_git_the_repositorys_own_rules_apply_and_the_report_says_so(tmp_path, monkeypatch):
    folder = repository(tmp_path / "p", texts("a.md", "b.md", "c.md") | {".gitignore": "b.md"})
    write(folder, {".git/info/exclude": "c.md"})
    monkeypatch.setenv("PATH", str(tmp_path))
    assert listed(folder) == ["a.md"]
    assert "git is not installed" in skipped(folder)[".git"]


FOLDERS = ["a", "b", "a b", "é"]
FILES = ["a.md", "b.md", "a.txt", "#c.md", "!d.txt"]
PARTS = [*FOLDERS, *FILES, "*", "*", "**", "*.md", "*.txt", "a*", "?.md", "[ab]", "[!a].md", "\\#c.md", "\\!d.txt"]


def some_rules(rng):
    def rule():
        path = "/".join(rng.choices(PARTS, k=rng.choice([1, 1, 2, 3])))
        return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + path + rng.choice(["", "", "", "/", " "])

    return "".join(f"{rule()}\n" for _ in range(rng.randint(1, 6)))


def gits_list(folder):
    names = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").decode().split("\0")
    return sorted(name for name in names if name.endswith((".md", ".txt")))


@pytest.mark.parametrize("seed", range(40))
def test_the_files_are_those_that_git_lists(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(ignores, "QUESTIONS_BEFORE_LISTING", rng.choice([0, 10, 1000]))
    folders = ["", *("".join(f"{name}/" for name in rng.choices(FOLDERS, k=rng.randint(1, 3))) for _ in range(8))]
    files = texts(*(folder + name for folder in folders for name in rng.sample(FILES, 3)))
    root = write(tmp_path / "p", files | {f"{name}.gitignore": some_rules(rng) for name in folders[:3]})
    outside = listed(root)
    git(root, "init", "-q")
    assert outside == gits_list(root)
    write(tmp_path, {"p/.git/info/exclude": some_rules(rng), "config/git/ignore": some_rules(rng)})
    git(root, "--literal-pathspecs", "add", "--force", *rng.sample(sorted(files), 4))
    expected = gits_list(root)
    assert listed(root) == expected
    for name in files:
        (root / name).unlink()
    survey = WorkspaceScan.of(root)
    assert sorted(name for name in files if not survey.ignores(name)) == expected
