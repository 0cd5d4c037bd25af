"""The bubblewrap backend: each command runs in its own namespaces, with this machine's programs mounted read-only.

bubblewrap sets no limits. The kernel limits each process, and Strut polls their total many times a second.
"""

import asyncio
import os
import shutil
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from strut.base.errors import Refused
from strut.base.safe_text import one_line
from strut.sandbox.job import ENVIRONMENT, HOME, Backend, Job, KillReason, ResourceLimits, SandboxBackend
from strut.sandbox.lifeline import Lifeline
from strut.sandbox.processes import process_tree, usage_below
from strut.sandbox.toolchains import toolchains

WATCH_SECONDS = 0.025
BACKGROUND_WATCH_SECONDS = 0.1
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/var/lib/gems")
ETC_FILES = "alternatives ld.so.* localtime ssl/certs ssl/openssl.cnf pki/ca-trust java* python3* mime.types".split()
ETC_NETWORK_FILES = ("resolv.conf", "nsswitch.conf")
ISOLATION = ("--unshare-all", "--cap-drop", "ALL")
KERNEL_SETTINGS = Path("/proc/sys")
ALLOW_IN_APPARMOR = (
    "AppArmor keeps it from making namespaces. Allow that with `echo 'abi <abi/4.0>, profile bwrap {program} "
    "flags=(unconfined) {{ userns, }}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`"
)
NAMESPACES_OFF = "User namespaces are turned off. Turn them on with `sudo sysctl {setting}`, and in /etc/sysctl.d"
IN_A_CONTAINER = "If Strut itself is in a container, that must allow user namespaces and a new /proc"


async def problem() -> str | None:
    """Try what each command needs, `/proc` and `/dev` included."""
    if not (program := shutil.which("bwrap")):
        return "bwrap is not installed"
    if missing := next((name for name in ("prlimit", "setsid", "taskset") if not shutil.which(name)), None):
        return f"{missing} is not installed. It is a part of util-linux"
    arguments = (*ISOLATION, "--hostname", "sandbox", *_system_mounts(), "--proc", "/proc", "--dev", "/dev")
    process = await asyncio.create_subprocess_exec(
        program, *arguments, str(shutil.which("prlimit")), "--core=0", "true", stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
    )
    output = one_line((await process.communicate())[0].decode(errors="replace"))
    return f"bwrap can't make a sandbox ({output[:120]}). {_remedy(program)}" if process.returncode else None


def _remedy(program: str) -> str:
    remedies = {
        ("kernel/apparmor_restrict_unprivileged_userns", "1"): ALLOW_IN_APPARMOR.format(
            program=os.path.realpath(program)
        ),
        ("kernel/unprivileged_userns_clone", "0"): NAMESPACES_OFF.format(setting="kernel.unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0"): NAMESPACES_OFF.format(setting="user.max_user_namespaces=15000"),
    }
    for (setting, value), remedy in remedies.items():
        with suppress(OSError):
            if (KERNEL_SETTINGS / setting).read_text().strip() == value:
                return remedy
    return IN_A_CONTAINER


class Bubblewrap(Backend):
    name = "bwrap"

    def sandbox(self, job: Job, limits: ResourceLimits, name: str, scratch: Path) -> SandboxBackend:
        return BubblewrapSandbox(job, limits, name, scratch)

    @asynccontextmanager
    async def shared_network(self, run: str, name: str) -> AsyncIterator[str]:
        """Gives nsenter's options. Strut's open files alone keep the namespaces, so no process is left to clean up."""
        if not (nsenter := shutil.which("nsenter")):
            raise Refused("Background processes need nsenter, which is a part of util-linux.")
        arguments = ("--unshare-user-try", "--unshare-net", *_system_mounts())
        maker = await asyncio.create_subprocess_exec(
            "bwrap", *arguments, "sh", "-c", "echo $$; read end", stdin=PIPE, stdout=PIPE, stderr=STDOUT
        )
        with ExitStack() as files:
            try:
                assert maker.stdout
                options = _hold_namespaces((await maker.stdout.readline()).decode(errors="replace").strip(), files)
            finally:
                await maker.communicate(b"\n")
            test = await asyncio.create_subprocess_exec(
                nsenter,
                *options,
                "bwrap",
                *ISOLATION,
                "--share-net",
                *_system_mounts(),
                "true",
                stdin=DEVNULL,
                stderr=PIPE,
            )
            errors = one_line((await test.communicate())[1].decode(errors="replace"))
            if test.returncode:
                raise Refused(f"Commands can't share a network here ({errors[:120]}). Use Docker or Podman for that.")
            yield " ".join(options)


