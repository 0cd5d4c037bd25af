"""The guard, the watcher and many clients, on the real command."""

import asyncio
import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from strut.web.api.calls import calls_of
from tests.support.fake_secrets import PASSWORD
from tests.support.files import write
from tests.support.processes import wait_until
from tests.support.serving import Served


def test_a_request_with_no_token_from_another_origin_or_for_another_host_gets_nothing(serve, strut, notes, workspace):
    write(notes, {".env": f"DB_PASSWORD={PASSWORD}\n"})
    outside = write(workspace.with_name("outside"), {"private.md": "Private words."}) / "private.md"
    strut.index(notes)
    served = serve()
    page, client = urlsplit(served.url).path, served.client
    assert served.announced.keys() == {"url", "token"}

    class AnyBackend:
        service = strut._service

    paths = [
        "/",
        "/mcp",
        "/api/redeem",
        "/page/other/main.js",
        *(f"/api/{call.__name__}" for call in calls_of(AnyBackend)),
    ]
    refused = {
        401: [
            {},
            {"Authorization": "Bearer"},
            {"Authorization": f"Bearer {served.token[:-1]}"},
            {"Cookie": f"token={served.token}"},
        ],
        403: [
            served.headers | header
            for header in (
                {"Origin": "https://example.org"},
                {"Origin": "null"},
                {"Origin": f"http://127.0.0.1:{served.port + 1}"},
                {"Host": f"example.org:{served.port}"},
                {"Host": f"example.org:{served.port}", "Origin": f"http://example.org:{served.port}"},
                {"Host": "127.0.0.1"},
            )
        ],
    }
    for status, attempts in refused.items():
        for path in [*paths, *[page] * (status == 403)]:
            for headers in attempts:
                for method in ("POST", "GET", "OPTIONS"):
                    response = client.request(method, f"{path}?token={served.token}", json={}, headers=headers)
                    assert (response.status_code, response.json().keys()) == (status, {"ok", "error"}), (path, headers)
                    assert not any(name.startswith("access-control") for name in response.headers)
    assert served.call("runs") == []

    shell = client.get(page)
    assert "default-src 'none'" in shell.headers["Content-Security-Policy"]
    assert "unsafe" not in shell.headers["Content-Security-Policy"]
    assert served.token not in shell.text
    for path in ("%2e%2e/app.py", "..%2f..%2fapi/status", f"/{outside}"):
        assert client.get(page + path).status_code == 404
    assert client.post(f"{page}%2e%2e/%2e%2e/api/status").status_code == 405
    for name in (".env", "../../outside/private.md", str(outside)):
        for place in ({"document": name}, {"document": "cache.md", "path": str(notes / name)}):
            assert "is not in the index" in served.post("document", corpus="notes", **place).json()["error"]["message"]
    assert (
        served.post("run_plan", name=str(outside), inputs={}).json()["error"]["message"].startswith("There is no plan")
    )
    assert served.post("use_model", spec="openai:elsewhere").status_code == 400
    assert "limit" in served.post("search", query="cache", limit="many").json()["error"]["message"]
    assert "at most" in served.post("search", query="x" * 1_100_000).json()["error"]["message"]

    with socket.socket() as beside:
        # This would fail if Strut had taken the port on every address.
        beside.bind(("127.0.0.2", served.port))

    async def ask_over_mcp():
        async with httpx2.AsyncClient(headers=served.headers, trust_env=False, timeout=60) as http:
            address = f"http://127.0.0.1:{served.port}/mcp"
            async with Client(streamable_http_client(address, http_client=http)) as mcp:
                return await mcp.call_tool("ask", {"question": "How many documents are there?"})

    assert "3" in asyncio.run(ask_over_mcp()).content[0].text


def test_the_browser_that_strut_opens_gets_a_ticket_that_works_once(workspace, tmp_path, monkeypatch, cli):
    opened = tmp_path / "opened"
    script = (
        write(tmp_path, {"browser.py": f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])"}) / "browser.py"
    )
    monkeypatch.setenv("BROWSER", f"{sys.executable} {script} %s")
    served = Served("--port", 0, "--model", "none", "--token-file", tmp_path / "token")
    try:
        address = wait_until(lambda: opened.exists() and opened.read_text())
        assert served.token not in address
        ticket = {"Authorization": f"Bearer {address.partition('#ticket=')[2]}"}
        assert served.client.post("/api/status", headers=ticket).status_code == 401
        assert served.client.post("/api/redeem", headers=ticket).json() == {"token": served.token}
        assert served.client.post("/api/redeem", headers=ticket).status_code == 401
        assert "Choose another --port" in cli("serve", "--port", served.port, "--no-browser").error
        assert served.call("library")["corpora"] == served.call("conversations") == []
    finally:
        assert served.stop() == ""
    assert served.process.returncode == 0
    assert not (workspace / ".strut").exists()
    assert ((tmp_path / "token").read_text().strip(), (tmp_path / "token").stat().st_mode & 0o777) == (
        served.token,
        0o600,
    )


@pytest.mark.parametrize(("text", "mode", "problem"), [("x" * 40, 0o644, "Other users"), ("short", 0o600, "no token")])
def test_a_token_file_that_is_not_safe_is_refused(cli, tmp_path, text, mode, problem):
    (file := write(tmp_path, {"token": text}) / "token").chmod(mode)
    assert problem in cli("serve", "--no-browser", "--token-file", file).error


def test_saved_files_become_searchable_while_ten_clients_ask(serve, strut, notes, workspace):
    served = serve()
    assert served.finished(served.call("add_folder", path="notes"))["error"] == ""

    def found(query):
        return {hit["file"]: hit["text"] for hit in served.call("search", query=query)["hits"]}

    def found_by_mcp(query):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        call["params"] = {"name": "search", "arguments": {"query": query}}
        accept = {"Accept": "application/json, text/event-stream"}
        return served.client.post("/mcp", json=call, headers=served.headers | accept).text

    def client(number):
        write(notes, {f"new/{number}/fact.md": f"Locker {number} holds a bassoon."})
        job = served.finished(served.call("send", text="How many documents are there?"))
        assert "cache.md" in found("cache")
        return served.call("turn", run=job["run"])["status"], job["thread"]

    with ThreadPoolExecutor(10) as pool:
        statuses, threads = zip(*pool.map(client, range(10)), strict=True)
    assert statuses == ("completed",) * 10
    assert {listed["thread"] for listed in served.call("conversations")} == set(threads)
    wait_until(lambda: served.call("library")["corpora"][0]["documents"] == 13)

    write(notes, {"new/3/later.md": "The zeppelin leaves at noon."})
    wait_until(lambda: "later.md" in found("zeppelin"))
    assert "later.md" in found_by_mcp("zeppelin")
    write(notes, {"new/3/later.md": "The zeppelin leaves at dusk."})
    wait_until(lambda: "dusk" in found_by_mcp("zeppelin"))
    (notes / "new/3/later.md").unlink()
    wait_until(lambda: "later.md" not in found("zeppelin"))

    # Another process adds a single file, which an editor then replaces.
    strut.index(single := write(workspace, {"single.md": "First words."}) / "single.md")
    for words in ("Second words.", "Third words."):
        (write(workspace, {"draft": words}) / "draft").replace(single)
        wait_until(lambda: found("words").get("single.md") == words)  # noqa: B023

    served.call("remove_folder", corpus="notes")
    assert list(found("cache")) == ["single.md"]
    assert json.dumps(served.call("library")).count("name") == 1
