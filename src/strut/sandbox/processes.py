"""What a tree of processes on this machine uses, as Linux shows it in `/proc`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class ResourceUse(NamedTuple):
    threads: int = 0
    megabytes: float = 0
    """Private, and in memory."""
    cpu_seconds: float = 0
    """With those of finished children."""


def process_tree(root: int) -> list[int]:
    """A process and its descendants, parents first. Orphans are adopted inside the namespace, so none is missed."""
    pids = [root]
    for pid in pids:
        with suppress(OSError):
            for task in Path(f"/proc/{pid}/task").iterdir():
                pids += map(int, (task / "children").read_text().split())
    return pids


def usage_below(root: int) -> ResourceUse:
    """Of the process and its descendants."""
    uses = []
    for pid in process_tree(root):
        with suppress(OSError, IndexError):
            uses.append(_usage(pid))
    return ResourceUse(*map(sum, zip(*uses, strict=True)))


def is_in_container(pid: int, container: str) -> bool:
    """An engine in a virtual machine gives that machine's process ids, which mean nothing here."""
    try:
        return container in Path(f"/proc/{pid}/cgroup").read_text() or container in _mounts(pid)
    except OSError:
        return False


def _mounts(pid: int) -> str:
    """A rootless engine may have no control groups. Its mounts name the container too."""
    return Path(f"/proc/{pid}/mountinfo").read_text(errors="replace")


def _usage(pid: int) -> ResourceUse:
    status = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_bytes().split())
    return ResourceUse(
        threads=int(status[17]),
        megabytes=(resident - shared) * os.sysconf("SC_PAGESIZE") / 2**20,
        cpu_seconds=sum(map(int, status[11:15])) / os.sysconf("SC_CLK_TCK"),
    )
