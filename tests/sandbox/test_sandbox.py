"""One suite for real Docker and real bubblewrap."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from uuid import uuid4

import pytest

from strut import Strut, StrutError
from strut.sandbox import Job, Mount
from strut.service.service import Service
from tests.support.crashes import crashing
from tests.support.files import write
from tests.support.processes import wait_until
from tests.support.sandboxes import docker, require_bubblewrap


@pytest.fixture
def run(backend, workspace):
    def execute(command, timeout=60, network=False, **settings):
        with Strut(workspace, **settings) as strut:
            return strut.exec(command, timeout=timeout, network=network, yes=network)

    return execute


@pytest.fixture
def nap():
    """A command that can be told from every other process on the machine."""
    return f"sleep {uuid4().int % 10**7 + 10**7}"


def is_running(command):
    return subprocess.run(["pgrep", "-f", f"^{command}"], capture_output=True).returncode == 0


def test_a_command_changes_the_workspace_as_the_user_and_is_in_the_ledger(run, workspace, backend):
    record = run("echo made > 'a,b.txt'; echo said; echo warned >&2; exit 3")
    assert (record["exit_status"], record["killed"], sorted(record["output"].split())) == (3, None, ["said", "warned"])
    assert (record["changes"], (workspace / "a,b.txt").stat().st_uid) == (["a,b.txt"], os.getuid())
    (line,) = map(json.loads, (workspace / ".strut/shell-executions.jsonl").read_text().splitlines())
    assert line.items() <= record.items()
    assert (line["backend"], line["network"], line["output_bytes"]) == (backend, "none", 12)


def test_the_ledger_has_a_commands_cpu_memory_and_processes(run):
    # The shell holds 20 MB, and spins until the last of its three children has ended.
    hold = "held=$(head -c 20000000 /dev/zero | tr '\\0' x)"
    record = run(f"{hold}; sleep 3 & sleep 3 & (sleep 3; echo > done) & until test -e done; do :; done")
    assert (record["cpu_seconds"] > 0.1, record["peak_memory_mb"] > 19, record["peak_pids"] > 4) == (True, True, True)


def test_a_listener_on_loopback_is_out_of_reach(run, backend):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        connect = f"busybox nc -w 1 127.0.0.1 {listener.getsockname()[1]} </dev/null"
        assert "refused" in run(connect)["output"]
        with pytest.raises(BlockingIOError):
            listener.accept()
        if backend == "bwrap":
            run(connect, timeout=2, network=True, profile="devops")
            listener.accept()[0].close()


def test_nothing_of_the_machine_is_seen_or_changed(run, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2-in-the-environment")
    outside = write(tmp_path, {"outside.txt": "hunter2"}) / "outside.txt"
    write(
        workspace, {".env": "hunter2", "a/.ssh/id": "hunter2", ".git/config": "url = https://me:hunter2@example.test/r"}
    )
    (workspace / "link").symlink_to(outside)
    record = run(
        f"cat {outside} link .env a/.ssh/id .git/config /proc/*/environ; echo x > {outside}; echo x > .env; grep CapEff /proc/self/status"
    )
    assert "hunter2" not in record["output"]
    assert "[OPENAI_API_KEY]" not in record["output"]
    assert "example.test" in record["output"]
    assert "CapEff:\t0000000000000000" in record["output"]
    assert outside.read_text() == (workspace / ".env").read_text() == "hunter2"


def test_what_the_host_runs_can_be_neither_changed_nor_swapped_nor_planted(run, workspace):
    files = {".git/hooks/h": "safe", ".venv/pyvenv.cfg": "", ".venv/h": "safe", "sub/.git/h": "safe"}
    write(workspace, files)
    swap = "; ".join(f"mv {name} {name}.old && cp -r {name}.old {name}" for name in (".git", ".venv", "sub"))
    record = run(f"{swap}; for f in {' '.join(files)} .strut/config.toml; do echo evil > $f; done; mkdir -p new/.git")
    assert {name: (workspace / name).read_text() for name in files} == files
    assert not (workspace / ".strut/config.toml").exists()
    assert not (workspace / "new/.git").exists()
    assert "new/.git was renamed" in record["notes"][0]


def test_under_the_testing_profile_commands_write_and_the_workspace_stays(run, workspace):
    write(workspace, {"a.txt": "old", ".env": "hunter2"})
    assert run("echo new > a.txt && touch b && cat a.txt .env", profile="testing")["output"] == "new\n"
    assert ((workspace / "a.txt").read_text(), (workspace / "b").exists()) == ("old", False)


def test_a_memory_hog_is_killed(run):
    """By doubling. One that creeps up on the bound can have the kernel page its code in and out until it times out."""
    hog = 'BEGIN { a = "x"; for (i = 0; i < 28; i++) a = a a; system("sleep 5") }'
    record = run(["busybox", "awk", hog], sandbox_memory_mb=96)
    assert record["exit_status"] != 0
    assert record["killed"] == "memory" or "out of memory" in record["output"]


def test_a_flood_of_processes_is_stopped(run, nap):
    record = run(f"i=0; while [ $i -lt 150 ]; do {nap} & i=$((i+1)); done; sleep 2; echo all started", sandbox_pids=24)
    assert "all started" not in record["output"]
    assert not is_running(nap)


def test_what_a_command_leaves_behind_ends_with_it(run, nap):
    record = run(f"setsid {nap} & echo ok")
    assert (record["output"], record["killed"], is_running(nap)) == ("ok\n", None, False)


def test_a_command_that_ignores_the_request_to_stop_is_killed(run, nap, backend):
    record = run(f"trap '' TERM; {nap}", timeout=1)
    assert (record["killed"], record["exit_status"] != 0) == ("timeout", True)
    assert wait_until(lambda: not is_running(nap))
    assert backend != "docker" or not docker("ps", "-aq", "--filter", f"name={record['container']}").stdout


def test_a_cancellation_while_a_command_is_being_stopped_does_not_spare_it(backend, workspace, nap):
    job = Job(["sh", "-c", f"trap '' TERM; {nap}"], workspace, [Mount(workspace, workspace)], 60)
    (workspace / ".strut").mkdir()

    async def cancelled_as_it_ends(sandbox):
        async with sandbox.started(job, "call"):
            await asyncio.to_thread(wait_until, lambda: is_running(nap))
            asyncio.current_task().cancel()

    async def check(sandbox):
        await asyncio.wait([task := asyncio.create_task(cancelled_as_it_ends(sandbox))])
        assert task.cancelled()
        assert wait_until(lambda: not is_running(nap))

    with closing(Service(workspace)) as service:
        asyncio.run(check(service.container.sandbox))
    assert nap in (workspace / ".strut/shell-executions.jsonl").read_text()


def test_endless_output_is_cut_off_at_the_ceiling(run):
    record = run("yes | head -c 200000000")
    assert (record["killed"], len(record["output"])) == ("output", 2 * 2**20)


def test_nothing_outlives_a_killed_strut(backend, workspace, nap):
    with subprocess.Popen([sys.executable, "-m", "strut", "exec", "--", *nap.split()]) as process:
        wait_until(lambda: is_running(nap) or process.poll() is not None, seconds=120)
        assert is_running(nap)
        process.kill()
    assert wait_until(lambda: not is_running(nap))


def test_bubblewrap_runs_the_projects_own_python_environment(cli, workspace, monkeypatch):
    require_bubblewrap()
    monkeypatch.setenv("STRUT_SANDBOX", "bwrap")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    assert (
        cli("exec", "--", "python", "-c", "import sys, ssl, sqlite3; print(sys.prefix)").out == f"{workspace}/.venv\n"
    )
    assert "\x1b" not in (result := cli("exec", r"printf '\033[31m[/tmp/a]'; exit 2")).out
    assert (result.status, "[/tmp/a]" in result.out) == (1, True)


def test_an_image_is_built_on_approval_without_secrets_and_then_used(cli, workspace, image, monkeypatch):
    monkeypatch.setenv("STRUT_SANDBOX", "docker")
    write(workspace, {"Dockerfile": f"FROM {image}\nCOPY . /built\n", ".env": "hunter2", "a.txt": ""})
    assert "strut sandbox build" in cli("exec", "true").error
    assert "--yes" in cli("sandbox", "build").error
    tag = cli("sandbox", "build", "--yes", "--json").json["image"]
    try:
        assert cli("sandbox", "build").status == 0
        assert cli("exec", "ls -A /built").out.split() == ["Dockerfile", "a.txt"]
    finally:
        docker("rmi", "--force", tag)


def test_with_no_sandbox_nothing_runs(cli, workspace, monkeypatch):
    monkeypatch.setenv("PATH", str(workspace))
    result = cli("exec", "--", "/bin/touch", "made")
    assert (result.status, (workspace / "made").exists()) == (1, False)
    assert "Install bubblewrap" in result.error


def test_what_is_too_large_for_undo_is_read_only_until_a_person_approves(backend, workspace):
    write(workspace, {"data/small": "", "node_modules/x/index.js": "mine"})
    with (workspace / "data/big").open("wb") as file:
        file.truncate(30_000_000)
    attack = "echo x > data/big; rm data/big; mv data moved; rm -rf node_modules; touch made"
    with Strut(workspace) as strut:
        assert "data/big and node_modules/" in strut.exec(attack, yes=True)["notes"][0]
        assert ((workspace / "data/big").stat().st_size, (workspace / "node_modules/x/index.js").read_text()) == (
            30_000_000,
            "mine",
        )
        with pytest.raises(StrutError, match="not approved"):
            strut.exec("rm data/big", unguarded=True)
        strut.exec(
            "head -c 9 data/big > rest; rm data/big data/small; echo > node_modules/x/index.js",
            unguarded=True,
            yes=True,
        )
        assert ((undone := strut.undo()).kept, undone.restored) == (
            ["data/big", "node_modules", "rest"],
            ["data/small"],
        )
        assert "it is gone" in undone.reasons["data/big"]


def test_resuming_first_stops_a_container_that_outlived_its_run_and_no_other(image, workspace, cli, monkeypatch, nap):
    monkeypatch.setenv("STRUT_SANDBOX", "docker")
    monkeypatch.setenv("STRUT_SANDBOX_IMAGE", image)
    write(workspace, {"p.yml": "steps: [{tool: run_shell, args: {command: 'true'}}]"})
    with crashing() as crash:
        crash(
            "plan",
            "run",
            "p.yml",
            "--model",
            "none",
            kill=("strut.sandbox.containers:ContainerSandbox.start", 1, "before"),
        )
    labels = [f"--label=strut={name}" for name in (cli("runs", "--json").json["runs"][0]["run"], "another")]
    started = [
        docker("run", "--detach", "--rm", "--network=none", each, image, *nap.split(), text=True).stdout.strip()
        for each in labels
    ]
    try:
        assert "unknown" in cli("resume").error
        assert [bool(docker("ps", "--quiet", f"--filter=id={each}").stdout) for each in started] == [False, True]
    finally:
        docker("rm", "--force", *started)


def test_a_command_cannot_uncover_a_secret_or_lift_a_guard_for_the_next(run, workspace):
    write(workspace, {"conf/.env": "hunter2", "data/big": "", "gone": "hunter2", ".strut/plans/p.yml": "a plan"})
    os.truncate(workspace / "data/big", 30_000_000)
    notes = run("rm gone; mv conf node_modules; touch conf/pyvenv.cfg data/CACHEDIR.TAG")["notes"]
    assert [note.split()[0] for note in notes[:2]] == ["conf/pyvenv.cfg", "data/CACHEDIR.TAG"]
    output = run("cat */.env .strut/plans/p.yml; ls .strut; echo > data/big")["output"]
    assert ("hunter2" in output, ".db" in output, "a plan" in output) == (False, False, True)
    assert (workspace / "data/big").stat().st_size == 30_000_000
    with pytest.raises(StrutError, match="not approved"), Strut(workspace, rules=[{"action": "allow"}]) as strut:
        strut.exec("rm data/big", unguarded=True)
