"""`claude -p`, for people with a subscription and no key. It is used as a model alone: no tools, settings or session."""

import asyncio
import json
import os
import re
import shutil
import signal
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from strut.base.budget import Usage
from strut.base.config.settings import Settings
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.secrets import KEY_VARIABLES
from strut.models.llm import prices
from strut.models.llm.messages import Image, Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Misconfigured, Provider, Show
from strut.models.llm.providers.failures import SILENT, Transient, endless_reply_error, refusal, with_retries
from strut.models.llm.providers.http_common import schema_in_prompt
from strut.models.llm.providers.reply_limits import MOST_BYTES_WITHOUT_PROGRESS, EndlessReply, metered
from strut.models.llm.providers.streams import BrokenStream, json_lines

PROGRAM = "claude"
WINDOW = 200_000
LONGEST_ARGUMENT = 100_000
# Arguments are visible to other users of the machine, so the instructions go on standard input with the rest.
SYSTEM = "Follow the instructions at the start of the input. What comes after them is the conversation so far."
CONFINED = ("--tools", "", "--strict-mcp-config", "--setting-sources", "", "--no-session-persistence")
AS_JSON = ("--input-format", "stream-json", "--output-format", "stream-json")
STREAMED = (*AS_JSON, "--verbose", "--include-partial-messages")
OLDEST_VERSION = (2, 1, 248)
"""The first that obeys `client_composed`. Older ones attach the file behind any `@path` in the text."""
REPLY_TOKENS = 16_384
"""The program is not told `max_tokens`, so a reply is measured against at least this."""
STDERR_BYTES = 2000
EXIT_SECONDS = 2


class ClaudeCli(Provider):
    def __init__(self, name: str, settings: Settings) -> None:
        if not (program := shutil.which(PROGRAM)):
            raise InputError("claude-cli needs the `claude` program on PATH. Install Claude Code, and log in.")
        if name.startswith("-"):
            raise InputError(f"{name!r} is not the name of a model.")
        self.spec = f"claude-cli:{name}" if name else "claude-cli"
        self._name = name
        self._program = os.path.abspath(program)  # noqa: PTH100 - a link keeps its own name
        self._stall = settings.stall_seconds or None
        self._reasoning = settings.reasoning
        self._checking = asyncio.Lock()
        self._is_checked = False

    async def describe(self) -> ModelProfile:
        """The price only sizes a reservation. The program itself reports what each call cost."""
        listing = prices.look_up(self._name, "anthropic") if self._name else None
        return ModelProfile(
            identity=self.spec,
            destination="Anthropic",
            small=False,
            concurrency=8,
            window=WINDOW,
            native_tools=False,
            vision=True,
            price=listing.price if listing else prices.per_million(*prices.ASSUMED),
            reasoning=self._reasoning,
            costly_dispatch=True,
        )

    async def start(self, report: Report) -> None:
        """Refuses a version that would attach files. Each call is then a process of its own."""
        async with self._checking:
            if not self._is_checked and (version := await with_retries(self._version)) and version < OLDEST_VERSION:
                raise Misconfigured(
                    f"`claude` {'.'.join(map(str, version))} would attach any file that your text names with @. "
                    f"Run `claude update` to get {'.'.join(map(str, OLDEST_VERSION))} or later."
                )
            self._is_checked = True

    async def complete(self, request: Request, show: Show) -> Reply:
        return await with_retries(lambda: self._attempt(request, show))

    async def _version(self) -> tuple[int, ...]:
        """Empty if the program does not tell."""
        printed = b""
        try:
            async with asyncio.timeout(self._stall), self._running(["--version"], "") as (output, _):
                async for piece in output:
                    if len(printed := printed + piece) > STDERR_BYTES:
                        break
        except TimeoutError:
            raise Transient(f"No answer from `claude` ({SILENT}).", attempts=2) from None
        version = re.search(rb"^(\d{1,9})\.(\d{1,9})\.(\d{1,9})\b", printed, re.MULTILINE)
        return tuple(map(int, version.groups())) if version else ()

    async def _attempt(self, request: Request, show: Show) -> Reply:
        stderr = bytearray()
        try:
            async with (
                self._running(*self._command(request)) as (output, stderr),
                metered(max(request.max_tokens, REPLY_TOKENS), self._stall) as meter,
            ):
                return _reply(await _result(meter.events(json_lines(meter.chunks(output))), show))
        except EndlessReply as error:
            raise endless_reply_error("`claude`", error) from None
        except TimeoutError:
            raise Transient(f"No answer from `claude` ({SILENT}).", attempts=2) from None
        except (BrokenStream, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if detail := stderr.decode(errors="replace").strip():
                raise refusal("`claude`", 400, detail) from None
            raise Transient("No answer from `claude` (its reply broke off). Check that it runs.") from None

    def _command(self, request: Request) -> tuple[list[str], str]:
        """The arguments, and the input. `client_composed` keeps `@path` and `/command` in the text from being obeyed."""
        arguments = ["-p", *CONFINED, "--system-prompt", SYSTEM, *STREAMED]
        if self._name:
            arguments += ["--model", self._name]
        if self._reasoning:
            arguments += ["--thinking", "disabled"] if self._reasoning == "off" else ["--effort", self._reasoning]
        if request.json_schema and len(schema := json.dumps(request.json_schema)) < LONGEST_ARGUMENT:
            arguments += ["--json-schema", schema]
        else:
            request = schema_in_prompt(request)
        turns = request.turns
        conversation = [turns[0].content] if len(turns) == 1 else [f"[{turn.role}]\n{turn.content}" for turn in turns]
        prompt = "\n\n".join(filter(None, [request.system, *conversation]))
        content = [*map(_image, request.images), {"type": "text", "text": prompt}]
        message = {"type": "user", "message": {"role": "user", "content": content}, "client_composed": True}
        return arguments, json.dumps(message) + "\n"

    @asynccontextmanager
    async def _running(self, arguments: list[str], given: str) -> AsyncIterator[tuple[AsyncIterator[bytes], bytearray]]:
        """The program's output, and the start of its errors, which is complete once the block has ended."""
        # In an empty folder it finds no project's instructions to obey.
        with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as stdin:
            stdin.write(given.encode())
            stdin.seek(0)
            process = await asyncio.create_subprocess_exec(
                *(self._program, *arguments),
                stdin=stdin,
                stdout=PIPE,
                stderr=PIPE,
                cwd=empty,
                env=_environment(),
                start_new_session=True,
            )
            stderr = bytearray()
            listening = asyncio.create_task(_read_errors(process, stderr))
            try:
                yield _pieces(process.stdout), stderr
            finally:
                _kill(process)
                with suppress(TimeoutError):
                    async with asyncio.timeout(EXIT_SECONDS):
                        async for _ in _pieces(process.stdout):
                            pass
                        await listening
                        await process.wait()
                listening.cancel()


def _image(image: Image) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}


