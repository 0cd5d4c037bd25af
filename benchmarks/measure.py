"""Run a command, and measure its time and the memory of all its processes."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

STRUT = (sys.executable, "-m", "strut")
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def measure(*command: object) -> Measured:
    """A small process starts the command, since Linux counts the memory of a parent in its child's peak."""
    arguments = list(map(str, command))
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("w+") as report:
        subprocess.run([sys.executable, "-I", __file__, report.name, *arguments], stdout=output, check=True)
        status, seconds, megabytes, cpu_seconds = json.load(report)
        if status:
            raise subprocess.CalledProcessError(status, arguments)
        output.seek(0)
        return Measured(seconds, megabytes, output.read(), cpu_seconds)


def _watch(command: list[str]) -> tuple[int, float, float, float]:
    """Its status, seconds, megabytes and CPU seconds. Memory is the peak of the process, plus that of a child if it has one."""
    started = time.perf_counter()
    process = subprocess.Popen(command)
    children: dict[str, float] = {}
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        if (seconds := time.perf_counter() - started) > 5:
            children |= _children(process.pid)
        time.sleep(min(0.5, 0.001 + seconds / 200))
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    peak = ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return process.returncode, seconds, max(peak, sum(children.values())), ended[2].ru_utime + ended[2].ru_stime


def _children(pid: int) -> dict[str, float]:
    """The peak so far of a process and of each of its children, in megabytes. Linux only."""
    peaks = {}
    try:
        family = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")).split()
        for member in [str(pid), *family]:
            status = Path(f"/proc/{member}/status").read_text()
            peaks[member] = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    except (OSError, IndexError):
        pass
    return peaks


def read_jsonl(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text().split("\n") if line]


def with_interval(scores: list[float], digits: int = 3) -> str:
    """The mean, with its 95% interval."""
    reach = 1.96 * statistics.stdev(scores) / math.sqrt(len(scores))
    return f"{statistics.mean(scores):,.{digits}f} ± {reach:,.{digits}f}"


def share(outcomes: list[bool]) -> str:
    """With Wilson's 95% interval."""
    hits, total, z = sum(outcomes), len(outcomes), 1.96
    if not total:
        return "none"
    middle = (hits + z**2 / 2) / (total + z**2)
    reach = z * math.sqrt(hits * (total - hits) / total + z**2 / 4) / (total + z**2)
    return f"{hits} of {total}, {hits / total:.2f} ({max(middle - reach, 0):.2f}–{middle + reach:.2f})"


def print_table(rows: list[dict[str, str]]) -> None:
    """Rows with other columns start another table."""
    for names, alike in groupby(rows, list):
        for cells in (names, ["---"] * len(names), *(row.values() for row in alike)):
            print(f"| {' | '.join(cells)} |", flush=True)
        print()


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(_watch(sys.argv[2:])))
