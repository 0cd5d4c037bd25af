"""The connection to one MCP server. Any problem fails only one call, and the next call restarts the server."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from string import Template
from typing import IO, Any, TypeVar

import httpx2
import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.dispatcher import ProgressFnT

from strut.base.config.settings import McpServer
from strut.base.errors import InputError, Refused, StrutError, Timeout
from strut.base.safe_text import encodable, one_line
from strut.base.secrets import SHORTEST_KEY, redact
from strut.base.secrets.environment import UNTAGGED

T = TypeVar("T")

LONGEST_CALL_SECONDS = 3600
GOODBYE_SECONDS = 2
MAX_TOOLS = 500
MAX_ERROR_LENGTH = 300


class McpConnection:
    def __init__(self, name: str, server: McpServer, workspace: Path) -> None:
        self._name = name
        self._server = server
        self._workspace = workspace
        self._holder: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[mcp.Client] | None = None
        self._secrets: set[str] = set()

    async def tools(self) -> list[mcp.Tool]:
        async def list_all(client: mcp.Client, on_progress: ProgressFnT) -> list[mcp.Tool]:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) < MAX_TOOLS:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return tools[:MAX_TOOLS]

        return await self._request(list_all)

    async def call(self, tool: str, arguments: dict[str, Any], key: str) -> mcp.types.CallToolResult:
        meta: Any = {"strut/idempotencyKey": key}
        return await self._request(
            lambda client, on_progress: client.call_tool(tool, arguments, progress_callback=on_progress, meta=meta)
        )

    def scrub(self, text: str) -> str:
        """Remove the secrets that the server was given, in case it echoes them."""
        for secret in self._secrets:
            text = text.replace(secret, UNTAGGED)
        return encodable(text)

    async def close(self) -> None:
        holder, self._holder, self._ready = self._holder, None, None
        if holder:
            holder.cancel()
            if self._server.url:
                # The SDK tells the server that the session is over, and would wait for its reply for ever.
                asyncio.get_running_loop().call_later(GOODBYE_SECONDS, holder.cancel)
            await asyncio.wait([holder])

    async def _request(self, send: Callable[[mcp.Client, ProgressFnT], Awaitable[T]]) -> T:
        """Each report of progress restarts the timeout, up to a limit, so that no server can hold a run for ever."""
        client, seconds, now = await self._client(), self._server.timeout, asyncio.get_running_loop().time
        limit = max(seconds, LONGEST_CALL_SECONDS)
        clock, end = asyncio.timeout(seconds), now() + limit

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            with suppress(RuntimeError):  # The call has just ended.
                clock.reschedule(min(now() + seconds, end))

        try:
            async with clock:
                return await send(client, on_progress)
        except TimeoutError:
            await self.close()
            waited = limit if clock.when() == end else seconds
            raise Timeout(f"The MCP server {self._name} did not answer in {waited:g} seconds.") from None
        except Exception as error:
            if isinstance(error, mcp.MCPError) and error.code in {mcp.types.INVALID_PARAMS, mcp.types.METHOD_NOT_FOUND}:
                raise InputError(f"The MCP server {self._name} refused: {self._reason(error)}") from None
            await self.close()
            raise StrutError(f"The MCP server {self._name} failed: {self._reason(error)}") from error

    async def _client(self) -> mcp.Client:
        if self._ready is None or (self._holder and self._holder.done()):
            self._ready = asyncio.get_running_loop().create_future()
            self._holder = asyncio.create_task(self._hold(self._ready))
        try:
            async with asyncio.timeout(self._server.timeout):
                return await asyncio.shield(self._ready)
        except TimeoutError:
            await self.close()
            raise Refused(f"The MCP server {self._name} did not start in {self._server.timeout:g} seconds.") from None

    async def _hold(self, ready: asyncio.Future[mcp.Client]) -> None:
        """The SDK must leave its contexts in the task that entered them, and a failure in them cancels that task."""
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                async with AsyncExitStack() as stack:
                    ready.set_result(await stack.enter_async_context(mcp.Client(await self._transport(stack, log))))
                    await asyncio.Event().wait()
            except Exception as error:  # noqa: BLE001 - a server may fail in any way
                if not ready.done():
                    log.seek(0)
                    logged = one_line(redact(self.scrub(log.read(1_000_000))))[-MAX_ERROR_LENGTH:]
                    ready.set_exception(
                        Refused(f"The MCP server {self._name} did not start: {logged or self._reason(error)}")
                    )

    async def _transport(self, stack: AsyncExitStack, log: IO[str]) -> Any:
        server = self._server
        if server.url:
            headers = {name: self._expand(value) for name, value in server.headers.items()}
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
            return streamable_http_client(server.url, http_client=http)
        # Beyond these, the SDK passes on only PATH, HOME and the like.
        environment = {name: self._expand(value) for name, value in server.env.items()}
        program, *arguments = server.command
        parameters = mcp.StdioServerParameters(command=program, args=arguments, env=environment, cwd=self._workspace)
        return stdio_client(parameters, errlog=log)  # type: ignore[arg-type]

    def _expand(self, value: str) -> str:
        """Replace each `$NAME` with the user's environment variable."""
        template = Template(value)
        if unset := [name for name in template.get_identifiers() if name not in os.environ]:
            raise InputError(f"its settings name ${unset[0]}, which is not set.")
        expanded = template.safe_substitute(os.environ)
        parts = [os.environ[name] for name in template.get_identifiers()] or [expanded.removeprefix("Bearer ")]
        self._secrets |= {part for part in parts if len(part) >= SHORTEST_KEY}
        return expanded

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return one_line(redact(self.scrub(str(error))))[:MAX_ERROR_LENGTH] or type(error).__name__
