"""How long the terminal UI takes to answer a key, and what `--help` costs.

The UI is the real process, on a pseudo-terminal of 160 by 50. A key's time lasts until its effect has been written there.
"""

import os
import pty
import resource
import select
import statistics
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import HERE, STRUT
from strut import Strut
from strut.evidence.selection.sentence_picking import READING

EVENTS = 10_000
EVENTS_A_STEP = 4
ROUNDS = 40
F5, PAGE_UP, LEFT = "\x1b[15~", "\x1b[5~", "\x1b[D"
QUIET_SECONDS = 0.15
SURVEY = "Across the docs, what limits and trade-offs are named?"
"""The model reads each excerpt of a survey, which keeps it busy for minutes."""


class Terminal:
    def __init__(self, screen: int) -> None:
        self._screen = screen

    def press(self, keys: str, awaited: str = "") -> float:
        """The seconds until that text is drawn, or with none, until anything is."""
        while select.select([self._screen], [], [], QUIET_SECONDS)[0] and keys:
            os.read(self._screen, 1 << 20)
        started, drawn = time.perf_counter(), b""
        os.write(self._screen, keys.encode())
        while not drawn or awaited.encode() not in drawn:
            if not select.select([self._screen], [], [], 120)[0]:
                raise TimeoutError(f"{awaited!r} was never drawn.")
            drawn += os.read(self._screen, 1 << 20)
        return time.perf_counter() - started

    def typing(self) -> list[float]:
        """Letters that are nowhere else on the screen, so that each is known when it is drawn."""
        return [self.press(letter, letter) for letter in map(chr, range(0x410, 0x410 + ROUNDS))]


@contextmanager
def _opened(work: Path) -> Iterator[Terminal]:
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 160))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*STRUT, "--workspace", work, "--model", "embedded"], **streams) as process:
        try:
            (own := Terminal(screen)).press("", "lists the commands")
            yield own
        finally:
            process.kill()


def screens(work: Path) -> list[dict[str, str]]:
    seconds: dict[str, list[float]] = {}
    for events in (100, EVENTS):
        run, length = _long_run(work, events)
        with _opened(work) as terminal:
            times = {"/replay opens": [terminal.press(f"/replay {run}\r", "leaves the replay")]}
            times["Logs opens"] = [terminal.press(F5, "run_finished")]
            times["A page scrolls"] = [
                terminal.press(PAGE_UP if each % 2 else "\x1b[6~", "step_") for each in range(1, ROUNDS)
            ]
            times["A step back"] = [terminal.press(LEFT, f"{length - each:,} of") for each in range(1, ROUNDS)]
        seconds |= {f"{name}, {length:,} events": own for name, own in times.items()}
    with _opened(work) as terminal:
        terminal.press(f"/index {HERE.parent / 'docs'}\r", "added")
        seconds["A letter, idle"] = terminal.typing()
        terminal.press("\x03")
        terminal.press(f"{SURVEY}\r", READING)
        time.sleep(15)
        seconds["A letter, while the embedded model works"] = terminal.typing()
    return [
        {"": name, "Median": f"{statistics.median(own) * 1000:,.0f} ms", "Slowest": f"{max(own) * 1000:,.0f} ms"}
        for name, own in seconds.items()
    ]


def _long_run(work: Path, events: int) -> tuple[str, int]:
    """A plan of many small steps: its run, and how many events that has."""
    (plan := work / "long.yml").write_text(
        "name: long\nsteps:\n" + "- {tool: list_files}\n" * (events // EVENTS_A_STEP)
    )
    with Strut(work, model="none") as strut:
        run = strut.plans.run(plan).run
        return run, strut.replay(run).events


def help_time(peer: Path, work: Path) -> list[dict[str, str]]:
    commands = {"strut --help": [*STRUT, "--help"], "mini --help": [peer.with_name("mini"), "--help"]}
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(work), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(9):
        for name, command in commands.items():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
            seconds[name].append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return [{"": f"`{name}`", "CPU time": f"{statistics.median(own) * 1000:.0f} ms"} for name, own in seconds.items()]
