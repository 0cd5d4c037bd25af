"""How soon after `strut ask` a warm embedded model begins to read. Linux only."""

import os
import shutil
import signal
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.measure import HERE, STRUT
from strut.base.folders import user_sockets

QUESTIONS = [
    "How large is the embedded model's window?",
    "What happens to a citation after its file is deleted?",
    "Which encodings can a text file have?",
    "Why is a secret masked before it is indexed?",
    "How do I undo what a run changed?",
]
BUSY_TICKS = 5
"""Of a hundredth of a second. A model process that has used more is reading, and not only taking a connection."""


def run(model: str, work: Path) -> list[dict[str, str]]:
    """The questions are on Strut's own docs, fully indexed. The first is answered whole, which loads the model."""
    shutil.copytree(HERE.parent / "docs", work / "docs")
    subprocess.run([*STRUT, "index", "docs", "--workspace", "."], cwd=work, check=True, capture_output=True)
    ask = [*STRUT, "ask", "--model", model, "--workspace", work]
    environment = os.environ | {"STRUT_KEEP_WARM_SECONDS": "300"}
    subprocess.run([*ask, "What is a corpus?"], env=environment, check=True, capture_output=True)
    (address,) = user_sockets().glob("*/*.model")
    status, seconds = Path("/proc", address.name.partition(".")[0], "stat"), []
    for question in QUESTIONS:
        before, started = _ticks_when_idle(status), time.perf_counter()
        quiet = subprocess.DEVNULL
        with subprocess.Popen([*ask, question], env=environment, stdout=quiet, stderr=quiet) as command:
            while _ticks(status) < before + BUSY_TICKS:
                if command.poll() is not None:
                    raise subprocess.CalledProcessError(command.returncode, command.args)
                time.sleep(0.01)
            seconds.append(time.perf_counter() - started)
            command.send_signal(signal.SIGINT)
    subprocess.run([*STRUT, "models", "stop"], check=True, capture_output=True)
    spread = f"{statistics.median(seconds):.2f} s ({min(seconds):.2f}–{max(seconds):.2f})"
    return [{"Model": model, "Begins reading after": spread}]


def _ticks(status: Path) -> int:
    """The user and system time of a process."""
    return sum(map(int, status.read_text().rpartition(")")[2].split()[11:13]))


def _ticks_when_idle(status: Path) -> int:
    before = -1
    while before != (before := _ticks(status)):
        time.sleep(0.3)
    return before
