"""Serve the offers on standard input and output. Calls run side by side, each as a job that its client can cancel."""

import asyncio
import json
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from strut.api import Strut
from strut.base.data_model import explain
from strut.base.errors import InputError, StrutError
from strut.base.progress import Notice, Progress, ProgressUpdate
from strut.base.safe_text import one_line
from strut.base.secrets import redact
from strut.base.secrets.masking import masker_for
from strut.journal import RunState
from strut.mcp_server.schemas import described
from strut.mcp_server.tools import McpTool, offers
from strut.service.background_jobs import BackgroundJob, tell

INSTRUCTIONS = (
    "Strut answers questions about this project's documents and code. Start with `ask`. To work step by step, pass the "
    "rows that one operator gives to the next, unchanged, and their citations go with them."
)
SECONDS_BETWEEN_REPORTS = 0.25
SECONDS_TO_WIND_UP = 10


def serve(workspace: str | None, **settings: Any) -> None:
    """Until the client closes standard input."""
    with Strut(workspace, watch=tell, **settings) as strut:
        asyncio.run(_Service(strut).run())


class _Service:
    def __init__(self, strut: Strut) -> None:
        self._strut = strut
        self._offers = {offer.name: offer for offer in offers()}
        self._going: set[asyncio.Future[Any]] = set()

    async def run(self) -> None:
        server: Server[Any] = Server(
            "strut",
            version=version("strut-agent"),
            instructions=INSTRUCTIONS,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
        if self._going:
            await asyncio.wait(self._going, timeout=SECONDS_TO_WIND_UP)

    async def _list(self, context: ServerRequestContext[Any], page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(described, self._offers.values())))

    async def _call(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        """A failure is a result, so that the client's model can act on it."""
        try:
            if (offer := self._offers.get(call.name)) is None:
                raise InputError(f"There is no tool {call.name}.")
            output = to_jsonable_python(await self._attend(offer, _checked(offer, call.arguments or {}), context))
        except StrutError as error:
            text = one_line(redact(str(error))).replace("Pass --yes", "Call again with yes")
            return types.CallToolResult(content=[types.TextContent(text=f"{error.code}: {text}")], is_error=True)
        # Not all of it has been through a run: a search, or a chunk that the first release kept.
        masker = masker_for(self._strut.workspace)
        await asyncio.to_thread(masker.refresh)
        output = masker.data(output)
        text = output["answer"] if offer.name == "ask" else json.dumps(output, ensure_ascii=False)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=output)

    async def _attend(self, offer: McpTool, arguments: dict[str, Any], context: ServerRequestContext[Any]) -> object:
        latest: list[str] = []
        job = BackgroundJob(
            lambda: offer.call(self._strut, arguments), lambda update: latest.extend(filter(None, [_said(update)]))
        )
        self._going.add(outcome := asyncio.wrap_future(job.outcome))
        outcome.add_done_callback(self._forget)
        try:
            for number in count(1):
                await asyncio.wait([outcome], timeout=SECONDS_BETWEEN_REPORTS)
                if latest:
                    await context.session.report_progress(number, message=one_line(redact(latest[-1])))
                    latest.clear()
                if outcome.done():
                    break
        finally:
            job.cancel()
        return outcome.result()

    def _forget(self, outcome: asyncio.Future[Any]) -> None:
        outcome.exception()
        self._going.discard(outcome)


def _checked(offer: McpTool, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return arguments if offer.is_operator else dict(offer.input.model_validate(arguments))
    except ValidationError as error:
        raise InputError(f"Wrong arguments for {offer.name}: {explain(error)}.") from None


def _said(update: RunState | ProgressUpdate) -> str:
    match update:
        case Notice(text):
            return text
        case Progress(task, done, total):
            return f"{task}: {done:,} of {total:,}"
        case RunState():
            return ", ".join(sorted(update.steps[path].tool for path in update.running))
    return ""
