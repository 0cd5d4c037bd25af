"""The workspace's servers. Each starts when it is first needed, is shared, starts again after a crash, and ends with Strut."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import TypeVar

from strut.base.errors import Refused
from strut.base.progress import Activity, Report
from strut.base.settings import Settings
from strut.code.lsp.known_servers import ServerSpec, server_specs
from strut.code.lsp.launch import Launcher, LaunchOption
from strut.code.lsp.rpc import ServerError, ServerExited
from strut.code.lsp.session import LspSession
from strut.sandbox import Sandbox
from strut.workspace import Workspace, WorkspaceScan

T = TypeVar("T")

REST_SECONDS = 120
"""A server that would not start, or hung, or crashed twice running, is left alone for this long."""


@dataclass
class _Slot:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    session: LspSession | None = None
    failure: tuple[ServerError, float] | None = None

    async def clear(self) -> None:
        self.session = None
        await self.stack.aclose()


class LanguageServers:
    def __init__(self, workspace: Workspace, sandbox: Sandbox, settings: Settings) -> None:
        self.rows = server_specs(settings)
        self.launcher = Launcher(workspace.root, sandbox)
        self._workspace = workspace
        self._slots: defaultdict[str, _Slot] = defaultdict(_Slot)

    async def use(self, language: str, work: Callable[[LspSession], Awaitable[T]], report: Report) -> T:
        """Do some work with a server that has caught up with the files. Raises `ServerError`, in a bounded time."""
        if (row := self.rows.get(language)) is None:
            raise ServerError(f"No language server for {language} is turned on.")
        async with (slot := self._slots[language]).turn:
            if slot.failure and time.monotonic() < slot.failure[1]:
                raise slot.failure[0]
            for is_last_try in (False, True):
                session = await self._running(slot, language, row, report)
                try:
                    return await _bounded(session, work(session))
                except (ServerExited, _Broken) as error:
                    await slot.clear()
                    if is_last_try or isinstance(error, _Broken):
                        slot.failure = error, time.monotonic() + REST_SECONDS
                        raise
        raise AssertionError("the last try returns or raises")

    async def aclose(self) -> None:
        await asyncio.gather(*(slot.clear() for slot in self._slots.values()))

    async def _running(self, slot: _Slot, language: str, row: ServerSpec, report: Report) -> LspSession:
        if slot.session:
            slot.session.catch_up((await asyncio.to_thread(WorkspaceScan.of, self._workspace.root)).stamps)
            return slot.session
        if not self.launcher.installed(row):
            raise ServerError(f"No language server for {language} is installed. To get one: {row.install}.")
        failure: ServerError = ServerError(
            f"The server for {language} runs outside the sandbox only after `strut trust`."
        )
        for way in self.launcher.ways(language, row):
            report(Activity(f"Starting {way.name}."))
            try:
                slot.session = await self._start(slot.stack, way, row)
                return slot.session
            except Refused as refusal:
                failure = ServerError(
                    f"{way.name} would run this repository's code, and {refusal}. Run `strut trust` to allow it."
                )
            except ServerError as error:
                failure = error
            except OSError as error:
                failure = ServerError(f"{way.name} can't be started: {error.strerror}.")
            finally:
                if not slot.session:
                    await slot.clear()
        slot.failure = failure, time.monotonic() + REST_SECONDS
        raise failure

    async def _start(self, stack: AsyncExitStack, way: LaunchOption, row: ServerSpec) -> LspSession:
        stamps = (await asyncio.to_thread(WorkspaceScan.of, self._workspace.root)).stamps
        session = LspSession(way.name, row, await stack.enter_async_context(way.start), self._workspace)
        stack.push_async_callback(session.end)
        await _bounded(session, session.begin(stamps, is_sandboxed=way.is_sandboxed))
        return session


class _Broken(ServerError):
    """To start it again would not help."""


async def _bounded(session: LspSession, work: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(work, session.row.timeout)
    except TimeoutError:
        said = f" ({session.complaint})" if session.complaint else ""
        raise _Broken(f"{session.name} gave no answer in {session.row.timeout:g} seconds{said}.") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise _Broken(f"{session.name} gave an answer that Strut can't read.") from error