def _environment() -> dict[str, str]:
    """No API key, because the program would bill that in place of the subscription."""
    withheld = {name for name in KEY_VARIABLES if not name.startswith("CLAUDE")}
    if any(os.environ.get(name) for name in withheld if name.startswith("ANTHROPIC")):
        # That server belongs with the key, and must not be sent the subscription's login.
        withheld |= {"ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"}
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    # A second guard against `@path`, for a program that does not tell its version.
    return inherited | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


async def _pieces(stream: asyncio.StreamReader | None) -> AsyncIterator[bytes]:
    assert stream
    while piece := await stream.read(2**16):
        yield piece


async def _read_errors(process: Process, stderr: bytearray) -> None:
    """Keeps their start, and ends a program that does not stop writing them."""
    size = 0
    async for piece in _pieces(process.stderr):
        stderr += piece[: STDERR_BYTES - len(stderr)]
        if (size := size + len(piece)) > MOST_BYTES_WITHOUT_PROGRESS:
            _kill(process)


def _kill(process: Process) -> None:
    # macOS answers with EPERM for a group that has already ended.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


async def _result(events: AsyncIterator[Any], show: Show) -> dict[str, Any]:
    text = ""
    async for event in events:
        if event.get("type", "result") == "result":
            return dict(event)
        if event["type"] == "stream_event" and (more := event["event"].get("delta", {}).get("text")):
            show(text := text + more)
    raise BrokenStream


def _reply(result: dict[str, Any]) -> Reply:
    counted = result.get("usage") or {}
    # `input_tokens` leaves out those that the cache read or wrote.
    cached = (counted.get("cache_read_input_tokens") or 0, counted.get("cache_creation_input_tokens") or 0)
    tokens = (counted.get("input_tokens") or 0) + sum(cached), counted.get("output_tokens") or 0
    reply = Reply(usage=Usage(1, *tokens, result.get("total_cost_usd") or 0), cached_tokens=cached)
    message = result.get("result") or " ".join(result.get("errors") or [])
    if result.get("subtype") in {"error_max_structured_output_retries", "error_max_turns"}:
        return reply.but(flaw="it does not fit the schema")
    if result.get("is_error") and "/login" in message:
        raise Misconfigured("`claude` is not logged in. Run it, and log in.")
    if result.get("is_error"):
        raise refusal("`claude`", result.get("api_error_status") or 400, message)
    structured = result.get("structured_output")
    text = message if structured is None else json.dumps(structured, ensure_ascii=False)
    return reply.but(text=text, cut=result.get("stop_reason") == "max_tokens")
