"""A model that stays silent until it is released."""

import asyncio
import os
import signal
import threading
from contextlib import closing

import mcp
import pytest

from strut.journal import Journal
from tests.support.files import write
from tests.support.mcp_clients import calling, in_this_process, over_http, over_stdio, with_client
from tests.support.processes import children, wait_until
from tests.support.serving import Served

MODEL = "openai:small-3b"
ASKED = {"question": "How many entries does the cache hold?", "paths": ["notes"]}


@pytest.fixture
def released(server, notes):
    """Every request but the first waits for it."""
    event = threading.Event()
    server.relevant = "10 entries"
    server.script = lambda request: None if len(server.requests) == 1 or event.wait(60) else "late"
    yield event
    event.set()


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


def test_progress_flows_in_silence_and_a_call_outlives_a_timeout_and_a_killed_server(released, server, strut):
    said = []

    async def progress(number, total, message):
        said.append((number, message))

    async def talk():
        async with over_stdio(model=MODEL) as client:
            with pytest.raises(mcp.MCPError, match="timed out"):
                await client.call_tool("ask", ASKED, read_timeout_seconds=0.5)
            await until(lambda: len(server.requests) == 2)
            waiting = asyncio.create_task(client.call_tool("result", {}, progress_callback=progress))
            await until(lambda: len(said) >= 3)
            assert [number for number, _ in said[:3]] == [1, 2, 3]
            assert said[-1][1].startswith(f"Run {strut.runs()[0].run}: answer")
            assert (strut.runs()[0].status, len(server.requests)) == ("running", 2)
            os.kill(*children(os.getpid(), "strut mcp"), signal.SIGKILL)
            with pytest.raises(mcp.MCPError):
                await waiting
        released.set()
        async with over_stdio(model=MODEL) as client:
            return await calling(client)("result", question="entries")

    result = asyncio.run(talk())
    assert result["text"].startswith(f"The result of: {ASKED['question']}")
    assert "10 entries" in result["text"]
    assert [(run.run, run.status) for run in strut.runs()] == [(result["run"], "completed")]
    assert server.requests.count(server.requests[0]) == 1


def test_over_http_a_run_outlives_its_connection_and_its_server_and_can_only_read(released, server, strut, workspace):
    write(workspace, {"bad.yml": "name: bad\nsteps: [{tool: write_file, args: {path: new.txt, content: x}}]"})
    said = []

    async def progress(number, total, message):
        said.append(message)

    async def give_up(served):
        async with over_http(served) as client:
            asking = asyncio.create_task(client.call_tool("ask", ASKED, progress_callback=progress))
            await until(lambda: len(server.requests) == 2 and sum(": answer" in message for message in said) > 1)
            asking.cancel()
        async with over_http(served, "?tools=all", mode="legacy") as client:
            assert "plan_run" in [tool.name for tool in (await client.list_tools()).tools]
            assert "readonly" in await calling(client)("plan_run", plan="bad.yml", yes=True)
        assert [run.status for run in strut.runs() if run.command == "ask"] == ["running"]

    async def come_back(served):
        async with over_http(served) as client:
            return await calling(client)("result", run=said[-1].split()[1].rstrip(":"), detail="full")

    def on_a_new_server(talk):
        served = Served("--no-browser", "--port", 0, "--model", MODEL)
        try:
            return asyncio.run(talk(served))
        finally:
            assert "Traceback" not in served.stop()

    on_a_new_server(give_up)
    released.set()
    assert "10 entries" in on_a_new_server(come_back)["citations"][0]["quote"]


def test_an_agent_is_told_to_come_back_and_can_stop_retry_and_resume(released, server, strut, monkeypatch):
    monkeypatch.setattr("strut.mcp_server.server.SECONDS_TO_WAIT", 0.3)

    async def talk(client):
        call = calling(client)
        assert (await call("ask", **ASKED, detail="brief"))["status"] == "running"
        await until(lambda: len(server.requests) == 2)
        again = await call("ask", **ASKED, detail="brief")
        assert f'result(run="{again["run"]}")' in again["text"]
        assert [run.run for run in strut.runs()] == [again["run"]]
        assert (await call("result"))["status"] == "running"

        monkeypatch.setattr("strut.mcp_server.server.SECONDS_TO_WAIT", 60)
        assert (await call("result", stop=True))["status"] == "cancelled"
        released.set()
        first, second = await asyncio.gather(*(call("result", run=again["run"]) for _ in range(2)))
        assert first == second
        assert "10 entries" in first["text"]

    with_client(talk, connect=in_this_process, model=MODEL)


def test_result_resumes_no_run_that_the_user_began_or_that_reached_its_limit(notes, server, cli, sandboxed):
    stopped = cli("ask", ASKED["question"], "notes", "--model", MODEL, "--max-calls", "0", "--json").json["run"]
    command = cli("exec", "--json", "true").json["run"]
    with closing(Journal(notes.parent / ".strut")) as journal:
        journal.append(unfinished := "cut-short", journal.state(stopped).start, 1)

    async def talk(client):
        call = calling(client)
        assert "No earlier call" in await call("result")
        assert "no question" in await call("result", run=command)
        assert (await call("result", run=stopped)).startswith("budget_exhausted")
        assert "only the user" in await call("result", run=unfinished)
        assert "no run nonsense" in await call("result", run="nonsense")

    with_client(talk, connect=in_this_process, model=MODEL)
    assert not server.requests
