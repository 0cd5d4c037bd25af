"""The real model process and its socket. The engine is a script that replies with its process id."""

import asyncio
import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import pytest

import strut
from strut.base.config.settings import Settings
from strut.base.errors import ContextOverflow, ModelError
from strut.base.folders import user_sockets
from strut.base.progress import ignore
from strut.models.llm.messages import Request
from strut.models.llm.providers.kept_loaded import Resident
from strut.models.local import client
from strut.models.local.engine import EngineOptions
from tests.support.processes import is_running, wait_until

ROOT = Path(__file__).parents[3]
ENGINE = "tests.support.scripted_engine:Scripted"
COMMAND = f"""
import asyncio, sys
from pathlib import Path
from strut.models.llm.messages import Request
from strut.models.local.client import ModelClient
from strut.models.local.engine import EngineOptions
model = ModelClient(EngineOptions("{ENGINE}", Path(sys.argv[1]), 512, 1, Path("/unused")), 60, 0)
print(asyncio.run(model.complete(Request.of("", sys.argv[2], max_tokens=1), print)).text)
"""


@pytest.fixture(autouse=True)
def weights(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (file := tmp_path / "weights").touch()
    return file


@pytest.fixture
def opened(weights):
    def open_client(keep=60, stall=0, window=512):
        return aclosing(client.ModelClient(EngineOptions(ENGINE, weights, window, 1, Path("/unused")), keep, stall))

    return open_client


@pytest.fixture
def ask(opened):
    """As one command would. Returns the id of the process that replied."""

    async def command(order, show, options):
        async with opened(**options) as model:
            return await reply(model, order, show)

    return lambda order="hello", show=ignore, **options: asyncio.run(command(order, show, options))


@pytest.fixture
def command(weights):
    def start(order="hello", **options):
        return subprocess.Popen([sys.executable, "-c", COMMAND, weights, order], stdout=subprocess.PIPE, **options)

    return start


async def reply(model, order="hello", show=ignore):
    return int((await model.complete(Request.of("", order, max_tokens=1), show)).text)


async def began(weights, order):
    await asyncio.to_thread(wait_until, weights.with_name(f"began {order}").exists)


def left_files():
    return sorted(file.name for file in user_sockets().glob("*/*") if file.name != "lock")


def test_the_process_serves_the_next_command_and_ends_when_idle_or_at_once_with_zero(ask):
    pid = ask()
    assert ask(keep=0.2) == pid
    assert wait_until(lambda: not is_running(pid))
    pid = ask(keep=0)
    assert wait_until(lambda: not is_running(pid), seconds=5)
    assert left_files() == []


def test_text_streams_and_errors_keep_their_kind_and_the_process(ask):
    shown = []
    pid = ask("stream", shown.append)
    assert shown == ["Grö", "Größe \ud83d\n", "Again"]
    with pytest.raises(ContextOverflow, match="too long"):
        ask("overflow")
    with pytest.raises(ModelError, match="no such layer"):
        ask("refuse")
    assert ask("long " * 10**6) == pid


def test_stop_forget_and_deleting_the_cache_each_end_it(ask, cli, notes):
    pid = ask()
    assert [cli("models", "stop", "--json").json for _ in range(2)] == [{"stopped": True}, {"stopped": False}]
    assert wait_until(lambda: not is_running(pid), seconds=5)
    cli("index", notes)
    pid = ask()
    assert cli("forget", notes, "--yes").status == 0
    assert wait_until(lambda: not is_running(pid), seconds=5)
    pid = ask()
    shutil.rmtree(user_sockets())
    assert wait_until(lambda: not is_running(pid))


def test_it_is_private_and_holds_nothing_of_the_command_that_started_it(command, workspace, monkeypatch):
    for name in ("OPENAI_API_KEY", "HF_TOKEN", "DATABASE_URL"):
        monkeypatch.setenv(name, "private-0123456789")
    reading, writing = os.pipe()
    with command(stderr=subprocess.STDOUT, pass_fds=[writing]) as started:
        os.close(writing)
        pid = int(started.communicate(timeout=30)[0])
    with os.fdopen(reading, "rb") as pipe:
        assert (pipe.read(), is_running(pid)) == (b"", True)
    (address,) = user_sockets().glob("*/*.model")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (address, address.parent)] == [0o600, 0o700]
    if sys.platform == "linux":
        assert b"private" not in Path(f"/proc/{pid}/environ").read_bytes().replace(bytes(workspace.parent), b"")
        assert Path(f"/proc/{pid}/cwd").resolve() == address.parent


def test_a_cache_folder_that_is_deep_or_open_to_others_still_works(ask, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ("deep" * 40)))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    pid = ask()
    assert ask(keep=0) == pid
    (folder,) = user_sockets().iterdir()
    folder.chmod(0o755)
    assert (ask(), left_files()) == (ask(), [])


