"""Answer an editor's requests on standard input and output."""

import asyncio
import os
import stat
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, closing
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from secrets import token_hex
from typing import Any, ParamSpec, TypeVar, cast

import acp
from acp import schema
from acp.connection import StreamDirection, StreamEvent
from acp.core import DEFAULT_STDIO_BUFFER_LIMIT_BYTES

from strut.acp.editor_servers import EditorServer, as_settings
from strut.acp.prompts import Block
from strut.acp.session import Session, protocol_error
from strut.base.errors import InputError, StrutError
from strut.base.folders import find_workspace
from strut.base.safe_text import encodable, one_line
from strut.service.requests.threads import ListThreads, Thread
from strut.service.service import Service

P = ParamSpec("P")
T = TypeVar("T")

PROTOCOL_VERSION = 1
SESSIONS_ON_A_PAGE = 50
LONGEST_TITLE = 100


def serve(workspace: str | None, **settings: Any) -> None:
    """Until the editor closes standard input."""
    if not all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in (os.fstat(0).st_mode, os.fstat(1).st_mode)):
        raise InputError("An editor starts `strut acp`, and talks to it through pipes. Add it to your editor's agents.")
    asyncio.run(_serve(workspace and str(find_workspace(workspace)), settings))


async def _serve(workspace: str | None, settings: dict[str, Any]) -> None:
    reader, writer = await acp.stdio_streams(DEFAULT_STDIO_BUFFER_LIMIT_BYTES)
    # The streams have copies of the pipes. Nothing that a library or a child process prints or reads can reach them now.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    agent = StrutAgent(workspace, settings)
    try:
        await acp.run_agent(cast(acp.Agent, agent), writer, reader, observers=[agent.observe])
    finally:
        await agent.close_all()


