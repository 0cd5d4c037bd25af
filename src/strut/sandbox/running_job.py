"""A command while it runs: collect its output, enforce its limits, and stop it."""

import asyncio
import time
from asyncio.subprocess import Process
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime

from strut.sandbox.covers import Covers
from strut.sandbox.job import Execution, KillReason, SandboxBackend

MOST_OUTPUT = 2 * 2**20
GRACE_SECONDS = 1


class RunningJob:
    def __init__(self, sandbox: SandboxBackend, process: Process, covers: Covers, backend: str, call: str) -> None:
        self.output = bytearray()
        """A background job's reader removes what it has taken. What nobody reads is dropped from the start."""
        self.output_bytes = 0
        self.dropped_bytes = 0
        self._sandbox, self._process, self._backend, self._call = sandbox, process, backend, call
        self._covers = covers
        self._at, self._started = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic()
        self._ended: float | None = None
        self._killed: KillReason | None = None

    async def wait(self) -> None:
        """Collect output until the command exits or exceeds a limit."""
        job = self._sandbox.job
        works = (self._collect(), self._sandbox.watch(self._process), self._covers.watch())
        tasks = [asyncio.ensure_future(work) for work in works]
        try:
            seconds = None if job.is_background else job.timeout
            done, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            self._killed = done.pop().result() if done else "timeout"
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        if not self._covers.are_in_place:
            self._killed = "uncovered"
            self.output.clear()
            await self._sandbox.stop(self._process, at_once=True)

    async def end(self) -> None:
        await self._terminate()
        by_kernel = await self._sandbox.finish(self._process)
        await self._process.wait()
        self._killed, self._ended = self._killed or by_kernel, time.monotonic()

    @property
    def execution(self) -> Execution:
        """So far. The exit status is 0 until it has ended."""
        sandbox, job, status = self._sandbox, self._sandbox.job, self._process.returncode or 0
        bounds = {} if job.is_background else {"seconds": job.timeout, "output_bytes": MOST_OUTPUT}
        return Execution(
            run=job.run,
            call=self._call,
            at=self._at,
            backend=self._backend,
            container=sandbox.name,
            image=sandbox.image,
            command=list(job.command),
            network="on" if job.network else "none",
            limits=asdict(sandbox.limits) | bounds,
            unenforced=sandbox.unenforced,
            seconds=round((self._ended or time.monotonic()) - self._started, 3),
            cpu_seconds=sandbox.cpu_seconds,
            peak_memory_mb=sandbox.peak_memory_mb,
            peak_pids=sandbox.peak_pids,
            output_bytes=self.output_bytes,
            exit_status=128 - status if status < 0 else status or (137 if self._killed else 0),
            killed=self._killed,
        )

    async def _collect(self) -> KillReason | None:
        assert self._process.stdout
        while piece := await self._process.stdout.read(2**16):
            self.output += piece
            self.output_bytes += len(piece)
            if (excess := len(self.output) - MOST_OUTPUT) <= 0:
                continue
            if not self._sandbox.job.is_background:
                del self.output[MOST_OUTPUT:]
                self.output_bytes = MOST_OUTPUT
                return "output"
            # To the end of a line, since a secret that is cut might not be masked.
            dropped = self.output.find(b"\n", excess) + 1 or len(self.output)
            del self.output[:dropped]
            self.dropped_bytes += dropped
        await self._process.wait()
        return None

    async def _terminate(self) -> None:
        """Ask the command to stop, then kill it. Further output is discarded, since a full pipe would block it."""
        process = self._process

        async def drain() -> None:
            while process.stdout and await process.stdout.read(2**16):
                pass
            await process.wait()

        if process.returncode is not None:
            return await drain()
        draining = asyncio.ensure_future(drain())
        await self._sandbox.stop(process, at_once=False)
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                return await asyncio.shield(draining)
        await self._sandbox.stop(process, at_once=True)
        return await draining
