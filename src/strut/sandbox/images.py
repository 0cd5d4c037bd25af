"""The image that a project's commands run in: from its Dockerfile, or made up from its dependency files."""

import asyncio
import hashlib
import json
import shutil
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from strut.base.errors import NotApproved, Refused, StrutError
from strut.base.nesting_limits import load_toml
from strut.base.progress import Approval, Approve, Notice, Report
from strut.base.safe_text import one_line
from strut.sandbox import containers

BARE = "FROM debian:stable-slim\n"
PYTHON = "FROM python:3.12\nCOPY . /deps/\nWORKDIR /deps\nENV PYTHONPATH=src\nRUN {install}\n"
# The workspace is mounted at its own path, so packages are installed where they are found from anywhere.
RECIPES = {
    (
        "package.json",
        "package-lock.json",
    ): "FROM node:22\nCOPY . /\nRUN cd / && npm install\nENV PATH=/node_modules/.bin:$PATH\n",
    ("go.mod", "go.sum"): "FROM golang:1\nCOPY . /deps/\nRUN cd /deps && go mod download\n",
    ("Gemfile", "Gemfile.lock"): "FROM ruby:3\nCOPY . /deps/\nRUN cd /deps && bundle install\n",
    (
        "Cargo.toml",
        "Cargo.lock",
    ): "FROM rust:1\nCOPY . /deps/\nRUN cd /deps && mkdir src && touch src/lib.rs && cargo fetch\n",
}


@dataclass(frozen=True)
class Recipe:
    dockerfile: str
    files: list[Path]
    """The dependency files. When one changes, so does the image's tag."""
    is_own: bool = False


def recipe(workspace: Path) -> Recipe:
    def present(names: Iterable[str]) -> list[Path]:
        return [
            file for name in names for file in sorted(workspace.glob(name)) if file.is_file() and not file.is_symlink()
        ]

    python = present(["requirements*.txt", "pyproject.toml"])
    if own := present(["Dockerfile", "Containerfile"]):
        files = [*python, *present(name for names in RECIPES for name in names)]
        return Recipe(own[0].read_text(errors="replace"), files, is_own=True)
    if python:
        wanted = [
            word for file in python for word in (_declared(file) if file.suffix == ".toml" else ["-r", file.name])
        ]
        return Recipe(
            PYTHON.format(install=json.dumps(["pip", "install", "--no-cache-dir", "pytest", *wanted])), python
        )
    return next(
        (Recipe(text, present(names)) for names, text in RECIPES.items() if present(names[:1])), Recipe(BARE, [])
    )


def tag(workspace: Path) -> str:
    found = recipe(workspace)
    parts = [
        found.dockerfile.encode(),
        str(workspace).encode(errors="replace"),
        *(file.read_bytes() for file in found.files),
    ]
    return f"strut-sandbox:{hashlib.sha256(bytes(1).join(parts)).hexdigest()[:16]}"


async def ensure(
    root: Path, setting: str, visible: Callable[[], Iterable[str]], approve: Approve, report: Report
) -> str:
    """The image's tag. One that is already built for the same recipe is kept."""
    engine = await engine_of(setting)
    if await containers.problem(engine, tag(root)):
        if not approve(Approval("Build this image, with the network?", recipe(root).dockerfile)):
            raise NotApproved("Building an image uses the network, which needs your approval. Pass --yes.")
        await build(engine, root, visible(), report)
    return tag(root)


async def engine_of(setting: str) -> str:
    for engine in [setting] if setting in {"docker", "podman"} else ["docker", "podman"]:
        if shutil.which(engine) and not (await containers.ask(engine, "info"))[0]:
            return engine
    raise Refused(
        "Building an image takes Docker or Podman, and neither is running. On Linux, bubblewrap needs no image."
    )


async def build(engine: str, workspace: Path, visible: Iterable[str], report: Report) -> None:
    """The build is given a copy of what it needs, and never a secret: the `visible` files for the project's own recipe."""
    found = recipe(workspace)
    with TemporaryDirectory(prefix="strut-") as folder:
        for name in visible if found.is_own else (file.name for file in found.files):
            (copy := Path(folder, "context", name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(workspace / name, copy, follow_symlinks=False)
        Path(folder, "context").mkdir(exist_ok=True)  # noqa: ASYNC240
        (file := Path(folder, "Dockerfile")).write_text(found.dockerfile)
        command = ("build", "--force-rm", "--tag", tag(workspace), "--file", str(file), f"{folder}/context")
        process = await asyncio.create_subprocess_exec(
            engine, *command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, limit=2**24
        )
        last: deque[str] = deque(maxlen=2)
        try:
            while process.stdout and (line := await process.stdout.readline()):
                if text := one_line(line.decode(errors="replace"))[:200]:
                    last.append(text)
                    report(Notice(text))
        except asyncio.CancelledError:
            process.kill()
            raise
        if await process.wait():
            raise StrutError(f"The image could not be built: {' '.join(last)}")


def _declared(pyproject: Path) -> list[str]:
    """Its dependencies, with those for tests and development."""
    with suppress(ValueError, AttributeError, TypeError):
        document = load_toml(pyproject.read_text("utf-8-sig"))
        project = document.get("project", {})
        groups = project.get("optional-dependencies", {}) | document.get("dependency-groups", {})
        extra = (each for name in ("dev", "test", "tests", "testing") for each in groups.get(name, ()))
        return [each for each in (*project.get("dependencies", ()), *extra) if isinstance(each, str)]
    return []
