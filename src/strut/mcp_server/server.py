"""Serve the tools on standard input and output. Calls run side by side, and the client can cancel each."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from strut.base.data_model import explain
from strut.base.errors import InputError, StrutError
from strut.base.progress import Notice, Progress, ProgressUpdate, SendingNotice
from strut.base.safe_text import one_line
from strut.base.secrets import redact
from strut.base.secrets.masking import masker_for
from strut.journal import RunState
from strut.mcp_server.schemas import describe
from strut.mcp_server.tools import McpTool, all_tools
from strut.service.handle import ApprovalEvent, Handle
from strut.service.requests.base import Request
from strut.service.service import Service

INSTRUCTIONS = (
    "Strut answers questions about this project's documents and code. Start with `ask`. To work step by step, pass the "
    "rows that one operator gives to the next, unchanged, and their citations go with them."
)
SECONDS_BETWEEN_REPORTS = 0.25


def serve(workspace: str | None, **settings: Any) -> None:
    """Until the client closes standard input."""
    with closing(Service(workspace, **settings)) as service:
        asyncio.run(_serve(service))


async def _serve(service: Service) -> None:
    async with mcp_server(service) as server, stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


@asynccontextmanager
async def mcp_server(service: Service) -> AsyncIterator[Server[Any]]:
    yield _McpServer(service).server()


class _McpServer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._tools = {tool.name: tool for tool in all_tools()}

    def server(self) -> Server[Any]:
        return Server(
            "strut",
            version=version("strut-agent"),
            instructions=INSTRUCTIONS,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )

    async def _list(self, context: ServerRequestContext[Any], page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(describe, self._tools.values())))

    async def _call(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        """A failure is a result, so that the client's model can act on it."""
        try:
            if (tool := self._tools.get(call.name)) is None:
                raise InputError(f"There is no tool {call.name}.")
            request = tool.request(**_checked(tool, call.arguments or {}))
            output = to_jsonable_python(tool.output_of(await self._run(request, context)))
        except StrutError as error:
            text = one_line(redact(str(error))).replace("Pass --yes", "Call again with yes")
            return types.CallToolResult(content=[types.TextContent(text=f"{error.code}: {text}")], is_error=True)
        # Output that no run has masked, such as an old stored chunk, may hold secrets.
        masker = masker_for(self._service.workspace)
        await asyncio.to_thread(masker.refresh)
        output = masker.data(output)
        text = output["answer"] if tool.name == "ask" else json.dumps(output, ensure_ascii=False)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=output)

    async def _run(self, request: Request[Any], context: ServerRequestContext[Any]) -> object:
        handle, messages = self._service.start(request), list[str]()
        reading = asyncio.create_task(_read_events(handle, messages))
        try:
            for number in count(1):
                await asyncio.wait([reading], timeout=SECONDS_BETWEEN_REPORTS)
                if messages:
                    latest = messages[-1]
                    messages.clear()
                    await context.session.report_progress(number, message=one_line(redact(latest)))
                if reading.done():
                    break
        finally:
            handle.cancel()
        return await handle.result()


async def _read_events(handle: Handle[Any], messages: list[str]) -> None:
    """Nobody is there to ask, so every approval is denied."""
    async for event in handle.events():
        if isinstance(event, ApprovalEvent):
            event.answer(False)
        elif message := _progress_message(event):
            messages.append(message)
            if isinstance(event, SendingNotice):  # Progress may be skipped, or not asked for.
                print(one_line(redact(message)), file=sys.stderr, flush=True)


def _checked(tool: McpTool, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return arguments if tool.is_operator else dict(tool.input.model_validate(arguments))
    except ValidationError as error:
        raise InputError(f"Wrong arguments for {tool.name}: {explain(error)}.") from None


def _progress_message(update: RunState | ProgressUpdate) -> str:
    match update:
        case Notice(text):
            return text
        case Progress(task, done, total):
            return f"{task}: {done:,} of {total:,}"
        case RunState():
            return ", ".join(sorted(update.steps[path].tool for path in update.running))
    return ""
