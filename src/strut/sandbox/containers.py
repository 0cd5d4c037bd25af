"""One short-lived Docker or Podman container for each command."""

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
from strut.sandbox.job import ENVIRONMENT, HOME, Killed, Mount, SandboxBackend

ENGINE_SECONDS = 20
# The engine keeps a container going when its client dies. This outlives Strut, sees the pipe close, and removes it,
# more than once in case it was still being made.
GUARD = 'read done || for pause in 0 1 3; do sleep "$pause"; "$0" rm --force "$1"; done'


async def ask(engine: str, *arguments: str) -> tuple[int, str]:
    process = await asyncio.create_subprocess_exec(engine, *arguments, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT)
    try:
        said, _ = await asyncio.wait_for(process.communicate(), ENGINE_SECONDS)
    except TimeoutError:
        process.kill()
        return 1, "it does not answer"
    return process.returncode or 0, said.decode(errors="replace").strip()


async def problem(engine: str, image: str) -> str | None:
    if not shutil.which(engine):
        return f"{engine} is not installed"
    status, said = await ask(engine, "image", "inspect", "--format", "{{.Id}}", "--", image)
    if not status:
        return None
    lacks_image = "no such image" in said.lower() or "not known" in said
    return f"{engine} has no image {image}" if lacks_image else f"{engine} is not working ({one_line(said)[:120]})"


async def remove_all(engine: str, run: str) -> None:
    if shutil.which(engine):
        status, said = await ask(engine, "ps", "--all", "--quiet", "--filter", f"label=strut={run}")
        if not status and said:
            await ask(engine, "rm", "--force", *said.split())


@dataclass
class ContainerSandbox(SandboxBackend):
    engine: str = "docker"

    async def start(self) -> Process:
        self._since = int(time.time()) - 1
        self._guard = await asyncio.create_subprocess_exec(
            "/bin/sh",
            "-c",
            GUARD,
            self.engine,
            self.name,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )
        return await asyncio.create_subprocess_exec(
            self.engine, *self._arguments(), stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True
        )

    async def watch(self, process: Process) -> Killed:
        return await asyncio.Future[Killed]()

    async def stop(self, process: Process, *, at_once: bool) -> None:
        if not at_once:
            await ask(self.engine, "kill", "--signal", "TERM", self.name)
            return
        with suppress(ProcessLookupError):
            process.kill()
        await ask(self.engine, "rm", "--force", self.name)

    async def finish(self, process: Process) -> Killed | None:
        """If the client was killed, the guard has the last word."""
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
        job, memory = self.job, f"{self.bounds.memory_mb}m"
        # A client's configuration would hand the user's proxies, and their passwords, to the container.
        proxies = {
            name: ""
            for kind in ("http", "https", "ftp", "all", "no")
            for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY")
        }
        return [
            *("run", "--rm", "--pull=never", "--log-driver=none", f"--name={self.name}", f"--label=strut={job.run}"),
            *([] if job.network else ["--network=none"]),
            *(
                f"--memory={memory}",
                f"--memory-swap={memory}",
                f"--cpus={self.bounds.cpus}",
                f"--pids-limit={self.bounds.pids}",
            ),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only", f"--tmpfs={HOME}:rw,exec,mode=1777"),
            f"--user={os.getuid()}:{os.getgid()}",
            *(["--userns=keep-id"] if self.engine == "podman" and os.getuid() else []),
            *(f"--env={name}={value}" for name, value in (ENVIRONMENT | proxies).items()),
            *(f"--mount={_spelled(mount)}" for mount in job.mounts),
            *(f"--workdir={job.folder}", f"--entrypoint={job.command[0]}", "--", str(self.image), *job.command[1:]),
        ]


def _spelled(mount: Mount) -> str:
    """The option is a line of CSV, and a path may hold commas and quotes."""
    parts = ["type=bind", f"source={mount.source}", f"target={mount.target}", *([] if mount.writable else ["readonly"])]
    csv.writer(line := io.StringIO()).writerow(parts)
    return line.getvalue().removesuffix("\r\n")
