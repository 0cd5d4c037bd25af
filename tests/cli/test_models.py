import os
import pty
import subprocess
import sys

import pytest

from strut.base.folders import user_config
from strut.models.encoders.built_in import EMBEDDERS
from tests.conftest import MODELS
from tests.support.files import write
from tests.support.model_server import Fault
from tests.support.stand_ins import Say

HEALTHY = [
    Say('{"ready": true}'),
    Say('{"answer": "yes"}'),
    Say(calls=[("read_file", '{"path": "code.txt"}')]),
    Say("It is 4817."),
]


def by_name(result):
    return {check["name"]: check for check in result.json["checks"]}


def test_the_list_has_the_models_in_use_and_those_at_hand(cli, stand_in, monkeypatch, tmp_path):
    stand_in("ollama").models += [{"name": "big:cloud"}, {"name": "nomic-embed-text"}]
    monkeypatch.setenv("STRUT_MODELS_DIR", str(tmp_path))
    monkeypatch.setenv("STRUT_MODEL", "ollama:m")
    monkeypatch.setenv("STRUT_CLOUD_MODEL", "anthropic:claude-x")
    models = {
        each["spec"]: (each["role"], each["tier"], each["ready"])
        for each in cli("models", "list", "--json").json["models"]
    }
    assert models["ollama:m:latest"] == ("main", "local", True)
    assert models["anthropic:claude-x"] == ("cloud", "cloud", False)
    assert models["ollama:big:cloud"] == (None, "cloud", True)
    assert models["embedded:smollm3-3b"] == (None, "local", False)
    assert "ollama:nomic-embed-text" not in models
    assert "needs ANTHROPIC_API_KEY" in cli("models", "list").out


def test_pull_fetches_what_can_be_fetched(cli, stand_in):
    served = stand_in("ollama")
    assert cli("models", "pull", "ollama:new", "--json").json == {"model": "ollama:new"}
    assert served.models[-1]["name"] == "new"
    assert "can't fetch" in cli("models", "pull", stand_in("openai").spec).error


def test_use_changes_one_setting_and_says_when_a_stronger_one_hides_it(cli, workspace):
    write(user_config().parent, {"config.toml": '# mine\r\nmax_calls = 5\r\n[prices]\r\n"openai:m" = [1, 2]\r\n'})
    assert cli("models", "use", "gpt").status == 2
    assert cli("models", "use", "smollm2-135m").err == ""
    assert user_config().read_text().startswith('# mine\nmax_calls = 5\nmodel = "embedded:smollm2-135m"\n')
    cli("models", "use", "none", "--project")
    assert ".strut/config.toml overrides it with none" in cli("models", "use", "ollama:m").err


def test_doctor_tries_each_component_and_leaves_nothing_behind(cli, stand_in, workspace):
    stand_in("ollama").replies = HEALTHY
    result = cli("doctor", "--model", "ollama:m", "--json")
    assert (result.status, {check["status"] for check in result.json["checks"]}) == (0, {"ok"})
    assert "local, window of 32,768" in by_name(result)["main model"]["detail"]
    assert "native tool calls" in by_name(result)["tool calls of the main model"]["detail"]
    assert not (workspace / ".strut").exists()


@pytest.mark.parametrize(
    ("replies", "status", "detail"),
    [
        ([*HEALTHY[:2], Say("I have no tools.")], "warning", "did not call the tool"),
        ([*HEALTHY[:3], Say("It is 12.")], "warning", "did not answer with its result"),
        ([*HEALTHY[:3], Fault(400, "The second turn is refused")], "failed", "second turn"),
    ],
)
def test_doctor_finds_a_model_that_fails_in_a_tool_loop(cli, stand_in, replies, status, detail):
    stand_in("openai").replies = replies
    checks = by_name(cli("doctor", "--model", "openai:m", "--json"))
    tools = checks["tool calls of the main model"]
    assert (checks["main model"]["status"], tools["status"], detail in tools["detail"]) == ("ok", status, True)


def test_the_list_shows_a_profile_and_the_settings_override_it(cli, stand_in, monkeypatch):
    def listed():
        (main,) = [each for each in cli("models", "list", "--json").json["models"] if each["role"]]
        return main["tier"], main["profile"]["size"], main["profile"]["window"], main["profile"]["reply_tokens"]

    monkeypatch.setenv("STRUT_MODEL", stand_in("openai").spec)
    assert listed() == ("local", "small", None, 4000)
    write(user_config().parent, {"config.toml": '[models."openai:m"]\nsize = "large"\nwindow = 20000\ntier = "cloud"'})
    assert listed() == ("cloud", "large", 20_000, 10_000)
    assert "openai:m counts as large, with a window of 20,000 tokens" in cli("models", "list").out
    write(user_config().parent, {"config.toml": '[models."openai:m"]\nsize = "huge"'})
    assert "gives openai:m a value that must be small or large" in cli("models", "list").error


def test_doctor_says_how_to_mend_each_fault(cli, notes, workspace, monkeypatch, tmp_path):
    cli("index", notes)
    (workspace / ".strut/journal.db").write_text("not a database" * 100)
    monkeypatch.setenv("STRUT_MODELS_DIR", str(tmp_path / "empty"))
    monkeypatch.setenv("STRUT_SPARE_MODELS", "ollama:m")
    monkeypatch.setenv("STRUT_CLOUD_MODEL", "claude-cli")
    result = cli("doctor", "--json")
    assert (result.status, result.json["ok"]) == (1, False)
    for name, status, advice in [
        ("workspace", "failed", "Restore it"),
        ("embedding model", "warning", "strut models pull"),
        ("main model", "warning", "strut models pull embedded:smollm3-3b"),
        ("spare model ollama:m", "failed", "ollama serve"),
        ("cloud model", "failed", "Install Claude Code"),
    ]:
        assert (by_name(result)[name]["status"], advice in by_name(result)[name]["detail"]) == (status, True)
    assert not (tmp_path / "empty").exists()


@pytest.mark.parametrize("interactive", [True, False])
def test_before_the_first_download_a_person_is_offered_ollamas_local_models(notes, stand_in, tmp_path, interactive):
    served = stand_in("ollama")
    served.models.insert(0, {"name": "big:cloud"})
    served.replies = [Say('{"answer": "no"}')]
    (models := tmp_path / "models").mkdir()
    EMBEDDERS["english"].folder(models).symlink_to(EMBEDDERS["english"].folder(MODELS))
    ours, theirs = pty.openpty()
    os.write(ours, b"1\n")
    done = subprocess.run(
        [sys.executable, "-m", "strut", "ask", "How large is the cache?", notes, "--effort", "quick"],
        env=os.environ | {"STRUT_MODELS_DIR": str(models), "HF_HUB_OFFLINE": "1", "TERM": "dumb"},
        stdin=theirs if interactive else subprocess.DEVNULL,
        stderr=theirs,
        timeout=60,
    )
    os.close(ours)
    os.close(theirs)
    assert (done.returncode == 0, bool(served.seen)) == (interactive, interactive)
    assert not interactive or user_config().read_text() == 'model = "ollama:m:latest"\n'
