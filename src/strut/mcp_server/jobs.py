"""The work behind calls. It outlives a call whose client stops waiting, and reports progress to whoever does wait."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

from strut.base.progress import Notice, Progress, ProgressUpdate, SendingNotice
from strut.base.safe_text import one_line
from strut.base.secrets import redact
from strut.journal import RunState
from strut.service.handle import ApprovalEvent
from strut.service.requests.base import Request
from strut.service.requests.threads import MCP_THREAD
from strut.service.service import Service

SECONDS_BETWEEN_REPORTS = 0.25
LONGEST_SILENCE = 2
"""In seconds. Many clients give up on a call that reports nothing for a while."""
SECONDS_TO_STOP = 10

Tell = Callable[[str], Awaitable[None]]


class Job:
    """One request, under the `readonly` profile. Nobody is there to ask, so every approval is denied."""

    def __init__(self, service: Service, request: Request[Any], key: str, run: str, begins_run: bool) -> None:
        self.key = key
        self.begins_run = begins_run
        self.run = run
        """Empty until its run has begun, and if it has none."""
        self.request_id: object = None
        """Of the call that may cancel it."""
        self.waiters = 0
        self.is_stopping = False
        self.message = "Working"
        self._began = time.monotonic()
        self._handle = service.start(request, profile="readonly", thread=MCP_THREAD)
        self.reading = asyncio.create_task(self._read_events())

    @property
    def is_done(self) -> bool:
        return self.reading.done()

    async def wait(self, tell: Tell, deadline: float) -> None:
        """Until it is done, or until that time on the monotonic clock."""
        told, told_at = "", 0.0
        self.waiters += 1
        try:
            while not self.is_done and time.monotonic() < deadline:
                await asyncio.wait([self.reading], timeout=SECONDS_BETWEEN_REPORTS)
                message, now = f"Run {self.run}: {self.message}" if self.run else self.message, time.monotonic()
                if not self.is_done and (message != told or now - told_at > LONGEST_SILENCE):
                    told, told_at = message, now
                    await tell(f"{one_line(redact(message))} ({now - self._began:.0f} s)")
        finally:
            self.waiters -= 1

    async def result(self) -> Any:
        return await self._handle.result()

    def stop(self) -> None:
        self.is_stopping = True
        self._handle.cancel()

    async def _read_events(self) -> None:
        async for event in self._handle.events():
            if isinstance(event, ApprovalEvent):
                event.answer(False)
                continue
            if isinstance(event, RunState):
                self.run = event.run
            self.message = _progress_message(event) or self.message
            if isinstance(event, SendingNotice):  # Progress may be skipped, or not asked for.
                print(one_line(redact(event.text)), file=sys.stderr, flush=True)


class Jobs:
    """Those that are under way. What a finished one found is in the journal."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.running: list[Job] = []

    def start(self, request: Request[Any], *, key: str = "", run: str = "", begins_run: bool = False) -> Job:
        """A call that is tried again, with the same `key`, takes over the job that the first try left behind."""
        for job in self.running:
            if key and job.key == key and not (job.waiters or job.is_stopping):
                return job
        self.running.append(job := Job(self._service, request, key, run, begins_run))
        job.reading.add_done_callback(lambda _: self.running.remove(job))
        return job

    def of_run(self, run: str) -> Job | None:
        return next((job for job in self.running if job.run == run and not job.is_done), None)

    async def let_runs_begin(self, tell: Tell, deadline: float) -> None:
        """Wait until the journal knows of every call so far."""
        for job in [job for job in self.running if job.begins_run]:
            while not (job.run or job.is_done) and time.monotonic() < deadline:
                await job.wait(tell, time.monotonic() + SECONDS_BETWEEN_REPORTS)

    async def aclose(self) -> None:
        """Their runs can be resumed."""
        for job in self.running:
            job.stop()
        if self.running:
            await asyncio.wait([job.reading for job in self.running], timeout=SECONDS_TO_STOP)


def _progress_message(update: RunState | ProgressUpdate) -> str:
    match update:
        case Notice(text):
            return text
        case Progress(task, done, total):
            return f"{task}: {done:,} of {total:,}"
        case RunState():
            return ", ".join(sorted({update.steps[path].tool for path in update.running}))
    return ""
