"""Background processes, such as a server under test. They end with their run, and leave nothing behind.

Each has its own copy of the workspace. Once a run has one, its commands share a network that has only loopback.
"""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from strut.base.concurrency import gather_all, in_thread
from strut.base.errors import InputError, Refused
from strut.base.progress import ignore
from strut.base.safe_text import encodable, listed, only_if
from strut.base.scratch import scratch_folder
from strut.journal import CallContext, Run
from strut.sandbox import Job, RunningJob, Sandbox
from strut.tools.shell.mounts import mounts
from strut.tools.shell.output import ShellOutput
from strut.tools.shell.report import MAX_NAMED
from strut.workspace import History
from strut.workspace.copy.mirror import Mirror
from strut.workspace.copy.sync import PAUSE_FOR_EACH_SECOND_OF_WORK, SHORTEST_PAUSE_SECONDS

MAX_PROCESSES = 8
START_SECONDS = 3
QUIET_SECONDS = 0.5
POLL_SECONDS = 0.05
UNBUFFERED = {"PYTHONUNBUFFERED": "1"}
STARTED = (
    "Later commands reach it on localhost, and it sees later edits, though a server may need a restart to load them. "
    "The files that it writes are its own, and are not kept. Use check_process to read its output or to stop it."
)
READ_ONLY = "In the background, git and large folders are read-only. Build in the foreground first."


class BackgroundProcess:
    def __init__(self, number: int, mirror: Mirror, running: RunningJob, resources: AsyncExitStack) -> None:
        self.number = number
        self._mirror, self._running = mirror, running
        self._updating, self._stopping = asyncio.Lock(), asyncio.Event()
        self._named: set[str] = set()
        self._written: list[str] = []
        self._task = asyncio.ensure_future(self._live(resources))

    @property
    def is_running(self) -> bool:
        return not self._task.done()

    async def update_files(self) -> None:
        # A folder can go while it is walked. Whatever fails is tried again the next time.
        async with self._updating:
            with suppress(OSError):
                if not self._stopping.is_set():
                    await in_thread(lambda report: self._mirror.update(), ignore)

    async def wait(self, seconds: float) -> None:
        """Until it has ended, or has printed something new and then paused."""
        deadline, size, changed = time.monotonic() + seconds, self._running.output_bytes, time.monotonic()
        while self.is_running and (now := time.monotonic()) < deadline:
            if size != self._running.output_bytes:
                size, changed = self._running.output_bytes, now
            elif b"\n" in self._running.output and now - changed > QUIET_SECONDS:
                break
            await asyncio.sleep(POLL_SECONDS)

    async def stop(self) -> None:
        self._stopping.set()
        await asyncio.shield(self._task)

    async def report(self) -> ShellOutput:
        """With what it has printed since the last time. A line waits for its end, so that a secret in it is whole."""
        await self._note_written()
        running, is_running = self._running, self.is_running
        taken = max(map(running.output.rfind, (b"\n", b"\r"))) + 1 if is_running else len(running.output)
        output = ShellOutput.of(running.execution, running.output[:taken].decode(errors="replace"))
        del running.output[:taken]
        new = [name for name in self._written if name not in self._named]
        notes = [
            *only_if(running.dropped_bytes, f"{running.dropped_bytes:,} bytes before this were not kept."),
            *only_if(
                new, encodable(f"In its own copy, which no other command sees, it wrote {listed(new[:MAX_NAMED])}.")
            ),
            *only_if("Read-only file system" in output.output, READ_ONLY),
        ]
        running.dropped_bytes = 0
        self._named.update(new)
        return output.but(process=self.number, is_running=is_running, notes=[*notes, *output.notes])

    async def _note_written(self, *, is_last: bool = False) -> None:
        async with self._updating:
            if is_last or not self._stopping.is_set():
                self._written = await in_thread(lambda report: self._mirror.written(), ignore)

    async def _live(self, resources: AsyncExitStack) -> None:
        async with resources:
            ends = [asyncio.ensure_future(end) for end in (self._running.wait(), self._stopping.wait())]
            try:
                pause = SHORTEST_PAUSE_SECONDS
                while not (await asyncio.wait(ends, timeout=pause, return_when=asyncio.FIRST_COMPLETED))[0]:
                    began = time.monotonic()
                    await self.update_files()
                    pause = max((time.monotonic() - began) * PAUSE_FOR_EACH_SECOND_OF_WORK, SHORTEST_PAUSE_SECONDS)
            finally:
                self._stopping.set()
                for end in ends:
                    end.cancel()
                await asyncio.gather(*ends, return_exceptions=True)
            await self._note_written(is_last=True)


