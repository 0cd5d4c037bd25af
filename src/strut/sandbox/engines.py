"""What a Docker or Podman engine is like, and the options that a container needs on it."""

import asyncio
import json
import os
import shutil
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from strut.base.errors import Refused
from strut.base.safe_text import one_line, only_if
from strut.sandbox.job import ResourceLimits

ENGINE_SECONDS = 20
LIMITS = ("memory", "cpus", "pids")
DENIED = "Let your user reach it with `sudo usermod -aG docker $USER` and log in again, or set up rootless Docker"


async def ask(engine: str, *arguments: str) -> tuple[int, str]:
    process = await asyncio.create_subprocess_exec(engine, *arguments, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT)
    try:
        async with asyncio.timeout(ENGINE_SECONDS):
            output, _ = await process.communicate()
    except TimeoutError:
        process.kill()
        return 1, "it does not answer"
    except asyncio.CancelledError:
        # Left running, it would outlive the event loop. It is not killed, since it may be removing a container.
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await process.communicate()
        raise
    return process.returncode or 0, output.decode(errors="replace").strip()


async def image_problem(engine: str, image: str) -> str | None:
    if not shutil.which(engine):
        return f"{engine} is not installed"
    status, output = await ask(engine, "image", "inspect", "--format", "{{.Id}}", "--", image)
    if not status:
        return None
    if "no such image" in output.lower() or "not known" in output:
        return f"{engine} has no image {image}"
    if engine == "docker" and "permission denied" in output.lower():
        return f"docker refuses your user. {DENIED}"
    return f"{engine} is not working ({one_line(output)[:120]})"


async def remove_all(engine: str, run: str) -> None:
    if shutil.which(engine):
        status, output = await ask(engine, "ps", "--all", "--quiet", "--filter", f"label=strut={run}")
        if not status and output:
            # The latest come first, so a container goes before the one whose network it has joined.
            await ask(engine, "rm", "--force", *output.split())


@dataclass(frozen=True, kw_only=True)
class Engine:
    program: str
    is_podman: bool
    """The program `docker` may be Podman."""
    is_rootless: bool
    remaps_users: bool = False
    has_selinux: bool
    cpus: int
    limits: frozenset[str]
    """Those that it can enforce. A rootless engine has only the cgroup controllers that were delegated to its user."""

    @classmethod
    async def find(cls, program: str) -> Self:
        _, output = await ask(program, "info", "--format", "{{json .}}")
        try:
            # Warnings may come before it, and after.
            info, _ = json.JSONDecoder().raw_decode(output, f"\n{output}".index("\n{"))
            return cls._podman(program, info["host"]) if "host" in info else cls._docker(program, info)
        except (ValueError, LookupError):
            raise Refused(f"{program} is not working ({one_line(output)[:120]})") from None

    @classmethod
    def _docker(cls, program: str, info: dict[str, Any]) -> Self:
        security = {option.partition(",")[0] for option in info.get("SecurityOptions") or ()}
        keys = zip(LIMITS, ("MemoryLimit", "CpuCfsQuota", "PidsLimit"), strict=True)
        return cls(
            program=program,
            is_podman=False,
            is_rootless="name=rootless" in security,
            remaps_users="name=userns" in security,
            has_selinux="name=selinux" in security,
            cpus=info["NCPU"],
            limits=frozenset(limit for limit, key in keys if info.get(key, True)),
        )

    @classmethod
    def _podman(cls, program: str, host: dict[str, Any]) -> Self:
        is_rootless, controllers = host["security"]["rootless"], host.get("cgroupControllers") or ()
        names = zip(LIMITS, ("memory", "cpu", "pids"), strict=True)
        return cls(
            program=program,
            is_podman=True,
            is_rootless=is_rootless,
            has_selinux=host["security"].get("selinuxEnabled", False),
            cpus=host["cpus"],
            limits=frozenset(limit for limit, name in names if name in controllers or not is_rootless),
        )

    @property
    def run_command(self) -> list[str]:
        """Podman's warnings about the machine would be mixed into each command's output."""
        return [*only_if(self.is_podman, "--log-level=error"), "run"]

    @property
    def unenforced(self) -> list[str]:
        return [f"{limit}: the engine has no cgroup controller for it" for limit in LIMITS if limit not in self.limits]

    def limit_options(self, limits: ResourceLimits) -> list[str]:
        """An engine in a virtual machine refuses more CPUs than that has."""
        return [
            *only_if("memory" in self.limits, f"--memory={limits.memory_mb}m", f"--memory-swap={limits.memory_mb}m"),
            *only_if("memory" not in self.limits, f"--ulimit=data={2 * limits.memory_mb * 2**20}"),
            *only_if("cpus" in self.limits, f"--cpus={min(limits.cpus, self.cpus)}"),
            *only_if("pids" in self.limits, f"--pids-limit={limits.pids}"),
        ]

    def user_options(self, beside: str = "") -> list[str]:
        """So that the user owns what a command writes. `beside` is a container whose network this one joins."""
        # Under rootless Docker, the container's root is the user.
        user = "0:0" if self.is_rootless and not self.is_podman else f"{os.getuid()}:{os.getgid()}"
        namespace = f"container:{beside}" if beside else "keep-id"
        return [
            f"--user={user}",
            *only_if(self.is_podman and self.is_rootless, f"--userns={namespace}"),
            *only_if(self.remaps_users, "--userns=host"),
            # The other way past SELinux would be to change the labels of the user's own files.
            *only_if(self.has_selinux, "--security-opt=label=disable"),
        ]
