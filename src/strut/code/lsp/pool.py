"""The workspace's language servers: started on first use, shared, restarted after a crash, stopped with Strut."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import TypeVar

from strut.base.config.settings import Settings
from strut.base.errors import Refused
from strut.base.progress import Activity, Report
from strut.code.lsp.known_servers import ServerSpec, server_specs
from strut.code.lsp.launch import Launcher, LaunchOption, hidden_from_servers
from strut.code.lsp.rpc import ServerError, ServerExited
from strut.code.lsp.session import LspSession
from strut.sandbox import Sandbox
from strut.sandbox.covers import Covers
from strut.workspace import Workspace, WorkspaceScan

T = TypeVar("T")

RETRY_AFTER_SECONDS = 120
"""How long to wait before trying again a server that did not start, hung, or crashed twice in a row."""


@dataclass
class _Slot:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    session: LspSession | None = None
    covers: Covers | None = None
    """What a sandboxed server was started without."""
    failure: tuple[ServerError, float] | None = None

    async def clear(self) -> None:
        self.session = self.covers = None
        await self.stack.aclose()


class LanguageServers:
    def __init__(self, workspace: Workspace, sandbox: Sandbox, settings: Settings) -> None:
        self.specs = server_specs(settings)
        self.launcher = Launcher(workspace.root, sandbox)
        self._workspace = workspace
        self._slots: defaultdict[str, _Slot] = defaultdict(_Slot)

    async def use(self, language: str, work: Callable[[LspSession], Awaitable[T]], report: Report) -> T:
        """Call `work` with a server that is in sync with the files. Raises `ServerError` if it fails or times out."""
        if (spec := self.specs.get(language)) is None:
            raise ServerError(f"No language server for {language} is turned on.")
        async with (slot := self._slots[language]).lock:
            if slot.failure and time.monotonic() < slot.failure[1]:
                raise slot.failure[0]
            for is_last_try in (False, True):
                session = await self._running(slot, language, spec, report)
                try:
                    return await _with_timeout(session, work(session))
                except (ServerExited, _PermanentError) as error:
                    await slot.clear()
                    if is_last_try or isinstance(error, _PermanentError):
                        slot.failure = error, time.monotonic() + RETRY_AFTER_SECONDS
                        raise
        raise AssertionError("the last try returns or raises")

    async def aclose(self) -> None:
        await asyncio.gather(*(slot.clear() for slot in self._slots.values()))

    async def _running(self, slot: _Slot, language: str, spec: ServerSpec, report: Report) -> LspSession:
        if slot.session:
            scan = await asyncio.to_thread(WorkspaceScan.of, self._workspace.root)
            if not slot.covers or slot.covers.hide(hidden_from_servers(scan)):
                slot.session.sync(scan.stamps)
                return slot.session
            # It can now read a secret that is new, or was saved anew.
            await slot.clear()
        if not self.launcher.installed(spec):
            raise ServerError(f"No language server for {language} is installed. To get one: {spec.install}.")
        failure: ServerError = ServerError(
            f"The server for {language} runs outside the sandbox only after `strut trust`."
        )
        for option in self.launcher.launch_options(language, spec):
            report(Activity(f"Starting {option.name}."))
            try:
                slot.session = await self._start(slot, option, spec)
                return slot.session
            except Refused as refusal:
                failure = ServerError(
                    f"{option.name} would run this repository's code, and {refusal}. Run `strut trust` to allow it."
                )
            except ServerError as error:
                failure = error
            except OSError as error:
                failure = ServerError(f"{option.name} can't be started: {error.strerror}.")
            finally:
                if not slot.session:
                    await slot.clear()
        slot.failure = failure, time.monotonic() + RETRY_AFTER_SECONDS
        raise failure

    async def _start(self, slot: _Slot, option: LaunchOption, spec: ServerSpec) -> LspSession:
        scan, stack = await asyncio.to_thread(WorkspaceScan.of, self._workspace.root), slot.stack
        slot.covers = Covers(hidden_from_servers(scan)) if option.is_sandboxed else None
        session = LspSession(option.name, spec, await stack.enter_async_context(option.start), self._workspace)
        stack.push_async_callback(session.end)
        await _with_timeout(session, session.begin(scan.stamps, is_sandboxed=option.is_sandboxed))
        return session


class _PermanentError(ServerError):
    """A failure that a restart would not fix."""


async def _with_timeout(session: LspSession, work: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(session.spec.timeout):
            return await work
    except TimeoutError:
        detail = f" ({session.last_error})" if session.last_error else ""
        raise _PermanentError(f"{session.name} gave no answer in {session.spec.timeout:g} seconds{detail}.") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise _PermanentError(f"{session.name} gave an answer that Strut can't read.") from error
