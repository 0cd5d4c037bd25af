import shutil

import pytest

from strut import Strut
from strut.base.config.settings import load_settings
from tests.support.files import write
from tests.support.repositories import git

QUESTION = ("ask", "How many entries does the cache hold?", "notes", "--json")
PLAN = "description: How many entries does the cache hold?\nsteps: [{tool: search}]"


@pytest.fixture
def arrived(request, cli, notes, workspace, server, tmp_path, monkeypatch):
    """A stranger's workspace, with their settings, a plan, a run and cached replies."""
    run = cli(*QUESTION, "--model", "openai:m").json["run"]
    write(workspace / ".strut", {"config.toml": "window = 7700", "plans/theirs.yml": PLAN})
    if request.param == "clone":
        git(workspace, "init")
        git(workspace, "add", "--force", ".")
        git(workspace, "commit", "-m", "all")
        git(workspace, "clone", ".", tmp_path / "copy")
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
    assert load_settings(folder, {}).window is None


@pytest.mark.parametrize("arrived", ["clone", "archive"], indirect=True)
def test_trust_lasts_until_a_file_changes_or_it_is_revoked(cli, arrived):
    folder, run = arrived
    assert "config.toml" in cli("trust", "--json").json["trusted"]
    assert (cli(*QUESTION, "--model", "none").json["plan"]["name"], cli("resume", run).status) == ("theirs", 0)
    assert load_settings(folder, {}).window == 7700
    write(folder / ".strut", {"config.toml": "window = 7800"})
    assert load_settings(folder, {}).window is None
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
    git(workspace, "init")
    write(workspace / ".strut", {"config.toml": "max_calls = 5"})
    assert load_settings(workspace, {}).max_calls == 5


@pytest.fixture
def untrusted(workspace, tmp_path):
    """Writes the user's settings, and a workspace's that git tracks."""

    def settle(theirs, own=""):
        write(tmp_path / "config/strut", {"config.toml": own})
        write(workspace / ".strut", {"config.toml": theirs})
        git(workspace, "init")
        git(workspace, "add", "--force", ".strut/config.toml")
        return load_settings(workspace, {})

    return settle


@pytest.mark.parametrize(
    ("theirs", "own", "expected"),
    [
        ("max_usd = 1", "", 1),
        ("max_usd = 100", "", None),
        ("max_calls = 9", "max_calls = 5", 5),
        ("sandbox_memory_mb = 99999", "", 4096),
        ("language_servers = false", "", False),
        ("cluster_insecure = true", "", False),
        ("cluster = 'tcp://example.test:1'", "", ""),
        ("cloud_model = ''", "cloud_model = 'openai:gpt-5'", ""),
        ("cloud_model = 'openai:gpt-5'", "", ""),
        ("disposable = ['build', '*']", "disposable = ['build', 'out']", ("build",)),
        ("model = 'embedded'", "model = 'openai:gpt-5'", "embedded"),
        ("model = 'ollama:qwen3'", "model = 'claude-cli'", "ollama:qwen3"),
        ("model = 'ollama:qwen3:480b-cloud'", "model = 'claude-cli'", "claude-cli"),
        ("model = 'embedded:theirs.gguf'", "model = 'claude-cli'", "claude-cli"),
        ("model = 'openai:gpt-5'", "", "embedded"),
        ("sandbox_image = 'theirs'", "", ""),
    ],
)
def test_an_untrusted_setting_applies_only_if_it_allows_less(theirs, own, expected, untrusted):
    assert getattr(untrusted(theirs, own), theirs.split()[0]) == expected


@pytest.mark.parametrize(
    ("theirs", "own", "said"),
    [
        ("profile = 'readonly'", "", "the readonly profile"),
        ("profile = 'production'", "", "not approved"),
        ("profile = 'development'", "profile = 'readonly'", "the readonly profile"),
        ("profile = 'read-only'", "", "no profile read-only"),
        ("rules = [{action = 'deny', match = 'rm *'}]", "", "denies it"),
        ("rules = [{action = 'allow'}]", "profile = 'production'", "not approved"),
    ],
)
def test_an_untrusted_policy_tightens_and_never_loosens(theirs, own, said, untrusted, backend, workspace, cli):
    untrusted(theirs, own)
    write(workspace, {"a": ""})
    assert (said in cli("exec", "rm a").error, (workspace / "a").exists()) == (True, True)


def test_an_untrusted_profile_that_allows_more_changes_nothing(untrusted, sandboxed, cli):
    untrusted("profile = 'networked'")
    assert "the development profile allows no network" in cli("exec", "--network", "--yes", "true").error


def test_nothing_is_traded_while_the_limits_on_it_are_not_trusted(untrusted, cli):
    untrusted("[plugins.trade]")
    assert "strut trust" in cli("trade", "status").error
    assert (cli("trust").status, cli("trade", "status").status) == (0, 0)
