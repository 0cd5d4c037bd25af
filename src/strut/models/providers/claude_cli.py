"""`claude -p`, for people with a subscription and no key. It is used as a model alone: no tools, settings or session."""

import asyncio
import json
import os
import shutil
import signal
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.secrets import KEY_VARIABLES
from strut.base.settings import Settings
from strut.models import prices
from strut.models.messages import Reply, Request
from strut.models.provider import Misconfigured, Show, Traits
from strut.models.providers.anthropic import image_block, usage_of
from strut.models.providers.dialects import schema_in_words
from strut.models.providers.failures import Transient, patiently, refusal
from strut.models.providers.streams import BrokenStream, values

PROGRAM = "claude"
WINDOW = 200_000
LONGEST_ARGUMENT = 100_000
# Arguments are visible to other users of the machine, so the instructions go on standard input with the rest.
SYSTEM = "Follow the instructions at the start of the input. What comes after them is the conversation so far."
CONFINED = ("--tools", "", "--strict-mcp-config", "--setting-sources", "", "--no-session-persistence")


class ClaudeCli:
    def __init__(self, name: str, settings: Settings) -> None:
        if not (program := shutil.which(PROGRAM)):
            raise InputError("claude-cli needs the `claude` program on PATH. Install Claude Code, and log in.")
        if name.startswith("-"):
            raise InputError(f"{name!r} is not the name of a model.")
        self.spec = f"claude-cli:{name}" if name else "claude-cli"
        self._name = name
        self._program = os.path.abspath(program)  # noqa: PTH100 - a link keeps its own name
        self._stall = settings.stall_seconds or None

    async def describe(self) -> Traits:
        """The price only sizes a reservation. The program itself reports what each call cost."""
        listing = prices.look_up(self._name, "anthropic") if self._name else None
        return Traits(
            identity=self.spec,
            destination="Anthropic",
            small=False,
            concurrency=8,
            window=WINDOW,
            native_tools=False,
            vision=True,
            price=listing.price if listing else prices.per_million(*prices.ASSUMED),
            costly_dispatch=True,
        )

    async def start(self, report: Report) -> None:
        """Each call is a process of its own."""

    async def complete(self, request: Request, show: Show) -> Reply:
        return await patiently(lambda: self._attempt(request, show))

    async def close(self) -> None:
        """No process outlives its call."""

    async def _attempt(self, request: Request, show: Show) -> Reply:
        arguments, prompt = self._command(request)
        foreign = {name for name in KEY_VARIABLES if not name.startswith(("ANTHROPIC", "CLAUDE"))}
        # In an empty folder it finds no project's instructions to obey.
        with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as log:
            given.write(prompt.encode())
            given.seek(0)
            process = await asyncio.create_subprocess_exec(
                *(self._program, "-p", *CONFINED, "--system-prompt", SYSTEM, *arguments),
                stdin=given,
                stdout=PIPE,
                stderr=log,
                cwd=empty,
                env={name: value for name, value in os.environ.items() if name not in foreign},
                start_new_session=True,
            )
            try:
                return _reply(await _result(self._output(process), show))
            except TimeoutError:
                raise Transient("No answer from `claude` (it stayed silent for too long).", attempts=2) from None
            except (BrokenStream, ValueError, LookupError, TypeError, AttributeError):
                log.seek(0)
                if complaint := log.read(2000).decode(errors="replace").strip():
                    raise refusal("`claude`", 400, complaint) from None
                raise Transient("No answer from `claude` (its reply broke off). Check that it runs.") from None
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.communicate()

    def _command(self, request: Request) -> tuple[list[str], str]:
        arguments = ["--model", self._name] if self._name else []
        if request.json_schema and len(schema := json.dumps(request.json_schema)) < LONGEST_ARGUMENT:
            arguments += ["--json-schema", schema]
        else:
            request = schema_in_words(request)
        turns = request.turns
        conversation = [turns[0].content] if len(turns) == 1 else [f"[{each.role}]\n{each.content}" for each in turns]
        prompt = "\n\n".join(filter(None, [request.system, *conversation]))
        if request.images:
            content = [*map(image_block, request.images), {"type": "text", "text": prompt}]
            prompt = json.dumps({"type": "user", "message": {"role": "user", "content": content}}) + "\n"
            arguments += ["--input-format", "stream-json"]
        if request.json_schema and not request.images:
            return [*arguments, "--output-format", "json"], prompt
        return [*arguments, "--output-format", "stream-json", "--verbose", "--include-partial-messages"], prompt

    async def _output(self, process: Process) -> AsyncIterator[bytes]:
        assert process.stdout
        while piece := await asyncio.wait_for(process.stdout.read(2**16), self._stall):
            yield piece


async def _result(output: AsyncIterator[bytes], show: Show) -> dict[str, Any]:
    text = ""
    async for value in values(output):
        for event in value if isinstance(value, list) else [value]:
            if event.get("type", "result") == "result":
                return dict(event)
            if event["type"] == "stream_event" and (more := event["event"].get("delta", {}).get("text")):
                show(text := text + more)
    raise BrokenStream


def _reply(result: dict[str, Any]) -> Reply:
    usage, cached = usage_of(result.get("usage") or {})
    reply = Reply(usage=replace(usage, usd=result.get("total_cost_usd") or 0), cached_tokens=cached)
    said = result.get("result") or " ".join(result.get("errors") or [])
    if result.get("subtype") in {"error_max_structured_output_retries", "error_max_turns"}:
        return reply.but(flaw="it does not fit the schema")
    if result.get("is_error") and "/login" in said:
        raise Misconfigured("`claude` is not logged in. Run it, and log in.")
    if result.get("is_error"):
        raise refusal("`claude`", result.get("api_error_status") or 400, said)
    structured = result.get("structured_output")
    text = said if structured is None else json.dumps(structured, ensure_ascii=False)
    return reply.but(text=text, cut=result.get("stop_reason") == "max_tokens")
