"""Start a server's program. It runs the repository's code, so that is in the sandbox, or else only with trust."""

import asyncio
import os
import re
import shutil
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from strut.base.folders import STATE
from strut.base.trust import Trust
from strut.code.lsp.known_servers import ServerSpec
from strut.sandbox import Job, Mount, Sandbox
from strut.sandbox.job import HOME
from strut.workspace import WorkspaceScan

OWN_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")

_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)


class LaunchOption(NamedTuple):
    """One way to start a server."""

    name: str
    start: AbstractAsyncContextManager[Process]
    is_sandboxed: bool


class Launcher:
    def __init__(self, root: Path, sandbox: Sandbox) -> None:
        self._root = root
        self._sandbox = sandbox

    def installed(self, row: ServerSpec) -> list[tuple[str, ...]]:
        """Every one on the path, since the first may be a version manager's stand-in for one that is not there."""
        found = ((path, *arguments) for program, *arguments in row.commands for path in self._find(program))
        return list({os.path.realpath(each[0]): each for each in list(found)[::-1]}.values())[::-1]

    def ways(self, language: str, row: ServerSpec) -> Iterator[LaunchOption]:
        for command in self.installed(row):
            name = Path(command[0]).name
            if row.sandbox:
                yield LaunchOption(name, self._sandboxed(language, command, row), is_sandboxed=True)
            if Trust(self._root).is_granted:
                yield LaunchOption(name, self._on_the_host(command), is_sandboxed=False)

    def _find(self, program: str) -> list[str]:
        if "/" in program:
            return list(filter(None, [shutil.which(self._root / Path(program).expanduser())]))
        folders = [*(str(self._root / each) for each in OWN_PROGRAMS), *filter(os.path.isabs, os.get_exec_path())]
        return list(filter(None, (shutil.which(program, path=folder) for folder in folders)))

    @asynccontextmanager
    async def _sandboxed(self, language: str, command: Sequence[str], row: ServerSpec) -> AsyncIterator[Process]:
        """It can read the workspace but for its secrets, and write only to a home of its own."""
        root, survey = self._root, await asyncio.to_thread(WorkspaceScan.of, self._root)
        helpers = (shutil.which(each, path=Path(command[0]).parent) or shutil.which(each) for each in row.needs)
        # What a repository's own links lead to is not for it to choose.
        programs = [Path(each) for each in (command[0], *helpers) if each and not Path(each).is_relative_to(root)]
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            (no_file := Path(scratch, "nothing")).touch()
            (no_folder := Path(scratch, "empty")).mkdir()
            hidden = [*survey.hidden, *(each for each in survey.protected if each.name in {".git", STATE})]
            covers = [Mount(no_folder if path.is_dir() else no_file, path) for path in hidden if not path.is_symlink()]
            variables = _of_conda(command[0]) | {"CARGO_TARGET_DIR": f"{HOME}/target", "GOTOOLCHAIN": "local"}
            job = Job(
                command,
                root,
                [Mount(root, root), *covers],
                0,
                programs=programs,
                variables=variables,
                home=self._home(language),
            )
            async with self._sandbox.serve(job) as process:
                yield process

    def _home(self, language: str) -> Path | None:
        home = self._root / STATE / "servers" / language
        if not (self._root / STATE).is_dir() or home.resolve() != home:
            return None
        home.mkdir(parents=True, exist_ok=True)
        return home

    @asynccontextmanager
    async def _on_the_host(self, command: Sequence[str]) -> AsyncIterator[Process]:
        kept = {name: value for name, value in os.environ.items() if not _SECRET_VARIABLE.search(name)}
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            cwd=self._root,
            env=kept | _of_conda(command[0]),
            start_new_session=True,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()


def _of_conda(program: str) -> dict[str, str]:
    """Its wrappers expect their environment to have been activated."""
    if not ((prefix := Path(program).parent.parent) / "conda-meta").is_dir():
        return {}
    folders = {"CONDA_PREFIX": prefix, "JAVA_HOME": prefix / "lib/jvm", "DOTNET_ROOT": prefix / "lib/dotnet"}
    return {name: str(folder) for name, folder in folders.items() if folder.is_dir()}
