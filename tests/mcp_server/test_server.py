"""The SDK's own client, against `strut mcp` as a process. It checks every result against the tool's output schema."""

import asyncio
import os
import sys
import threading

import mcp
from mcp.client.stdio import stdio_client

from strut.operators import CORE_OPERATORS
from tests.support.files import write
from tests.support.mcp_clients import calling, with_client
from tests.support.processes import wait_until


def test_a_client_asks_cites_and_walks_the_catalog_and_the_plans(rfcs, notes):
    async def talk(client):
        call = calling(client)
        answer = await call("ask", question="How many entries does the cache hold?", paths=["notes"])
        assert "10 entries" in (await call("cite", chash=answer["citations"][0]["chash"]))["text"]

        count = await call("ask", question="How many rfcs are Draft?", corpus=["rfcs"])
        assert count["rows"][0]["count"] == 2
        assert len((await call("scratch", run=count["run"]))["rows"]) == 2
        assert (await call("plan_save", name="drafts", run=count["run"]))["file"].endswith("drafts.yml")
        assert "drafts" in [each["name"] for each in (await call("plan_list"))["plans"]]
        assert "aggregate" in (await call("plan_show", plan="drafts"))["yaml"]
        assert (await call("plan_check", plan="drafts"))["errors"] == []
        assert (await call("plan_run", plan="drafts", corpus=["rfcs"]))["rows"] == count["rows"]
        assert (await call("plan_match", question="How many rfcs are Final?", corpus=["rfcs"]))["matches"]

        page = await call("catalog_list", corpus=["rfcs"], offset=4)
        assert (page["total"], len(page["documents"])) == (6, 2)
        assert (await call("catalog_show", document="rfc-101.md"))["title"] == "Wire format"
        link = {"source": "rfc-104.md", "target": "rfc-106.md", "link_type": "cites"}
        for tool, links in [("catalog_link", 1), ("catalog_unlink", 0)]:
            assert (await call(tool, **link))["target"] == "rfc-106.md"
            assert len((await call("catalog_links", document="rfc-104.md"))["links"]) == links

    with_client(talk)


def test_the_twelve_operators_are_typed_and_take_each_others_rows(rfcs):
    async def talk(client):
        tools, call = {tool.name: tool for tool in (await client.list_tools()).tools}, calling(client)
        assert {each.name for each in CORE_OPERATORS} < tools.keys()
        assert all(tool.description and tool.output_schema["properties"] for tool in tools.values())
        assert [name for name, tool in tools.items() if tool.annotations.destructive_hint] == ["catalog_unlink"]
        found = await call("search", corpus="rfcs")
        groups = await call("groupby", items=found["rows"], key="type")
        counts = await call("aggregate", groups=groups["groups"], reducer="count")
        assert {"key_value": "Protocol", "count": 4}.items() <= counts["aggregates"][0].items()

    with_client(talk, "--all-tools")


def test_a_wrong_call_is_a_result_and_no_path_leads_out_of_the_workspace(rfcs, tmp_path):
    write(tmp_path, {"outside/private.md": "The password is plain."})

    async def talk(client):
        call = calling(client)
        assert "question" in await call("ask")
        assert "There is no tool run_shell" in await call("run_shell", command="true")
        assert "outside the workspace" in await call("ask", question="What is the password?", paths=["../outside"])
        assert "outside the workspace" in await call("index", paths=["../outside"])
        assert "outside the workspace" in await call("plan_show", plan="../outside/private.md")
        write(rfcs, {"bad.yml": "name: bad\nsteps: [{tool: write_file, args: {path: new.txt, content: x}}]"})
        assert "readonly" in await call("plan_run", plan="rfcs/bad.yml", yes=True)

    with_client(talk)


def test_a_call_reports_progress_and_is_cancelled_while_others_go_on(rfcs, notes, strut, server):
    released, said = threading.Event(), []
    server.script = lambda request: None if len(server.requests) == 1 or released.wait(60) else "late"

    async def progress(number, total, message):
        said.append(message)

    async def talk(client):
        question = {"question": "How many entries does the cache hold?", "paths": ["notes"]}
        asking = asyncio.create_task(client.call_tool("ask", question, progress_callback=progress))
        await asyncio.to_thread(wait_until, lambda: said and len(server.requests) > 1)
        assert (await calling(client)("catalog_list", corpus=["rfcs"]))["total"] == 6
        asking.cancel()
        await asyncio.to_thread(wait_until, lambda: strut.runs()[0].status == "cancelled")
        released.set()
        assert (await calling(client)("ask", **question))["status"] == "completed"

    with_client(talk, model="openai:small-3b")


def test_standard_error_says_when_text_goes_to_a_hosted_model(workspace, server, tmp_path):
    async def talk(log):
        arguments = ["-m", "strut", "mcp", "--model", "openai:gpt-4o"]
        started = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=os.environ)
        async with mcp.Client(stdio_client(started, errlog=log)) as client:
            await client.call_tool("filter", {"items": ["a cat"], "criterion": "is a pet"})

    with (tmp_path / "log").open("w") as log:
        asyncio.run(talk(log))
    assert "Sending your text to OpenAI (openai:gpt-4o)." in (tmp_path / "log").read_text()
