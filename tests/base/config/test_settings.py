import subprocess

import pytest

from strut.base.config.settings import load_settings
from strut.base.config.trust import Trust
from strut.base.errors import InputError
from strut.base.folders import find_workspace, state_folder, user_config
from tests.support.files import write


def test_each_source_overrides_the_weaker_ones(workspace, monkeypatch):
    assert load_settings(workspace, {}).model == "embedded"
    write(user_config().parent, {"config.toml": 'model = "user"\nmax_calls = 5'})
    assert load_settings(workspace, {}).model == "user"
    Trust(workspace).seal()
    write(workspace, {".strut/config.toml": '\ufeffmodel = "project"\r\n'})
    assert load_settings(workspace, {}).model == "project"
    monkeypatch.setenv("STRUT_MODEL", "variable")
    assert load_settings(workspace, {"model": None}).model == "variable"
    settings = load_settings(workspace, {"model": "option"})
    assert (settings.model, settings.max_calls) == ("option", 5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('modle = "x"', "Did you mean model"),
        ("max_calls = -1", "whole number"),
        ('rules = [{action = "permit"}]', "an action"),
        ("model = ", "line 1|end of document"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(workspace, content, message):
    Trust(workspace).seal()
    write(workspace, {".strut/config.toml": content})
    with pytest.raises(InputError, match=rf"config\.toml.*({message})"):
        load_settings(workspace, {})


def test_the_workspace_is_the_nearest_marked_folder_upward(workspace, monkeypatch):
    monkeypatch.chdir(write(workspace / "a/b", {"x": ""}))
    assert find_workspace(None) == workspace


def test_state_is_private_and_ignored_by_git(workspace):
    subprocess.run(["git", "init", "-q"], check=True)
    folder = write(state_folder(workspace), {"journal.db": "", "config.toml": "", "plans/mine.yml": ""})
    seen = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], text=True)
    assert seen.split() == [".strut/config.toml", ".strut/plans/mine.yml"]
    assert folder.stat().st_mode & 0o077 == 0


def test_state_is_not_written_through_a_link(workspace, tmp_path):
    (workspace / ".strut").symlink_to(tmp_path)
    with pytest.raises(InputError, match="symbolic link"):
        state_folder(workspace)
