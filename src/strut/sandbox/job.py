"""What is to be run, what a back end must do to run it, and the record of how it went."""

from abc import ABC, abstractmethod
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from strut.base.data_model import Data

Killed = Literal["timeout", "output", "memory", "pids"]

HOME = "/tmp"
ENVIRONMENT = {
    "HOME": HOME,
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "CI": "1",
    "NO_COLOR": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}
"""Python would otherwise take a file for unchanged if an edit keeps its size and falls in the same second."""


@dataclass(frozen=True)
class Bounds:
    memory_mb: int
    cpus: int
    pids: int


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    writable: bool = False


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    folder: Path
    mounts: Sequence[Mount]
    """Later ones lie over earlier ones."""
    timeout: float
    network: bool = False
    run: str = ""
    programs: Sequence[Path] = ()
    """Those of the machine that it needs, beside the project's own toolchains."""
    variables: Mapping[str, str] = field(default_factory=dict)
    home: Path | None = None
    """A folder that outlasts it, for its caches."""
    is_server: bool = False
    """It lives long, and is talked to through its standard streams."""


class Execution(Data):
    """A line of the ledger. What a back end can't tell is null."""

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
    """The bounds that this back end can't enforce in full here."""
    seconds: float
    cpu_seconds: float | None
    peak_memory_mb: float | None
    peak_pids: int | None
    output_bytes: int
    exit_status: int
    killed: Killed | None


@dataclass
class SandboxBackend(ABC):
    """One command's sandbox."""

    job: Job
    bounds: Bounds
    name: str
    scratch: Path
    """An empty folder that is removed afterwards."""
    image: str | None = None
    unenforced: list[str] = field(default_factory=list)
    cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    peak_pids: int | None = None

    @abstractmethod
    async def start(self) -> Process:
        """A command's output and errors share one pipe. From here on it ends with Strut, however that ends."""

    @abstractmethod
    async def watch(self, process: Process) -> Killed:
        """Returns only if the command passes a bound that the kernel does not hold it to."""

    @abstractmethod
    async def stop(self, process: Process, *, at_once: bool) -> None: ...

    @abstractmethod
    async def finish(self, process: Process) -> Killed | None:
        """Leave nothing behind, and say whether the kernel ended the command."""
