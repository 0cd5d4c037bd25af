"""A command's side of the model process. A process that has died or stopped answering is replaced, once."""

import asyncio
import json
import re
import socket
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, closing, suppress
from typing import Any, BinaryIO

from pydantic import ValidationError

from strut.base.errors import NO_MEMORY, ContextOverflow, ModelError
from strut.base.progress import Notice, Report, ignore
from strut.base.safe_text import one_line
from strut.models.llm.messages import Reply, Request
from strut.models.llm.provider import Show
from strut.models.local.engine import EngineOptions
from strut.models.local.processes import Process, connect_or_start
from strut.models.local.wire import LONGEST_LINE, OWN_ERROR, TICK_SECONDS, UPGRADED, encode

SILENT_TICKS = 15
"""Time is counted in ticks, so that a command that was suspended does not blame the model."""
BUSY_TICKS = 3
EXIT_SECONDS = 2

_LOG_TIME = re.compile(r"^[\d.]+ E ")


class _Lost(Exception):
    """The process ended, or was given up. The message is the reason, if that is known."""


class _Hold:
    """Keeps a model process from ending."""

    def __init__(self, options: EngineOptions, keep: float) -> None:
        self.process, self._connection = connect_or_start(options)
        self._connection.setblocking(False)
        self._log: BinaryIO | None = None
        with suppress(OSError):
            self._connection.send(encode({"keep": keep, "want": "hold"}))
        with suppress(OSError):
            self._log = self.process.log.open("rb")

    @property
    def is_broken(self) -> bool:
        try:
            return not self._connection.recv(1)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def logged(self) -> list[str]:
        if self._log is None or self._log.closed:
            return []
        return self._log.read().decode(errors="replace").strip().splitlines()

    async def until_released(self) -> None:
        """The process has then ended, unless another command is using it."""
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)
            async with asyncio.timeout(EXIT_SECONDS):
                await asyncio.get_running_loop().sock_recv(self._connection, 1)

    def close(self) -> None:
        self._connection.close()
        if self._log:
            self._log.close()


class ModelClient:
    def __init__(self, options: EngineOptions, keep: float, stall: float) -> None:
        """The model stays loaded for `keep` seconds after `aclose`. It may go `stall` seconds without writing."""
        self._options = options
        self._keep = keep
        self._stall = stall or float("inf")
        self._hold: _Hold | None = None
        self.report: Report = ignore

    def attach(self) -> Process:
        """Start the process unless one is running, and keep it until `aclose`. This does not wait for it."""
        if self._hold is None or self._hold.is_broken:
            self._release()
            self._hold = _Hold(self._options, self._keep)
        return self._hold.process

    async def description(self) -> str:
        """The engine's. This waits until the model is loaded."""
        return str(await self._call({"want": "description"}, ignore))

    async def complete(self, request: Request, show: Show) -> Reply:
        result = await self._call({"want": "reply", "request": request.model_dump(exclude_defaults=True)}, show)
        try:
            return Reply.model_validate(result)
        except ValidationError:
            raise ModelError(UPGRADED) from None

    async def aclose(self) -> None:
        if (hold := self._hold) and not self._keep:
            if hold.process.is_loading:
                hold.process.kill()
            await hold.until_released()
        self._release()

    def _release(self) -> None:
        if self._hold:
            self._hold.close()
        self._hold = None

    async def _call(self, message: dict[str, Any], show: Show) -> Any:
        with suppress(_Lost):
            return await self._attempt(message, show)
        try:
            return await self._attempt(message, show)
        except _Lost as lost:
            raise ModelError(str(lost)) from None

    async def _attempt(self, message: dict[str, Any], show: Show) -> Any:
        process, hold = self.attach(), self._hold
        assert hold is not None
        try:
            async with aclosing(_events(process, {"keep": self._keep, **message})) as events:
                return await self._result(events, show)
        except _Lost as lost:
            reason = str(lost) or self._why_it_ended(hold.logged(), is_loading=message["want"] == "description")
            await asyncio.to_thread(process.kill)
            if hold is self._hold:
                self._release()
            raise _Lost(reason) from None

    async def _result(self, events: AsyncIterator[dict[str, Any]], show: Show) -> Any:
        text, ticks = "", {"waiting": 0, "working": 0}
        while "result" not in (event := await anext(events)):
            if "error" in event:
                raise (ContextOverflow if event.get("is_overflow") else ModelError)(event["error"])
            if "text" in event:
                show(text := text[: event["from"]] + event["text"])
                ticks["working"] = 0
            elif state := event.get("state"):
                ticks[state] += 1
                if state == "waiting" and ticks[state] == BUSY_TICKS:
                    self.report(Notice("Waiting for the model, which is busy with another request."))
                if ticks["working"] * TICK_SECONDS > self._stall:
                    raise _Lost(
                        "The embedded model stayed silent for too long. Raise stall_seconds, and run `strut resume`."
                    )
        return event["result"]

    def _why_it_ended(self, logged: list[str], *, is_loading: bool) -> str:
        if logged and logged[-1].startswith(OWN_ERROR):
            return logged[-1].removeprefix(OWN_ERROR)
        errors = [_LOG_TIME.sub("", line) for line in logged if re.search("error|assert", line, re.IGNORECASE)]
        if (is_memory := any(map(NO_MEMORY.search, logged))) or not errors:
            return (
                f"The embedded model {'ran out of' if is_memory else 'stopped, perhaps for lack of'} memory. "
                "Close other programs or choose a smaller model, and continue with `strut resume`."
            )
        if is_loading:
            cause = one_line(errors[0])[:200]
            return f"Strut could not load {self._options.path} ({cause}). If it is damaged, delete it."
        return f"The embedded model failed ({one_line(errors[-1])[:200]}). Continue with `strut resume`."


async def _events(process: Process, message: dict[str, Any]) -> AsyncGenerator[dict[str, Any], None]:
    try:
        reader, writer = await asyncio.open_unix_connection(sock=process.connect(), limit=LONGEST_LINE)
        with closing(writer):
            writer.write(encode(message))
            silent = 0
            while silent < SILENT_TICKS:
                try:
                    async with asyncio.timeout(TICK_SECONDS):
                        line = await reader.readline()
                except TimeoutError:
                    # An engine may hold Python's lock while it loads, and then nothing can be sent.
                    silent = 0 if process.is_loading and not process.is_stopped else silent + 1
                    yield {} if silent else {"state": "working"}
                    continue
                if not line.endswith(b"\n"):
                    raise _Lost
                silent = 0
                yield json.loads(line)
    except OSError:
        raise _Lost from None
    raise _Lost("The embedded model stopped answering. Continue with `strut resume`.")
