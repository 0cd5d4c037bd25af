"""Which folder is the workspace, and what in it a run can never change."""

from pathlib import Path

import pytest

from strut import Strut, StrutError
from strut.base.folders import broad_kind, find_workspace
from tests.support.files import tree, write


@pytest.fixture
def home(tmp_path, monkeypatch, workspace):
    """It is the current folder, and has Strut's own folders in it."""
    folder = write(tmp_path / "home", {"notes/a.md": "The cache holds 500 entries.", "project/a": "1"})
    monkeypatch.setenv("HOME", str(folder))
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.delenv(f"XDG_{name}_HOME")
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize("marker", [".strut", ".git"])
@pytest.mark.parametrize("above", [".", "..", "Documents", "Downloads"])
def test_a_broad_folder_is_never_inherited_from_above(above, marker, home, monkeypatch):
    (home / above / marker).mkdir(parents=True)
    (here := home / above / "thesis/part").mkdir(parents=True)
    monkeypatch.chdir(here)
    assert find_workspace(None) == here.resolve()
    (here.parent / marker).mkdir()
    assert find_workspace(None) == here.parent.resolve()


def test_the_systems_folders_are_broad_and_projects_are_not(home):
    broad = ["/", "/tmp", "/etc", "/home", "/home/other", "/Users/a", "/Volumes/Disk", "/mnt/c/Users/a"]
    projects = ["/app", "/srv/shop", "/tmp/try", "/home/other/code", home / "code", home / "Documents/thesis"]
    assert [each for each in (*broad, *projects) if broad_kind(Path(each))] == broad


@pytest.mark.parametrize("words", [("index",), ("ask", "--model", "none", "What does the cache hold?")])
def test_indexing_all_of_home_takes_approval_once_and_a_folder_in_it_takes_none(words, home, cli):
    assert "is your home folder" in cli(*words, ".").error
    assert not (home / ".strut").exists()
    assert [cli(*words, *more).status for more in (["notes"], [".", "--yes"], ["."])] == [0, 0, 0]


@pytest.mark.parametrize(
    "words",
    [
        ("exec", "touch made"),
        ("do", "Go"),
        ("tool", "write_file", "--args", '{"path": "made", "content": ""}'),
        ("tool", "delegate", "--args", '{"task": "Go"}'),
    ],
)
def test_acting_in_home_takes_approval_and_a_run_says_where_it_works(words, home, agents, cli, monkeypatch):
    agents.script = lambda request: "Done."
    assert f"The workspace, {home}, is your home folder" in cli(*words).error
    assert ((home / "made").exists(), agents.requests) == (False, [])
    monkeypatch.chdir(home / "project")
    result = cli(*words)
    assert (result.status, f"Working in {home / 'project'}\n" in result.err) == (0, True)


def test_what_changes_no_file_needs_no_approval_in_home(home, cli):
    assert [cli(*words).status for words in (("trade", "halt"), ("tool", "list_files", "--model", "none"))] == [0, 0]


def test_no_run_reads_or_changes_struts_own_settings_trust_or_caches(backend, home):
    write(home, {"dotfiles/config/strut/config.toml": "# mine", "linked.toml": "# mine"})
    (home / ".config").symlink_to("dotfiles/config")
    (home / ".strut").mkdir()
    (home / ".strut/config.toml").symlink_to("../linked.toml")
    names = [".config/strut/config.toml", ".config/strut/trust.json", "linked.toml", ".local/share/strut/docsets"]
    with Strut(home, model="none", approve=lambda approval: True) as strut:
        strut.exec("true")
        before = tree(home / "dotfiles")
        writes = f"for name in {' '.join(names)}; do cat $name; mkdir -p $(dirname $name); echo x > $name; done"
        output = strut.exec(f"ls -R .cache/strut; {writes}; rm .config; {writes}")["output"]
        for name in names:
            with pytest.raises(StrutError, match="Strut's own"):
                strut.tool("write_file", {"path": name, "content": "x"})
    assert ("# mine" in output, "owner" in output) == (False, False)
    assert (tree(home / "dotfiles"), (home / ".config").is_symlink()) == (before, True)
    assert ((home / "linked.toml").read_text(), (home / ".local/share/strut").exists()) == ("# mine", False)


@pytest.mark.parametrize("folder", [".config/strut", "project/.strut"])
def test_struts_own_folder_is_no_place_to_act_even_with_approval(folder, home, cli):
    (home / folder).mkdir(parents=True)
    assert "Strut's own files" in cli("exec", "--workspace", folder, "--yes", "touch config.toml").error
