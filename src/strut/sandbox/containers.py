"""The container backend: one short-lived Docker or Podman container for each command."""

import asyncio
import csv
import io
import os
import shutil
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from contextlib import suppress
from dataclasses import dataclass

from strut.base.safe_text import one_line
from strut.sandbox.job import ENVIRONMENT, HOME, KillReason, Mount, SandboxBackend

ENGINE_SECONDS = 20
# The engine keeps a container going when its client dies. This outlives Strut, sees the pipe close, and removes it,
# more than once in case it was still being made.
GUARD = 'read done || for pause in 0 1 3; do sleep "$pause"; "$0" rm --force "$1"; done'


async def ask(engine: str, *arguments: str) -> tuple[int, str]:
    process = await asyncio.create_subprocess_exec(engine, *arguments, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT)
    try:
        output, _ = await asyncio.wait_for(process.communicate(), ENGINE_SECONDS)
    except TimeoutError:
        process.kill()
        return 1, "it does not answer"
    return process.returncode or 0, output.decode(errors="replace").strip()


async def problem(engine: str, image: str) -> str | None:
    if not shutil.which(engine):
        return f"{engine} is not installed"
    status, output = await ask(engine, "image", "inspect", "--format", "{{.Id}}", "--", image)
    if not status:
        return None
    lacks_image = "no such image" in output.lower() or "not known" in output
    return f"{engine} has no image {image}" if lacks_image else f"{engine} is not working ({one_line(output)[:120]})"


async def remove_all(engine: str, run: str) -> None:
    if shutil.which(engine):
        status, output = await ask(engine, "ps", "--all", "--quiet", "--filter", f"label=strut={run}")
        if not status and output:
            await ask(engine, "rm", "--force", *output.split())


@dataclass
class ContainerSandbox(SandboxBackend):
    engine: str = "docker"

    async def start(self) -> Process:
        self._since = int(time.time()) - 1
        guard = ("/bin/sh", "-c", GUARD, self.engine, self.name)
        self._guard = await asyncio.create_subprocess_exec(
            *guard, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
        )
        return await asyncio.create_subprocess_exec(
            self.engine, *self._arguments(), stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True
        )

    async def watch(self, process: Process) -> KillReason:
        return await asyncio.Future[KillReason]()

    async def stop(self, process: Process, *, at_once: bool) -> None:
        if not at_once:
            await ask(self.engine, "kill", "--signal", "TERM", self.name)
            return
        with suppress(ProcessLookupError):
            process.kill()
        await ask(self.engine, "rm", "--force", self.name)

    async def finish(self, process: Process) -> KillReason | None:
        """If the engine's client was killed, the guard process removes the container."""
        was_killed = (process.returncode or 0) < 0
        assert self._guard.stdin
        self._guard.stdin.write(b"" if was_killed else b"\n")
        self._guard.stdin.close()
        if was_killed:
            return None
        await self._guard.wait()
        if process.returncode != 137:
            return None
        window = ("--since", str(self._since), "--until", f"{time.time():.3f}")
        _, events = await ask(
            self.engine, "events", *window, "--filter", f"container={self.name}", "--filter", "event=oom"
        )
        return "memory" if self.name in events else None

    def _arguments(self) -> list[str]:
        job, memory = self.job, f"{self.limits.memory_mb}m"
        # A client's configuration would hand the user's proxies, and their passwords, to the container.
        kinds = ("http", "https", "ftp", "all", "no")
        proxies = {name: "" for kind in kinds for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY")}
        return [
            *("run", "--rm", "--pull=never", "--log-driver=none", f"--name={self.name}", f"--label=strut={job.run}"),
            *([] if job.network else ["--network=none"]),
            *(f"--memory={memory}", f"--memory-swap={memory}"),
            *(f"--cpus={self.limits.cpus}", f"--pids-limit={self.limits.pids}"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only", f"--tmpfs={HOME}:rw,exec,mode=1777"),
            f"--user={os.getuid()}:{os.getgid()}",
            *(["--userns=keep-id"] if self.engine == "podman" and os.getuid() else []),
            *(f"--env={name}={value}" for name, value in (ENVIRONMENT | proxies).items()),
            *(f"--mount={_mount_option(mount)}" for mount in job.mounts),
            *(f"--workdir={job.folder}", f"--entrypoint={job.command[0]}", "--", str(self.image), *job.command[1:]),
        ]


def _mount_option(mount: Mount) -> str:
    """The value of `--mount`. It is a line of CSV, since a path may contain commas and quotes."""
    parts = ["type=bind", f"source={mount.source}", f"target={mount.target}", *([] if mount.writable else ["readonly"])]
    csv.writer(line := io.StringIO()).writerow(parts)
    return line.getvalue().removesuffix("\r\n")