@dataclass
class _OfOneRun:
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)
    network: str = ""
    processes: dict[int, BackgroundProcess] = field(default_factory=dict)


class BackgroundProcesses:
    def __init__(self, history: History, sandbox: Sandbox) -> None:
        self._history = history
        self._sandbox = sandbox
        self._runs: dict[str, _OfOneRun] = {}

    async def start(self, job: Job, context: CallContext) -> ShellOutput:
        history, run = self._history, self._runs.setdefault(context.run.state.run, _OfOneRun())
        if sum(process.is_running for process in run.processes.values()) >= MAX_PROCESSES:
            raise Refused(f"A run may have {MAX_PROCESSES} background processes. Stop one first.")
        if not run.network:
            network = await self._sandbox.shared_network(context.run.state.run)
            run.network = await run.resources.enter_async_context(network)
        async with AsyncExitStack() as resources:
            scratch = resources.enter_context(scratch_folder(beside=history.folder))
            mirror = await context.blocking(lambda report: Mirror(history.root, scratch, history.disposable, report))
            whole = await context.blocking(lambda report: _in_background(job, mirror, scratch, run.network))
            running = await resources.enter_async_context(self._sandbox.started(whole, context.path))
            number = 1 + max([0, *run.processes, *(output.process or 0 for output in reports_of(context.run))])
            process = run.processes[number] = BackgroundProcess(number, mirror, running, resources.pop_all())
        await process.wait(min(START_SECONDS, job.timeout))
        output = await process.report()
        return output.but(notes=[*output.notes, *only_if(output.is_running, STARTED)])

    async def join(self, run: str) -> str:
        """For a command that is about to run: bring the processes' files up to date, and return their network."""
        if run not in self._runs:
            return ""
        await gather_all(process.update_files() for process in self._runs[run].processes.values())
        return self._runs[run].network

    def of(self, run: str) -> dict[int, BackgroundProcess]:
        return self._runs[run].processes if run in self._runs else {}

    def get(self, run: str, number: int) -> BackgroundProcess:
        if number not in (processes := self.of(run)):
            running = [str(process.number) for process in processes.values() if process.is_running]
            raise InputError(f"There is no process {number}. Those that are running: {listed(running) or 'none'}.")
        return processes[number]

    async def end(self, run: str) -> None:
        if ended := self._runs.pop(run, None):
            async with ended.resources:
                await gather_all(process.stop() for process in ended.processes.values())


def reports_of(run: Run) -> list[ShellOutput]:
    """What the steps of this run, and of those that it continues, have said of background processes."""
    steps = (step for state in (run.state, *run.earlier) for step in state.steps.values())
    outputs = (step.output for step in steps if step.tool in {"run_shell", "check_process"})
    return [ShellOutput.model_validate(output) for output in outputs if output and output.get("process")]


def _in_background(job: Job, mirror: Mirror, scratch: Path, network: str) -> Job:
    """It writes to no real folder. There it could swap a path for a link just as a later command's sandbox mounts it."""
    shown = mounts(mirror.layout.scan, mirror.copy.root, dict.fromkeys(mirror.layout.large, False), scratch)
    return replace(job, mounts=shown, shared_network=network, is_background=True, variables=UNBUFFERED)
