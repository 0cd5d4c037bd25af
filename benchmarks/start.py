"""How soon the embedded model begins to read a question's prompt, when it is cold and when it is warm."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.measure import HERE, STRUT

QUESTIONS = [
    "How large is the embedded model's window?",
    "What happens to a citation after its file is deleted?",
    "Which encodings can a text file have?",
    "Why is a secret masked before it is indexed?",
    "How do I undo what a run changed?",
]
UNTIL_FIRST_PROMPT = """
import os, time
from strut.cli import main
from strut.models.llm.providers.embedded import Embedded
async def complete(*arguments):
    print(time.time(), time.process_time(), flush=True)
    os._exit(0)
Embedded.complete = complete
main()
"""


def run(model: str, work: Path) -> list[dict[str, str]]:
    """Each question is asked of Strut's own docs, fully indexed: first with no model loaded, and then again."""
    shutil.copytree(HERE.parent / "docs", work / "docs")
    subprocess.run([*STRUT, "index", "docs", "--workspace", "."], cwd=work, check=True, capture_output=True)
    stop, environment = [*STRUT, "models", "stop"], os.environ | {"STRUT_KEEP_WARM_SECONDS": "300"}
    times: dict[str, list[tuple[float, float]]] = {"Cold": [], "Warm": []}
    for question in QUESTIONS:
        for own in times.values():
            command = [sys.executable, "-c", UNTIL_FIRST_PROMPT, "ask", question, "--model", model, "--workspace", "."]
            started = time.time()
            printed = subprocess.run(command, cwd=work, env=environment, check=True, capture_output=True).stdout
            reading, cpu = map(float, printed.split())
            own.append((reading - started, cpu))
        subprocess.run(stop, check=True, capture_output=True)
    return [
        {"Model": name, "Begins reading after": _spread(wall), "CPU time of the command": _spread(cpu)}
        for name, own in times.items()
        for wall, cpu in [zip(*own, strict=True)]
    ]


def _spread(seconds: tuple[float, ...]) -> str:
    return f"{statistics.median(seconds):.1f} s ({min(seconds):.1f}–{max(seconds):.1f})"
