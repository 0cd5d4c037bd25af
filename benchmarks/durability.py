"""What it costs to survive a crash: journaled steps beside DBOS and LangGraph."""

import asyncio
import base64
import os
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.measure import HERE, measure
from strut.base.budget import Limits
from strut.base.data_model import Data
from strut.base.progress import ignore
from strut.journal import CallContext, Journal, Run, step
from strut.journal.events import RunStarted
from strut.tool_gateway import LOOKING, Tool, ToolGateway

ROUNDS = 3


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


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
