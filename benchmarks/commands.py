"""What a sandboxed command costs in a workspace of 20,000 files, beside an earlier commit of Strut."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.earlier_commit import source_of
from benchmarks.measure import HERE, STRUT

FILES = 20_000
ROUNDS = 15
FIRST_ROUNDS = 5
SERVER = """
import sys
from strut import Strut
with Strut(".") as strut:
    for line in sys.stdin:
        print(strut.exec(line)["exit_status"], flush=True)
"""
APPEND = "echo x >> part0/module0/file0.py"
REWRITE = "for file in part1/*/*.py; do echo x >> $file; done"

Run = Callable[[str], None]


class Side:
    """One version of Strut, with a workspace and a cache folder of its own."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.root, self._cache, self._source = folder / "workspace", folder / "cache", source
        self._chance = random.Random(0)
        self._files = [self.root / f"part{n // 400}/module{n // 20}/file{n}.py" for n in range(FILES)]
        self.fill(self._files)
        (self.root / ".gitignore").write_text("build/\n.env\n")
        (self.root / ".env").write_text("DEBUG=true\n")
        for command in ("init", "add .", "-c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -m first"):
            subprocess.run(["git", *command.split()], cwd=self.root, check=True, capture_output=True)

    def fill(self, files: list[Path]) -> None:
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(self._chance.randbytes(500).hex())

    def save_a_file(self) -> None:
        self.fill([self._chance.choice(self._files)])

    def start_afresh(self) -> None:
        for folder in (self.root / ".strut", self._cache):
            # Making files is slow for a while after many are deleted, so these stay until the end.
            if folder.exists():
                shutil.move(folder, self.root.with_name(f"old-{time.time_ns()}"))

    def whole(self, command: str) -> None:
        subprocess.run([*STRUT, "exec", command], cwd=self.root, env=self._variables(), check=True, capture_output=True)

    @contextmanager
    def warm(self, **settings: str) -> Iterator[Run]:
        """As an agent runs commands: one after another, in one process."""
        pipe, variables = subprocess.PIPE, self._variables() | settings
        with subprocess.Popen(
            [sys.executable, "-c", SERVER], cwd=self.root, env=variables, stdin=pipe, stdout=pipe, text=True
        ) as server:

            def run(command: str) -> None:
                print(command, file=server.stdin, flush=True)
                if server.stdout.readline() != "0\n":
                    raise RuntimeError(f"`{command}` failed")

            run("true")
            yield run

    def _variables(self) -> dict[str, str]:
        return os.environ | {
            "PYTHONPATH": str(self._source),
            "XDG_CACHE_HOME": str(self._cache),
            "STRUT_SANDBOX": "bwrap",
        }


def compare(baseline: str, image: str | None, work: Path) -> Iterator[dict[str, str]]:
    earlier = source_of(baseline, work)
    sides = [Side(earlier, work / "before"), Side(HERE.parent / "src", work / "now")]

    def row(
        name: str,
        runs: list[Run],
        command: str,
        prepare: Callable[[Side], None] = Side.save_a_file,
        rounds: int = ROUNDS,
    ) -> dict[str, str]:
        """The two take turns, so that a drift in the machine's speed falls on both alike."""
        seconds: list[list[float]] = [[], []]
        for _ in range(rounds):
            for side, run, own in zip(sides, runs, seconds, strict=True):
                prepare(side)
                os.sync()
                began = time.perf_counter()
                run(command)
                own.append(time.perf_counter() - began)
        before, now = map(statistics.median, seconds)
        return {
            "": name,
            baseline: f"{before * 1000:,.0f} ms",
            "Now": f"{now * 1000:,.0f} ms",
            "Ratio": f"{now / before:.2f}",
        }

    def warm_rows(commands: dict[str, str], **settings: str) -> list[dict[str, str]]:
        with ExitStack() as stack:
            runs = [stack.enter_context(side.warm(**settings)) for side in sides]
            return [row(name, runs, command) for name, command in commands.items()]

    whole = partial(row, runs=[side.whole for side in sides])
    yield whole(
        "A whole `strut exec`, the first in the workspace",
        command="true",
        prepare=Side.start_afresh,
        rounds=FIRST_ROUNDS,
    )
    yield whole("A whole `strut exec`, later", command=APPEND)
    yield from warm_rows(
        {
            "A command of the agent's that changes nothing": "true",
            "One that changes a file": APPEND,
            "One that changes 400 files": REWRITE,
            "`git status`": "git status",
        }
    )
    if image:
        yield from warm_rows(
            {"One that changes a file, in Docker": APPEND}, STRUT_SANDBOX="docker", STRUT_SANDBOX_IMAGE=image
        )
    for side in sides:
        side.fill([side.root / f"build/{number // 20}/{number}.o" for number in range(FILES)])
    yield from warm_rows({"One that changes a file, with 20,000 more in an ignored folder": APPEND})
