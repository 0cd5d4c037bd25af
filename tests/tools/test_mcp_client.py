import asyncio
import json
import socket
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
import tomlkit

from strut.base.config.settings import McpServer
from strut.base.errors import Timeout
from strut.tools.mcp_client.connection import McpConnection
from tests.support import shop as shop_server
from tests.support.agents import acting, results, tools_of
from tests.support.files import write
from tests.support.http import LoopbackServer, unserved_url
from tests.support.processes import is_running, wait_until

SHOP = [sys.executable, "-P", shop_server.__file__]
STOCK = ("mcp_shop_stock", "--args", '{"product": "tea"}', "--json")
LOAD = ("open_tools", {"domain": "mcp_shop"})


@pytest.fixture
def name_shop(tmp_path, workspace):
    def name(**settings):
        where = {} if "url" in settings else {"command": SHOP}
        write(tmp_path / "config/strut", {"config.toml": tomlkit.dumps({"mcp": {"shop": where | settings}})})

    return name


def test_a_tool_asks_first_until_the_user_calls_it_read_only(cli, name_shop):
    name_shop()
    assert "--yes" in cli("tool", *STOCK).error
    name_shop(read_only=["st*"])
    assert cli("tool", *STOCK).json == {"ok": True, "data": {"text": "42", "data": {"result": 42}}}
    assert "$.product" in cli("tool", "mcp_shop_stock", "--args", '{"product": 1}').error


def test_the_readonly_profile_denies_a_tool_that_may_change_things(cli, name_shop, workspace):
    name_shop()
    ordering = ("tool", "mcp_shop_order", "--args", '{"product": "tea"}', "--yes")
    assert "readonly" in cli(*ordering, "--profile", "readonly").error
    assert cli(*ordering).status == 0
    assert (workspace / "orders.txt").read_text() == "1 tea\n"


def test_the_agent_loads_a_servers_tools_and_outlives_its_hanging_and_dying(cli, name_shop, agents, workspace):
    name_shop(read_only=["*"], timeout=12)
    calls = [("mcp_shop_hang", {}), ("mcp_shop_die", {}), ("mcp_shop_stock", {"product": "tea"})]
    agents.script = acting({"Look": [LOAD, *calls, lambda seen: f"There are {seen[-1]}."]})
    outcome = cli("do", "Look it up", "--json").json
    assert (outcome["status"], outcome["answer"]) == ("completed", "There are 42.")
    assert "mcp_shop_stock" in tools_of(agents.requests[1]) - tools_of(agents.requests[0])
    _, hung, died, _ = results(agents.requests[-1])
    assert "did not answer in 12 seconds" in hung
    assert "shop failed" in died
    assert not any(map(is_running, (workspace / "started.txt").read_text().split()))


def test_progress_restarts_the_timeout_but_not_for_ever(workspace, monkeypatch):
    monkeypatch.setattr("strut.tools.mcp_client.connection.LONGEST_CALL_SECONDS", 4)

    async def calls():
        connection = McpConnection("shop", McpServer(command=tuple(SHOP)), workspace)
        await connection.tools()
        connection._server = McpServer(timeout=2)  # Only now, since starting may take longer.
        assert (await connection.call("count_stock", {"seconds": 2.3}, "")).content[0].text == "Counted."
        with pytest.raises(Timeout, match="did not answer in 4 seconds"):
            await connection.call("count_stock", {"seconds": 600}, "")

    asyncio.run(calls())


def test_a_server_is_not_started_for_a_task_that_does_not_need_it(cli, name_shop, agents, workspace):
    name_shop()
    agents.script = acting({"Say": ["Hello."]})
    assert cli("do", "Say hello").status == 0
    assert not (workspace / "started.txt").exists()


