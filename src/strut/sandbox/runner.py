"""Choose a sandbox backend, run a job in it, and log the execution."""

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

from strut.base.config.settings import Settings
from strut.base.errors import InputError, Refused
from strut.base.folders import STATE
from strut.base.secrets.masking import masker_for
from strut.sandbox import bubblewrap, containers, images
from strut.sandbox.job import Execution, Job, KillReason, ResourceLimits, SandboxBackend

MOST_OUTPUT = 2 * 2**20
GRACE_SECONDS = 1
BACKENDS = ("docker", "podman", "bwrap")
LEDGER = "shell-executions.jsonl"

BackendFactory = Callable[[Job, ResourceLimits, str, Path], SandboxBackend]


class Sandbox:
    def __init__(self, workspace: Path, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings
        cpus = min(settings.sandbox_cpus, os.cpu_count() or 1)
        self._limits = ResourceLimits(settings.sandbox_memory_mb, cpus, settings.sandbox_pids)
        self._chosen: tuple[str, BackendFactory] | None = None

    async def backend(self) -> tuple[str, BackendFactory]:
        """The first backend that works here. Raises `Refused` if none does: nothing runs outside a sandbox."""
        if (wanted := self._settings.sandbox) not in {"auto", *BACKENDS}:
            raise InputError(f"There is no sandbox {wanted!r}. Set STRUT_SANDBOX to auto, docker, podman or bwrap.")
        if self._chosen:
            return self._chosen
        image, problems = self._settings.sandbox_image or images.tag(self._workspace), []
        for name in BACKENDS if wanted == "auto" else [wanted]:
            if problem := await (bubblewrap.problem() if name == "bwrap" else containers.problem(name, image)):
                problems.append(problem)
                continue
            container = partial(containers.ContainerSandbox, engine=name, image=image)
            self._chosen = name, bubblewrap.BubblewrapSandbox if name == "bwrap" else container
            return self._chosen
        raise Refused(
            f"There is no sandbox to run commands in: {'; '.join(problems)}. "
            "Install bubblewrap (Linux), or start Docker or Podman and run `strut sandbox build`."
        )

    async def run(self, job: Job, call: str) -> tuple[Execution, str]:
        """Return the execution record and the output. A cancelled command is stopped and recorded too."""
        backend, make_sandbox = await self.backend()
        at, started, output = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic(), bytearray()
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            sandbox = make_sandbox(job, self._limits, f"strut-{secrets.token_hex(6)}", Path(scratch))
            process, killed = await sandbox.start(), None
            try:
                killed = await _supervise(sandbox, process, output)
            finally:
                await _terminate(sandbox, process)
                by_kernel = await sandbox.finish(process)
                status = await process.wait()
                execution = Execution(
                    run=job.run,
                    call=call,
                    at=at,
                    backend=backend,
                    container=sandbox.name,
                    image=sandbox.image,
                    command=masker_for(self._workspace).data(list(job.command)),
                    network="on" if job.network else "none",
                    limits=asdict(self._limits) | {"seconds": job.timeout, "output_bytes": MOST_OUTPUT},
                    unenforced=sandbox.unenforced,
                    seconds=round(time.monotonic() - started, 3),
                    cpu_seconds=sandbox.cpu_seconds,
                    peak_memory_mb=sandbox.peak_memory_mb,
                    peak_pids=sandbox.peak_pids,
                    output_bytes=len(output),
                    exit_status=128 - status if status < 0 else status or (137 if killed else 0),
                    killed=killed or by_kernel,
                )
                self._record(execution)
        return execution, output.decode(errors="replace")

    @asynccontextmanager
    async def serve(self, job: Job) -> AsyncIterator[Process]:
        """Run a server until the block ends. It is a program of this machine, so it needs bubblewrap."""
        if problem := await bubblewrap.problem():
            raise Refused(problem)
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            sandbox = bubblewrap.BubblewrapSandbox(replace(job, is_server=True), self._limits, "server", Path(scratch))
            watching = asyncio.ensure_future(sandbox.watch(process := await sandbox.start()))
            try:
                yield process
            finally:
                watching.cancel()
                await sandbox.stop(process, at_once=True)
                await process.communicate()

    async def stop_survivors(self, run: str) -> None:
        """Remove a run's containers, which can outlive even their guard process. Nothing outlives bubblewrap."""
        for engine in ("docker", "podman"):
            if self._settings.sandbox in {"auto", engine}:
                await containers.remove_all(engine, run)

    def _record(self, execution: Execution) -> None:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        ledger = os.open(self._workspace / STATE / LEDGER, flags, 0o600)
        try:
            os.write(ledger, f"{execution.model_dump_json()}\n".encode())
        finally:
            os.close(ledger)


async def _supervise(sandbox: SandboxBackend, process: Process, output: bytearray) -> KillReason | None:
    """Collect output until the command exits or exceeds a limit."""
    tasks = [asyncio.ensure_future(work) for work in (_collect(process, output), sandbox.watch(process))]
    try:
        done, _ = await asyncio.wait(tasks, timeout=sandbox.job.timeout, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result() if done else "timeout"
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _collect(process: Process, output: bytearray) -> KillReason | None:
    assert process.stdout
    while piece := await process.stdout.read(2**16):
        is_over = len(output) + len(piece) > MOST_OUTPUT
        output += piece[: MOST_OUTPUT - len(output)]
        if is_over:
            return "output"
    await process.wait()
    return None


async def _terminate(sandbox: SandboxBackend, process: Process) -> None:
    """Ask the command to stop, then kill it. Further output is discarded, since a full pipe would block it."""

    async def drain() -> None:
        while process.stdout and await process.stdout.read(2**16):
            pass
        await process.wait()

    if process.returncode is not None:
        return await drain()
    draining = asyncio.ensure_future(drain())
    await sandbox.stop(process, at_once=False)
    with suppress(TimeoutError):
        return await asyncio.wait_for(asyncio.shield(draining), GRACE_SECONDS)
    await sandbox.stop(process, at_once=True)
    return await draining
