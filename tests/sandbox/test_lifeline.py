"""Strut is killed while a sandbox is still being set up."""

import asyncio
import os
import shutil
import signal
import sys

import pytest

from strut.code.lsp.launch import Launcher
from tests.support.crashes import crashing
from tests.support.files import write
from tests.support.sandboxes import docker

STARTED = "strut.sandbox.running_job:RunningJob.__init__"


@pytest.fixture
def slow(tmp_path, monkeypatch):
    """Makes a program take its time over the command `sleep`, as it does on a busy machine."""

    def install(name, seconds):
        script = f'#!/bin/sh\ncase "$*" in *sleep*) sleep {seconds};; esac\nexec {shutil.which(name)} "$@"'
        (write(tmp_path / "bin", {name: script}) / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    return install


def test_a_command_that_had_not_begun_never_does(backend, workspace, slow):
    slow(backend, 6)
    with crashing() as run:
        assert run("exec", "sh", "-c", "sleep 600", kill=(STARTED, 1, "before"))[0] == -signal.SIGKILL
    if backend == "docker":
        assert not docker("ps", "-aq", f"--filter=ancestor={os.environ['STRUT_SANDBOX_IMAGE']}").stdout


def test_a_language_server_that_ignores_its_input_ends_too(sandboxed, workspace, tmp_path, monkeypatch, cli):
    monkeypatch.delenv("STRUT_LANGUAGE_SERVERS")
    write(workspace, {"a.py": "x = 1\n", "server.txt": "import os, time; os.fork(); time.sleep(600)"})
    cli("trust")
    for in_sandbox in ("true", "false"):
        settings = f'[lsp.python]\ncommand = ["{sys.executable}", "server.txt"]\nsandbox = {in_sandbox}'
        write(tmp_path, {"config/strut/config.toml": settings})
        with crashing() as run:
            point = ("strut.code.lsp.session:LspSession.__init__", 1, "before")
            assert run("code", "symbols", "a.py", kill=point)[0] == -signal.SIGKILL


def test_a_daemon_that_keeps_a_language_servers_output_open_is_not_waited_for(workspace):
    server = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid, flush=True); input()"
    daemons = []

    async def use():
        async with (
            asyncio.timeout(20),
            Launcher(workspace, None)._unsandboxed([sys.executable, "-c", server]) as process,
        ):
            daemons.append(int(await process.stdout.readline()))
        return process.returncode

    try:
        assert asyncio.run(use()) == -signal.SIGKILL
    finally:
        for pid in daemons:
            os.kill(pid, signal.SIGKILL)


def test_a_command_has_a_session_of_its_own_and_no_input(sandboxed, cli):
    said = cli("exec", "trap '' TERM; kill 0; cat; echo $$ $(cut -d ' ' -f 5,6 /proc/$$/stat)").out
    assert said == "2 2 2\n"
