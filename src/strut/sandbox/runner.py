"""Choose a sandbox backend, run a job in it, and log the execution."""

import asyncio
import os
import secrets
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from strut.base.concurrency import uninterrupted
from strut.base.config.settings import Settings
from strut.base.errors import InputError, Refused
from strut.base.folders import STATE
from strut.base.secrets.masking import masker_for
from strut.sandbox import bubblewrap, engines, images
from strut.sandbox.containers import Containers
from strut.sandbox.covers import Covers
from strut.sandbox.job import Backend, Execution, Job, ResourceLimits
from strut.sandbox.running_job import RunningJob

BACKENDS = ("docker", "podman", "bwrap")
LEDGER = "shell-executions.jsonl"
INSTALL = "Install bubblewrap (Linux), or start Docker or Podman and run `strut sandbox build`."
BUILD = "To use Docker or Podman, start it and run `strut sandbox build`."


class Sandbox:
    def __init__(self, workspace: Path, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings
        cpus = min(settings.sandbox_cpus, os.cpu_count() or 1)
        self._limits = ResourceLimits(settings.sandbox_memory_mb, cpus, settings.sandbox_pids)
        self._chosen: Backend | None = None

    async def backend(self) -> Backend:
        """The first backend that works here. Raises `Refused` if none does: nothing runs outside a sandbox."""
        if (wanted := self._settings.sandbox) not in {"auto", *BACKENDS}:
            raise InputError(f"There is no sandbox {wanted!r}. Set STRUT_SANDBOX to auto, docker, podman or bwrap.")
        if self._chosen:
            return self._chosen
        image, problems = self._settings.sandbox_image or images.tag(self._workspace), {}
        for name in BACKENDS if wanted == "auto" else [wanted]:
            try:
                self._chosen = await self._working(name, image)
            except Refused as problem:
                problems[name] = str(problem)
            else:
                return self._chosen
        # A program that is there and can't work has said what to do.
        advice = [INSTALL] if "bwrap is not installed" in problems.values() else []
        if not advice and any("has no image" in text or "is not working" in text for text in problems.values()):
            advice = [BUILD]
        raise Refused(" ".join([f"There is no sandbox to run commands in: {'; '.join(problems.values())}.", *advice]))

    async def run(self, job: Job, call: str) -> tuple[Execution, str]:
        """Return the execution record and the output."""
        async with self.started(job, call) as running:
            await running.wait()
        return running.execution, running.output.decode(errors="replace")

    @asynccontextmanager
    async def started(self, job: Job, call: str) -> AsyncIterator[RunningJob]:
        """When the block ends, also if it is cancelled, the command is stopped and recorded."""
        backend = await self.backend()
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            sandbox = backend.sandbox(job, self._limits, _new_name(), Path(scratch))
            covers = Covers(mount.target for mount in job.mounts if mount.can_come_off)
            running = RunningJob(sandbox, await sandbox.start(), covers, backend.name, call)
            try:
                yield running
            finally:
                await uninterrupted(self._end(running))

    async def shared_network(self, run: str) -> AbstractAsyncContextManager[str]:
        """A network with nothing but loopback. A job joins it with the value that the context manager gives."""
        return (await self.backend()).shared_network(run, _new_name())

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
                await sandbox.finish(process)

    async def stop_survivors(self, run: str) -> None:
        """Remove a run's containers, which outlive it if their guard process was killed too. Nothing outlives bubblewrap."""
        for engine in ("docker", "podman"):
            if self._settings.sandbox in {"auto", engine}:
                await engines.remove_all(engine, run)

    async def _working(self, name: str, image: str) -> Backend:
        if problem := await (bubblewrap.problem() if name == "bwrap" else engines.image_problem(name, image)):
            raise Refused(problem)
        if name == "bwrap":
            return bubblewrap.Bubblewrap()
        containers = Containers(await engines.Engine.find(name), image)
        if problem := await containers.problem(self._workspace, self._limits):
            raise Refused(problem)
        return containers

    async def _end(self, running: RunningJob) -> None:
        await running.end()
        self._record(running.execution)

    def _record(self, execution: Execution) -> None:
        masked = execution.but(command=masker_for(self._workspace).data(execution.command))
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        ledger = os.open(self._workspace / STATE / LEDGER, flags, 0o600)
        try:
            os.write(ledger, f"{masked.model_dump_json()}\n".encode())
        finally:
            os.close(ledger)


def _new_name() -> str:
    return f"strut-{secrets.token_hex(6)}"
