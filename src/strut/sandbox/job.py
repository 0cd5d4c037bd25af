"""A command to run, the interface of a sandbox backend, and the record of an execution."""

from abc import ABC, abstractmethod
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from strut.base.data_model import Data
from strut.sandbox.processes import ResourceUse

KillReason = Literal["timeout", "output", "memory", "pids", "uncovered"]

HOME = "/tmp"
ENVIRONMENT = {
    "HOME": HOME,
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "CI": "1",
    "NO_COLOR": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}
"""No bytecode is cached: Python would miss an edit that keeps a file's size and happens in the same second."""


@dataclass(frozen=True)
class ResourceLimits:
    memory_mb: int
    cpus: int
    pids: int


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    writable: bool = False
    can_come_off: bool = False
    """It hides a path that the user may replace, inside a real folder. The command is killed if they do."""


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    folder: Path
    mounts: Sequence[Mount]
    """Later mounts hide earlier ones."""
    timeout: float
    network: bool = False
    run: str = ""
    programs: Sequence[Path] = ()
    """Programs of this machine that it needs, besides the project's toolchains."""
    variables: Mapping[str, str] = field(default_factory=dict)
    home: Path | None = None
    """A home folder that is kept afterwards, for caches."""
    is_server: bool = False
    """It keeps running, and communicates through its standard streams."""
    is_background: bool = False
    """It has no timeout, and is not killed for its output."""
    shared_network: str = ""
    """From `Sandbox.shared_network`. Without it or `network`, it has a loopback of its own."""


class Execution(Data):
    """One line of the execution log. A value that the backend can't measure is null."""

    version: int = 1
    run: str
    call: str
    at: str
    backend: str
    container: str
    image: str | None
    command: list[str]
    network: Literal["none", "on"]
    limits: dict[str, float]
    unenforced: list[str]
    """The limits that this backend can't fully enforce on this machine."""
    seconds: float
    cpu_seconds: float | None
    peak_memory_mb: float | None
    peak_pids: int | None
    output_bytes: int
    exit_status: int
    killed: KillReason | None


@dataclass
class SandboxBackend(ABC):
    """One command's sandbox."""

    job: Job
    limits: ResourceLimits
    name: str
    scratch: Path
    """An empty folder that is removed afterwards."""
    image: str | None = None
    unenforced: list[str] = field(default_factory=list)
    cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    peak_pids: int | None = None

    def record(self, use: ResourceUse) -> ResourceUse:
        """Keep the highest figures that have been seen."""
        self.cpu_seconds = round(max(self.cpu_seconds or 0, use.cpu_seconds), 2)
        self.peak_memory_mb = round(max(self.peak_memory_mb or 0, use.megabytes), 1)
        self.peak_pids = max(self.peak_pids or 0, use.threads)
        return use

    @abstractmethod
    async def start(self) -> Process:
        """Start the command, with output and errors on one pipe. It never outlives Strut, even after a crash."""

    @abstractmethod
    async def watch(self, process: Process) -> KillReason:
        """Return only when the command exceeds a limit that the kernel does not enforce."""

    @abstractmethod
    async def stop(self, process: Process, *, at_once: bool) -> None: ...

    @abstractmethod
    async def finish(self, process: Process) -> KillReason | None:
        """Clean up, and return the reason if the kernel killed the command."""


class Backend(ABC):
    """A way to make sandboxes that works on this machine."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def sandbox(self, job: Job, limits: ResourceLimits, name: str, scratch: Path) -> SandboxBackend: ...

    @abstractmethod
    def shared_network(self, run: str, name: str) -> AbstractAsyncContextManager[str]:
        """A network with nothing but loopback, which never outlives Strut."""
