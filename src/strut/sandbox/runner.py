"""Choose a back end, run a job in it to its end, and write it in the ledger."""

import asyncio
import os
import secrets
import time
from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from strut.base.errors import InputError, Refused
from strut.base.folders import STATE
from strut.base.secrets.masking import masker_for
from strut.base.settings import Settings
from strut.sandbox import bubblewrap, containers, images
from strut.sandbox.job import Bounds, Execution, Job, Killed, SandboxBackend

MOST_OUTPUT = 2 * 2**20
GRACE_SECONDS = 1
BACKENDS = ("docker", "podman", "bwrap")
LEDGER = "shell-executions.jsonl"

Confine = Callable[[Job, Bounds, str, Path], SandboxBackend]


class Sandbox:
    def __init__(self, workspace: Path, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings
        self._bounds = Bounds(
            settings.sandbox_memory_mb, min(settings.sandbox_cpus, os.cpu_count() or 1), settings.sandbox_pids
        )
        self._chosen: tuple[str, Confine] | None = None

    async def backend(self) -> tuple[str, Confine]:
        """The first that works here. With none, it refuses: nothing ever runs outside a sandbox."""
        if (wanted := self._settings.sandbox) not in {"auto", *BACKENDS}:
            raise InputError(f"There is no sandbox {wanted!r}. Set STRUT_SANDBOX to auto, docker, podman or bwrap.")
        image, problems = self._settings.sandbox_image or images.tag(self._workspace), []
        for name in () if self._chosen else BACKENDS if wanted == "auto" else [wanted]:
            if problem := await (bubblewrap.problem() if name == "bwrap" else containers.problem(name, image)):
                problems.append(problem)
            else:
                self._chosen = (
                    name,
                    bubblewrap.BubblewrapSandbox
                    if name == "bwrap"
                    else partial(containers.ContainerSandbox, engine=name, image=image),
                )
                break
        if self._chosen is None:
            raise Refused(
                f"There is no sandbox to run commands in: {'; '.join(problems)}. "
                "Install bubblewrap (Linux), or start Docker or Podman and run `strut sandbox build`."
            )
        return self._chosen

    async def run(self, job: Job, call: str) -> tuple[Execution, str]:
        """The record, and the output. A cancelled command is ended and recorded too."""
        backend, confine = await self.backend()
        at, started, output = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic(), bytearray()
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            confinement = confine(job, self._bounds, f"strut-{secrets.token_hex(6)}", Path(scratch))
            process, killed = await confinement.start(), None
            try:
                killed = await _attend(confinement, process, output)
            finally:
                await _end(confinement, process)
                by_kernel = await confinement.finish(process)
                status = await process.wait()
                execution = Execution(
                    run=job.run,
                    call=call,
                    at=at,
                    backend=backend,
                    container=confinement.name,
                    image=confinement.image,
                    command=masker_for(self._workspace).data(list(job.command)),
                    network="on" if job.network else "none",
                    limits=asdict(self._bounds) | {"seconds": job.timeout, "output_bytes": MOST_OUTPUT},
                    unenforced=confinement.unenforced,
                    seconds=round(time.monotonic() - started, 3),
                    cpu_seconds=confinement.cpu_seconds,
                    peak_memory_mb=confinement.peak_memory_mb,
                    peak_pids=confinement.peak_pids,
                    output_bytes=len(output),
                    exit_status=128 - status if status < 0 else status or (137 if killed else 0),
                    killed=killed or by_kernel,
                )
                self._record(execution)
        return execution, output.decode(errors="replace")

    @asynccontextmanager
    async def serve(self, job: Job) -> AsyncIterator[Process]:
        """A process with streams, until the block ends. It is one of this machine's programs, so it takes bubblewrap."""
        if problem := await bubblewrap.problem():
            raise Refused(problem)
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            bubble = bubblewrap.BubblewrapSandbox(replace(job, is_server=True), self._bounds, "server", Path(scratch))
            watching = asyncio.ensure_future(bubble.watch(process := await bubble.start()))
            try:
                yield process
            finally:
                watching.cancel()
                await bubble.stop(process, at_once=True)
                await process.communicate()

    async def stop_survivors(self, run: str) -> None:
        """A container can outlive even its guard. Nothing outlives bubblewrap."""
        for engine in ("docker", "podman"):
            if self._settings.sandbox in {"auto", engine}:
                await containers.remove_all(engine, run)

    def _record(self, execution: Execution) -> None:
        ledger = os.open(
            self._workspace / STATE / LEDGER, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600
        )
        try:
            os.write(ledger, f"{execution.model_dump_json()}\n".encode())
        finally:
            os.close(ledger)


async def _attend(confinement: SandboxBackend, process: Process, output: bytearray) -> Killed | None:
    """Until the command ends by itself, or must be ended."""
    tasks = [asyncio.ensure_future(each) for each in (_collect(process, output), confinement.watch(process))]
    try:
        done, _ = await asyncio.wait(tasks, timeout=confinement.job.timeout, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result() if done else "timeout"
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _collect(process: Process, output: bytearray) -> Killed | None:
    assert process.stdout
    while piece := await process.stdout.read(2**16):
        is_over = len(output) + len(piece) > MOST_OUTPUT
        output += piece[: MOST_OUTPUT - len(output)]
        if is_over:
            return "output"
    await process.wait()
    return None


async def _end(confinement: SandboxBackend, process: Process) -> None:
    """Asks first, and then kills. What is still printed is thrown away, or a full pipe would hold the end up."""

    async def drain() -> None:
        while process.stdout and await process.stdout.read(2**16):
            pass
        await process.wait()

    if process.returncode is not None:
        return await drain()
    draining = asyncio.ensure_future(drain())
    await confinement.stop(process, at_once=False)
    with suppress(TimeoutError):
        return await asyncio.wait_for(asyncio.shield(draining), GRACE_SECONDS)
    await confinement.stop(process, at_once=True)
    return await draining