def test_commands_at_once_share_one_process_and_one_that_is_killed_frees_it(command, weights):
    with command("wait") as first, command("wait") as second:
        wait_until(weights.with_name("began wait").exists)
        with command() as third:
            first.kill()
            second.kill()
            pid = int(third.communicate(timeout=30)[0])
    assert [name.split(".")[0] for name in left_files()] == [str(pid)]


def test_a_request_waits_its_turn_and_says_so_and_cancelling_frees_the_model(opened, weights, monkeypatch):
    monkeypatch.setattr(client, "BUSY_TICKS", 1)

    async def two_commands():
        async with opened() as first, opened() as second:
            pid, blocked = await reply(first), asyncio.create_task(reply(first, "wait"))
            await began(weights, "wait")
            notices = []
            second.report = lambda notice: (notices.append(notice.text), blocked.cancel())
            assert await reply(second) == pid
            assert notices == ["Waiting for the model, which is busy with another request."]

    asyncio.run(two_commands())


def test_a_process_that_is_killed_or_frozen_is_replaced(opened, weights, monkeypatch):
    monkeypatch.setattr(client, "SILENT_TICKS", 3)

    async def mishaps():
        async with opened() as model:
            os.kill(idle := await reply(model), signal.SIGKILL)
            busy, call = await reply(model), asyncio.create_task(reply(model, "wait"))
            await began(weights, "wait")
            os.kill(busy, signal.SIGKILL)
            weights.with_name("go").touch()
            os.kill(frozen := await call, signal.SIGSTOP)
            return idle, busy, frozen, await reply(model)

    pids = asyncio.run(mishaps())
    assert (len(set(pids)), len(left_files())) == (4, 1)
    assert wait_until(lambda: not any(map(is_running, pids[:3])))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a stopped process from a slow one")
def test_a_process_that_is_frozen_while_it_loads_is_replaced_and_loading_is_not_called_busy(
    opened, weights, monkeypatch
):
    monkeypatch.setattr(client, "SILENT_TICKS", 2)
    monkeypatch.setattr(client, "BUSY_TICKS", 1)
    weights.write_text("load slowly")

    async def frozen_start():
        async with opened() as model:
            model.report = (notices := []).append
            os.kill(frozen := model.attach().pid, signal.SIGSTOP)
            async with asyncio.timeout(60):
                return await reply(model) == frozen, notices

    assert asyncio.run(frozen_start()) == (False, [])


def test_the_socket_of_a_process_that_was_killed_while_idle_is_cleared_away(ask):
    os.kill(killed := ask(), signal.SIGKILL)
    wait_until(lambda: not is_running(killed))
    (stale,) = left_files()
    pid = ask()
    assert [name.split(".")[0] for name in (stale, *left_files())] == [str(killed), str(pid)]


def test_a_resident_model_gets_its_number_of_threads(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(client.ModelClient, "attach", lambda model: started.append(model._options.threads))
    (file := tmp_path / "m.gguf").touch()
    asyncio.run(Resident(f"embedded:{file}", Settings(model_threads=37)).preload())
    assert started == [37]


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("be killed", "stopped, perhaps for lack of memory"),
        ("allocate", "ran out of memory"),
        ("crash", r"failed \(KeyError: 'layer'\)"),
        ("wait", "stayed silent for too long"),
    ],
)
def test_a_failure_that_repeats_is_one_line(ask, order, message):
    with pytest.raises(ModelError, match=message):
        ask(order, stall=0.5 if order == "wait" else 0)
    assert left_files() == []


@pytest.mark.parametrize(("order", "message"), [("allocate", "ran out of memory"), ("refuse", "^It has no such layer")])
def test_a_failure_to_load_is_one_line(ask, weights, order, message):
    weights.write_text(order)
    with pytest.raises(ModelError, match=message):
        ask()


def test_another_model_ends_an_unused_process_and_leaves_one_that_is_in_use(opened):
    async def switch():
        async with opened(window=1) as held:
            used = await reply(held)
            async with opened(window=2) as other:
                unused = await reply(other)
            async with opened(window=3) as third:
                await reply(third)
            await asyncio.to_thread(wait_until, lambda: not is_running(unused))
            assert await reply(held) == used

    asyncio.run(switch())


def test_an_upgrade_replaces_the_warm_process(command, tmp_path, monkeypatch):
    installed = shutil.copytree(Path(strut.__file__).parent, tmp_path / "site/strut")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(installed.parent), str(ROOT)]))
    old = int(command().communicate(timeout=30)[0])
    with (installed / "models/llm/messages.py").open("a") as source:
        source.write("\n")
    assert int(command().communicate(timeout=30)[0]) != old
    assert wait_until(lambda: not is_running(old))


def test_a_command_from_before_an_upgrade_is_told_to_run_again(opened):
    class OlderRequest(Request):
        temperature: int

    async def older_command():
        async with opened() as model:
            await model.complete(OlderRequest.of("", "hello", max_tokens=1, temperature=1), ignore)

    with pytest.raises(ModelError, match="upgraded while this command ran"):
        asyncio.run(older_command())
