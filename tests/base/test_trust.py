import shutil
import subprocess

import pytest

from strut import Strut
from strut.base.settings import load_settings
from tests.support.files import write

QUESTION = ("ask", "How many entries does the cache hold?", "notes", "--json")
PLAN = "description: How many entries does the cache hold?\nsteps: [{tool: search}]"


def git(*arguments):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.test", *arguments], check=True, capture_output=True
    )


@pytest.fixture
def arrived(request, cli, notes, workspace, server, tmp_path, monkeypatch):
    """A stranger's workspace, with their settings, a plan, a run and cached replies."""
    run = cli(*QUESTION, "--model", "openai:m").json["run"]
    write(workspace / ".strut", {"config.toml": "max_calls = 77", "plans/theirs.yml": PLAN})
    if request.param == "clone":
        git("init")
        git("add", "--force", ".")
        git("commit", "-m", "all")
        git("clone", ".", tmp_path / "copy")
    else:
        shutil.copytree(workspace, tmp_path / "copy")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another user"))
    monkeypatch.chdir(tmp_path / "copy")
    return tmp_path / "copy", run


@pytest.mark.parametrize("arrived", ["clone", "archive"], indirect=True)
def test_nothing_that_came_from_elsewhere_is_obeyed(cli, arrived):
    folder, run = arrived
    result = cli(*QUESTION, "--model", "openai:m")
    assert (result.json["plan"]["name"], result.json["usage"]["model_calls"] > 0) == ("lookup", True)
    assert "strut trust" in result.err
    assert "no run" in cli("resume", run).error
    assert load_settings(folder, {}).max_calls is None


@pytest.mark.parametrize("arrived", ["clone", "archive"], indirect=True)
def test_trust_lasts_until_a_file_changes_or_it_is_revoked(cli, arrived):
    folder, run = arrived
    assert "config.toml" in cli("trust", "--json").json["trusted"]
    assert (cli(*QUESTION, "--model", "none").json["plan"]["name"], cli("resume", run).status) == ("theirs", 0)
    assert load_settings(folder, {}).max_calls == 77
    write(folder / ".strut", {"config.toml": "max_calls = 78"})
    assert load_settings(folder, {}).max_calls is None
    cli("trust", "--revoke")
    assert cli(*QUESTION, "--model", "none").json["plan"]["name"] == "lookup"


def test_ones_own_workspace_needs_no_trust_even_when_it_is_copied(strut, notes, workspace, tmp_path):
    strut.index(notes)
    strut.close()
    write(workspace / ".strut", {"config.toml": "max_calls = 5"})
    with Strut(shutil.copytree(workspace, tmp_path / "copy")) as copied:
        assert copied.search("cache")
        assert load_settings(copied.workspace, {}).max_calls == 5


def test_a_link_in_the_state_folder_is_not_written_through(cli, workspace, notes, tmp_path):
    (workspace / ".strut").mkdir()
    (workspace / ".strut/index.lock").symlink_to(tmp_path / "victim")
    assert "symbolic link" in cli("index", notes).error
    assert not (tmp_path / "victim").exists()


def test_settings_that_one_writes_in_a_repository_count_at_once(workspace):
    git("init")
    write(workspace / ".strut", {"config.toml": "max_calls = 5"})
    assert load_settings(workspace, {}).max_calls == 5
