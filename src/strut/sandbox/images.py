"""Build a project's container image, from its Dockerfile or from its dependency files."""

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

from strut.base.concurrency import in_thread
from strut.base.errors import NotApproved, Refused, StrutError
from strut.base.nesting_limits import load_toml
from strut.base.progress import Approval, Approve, Notice, Report
from strut.base.safe_text import one_line, only_if
from strut.sandbox import engines

BARE = "FROM debian:stable-slim\nRUN apt-get update && apt-get install -y --no-install-recommends git\n"
PYTHON = "FROM python:3.12\nCOPY . /deps/\nWORKDIR /deps\nENV PYTHONPATH=src\nRUN {install}\n"
# The workspace is mounted at its own path, so packages are installed where they are found from anywhere.
# npm can't install in `/` itself, and the project's own scripts would need its sources.
NODE = (
    "FROM node:22\nCOPY . /deps/\n"
    "RUN cd /deps && npm pkg delete scripts && npm install && ln -s /deps/node_modules /node_modules\n"
    "ENV PATH=/node_modules/.bin:$PATH\n"
)
RUST = (
    "FROM rust:1\nCOPY . /deps/\nRUN cd /deps && mkdir src && touch src/lib.rs src/main.rs && cargo fetch\n"
    "ENV CARGO_NET_OFFLINE=true\n"
)
SHORT_NAMES = "Add Docker Hub to `unqualified-search-registries` in ~/.config/containers/registries.conf."
OWN_DOCKERFILE = "It had only the dependency files at the project's top. If it needs more, write a Dockerfile."
RECIPES = {
    ("package.json", "package-lock.json"): NODE,
    ("go.mod", "go.sum"): "FROM golang:1\nCOPY . /deps/\nRUN cd /deps && go mod download\n",
    ("Gemfile", "Gemfile.lock"): "FROM ruby:3\nCOPY . /deps/\nRUN cd /deps && bundle install\n",
    ("Cargo.toml", "Cargo.lock"): RUST,
}


@dataclass(frozen=True)
class Recipe:
    dockerfile: str
    files: list[Path]
    """The dependency files. When one changes, so does the image's tag."""
    is_from_project: bool = False


def recipe(workspace: Path) -> Recipe:
    def present(names: Iterable[str]) -> list[Path]:
        files = (file for name in names for file in sorted(workspace.glob(name)))
        return [file for file in files if file.is_file() and not file.is_symlink()]

    python = present(["requirements*.txt", "pyproject.toml"])
    if dockerfiles := present(["Dockerfile", "Containerfile"]):
        files = [*python, *present(name for names in RECIPES for name in names)]
        return Recipe(dockerfiles[0].read_text(errors="replace"), files, is_from_project=True)
    if python:
        install = ["pip", "install", "--no-cache-dir", "pytest"]
        for file in python:
            install += _dependencies(file) if file.suffix == ".toml" else ["-r", file.name]
        return Recipe(PYTHON.format(install=json.dumps(install)), python)
    for names, dockerfile in RECIPES.items():
        if present(names[:1]):
            return Recipe(dockerfile, present(names))
    return Recipe(BARE, [])


def tag(workspace: Path) -> str:
    source = recipe(workspace)
    parts = [source.dockerfile.encode(), str(workspace).encode(errors="replace"), *map(Path.read_bytes, source.files)]
    return f"strut-sandbox:{hashlib.sha256(bytes(1).join(parts)).hexdigest()[:16]}"


async def ensure(
    root: Path, setting: str, visible: Callable[[], Iterable[str]], approve: Approve, report: Report
) -> str:
    """Return the image's tag, after building it if no image exists for the same recipe."""
    engine = await running_engine(setting)
    if await engines.image_problem(engine, tag(root)):
        approval = Approval("Build this image, with network access?", recipe(root).dockerfile)
        if not await in_thread(lambda report: approve(approval), report):
            raise NotApproved("Building an image uses the network, which needs your approval. Pass --yes.")
        await build(engine, root, visible(), report)
    return tag(root)


async def running_engine(setting: str) -> str:
    for engine in [setting] if setting in {"docker", "podman"} else ["docker", "podman"]:
        if shutil.which(engine) and not (await engines.ask(engine, "info"))[0]:
            return engine
    raise Refused(
        "Building an image needs Docker or Podman, and neither is running. On Linux, bubblewrap needs no image."
    )


async def build(engine: str, workspace: Path, visible: Iterable[str], report: Report) -> None:
    """Build from a copy that holds no secret: the dependency files, or `visible` for the project's own Dockerfile."""
    source = recipe(workspace)
    with TemporaryDirectory(prefix="strut-") as folder:
        for name in visible if source.is_from_project else (file.name for file in source.files):
            (copy := Path(folder, "context", name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(workspace / name, copy, follow_symlinks=False)
        Path(folder, "context").mkdir(exist_ok=True)  # noqa: ASYNC240
        (file := Path(folder, "Dockerfile")).write_text(source.dockerfile)
        command = ("build", "--force-rm", "--tag", tag(workspace), "--file", str(file), f"{folder}/context")
        process = await asyncio.create_subprocess_exec(
            engine, *command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, limit=2**24
        )
        last: deque[str] = deque(maxlen=5)
        try:
            while process.stdout and (line := await process.stdout.readline()):
                if text := one_line(line.decode(errors="replace"))[:200]:
                    last.append(text)
                    report(Notice(text))
        except asyncio.CancelledError:
            process.kill()
            raise
        if await process.wait():
            said = " ".join(last)
            advice = [SHORT_NAMES] if "short-name" in said else only_if(not source.is_from_project, OWN_DOCKERFILE)
            raise StrutError(" ".join([f"The image could not be built: {said.rstrip('.')}.", *advice]))


def _dependencies(pyproject: Path) -> list[str]:
    """The project's dependencies, including those for tests and development."""
    with suppress(ValueError, AttributeError, TypeError):
        document = load_toml(pyproject.read_text("utf-8-sig"))
        project = document.get("project", {})
        groups = project.get("optional-dependencies", {}) | document.get("dependency-groups", {})
        extra = (item for name in ("dev", "test", "tests", "testing") for item in groups.get(name, ()))
        return [item for item in (*project.get("dependencies", ()), *extra) if isinstance(item, str)]
    return []
