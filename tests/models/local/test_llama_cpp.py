"""The real llama.cpp, with the smallest real model. It tests the plumbing: that model says yes to nearly anything."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from strut.base.config.settings import Settings
from strut.base.errors import ContextOverflow
from strut.base.progress import ignore
from strut.models.llm.json_schemas import object_schema
from strut.models.llm.messages import Request
from strut.models.llm.providers import connect
from strut.models.llm.reply_parsing import parse_json
from tests.conftest import MODELS
from tests.support.http import unserved_url
from tests.support.processes import children, is_running, wait_until

pytestmark = pytest.mark.slow
SPEC = "embedded:smollm2-135m"


def test_the_converted_model_talks_sense_keeps_to_a_schema_and_reports_overflow():
    schema = object_schema(colour={"enum": ["red", "green"]})

    async def converse():
        provider = connect(SPEC, Settings(models_dir=MODELS))
        await provider.start(ignore)
        try:
            free = await provider.complete(
                Request.of("Be brief.", "What is the capital of France?", max_tokens=20), ignore
            )
            bound = await provider.complete(Request.of("Be brief.", "Hello", max_tokens=40, json_schema=schema), ignore)
            with pytest.raises(ContextOverflow):
                await provider.complete(Request.of("Be brief.", "word " * 20_000, max_tokens=1), ignore)
            asked = Request.of("Answer yes or no.", "Is snow white?", max_tokens=1, labels=("yes", "no"))
            return free, bound, await provider.complete(asked, ignore), await provider.engine_description()
        finally:
            await provider.close()

    free, bound, judged, engine = asyncio.run(converse())
    assert "Paris" in free.text
    assert parse_json(bound.text, schema)["colour"] in {"red", "green"}
    assert (free.usage.input_tokens > 10, free.usage.output_tokens > 1, bound.cached_tokens[0] > 0) == (True,) * 3
    assert 0 < judged.odds["yes"] < 1
    assert engine.startswith("llama.cpp on ")


def test_a_question_is_answered_with_cloud_keys_set_and_no_network(cli, notes, server, monkeypatch):
    cli("ask", "How many entries?", notes, "--model", SPEC, "--max-calls", 1)
    for name in ("HF_ENDPOINT", "HTTPS_PROXY", "HTTP_PROXY"):
        monkeypatch.setenv(name, unserved_url())
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    answer = cli("ask", "How many entries does the cache hold?", "--model", SPEC, "--json").json
    assert answer["status"] == "completed"
    assert answer["usage"]["model_calls"] > 0
    assert server.requests == []


def test_a_damaged_model_file_is_one_line(cli, notes, tmp_path):
    (tmp_path / "bad.gguf").write_bytes(b"GGUF" + bytes(100))
    result = cli("ask", "How many entries does the cache hold?", notes, "--model", f"embedded:{tmp_path}/bad.gguf")
    assert result.status == 1
    assert "could not load" in result.error


def test_the_model_process_that_is_not_kept_warm_ends_with_a_killed_strut(notes):
    command = [sys.executable, "-m", "strut", "ask", "How large is the cache?", notes, "--model", SPEC]
    with subprocess.Popen(command) as process:
        (child,) = wait_until(lambda: children(process.pid, "models.local.server"), seconds=300)
        os.kill(process.pid, signal.SIGKILL)
    assert wait_until(lambda: not is_running(child))


def test_a_long_system_message_is_read_once_and_a_damaged_copy_does_no_harm(tmp_path):
    file = connect(SPEC, Settings(models_dir=MODELS)).fetch(ignore)
    request = Request.of("Be brief. " * 80, "What is the capital of France?", max_tokens=20)

    async def reply():
        provider = connect(f"embedded:{file}", Settings(models_dir=tmp_path, keep_warm_seconds=0))
        await provider.start(ignore)
        try:
            return (await provider.complete(request, ignore)).text
        finally:
            await provider.close()

    first = asyncio.run(reply())
    (kept,) = (tmp_path / "openings").iterdir()
    written = kept.stat()
    assert (asyncio.run(reply()), kept.stat().st_ino) == (first, written.st_ino)
    kept.write_bytes(kept.read_bytes()[:5000])
    assert (asyncio.run(reply()), [each.stat().st_size for each in kept.parent.iterdir()]) == (first, [written.st_size])


def test_a_cancelled_prompt_is_dropped_and_a_killed_model_answers_after_a_restart():
    question = Request.of("Be brief.", "What is the capital of France?", max_tokens=20)

    async def converse():
        provider = connect(SPEC, Settings(models_dir=MODELS))
        try:
            await provider.start(ignore)
            long = Request.of("Be brief.", "word " * 8000, max_tokens=1)
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.2):
                    await provider.complete(long, ignore)
            shown = []
            first = await provider.complete(question, shown.append)
            os.kill(*children(os.getpid(), "models.local.server"), signal.SIGKILL)
            return shown, first.text, (await provider.complete(question, ignore)).text
        finally:
            await provider.close()

    shown, first, second = asyncio.run(converse())
    assert len(shown) > 3
    assert shown[-1] == first == second


def test_resident_keeps_the_model_from_one_strut_to_the_next_with_warmth_off(workspace):
    script = f"""if True:
        import os, strut
        from tests.support.processes import children
        for word in ("one", "two"):
            with strut.Strut(model="{SPEC}", resident=True) as opened:
                opened.tool("filter", {{"items": [word], "criterion": "is a number"}})
            print(*children(os.getpid(), "models.local.server"))
    """
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    first, second = subprocess.check_output([sys.executable, "-c", script], env=environment).split()
    assert first == second
    assert wait_until(lambda: not is_running(int(first)))
