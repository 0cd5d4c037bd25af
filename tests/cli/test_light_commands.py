import os
import subprocess
import sys

import pytest

from strut.journal import event_log

HEAVY = {"numpy", "onnxruntime", "strut.operators", "strut.agent", "strut.answering", "strut.models.llm"}


@pytest.mark.parametrize("arguments", [["runs"], ["undo"], ["exec", "echo x > b.txt"]], ids=lambda words: words[0])
def test_runs_undo_and_exec_import_neither_numpy_nor_the_operators(strut, arguments):
    strut.tool("write_file", {"path": "a.txt", "content": "text\n"})
    script = f"import sys; from strut.cli.entry import run; assert run({arguments}) == 0; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    assert "strut.journal" in modules
    assert not HEAVY.intersection(modules)


def test_listing_the_latest_runs_unpacks_no_others(strut, cli, monkeypatch):
    for number in range(6):
        strut.tool("write_file", {"path": f"{number}.txt", "content": "text\n"})
    unpack, unpacked = event_log.unpack, []
    monkeypatch.setattr(event_log, "unpack", lambda *arguments: unpacked.append(arguments) or unpack(*arguments))
    assert "And 4 earlier." in cli("runs", "--limit", "2").out
    assert len(unpacked) == 2


def test_an_exec_that_was_not_approved_can_be_resumed_and_replayed(sandboxed, workspace, cli):
    assert "not approved" in cli("exec", "--profile", "production", "echo '$x' > a.txt").error
    run = cli("runs", "--json").json["runs"][0]["run"]
    assert cli("resume", run, "--yes", "--json").json["data"]["exit_status"] == 0
    assert (workspace / "a.txt").read_text() == "$x\n"
    replay = cli("replay", run, "--json").json
    assert (replay["plan"]["name"], replay["status"], replay["changes"]) == ("run_shell", "completed", ["a.txt"])


def test_a_question_for_the_embedded_model_imports_no_http_client_before_its_first_prompt(cli, notes, tmp_path):
    cli("index", notes)
    (tmp_path / "m.gguf").touch()
    script = """if True:
        import os, sys
        from strut.cli import main
        from strut.models.llm.providers.embedded import Embedded
        async def nothing(provider):
            pass
        Embedded.preload, Embedded.start = nothing, lambda *_: (print(*sys.modules, flush=True), os._exit(0))
        main()
    """
    ask = ["ask", "How large is the cache?", "--model", f"embedded:{tmp_path}/m.gguf"]
    modules = subprocess.check_output([sys.executable, "-c", script, *ask], text=True).split()
    assert "strut.models.local.client" in modules
    assert not {"httpx2", "jsonschema", "huggingface_hub", "xllamacpp", "llvmlite"}.intersection(modules)


def test_naming_a_hosted_model_does_not_import_its_library(server, workspace):
    script = "import sys; from strut.cli.entry import run; assert run(['models', 'list']) == 0; print(*sys.modules)"
    environment = os.environ | {"STRUT_MODEL": "openai:gpt-5"}
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert "openai:gpt-5 counts as large" in printed
    assert not {"pydantic_ai", "openai"}.intersection(printed.splitlines()[-1].split())