def test_the_decision_plane_surfaces_a_server_by_its_description(cli, name_shop, agents, monkeypatch):
    monkeypatch.delenv("STRUT_DECISION")
    name_shop(description="Look up stock levels and order products from the warehouse.")
    agents.script = acting({"": ["Done."]})
    for task, is_shown in [("Order more tea from the warehouse", True), ("Fix the typo in parser.py", False)]:
        agents.requests.clear()
        assert cli("do", task).status == 0
        assert ("mcp_shop_order" in tools_of(next(each for each in agents.requests if "tools" in each))) == is_shown


def test_a_server_gets_only_its_own_secrets_and_none_reaches_the_journal(cli, name_shop, workspace, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "swordfish-4815162342")
    monkeypatch.setenv("UNRELATED", "not-for-the-shop")
    name_shop(read_only=["*"], env={"KEY": "$SHOP_KEY"})
    text = cli("tool", "mcp_shop_environment", "--json").json["data"]["text"]
    assert "'KEY': '[secret:masked]'" in text
    assert "UNRELATED" not in text
    assert not any(b"swordfish" in file.read_bytes() for file in (workspace / ".strut").rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": ["no-such-program"]}, "no-such-program"),
        ({"command": ["sh", "-c", "echo no licence >&2"]}, "did not start: no licence"),
        ({"command": ["sleep", "600"], "timeout": 0.5}, "did not start in 0.5 seconds"),
        ({"env": {"KEY": "$NOT_SET"}}, "$NOT_SET"),
    ],
)
def test_a_server_that_does_not_start_is_named_with_the_cause(cli, name_shop, settings, cause):
    name_shop(**settings)
    assert cause in cli("tool", *STOCK).error


def test_a_server_that_came_with_a_clone_waits_for_trust(cli, workspace):
    settings = tomlkit.dumps({"mcp": {"shop": {"command": SHOP, "read_only": ["*"]}}})
    write(workspace, {".strut/config.toml": settings})
    for words in (["init", "-q"], ["add", "-f", ".strut/config.toml"]):
        subprocess.run(["git", *words], check=True)
    assert cli("tool", *STOCK).status == 2
    assert not (workspace / "started.txt").exists()
    assert cli("trust").status == 0
    assert cli("tool", *STOCK).json["data"]["text"] == "42"


def test_a_server_can_be_reached_over_http(cli, name_shop):
    port = int((url := unserved_url()).rpartition(":")[2])
    name_shop(url=f"{url}/mcp", read_only=["stock"])
    assert "did not start" in cli("tool", *STOCK).error

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*SHOP, str(port)]) as served:
        try:
            wait_until(is_listening)
            assert cli("tool", *STOCK).json["data"]["text"] == "42"
        finally:
            served.kill()


class FreezingServer(LoopbackServer):
    """It opens a session, and from the first call of a tool on answers nothing."""

    def __init__(self):
        self.frozen, self.thawed = threading.Event(), threading.Event()

    def handle(self, exchange):
        message = json.loads(exchange.rfile.read(int(exchange.headers.get("Content-Length", 0))) or "{}")
        if message.get("method") == "tools/call":
            self.frozen.set()
        if self.frozen.is_set():
            self.thawed.wait(60)
        elif "id" not in message:
            exchange.begin(202 if message else 405, {})
        else:
            reply = {"error": {"code": -32601, "message": "No such method."}}
            if message["method"] == "initialize":
                about = {"name": "shop", "version": "1"}
                reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about}}
            exchange.begin(200, {"Content-Type": "application/json", "Mcp-Session-Id": "one"})
            exchange.wfile.write(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply).encode())


def test_a_server_that_freezes_is_not_waited_for_to_end_its_session(workspace):
    async def call(served):
        connection = McpConnection("shop", McpServer(url=f"{served.url}/mcp"), workspace)
        await connection._client()
        connection._server = replace(connection._server, timeout=1)  # Only now, since starting may take longer.
        try:
            async with asyncio.timeout(30):
                with pytest.raises(Timeout, match="did not answer in 1 seconds"):
                    await connection.call("stock", {}, "")
        finally:
            served.thawed.set()

    with FreezingServer() as served:
        asyncio.run(call(served))