def _with_protocol_errors(method: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    @wraps(method)
    async def call(*arguments: P.args, **named: P.kwargs) -> T:
        try:
            return await method(*arguments, **named)
        except (StrutError, OSError) as error:
            raise protocol_error(error) from error

    return call


class StrutAgent:
    """The SDK finds these methods by name, and gives each the fields of its request."""

    def __init__(self, workspace: str | None, settings: dict[str, Any]) -> None:
        self._workspace = workspace
        self._settings = settings
        self._sessions: dict[str, Session] = {}

    def on_connect(self, editor: acp.Client) -> None:
        self._editor = editor

    async def observe(self, event: StreamEvent) -> None:
        """An editor drops an update for a session whose id it has not been given yet."""
        result = event.message.get("result") if event.direction is StreamDirection.OUTGOING else None
        if isinstance(result, dict) and (session := self._sessions.get(result.get("sessionId", ""))):
            await session.offer_commands()

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="strut", title="Strut", version=version("strut-agent")),
            auth_methods=[],
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(embedded_context=True),
                mcp_capabilities=schema.McpCapabilities(http=True),
                session_capabilities=schema.SessionCapabilities(
                    list=schema.SessionListCapabilities(),
                    resume=schema.SessionResumeCapabilities(),
                    close=schema.SessionCloseCapabilities(),
                ),
            ),
        )

    @_with_protocol_errors
    async def new_session(
        self, cwd: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        session = self._open(token_hex(12), cwd, mcp_servers)
        return schema.NewSessionResponse(session_id=session.name, **session.choices())

    @_with_protocol_errors
    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        session = await self._reopen(session_id, cwd, mcp_servers, replay=True)
        return schema.LoadSessionResponse(**session.choices())

    @_with_protocol_errors
    async def resume_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.ResumeSessionResponse:
        session = await self._reopen(session_id, cwd, mcp_servers, replay=False)
        return schema.ResumeSessionResponse(**session.choices())

    @_with_protocol_errors
    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        """Conversations are stored in their workspace. With no `cwd`, these are the open ones, or else the current one."""
        if cursor is not None and not (cursor.isdecimal() and len(cursor) < 9):
            raise InputError("That cursor is not from an earlier list.")
        folders = [cwd] if cwd else [str(session.folder) for session in self._sessions.values()] or [str(Path.cwd())]
        listed = [
            (thread, folder)
            for folder in {self._workspace_of(folder): folder for folder in folders}.values()
            for thread in await self._threads(folder)
        ]
        listed.sort(key=lambda pair: pair[0].updated, reverse=True)
        end = (start := int(cursor or 0)) + SESSIONS_ON_A_PAGE
        sessions = [
            schema.SessionInfo(
                session_id=thread.name,
                cwd=encodable(folder),
                title=one_line(thread.title)[:LONGEST_TITLE],
                updated_at=thread.updated.isoformat(timespec="seconds"),
            )
            for thread, folder in listed[start:end]
        ]
        return schema.ListSessionsResponse(sessions=sessions, next_cursor=str(end) if listed[end:] else None)

    async def close_session(self, session_id: str, **_: Any) -> None:
        session = self._session(session_id)
        await session.stop()
        if self._sessions.pop(session_id, None) and all(
            other.service is not session.service for other in self._sessions.values()
        ):
            await asyncio.to_thread(session.service.close)

    @_with_protocol_errors
    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self._session(session_id).set_mode(mode_id)

    @_with_protocol_errors
    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        if config_id != "mode":
            raise InputError(f"There is no option {config_id}.")
        await (session := self._session(session_id)).set_mode(str(value))
        return schema.SetSessionConfigOptionResponse(config_options=session.choices()["config_options"])

    async def prompt(self, session_id: str, prompt: Sequence[Block], **_: Any) -> schema.PromptResponse:
        return schema.PromptResponse(stop_reason=await self._session(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancel()

    async def close_all(self) -> None:
        """Runs that are under way are cancelled, and can be resumed."""
        async with AsyncExitStack() as stack:
            for service in {session.service for session in self._sessions.values()}:
                stack.push_async_callback(asyncio.to_thread, service.close)

    def _session(self, name: str) -> Session:
        if name not in self._sessions:
            raise acp.RequestError.session_not_found(name)
        return self._sessions[name]

    def _open(self, name: str, cwd: str, servers: Sequence[EditorServer] | None) -> Session:
        """Sessions with the same workspace and settings share a service, and so its models and servers."""
        tables, skipped = as_settings(servers or ())
        for reason in skipped:
            print(reason, file=sys.stderr, flush=True)
        service = Service(self._workspace_of(cwd), **self._settings, mcp=tables)
        for other in (session.service for session in self._sessions.values()):
            if other.workspace == service.workspace and _same_settings(other, service):
                service = other
        self._sessions[name] = Session(name, service, Path(cwd).resolve(), self._editor)
        return self._sessions[name]

    async def _reopen(self, name: str, cwd: str, servers: Sequence[EditorServer] | None, *, replay: bool) -> Session:
        before = self._sessions.get(name)
        if before:
            await self.close_session(name)
        runs = next((thread.runs for thread in await self._threads(cwd) if thread.name == name), [])
        if not (runs or before):
            raise acp.RequestError.session_not_found(name)
        session = self._open(name, cwd, servers)
        session.mode = before.mode if before else session.mode
        await session.restore(runs, replay=replay)
        await session.offer_commands()
        return session

    async def _threads(self, cwd: str) -> list[Thread]:
        with closing(Service(self._workspace_of(cwd), **self._settings)) as service:
            return await service.start(ListThreads()).result()

    def _workspace_of(self, cwd: str) -> Path:
        """The same as a command in that folder has, with its settings, its rules and its index."""
        if "\0" in cwd or not (Path(cwd).is_absolute() and Path(cwd).is_dir()):
            raise InputError(f"{cwd} is not the absolute path of a folder.")
        return find_workspace(self._workspace, Path(cwd).resolve())


def _same_settings(first: Service, second: Service) -> bool:
    return first.container.settings == second.container.settings
