"""Background processes, in real Docker and real bubblewrap."""

import json
import socket
import subprocess
import sys
from uuid import uuid4

import pytest

from tests.sandbox.test_sandbox import is_running
from tests.support.agents import acting, edit, results, shell, tools_of
from tests.support.files import write
from tests.support.processes import wait_until

FETCH = "busybox wget -qO- http://127.0.0.1:8123/page.txt"


def check(**options):
    return "check_process", {"process": 1, **options}


@pytest.fixture
def large(agents, monkeypatch, workspace):
    monkeypatch.setenv("STRUT_MODEL", "openai:large-70b")
    write(workspace, {"page.txt": "old"})
    return agents


@pytest.fixture
def httpd():
    """A server that can be told from every other process on the machine."""
    return f"busybox httpd -r {uuid4().hex} -fvv -p 127.0.0.1:8123"


def test_later_commands_and_the_check_reach_a_server_that_sees_edits_and_ends_with_the_run(
    large, backend, httpd, cli, workspace
):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        outside = f"busybox nc -w 1 127.0.0.1 {listener.getsockname()[1]} </dev/null"
        start = shell(f"echo x > page.txt; echo x > server.db; {outside}; {httpd} &", background=True)
        large.script = acting({"": [start, edit("page.txt", "old", "new"), shell(outside), check(), "Done."]})
        outcome = cli("do", "Serve it", "--verify", f"{FETCH} | grep new", "--json").json
    started, edited, refused, log = results(large.requests[-1])
    assert (outcome["verified"], outcome["changes"], "now passes" in edited) == (True, ["page.txt"], True)
    assert ("refused" in started, "refused" in refused, "it wrote page.txt and server.db" in started) == (True,) * 3
    assert ("url:/page.txt" in log, "refused" in log, log.endswith("[Process 1 is running.]")) == (True, False, True)
    assert (is_running(httpd), (workspace / "server.db").exists()) == (False, False)
    ledger = map(json.loads, (workspace / ".strut/shell-executions.jsonl").read_text().splitlines())
    assert [line["network"] for line in ledger if httpd in line["command"][-1]] == ["none"]
    cli("do", "Go on", "--continue")
    assert "background processes ended" in large.requests[-1]["messages"][-1]["content"]


def test_a_process_is_waited_for_and_stopped_and_gets_no_network(large, httpd, cli):
    turns = [
        shell(f"echo up; {httpd}", background=True),
        check(stop=True),
        shell(FETCH),
        shell("echo a; sleep 1; yes line | head -n 500000; echo end; exit 3", background=True),
        check(process=2, wait=30),
        check(process=7),
        shell("true", background=True, network=True),
    ]
    large.script = acting({"": [*turns, "Done."]})
    cli("do", "Serve it", "--profile", "devops", "--yes")
    _, stopped, fetched, _, ended, unknown, networked = results(large.requests[-1])
    assert ("Process 1 has ended" in stopped, "refused" in fetched, "no process 7" in unknown) == (True,) * 3
    assert ("line\nend\n" in ended, "were not kept" in ended, ended.endswith("Exit status 3.]")) == (True,) * 3
    assert "can't have the network" in networked


def test_a_killed_run_takes_its_processes_along_and_the_model_is_told_once(large, backend, httpd, cli):
    turns = [shell(f"echo up; {httpd}", background=True), shell(nap := f"sleep {uuid4().int % 10**7 + 10**7}")]
    large.script = acting({"": [*turns, check(), "Done."]})
    with subprocess.Popen([sys.executable, "-m", "strut", "do", "Serve it"]) as process:
        wait_until(lambda: is_running(nap) or process.poll() is not None, seconds=120)
        assert is_running(httpd)
        process.kill()
    assert wait_until(lambda: not is_running(httpd) and not is_running("sh -c echo; read end"))
    assert cli("resume").status == 0
    told = [message["content"] for message in large.requests[-1]["messages"][2:] if message["role"] == "user"]
    assert [f"ended when the run last stopped: 1 (`echo up; {httpd}`)" in text for text in told] == [True]


def test_a_small_model_is_not_shown_them(agents, cli):
    agents.script = acting({"": ["Done."]})
    cli("do", "Serve it")
    assert "run_shell" in tools_of(agents.requests[0])
    assert "background" not in json.dumps(agents.requests[0]["tools"])
