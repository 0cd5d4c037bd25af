"""The container backend: one short-lived Docker or Podman container for each command."""

import asyncio
import csv
import io
import re
import time
from asyncio.subprocess import PIPE, STDOUT, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from strut.base.errors import Refused
from strut.base.safe_text import one_line
from strut.base.scratch import scratch_folder
from strut.sandbox.engines import ENGINE_SECONDS, Engine, ask
from strut.sandbox.job import ENVIRONMENT, HOME, Backend, Job, KillReason, Mount, ResourceLimits, SandboxBackend
from strut.sandbox.lifeline import Lifeline
from strut.sandbox.processes import is_in_container, usage_below

FIRST_SAMPLE_SECONDS = 0.4
SAMPLE_SECONDS = 0.05
CONFINED = (
    "--rm",
    "--pull=never",
    "--log-driver=none",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--read-only",
)
NOT_SHARED = (
    "{engine} can't read and write {folder}. If it runs in a virtual machine, share that folder with it: "
    "`colima start --mount ~:w --mount {folder}:w`, `podman machine init --volume`, or File sharing in Docker Desktop"
)


@dataclass(frozen=True)
class Containers(Backend):
    engine: Engine
    image: str

    @property
    def name(self) -> str:
        return self.engine.program

    def sandbox(self, job: Job, limits: ResourceLimits, name: str, scratch: Path) -> SandboxBackend:
        return ContainerSandbox(job, limits, name, scratch, self.image, self.engine.unenforced, engine=self.engine)

    async def problem(self, workspace: Path, limits: ResourceLimits) -> str | None:
        """Run a container as a command's is run. An engine in a virtual machine may mount a folder that is not ours."""
        with scratch_folder() as scratch:
            script = 'echo > written; for name in "$1"/* "$1"/.[!.]*; do test -e "$name" && echo > seen; done; true'
            mounts = [Mount(workspace, workspace), Mount(scratch, scratch, writable=True)]
            job = Job(["sh", "-c", script, "probe", str(workspace)], scratch, mounts, ENGINE_SECONDS)
            probe = ContainerSandbox(job, limits, f"strut-{scratch.name}", scratch, self.image, engine=self.engine)
            status, output = await ask(self.name, *probe.arguments())
            is_written, is_seen = ((scratch / name).exists() for name in ("written", "seen"))
        if status and "executable file" in output:
            # An image needs no shell to run a program that is named with its arguments.
            return None
        if status and str(workspace) not in output and str(scratch) not in output:
            return f"{self.name} can't run a container ({one_line(output)[-300:]})"
        if not is_written and (not status or str(scratch) in output):
            return NOT_SHARED.format(engine=self.name, folder=scratch.parent.parent)
        if not is_seen and (status or any(workspace.glob("[!.]*"))):  # noqa: ASYNC240
            return NOT_SHARED.format(engine=self.name, folder=workspace)
        return None

    @asynccontextmanager
    async def shared_network(self, run: str, name: str) -> AsyncIterator[str]:
        """A container that only waits for its input to close, as that does when Strut ends or is killed."""
        process = await asyncio.create_subprocess_exec(
            *(self.name, "run", *CONFINED, "--interactive", "--network=none", f"--name={name}", f"--label=strut={run}"),
            *(
                *self.engine.user_options(),
                "--no-healthcheck",
                "--entrypoint=sh",
                "--",
                self.image,
                "-c",
                "echo; read end",
            ),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        )
        assert process.stdin
        assert process.stdout
        try:
            if not await process.stdout.readline():
                errors = one_line((await process.communicate())[1].decode(errors="replace"))
                raise Refused(f"{self.name} can't make a network for background processes: {errors[-300:]}")
            yield name
        finally:
            process.stdin.close()
            await ask(self.name, "rm", "--force", name)
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


@dataclass
class ContainerSandbox(SandboxBackend):
    engine: Engine = field(kw_only=True)

    async def start(self) -> Process:
        self._since = int(time.time()) - 1
        # The engine keeps a container going when its client dies.
        self._lifeline = await Lifeline.start(
            [self.engine.program, *self.arguments()],
            cleanup=[self.engine.program, "rm", "--force", self.name],
            cwd=self.scratch,
            stdout=PIPE,
            stderr=STDOUT,
        )
        return self._lifeline.process

    async def watch(self, process: Process) -> KillReason:
        """The engine enforces the limits, so this only measures."""
        if pid := await self._first_process():
            while True:
                self.record(usage_below(pid))
                await asyncio.sleep(SAMPLE_SECONDS)
        return await asyncio.Future[KillReason]()

    async def _first_process(self) -> int | None:
        """None if it is not on this machine. The pause spares a brief command the cost of asking."""
        while True:
            await asyncio.sleep(FIRST_SAMPLE_SECONDS)
            status, state = await ask(self.engine.program, "inspect", "--format", "{{.State.Pid}} {{.Id}}", self.name)
            if not status and (found := re.search(r"^([1-9]\d*) (\w+)$", state, re.MULTILINE)):
                return int(found[1]) if is_in_container(int(found[1]), found[2]) else None

    async def stop(self, process: Process, *, at_once: bool) -> None:
        if not at_once:
            await ask(self.engine.program, "kill", "--signal", "TERM", self.name)
            return
        with suppress(ProcessLookupError):
            process.kill()
        # Podman's `rm --force` first waits ten seconds for the container to stop by itself.
        if self.engine.is_podman:
            await ask(self.engine.program, "kill", self.name)
        await ask(self.engine.program, "rm", "--force", self.name)

    async def finish(self, process: Process) -> KillReason | None:
        """If the engine's client was killed, the guard process removes the container."""
        if (process.returncode or 0) < 0:
            self._lifeline.cut()
            return None
        await self._lifeline.release()
        if process.returncode != 137:
            return None
        if self.engine.is_podman:
            # Its monitor leaves this file in the folder that the client was started in.
            return "memory" if (self.scratch / "oom").exists() else None
        window = ("--since", str(self._since), "--until", f"{time.time():.3f}")
        _, events = await ask(
            self.engine.program, "events", *window, "--filter", f"container={self.name}", "--filter", "event=oom"
        )
        return "memory" if self.name in events else None

    def arguments(self) -> list[str]:
        job = self.job
        # A client's configuration would hand the user's proxies, and their passwords, to the container.
        kinds = ("http", "https", "ftp", "all", "no")
        proxies = {name: "" for kind in kinds for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY")}
        network = f"container:{job.shared_network}" if job.shared_network else "none"
        return [
            *(
                *self.engine.run_command,
                *CONFINED,
                f"--name={self.name}",
                f"--label=strut={job.run}",
                f"--tmpfs={HOME}:rw,exec,mode=1777",
            ),
            *([] if job.network else [f"--network={network}"]),
            *self.engine.limit_options(self.limits),
            *self.engine.user_options(beside=job.shared_network),
            *(f"--env={name}={value}" for name, value in {**ENVIRONMENT, **proxies, **job.variables}.items()),
            *(f"--mount={_mount_option(mount)}" for mount in job.mounts),
            *(f"--workdir={job.folder}", f"--entrypoint={job.command[0]}", "--", str(self.image), *job.command[1:]),
        ]


def _mount_option(mount: Mount) -> str:
    """The value of `--mount`. It is a line of CSV, since a path may contain commas and quotes."""
    parts = ["type=bind", f"source={mount.source}", f"target={mount.target}", *([] if mount.writable else ["readonly"])]
    csv.writer(line := io.StringIO()).writerow(parts)
    return line.getvalue().removesuffix("\r\n")