def _hold_namespaces(pid: str, files: ExitStack) -> list[str]:
    options = {}
    for kind in ("user", "net"):
        with suppress(OSError):
            held = files.enter_context(Path(f"/proc/{pid}/ns/{kind}").open("rb"))  # noqa: SIM115
            if not os.path.samestat(os.fstat(held.fileno()), Path(f"/proc/self/ns/{kind}").stat()):
                options[kind] = f"--{kind}=/proc/{os.getpid()}/fd/{held.fileno()}"
    # A command joins with `--share-net`, which would otherwise give it the network of this machine.
    if "net" not in options:
        raise Refused(f"bwrap can't make a network for background processes ({one_line(pid)[:120]}).")
    return ["--preserve-credentials", *options.values()]


@dataclass
class BubblewrapSandbox(SandboxBackend):
    async def start(self) -> Process:
        self.unenforced = [
            "memory: the total is polled, and can briefly exceed the limit",
            "cpus: a command can widen its affinity",
        ]
        if os.getuid() == 0:
            self.unenforced.append("pids: for root the count is polled, and can briefly exceed the limit")
        self.cpu_seconds, self.peak_memory_mb, self.peak_pids = 0, 0, 0
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: self.limits.cpus]))
        # These are above the polled limits, so that a command is killed with a stated reason instead of just failing.
        limits = (f"--data={2 * self.limits.memory_mb * 2**20}", f"--nproc={2 * self.limits.pids}", "--core=0")
        arguments = await asyncio.to_thread(lambda: list(self._arguments()))
        joining = [str(shutil.which("nsenter")), *self.job.shared_network.split()] if self.job.shared_network else []
        # Only the command gets a new session. `--new-session` would take the namespace's first process out of the
        # lifeline's group too, and it is the death of that one which ends all the others.
        command = [
            *joining,
            *(str(shutil.which("taskset")), "--cpu-list", cores, str(shutil.which("bwrap")), *arguments),
            *("--", str(shutil.which("setsid")), str(shutil.which("prlimit")), *limits, "--", *self.job.command),
        ]
        errors = PIPE if self.job.is_server else STDOUT
        self._lifeline = await Lifeline.start(command, has_input=self.job.is_server, stdout=PIPE, stderr=errors, env={})
        return self._lifeline.process

    async def watch(self, process: Process) -> KillReason:
        pause = BACKGROUND_WATCH_SECONDS if self.job.is_background else WATCH_SECONDS
        while True:
            await asyncio.sleep(1 if self.job.is_server else pause)
            tasks, megabytes, _ = self.record(usage_below(process.pid))
            if megabytes > self.limits.memory_mb or tasks > self.limits.pids:
                await self.stop(process, at_once=True)
                return "memory" if megabytes > self.limits.memory_mb else "pids"

    async def stop(self, process: Process, *, at_once: bool) -> None:
        """The first two processes are bubblewrap's. When the second dies, the kernel kills everything in its namespace."""
        pids = process_tree(process.pid) if process.returncode is None else []
        if at_once and len(pids) == 1:
            self._lifeline.kill()
        for pid in pids[1:2] if at_once else pids[2:]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL if at_once else signal.SIGTERM)

    async def finish(self, process: Process) -> KillReason | None:
        await self._lifeline.release()
        return None

    def _arguments(self) -> Iterator[str]:
        job, tools = self.job, toolchains(self.job.folder, self.job.programs)
        network = ["--share-net"] if job.network or job.shared_network else []
        yield from (*ISOLATION, "--die-with-parent", *network, "--hostname", "sandbox", *_system_mounts())
        yield from ("--proc", "/proc", "--dev", "/dev")
        for target in (HOME, "/dev/shm"):
            folder = self.scratch / Path(target).name
            folder.mkdir()
            yield from ("--bind", str(job.home if job.home and target == HOME else folder), target)
        for name, text in _accounts().items():
            (self.scratch / name).write_text(text)
            yield from ("--ro-bind", str(self.scratch / name), f"/etc/{name}")
        settings = (*ETC_FILES, *(ETC_NETWORK_FILES if job.network else ()))
        for path in (*(path for pattern in settings for path in Path("/etc").glob(pattern)), *tools.folders):
            yield from ("--ro-bind-try", str(path), str(path))
        for mount in job.mounts:
            yield from ("--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.target))
        for name, value in {**ENVIRONMENT, **tools.environment, **job.variables}.items():
            yield from ("--setenv", name, value)
        yield from ("--remount-ro", "/", "--chdir", str(job.folder))


def _system_mounts() -> Iterator[str]:
    for folder in map(Path, SYSTEM):
        if folder.exists() and folder.is_symlink():
            yield from ("--symlink", str(folder.readlink()), str(folder))
        elif folder.exists():
            yield from ("--ro-bind", str(folder), str(folder))


def _accounts() -> dict[str, str]:
    return {
        "passwd": f"user:x:{os.getuid()}:{os.getgid()}::{HOME}:/bin/sh\n",
        "group": f"user:x:{os.getgid()}:\n",
        "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    }
