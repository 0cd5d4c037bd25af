"""Start a language server. It runs the repository's code, so outside the sandbox it needs `strut trust`."""

import asyncio
import os
import re
import shutil
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from strut.base.config.trust import Trust
from strut.base.folders import STATE
from strut.code.lsp.known_servers import ServerSpec
from strut.sandbox import Job, Mount, Sandbox
from strut.sandbox.job import HOME
from strut.sandbox.lifeline import Lifeline
from strut.workspace import WorkspaceScan

EXIT_SECONDS = 2
PROJECT_BIN_FOLDERS = (".venv/bin", "venv/bin", "node_modules/.bin")

_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)


class LaunchOption(NamedTuple):
    name: str
    start: AbstractAsyncContextManager[Process]
    is_sandboxed: bool


class Launcher:
    def __init__(self, root: Path, sandbox: Sandbox) -> None:
        self._root = root
        self._sandbox = sandbox

    def installed(self, spec: ServerSpec) -> list[tuple[str, ...]]:
        """Every match on the path, since the first may be a version manager's shim for a missing program."""
        commands: dict[str, tuple[str, ...]] = {}
        for program, *arguments in spec.commands:
            for path in self._find(program):
                commands.setdefault(os.path.realpath(path), (path, *arguments))
        return list(commands.values())

    def launch_options(self, language: str, spec: ServerSpec) -> Iterator[LaunchOption]:
        for command in self.installed(spec):
            name = Path(command[0]).name
            if spec.sandbox:
                yield LaunchOption(name, self._sandboxed(language, command, spec), is_sandboxed=True)
            if Trust(self._root).is_granted:
                yield LaunchOption(name, self._unsandboxed(command), is_sandboxed=False)

    def _find(self, program: str) -> list[str]:
        if "/" in program:
            return list(filter(None, [shutil.which(self._root / Path(program).expanduser())]))
        folders = [
            *(str(self._root / name) for name in PROJECT_BIN_FOLDERS),
            *filter(os.path.isabs, os.get_exec_path()),
        ]
        return list(filter(None, (shutil.which(program, path=folder) for folder in folders)))

    @asynccontextmanager
    async def _sandboxed(self, language: str, command: Sequence[str], spec: ServerSpec) -> AsyncIterator[Process]:
        """The server can read the workspace, except its secrets, and can write only to its own home folder."""
        root, scan = self._root, await asyncio.to_thread(WorkspaceScan.of, self._root)
        helpers = (shutil.which(name, path=Path(command[0]).parent) or shutil.which(name) for name in spec.needs)
        # A program inside the repository could be a link to anything, so it is never mounted.
        programs = [Path(path) for path in (command[0], *helpers) if path and not Path(path).is_relative_to(root)]
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            (no_file := Path(scratch, "nothing")).touch()
            (no_folder := Path(scratch, "empty")).mkdir()
            masks = [Mount(no_folder if path.is_dir() else no_file, path) for path in hidden_from_servers(scan)]
            variables = _conda_variables(command[0]) | {"CARGO_TARGET_DIR": f"{HOME}/target", "GOTOOLCHAIN": "local"}
            mounts = [Mount(root, root), *masks]
            job = Job(command, root, mounts, 0, programs=programs, variables=variables, home=self._home(language))
            async with self._sandbox.serve(job) as process:
                yield process

    def _home(self, language: str) -> Path | None:
        home = self._root / STATE / "servers" / language
        if not (self._root / STATE).is_dir() or home.resolve() != home:
            return None
        home.mkdir(parents=True, exist_ok=True)
        return home

    @asynccontextmanager
    async def _unsandboxed(self, command: Sequence[str]) -> AsyncIterator[Process]:
        variables = {name: value for name, value in os.environ.items() if not _SECRET_VARIABLE.search(name)}
        variables |= _conda_variables(command[0])
        lifeline = await Lifeline.start(
            command, has_input=True, stdout=PIPE, stderr=PIPE, cwd=self._root, env=variables
        )
        try:
            yield lifeline.process
        finally:
            lifeline.kill()
            # A daemon that it started, such as a build tool's, may keep its output open.
            with suppress(TimeoutError):
                async with asyncio.timeout(EXIT_SECONDS):
                    await lifeline.process.communicate()
            lifeline.process._transport.close()  # type: ignore[attr-defined]
            await lifeline.release()


def hidden_from_servers(scan: WorkspaceScan) -> list[Path]:
    hidden = [*scan.hidden, *(path for path in scan.protected if path.name in {".git", STATE})]
    return [path for path in hidden if not path.is_symlink()]


def _conda_variables(program: str) -> dict[str, str]:
    """The variables that activating the program's conda environment would set. Its wrappers need them."""
    if not ((prefix := Path(program).parent.parent) / "conda-meta").is_dir():
        return {}
    folders = {"CONDA_PREFIX": prefix, "JAVA_HOME": prefix / "lib/jvm", "DOTNET_ROOT": prefix / "lib/dotnet"}
    return {name: str(folder) for name, folder in folders.items() if folder.is_dir()}
