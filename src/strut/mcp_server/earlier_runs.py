"""Find the run of an earlier call in the journal, and see it to its end, in this server or after a restart."""

import asyncio
import time
from contextlib import suppress

from strut.base.errors import InputError, Refused
from strut.base.progress import Report
from strut.journal import RunState
from strut.mcp_server.jobs import Jobs, Tell
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest
from strut.service.requests.runs import Resume
from strut.service.requests.threads import MCP_THREAD
from strut.service.run_driver import RunStopped
from strut.service.service import Service

SECONDS_BETWEEN_LOOKS = 1


class FindRun(BlockingRequest[RunState]):
    """That run, or the latest that an MCP client began, of those whose question or query has this text."""

    run: str | None
    question: str

    def work(self, container: Container, report: Report) -> RunState:
        journal = container.for_reading().journal
        if self.run:
            state = journal.state(self.run)
            if state.start.command not in {"ask", "plan", "tool"}:
                raise InputError(f"Run {self.run} is no question, plan or operator's call.")
            return state
        for listing in sorted(journal.runs(), key=lambda listing: listing.started, reverse=True):
            if (
                listing.thread == MCP_THREAD
                and self.question.casefold() in subject(journal.request(listing)).casefold()
            ):
                return journal.state(listing.run)
        raise InputError(f"No earlier call {'asked that' if self.question else 'began a run'}. Make the call again.")


class _IsLocked(BlockingRequest[bool]):
    run: str

    def work(self, container: Container, report: Report) -> bool:
        return container.journal.is_locked(self.run)


def subject(request: dict[str, object]) -> str:
    """The question or the search that a run's request holds."""
    bindings = request.get("bindings")
    return str(request.get("text") or (bindings.get("query", "") if isinstance(bindings, dict) else ""))


class EarlierRuns:
    def __init__(self, service: Service, jobs: Jobs) -> None:
        self._service = service
        self._jobs = jobs

    async def find(self, run: str | None, question: str = "") -> RunState:
        return await self._service.start(FindRun(run, question)).result()

    async def finish(self, run: str, tell: Tell, deadline: float, *, yes: bool) -> RunState:
        """Its state when it ends, or at the deadline. It goes on after that, even if this is cancelled."""
        has_resumed = False
        while True:
            if job := self._jobs.of_run(run):
                has_resumed |= not job.is_stopping
                await job.wait(tell, deadline)
                if job.is_done and not job.is_stopping:
                    with suppress(RunStopped):  # Any other failure is not in the journal.
                        await job.result()
            is_locked = await self._service.start(_IsLocked(run)).result()
            state = await self.find(run)
            if is_locked or self._jobs.of_run(run):
                if time.monotonic() >= deadline:
                    return state
                await tell(f"Run {run} is under way")
                await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            elif _is_unfinished(state, yes=yes) and not has_resumed:
                if state.start.thread != MCP_THREAD:
                    raise Refused(f"Run {run} is unfinished, and only the user can resume it, since they began it.")
                self._jobs.start(Resume(run, yes=yes), run=run)
                has_resumed = True
            else:
                return state

    async def stop(self, run: str, tell: Tell, deadline: float) -> RunState:
        if job := self._jobs.of_run(run):
            job.stop()
            await job.wait(tell, deadline)
        return await self.find(run)


def _is_unfinished(state: RunState, *, yes: bool) -> bool:
    """A run that failed or reached a limit is left alone, or asking for its result could spend without end."""
    is_approved_now = yes and state.failure is not None and state.failure.code == Refused.code
    return state.status in {"running", "cancelled"} or is_approved_now
