"""The CPU time of `runs`, `exec` and `undo` with few and with many stored runs, beside an earlier commit of Strut."""

import os
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.earlier_commit import source_of
from benchmarks.measure import HERE, STRUT

COMMANDS = (["runs"], ["exec", "echo x >> note.txt"], ["undo"])
# Running thousands of commands would take many minutes, so one real run's events are stored again and again.
FILL = """
import sys
from pathlib import Path
from strut import Strut
from strut.journal import Journal
with Strut(".") as strut:
    strut.exec("true")
    run = strut.runs()[0].run
journal = Journal(Path(".strut"))
events = journal.events(run)
for number in range(int(sys.argv[1]) - 1):
    for event, at in events:
        journal.append(f"{run}-{number}", event, at)
journal.close()
"""


def cpu_seconds(command: list[str], source: Path, workspace: Path) -> float:
    """User and system time of the command and its children."""
    variables = os.environ | {"PYTHONPATH": str(source), "XDG_CACHE_HOME": f"{workspace}-cache"}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=workspace, env=variables, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(baseline: str, sizes: list[int], rounds: int, work: Path) -> Iterator[dict[str, str]]:
    """The two versions take turns. The first round compiles their code, and is not counted."""
    earlier = source_of(baseline, work)
    for size in sizes:
        sides = [(earlier, work / f"before-{size}"), (HERE.parent / "src", work / f"now-{size}")]
        for source, workspace in sides:
            subprocess.run(["git", "init", "-q", workspace], check=True)
            cpu_seconds([sys.executable, "-c", FILL, str(size)], source, workspace)
        seconds: dict[str, list[list[float]]] = {command[0]: [] for command in COMMANDS}
        # `runs` goes first, while the number of runs is exact. Each `undo` takes back one `exec`.
        for command in COMMANDS:
            for _ in range(rounds + 1):
                seconds[command[0]].append([cpu_seconds([*STRUT, *command], *side) for side in sides])
        for name, pairs in seconds.items():
            before, now = map(statistics.median, zip(*pairs[1:], strict=True))
            yield {
                "CPU time": f"`strut {name}`, {size:,} runs",
                baseline: f"{before * 1000:,.0f} ms",
                "Now": f"{now * 1000:,.0f} ms",
                "Ratio": f"{now / before:.2f}",
            }
