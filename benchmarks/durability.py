"""What it costs to survive a crash: journaled steps beside DBOS and LangGraph, and snapshots beside `git status`."""

import asyncio
import base64
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.measure import HERE, measure
from strut.base.budget import Limits
from strut.base.data import Data
from strut.base.progress import ignore
from strut.journal import CallContext, Journal, Run, step
from strut.journal.events import RunStarted
from strut.tool_gateway import Tool, ToolGateway
from strut.tools.files import LOOKING
from strut.workspace import History

ROUNDS = 3
SNAPSHOTS = 11


class Number(Data):
    number: int


class Payload(Data):
    text: str


class Effect(Tool[Number, Payload]):
    """It may not be repeated, so each intent is synced to the disk."""

    name = "effect"
    contract = replace(LOOKING, side_effects=True, idempotent=False)
    input = Number
    output = Payload

    async def run(self, arguments: Number, context: CallContext) -> Payload:
        return Payload(text=base64.b64encode(os.urandom(768)).decode())


def steps(peers: Path, work: Path) -> list[dict[str, str]]:
    """The median of three turns each. The size is that of all the files, once they are closed."""

    def peer(name: str, count: int, folder: Path) -> float:
        return float(measure(peers, "-P", HERE / "durable_peers.py", name, count, folder).output.split()[-1])

    ways: dict[tuple[str, int], Callable[[int, Path], float]] = {
        ("Strut", 1000): _steps,
        ("Strut", 10_000): _steps,
        ("DBOS on SQLite", 1000): partial(peer, "dbos"),
        ("LangGraph on SQLite", 1000): partial(peer, "langgraph"),
    }
    found: dict[tuple[str, int], list[tuple[float, int]]] = {way: [] for way in ways}
    for _ in range(ROUNDS):
        for (name, count), way in ways.items():
            seconds = way(count, folder := Path(mkdtemp(dir=work)))
            found[name, count].append((seconds, _size(folder)))
    return [
        {
            "": name,
            "Steps of 1 KB": f"{count:,}",
            "A step": f"{statistics.median(seconds for seconds, _ in own) / count * 1000:.2f} ms",
            "On disk": f"{statistics.median(size for _, size in own) / 1e6:.2f} MB",
        }
        for (name, count), own in found.items()
    ]


def _steps(count: int, folder: Path) -> float:
    async def run() -> float:
        tools = ToolGateway([Effect()])
        start = RunStarted(
            command="benchmark", request={}, model="none", profile="development", limits=Limits(), harness={}
        )
        with closing(Journal(folder)) as journal, Run.start(journal, start, ignore) as running:
            context, began = CallContext.of(running), time.perf_counter()
            for number in range(count):
                await step(
                    context.within(f"step{number}"), Effect.name, partial(tools.call, Effect.name, {"number": number})
                )
            return time.perf_counter() - began

    return asyncio.run(run())


def snapshots(work: Path) -> list[dict[str, str]]:
    """Before each snapshot and each `git status`, one file changes."""
    root, chance = work / "tree", random.Random(0)
    files = [root / f"part{number // 400}/module{number // 20}/file{number}.py" for number in range(20_000)]
    _fill(files, chance)
    (root / ".gitignore").write_text("build/\n")
    git = partial(subprocess.run, cwd=root, check=True, capture_output=True)
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -m first"):
        git(["git", *command.split()])
    rows = []
    for name, ignored in (("20,000 files", 0), ("With 20,000 more in an ignored folder", 20_000)):
        _fill([root / f"build/{number // 20}/{number}.o" for number in range(ignored)], chance)
        with closing(History(root, state := Path(mkdtemp(dir=work)))) as history:
            first = _timed(partial(history.snapshot, ignore))
            time.sleep(1)
            history.snapshot(ignore)
            history.close()
            size, own, peer = _size(state), [], []
            for _ in range(SNAPSHOTS):
                chance.choice(files).write_text(chance.randbytes(500).hex())
                own.append(_timed(partial(history.snapshot, ignore)))
                peer.append(_timed(partial(git, ["git", "status", "--porcelain"])))
        later, status = statistics.median(own), statistics.median(peer)
        rows.append(
            {
                "": name,
                "First snapshot": f"{first:.1f} s, {size / 1e6:.0f} MB",
                "A later one": f"{later * 1000:.0f} ms, {(_size(state) - size) / SNAPSHOTS / 1000:.1f} KB",
                "`git status`": f"{status * 1000:.0f} ms",
                "Ratio": f"{later / status:.1f}",
            }
        )
    return rows


def _fill(files: list[Path], chance: random.Random) -> None:
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(chance.randbytes(500).hex())


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
