"""JSON-RPC over a process's standard streams. If it exits or sends invalid data, all requests fail at once."""

import asyncio
import json
import re
from asyncio.subprocess import Process
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from strut.base.errors import StrutError
from strut.base.safe_text import one_line
from strut.base.secrets import redact

LARGEST_MESSAGE = 100_000_000
OUTDATED = {-32800, -32801, -32802}
"""Error codes that mean the files changed during the request, so it can be sent again."""

_STACK_FRAME = re.compile(r"(?m)^(?:\s|#\d|<async).*")


class ServerError(StrutError):
    """A language server is missing, or gave no answer."""

    code = "language_server"


class ServerExited(ServerError):
    """The server's process has ended."""


class RequestRejected(ServerError):
    """The server answered with an error."""

    number = 0


class RpcConnection:
    def __init__(self, name: str, process: Process, handle: Callable[[str, Any], Any]) -> None:
        """`handle` receives the server's notifications and requests, and returns the reply to a request."""
        self._name = name
        self._process = process
        self._handle = handle
        self._ids = count(1)
        self._pending: dict[int, asyncio.Future[Any]] = {}
        self._stderr_tail = b""
        self.exit_error: ServerExited | None = None
        self._listening = asyncio.ensure_future(self._read_stderr())
        self._reading = asyncio.ensure_future(self._read())

    async def request(self, method: str, params: object) -> Any:
        if self.exit_error:
            raise self.exit_error
        self._pending[number := next(self._ids)] = answer = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        try:
            return await answer
        finally:
            del self._pending[number]
            if answer.cancelled():
                self.notify("$/cancelRequest", {"id": number})

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    async def close(self) -> None:
        self._end("was stopped")
        for task in (self._reading, self._listening):
            task.cancel()
        await asyncio.gather(self._reading, self._listening, return_exceptions=True)

    def _send(self, message: dict[str, object]) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            fields = {key: value for key, value in message.items() if value is not None or key == "result"}
            body = json.dumps({"jsonrpc": "2.0"} | fields)
            self._process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())

    async def _read(self) -> None:
        stream = self._process.stdout
        assert stream
        try:
            while True:
                # Whatever a start-up script prints before the first header is skipped.
                header = re.search(rb"(?i)content-length: *(\d{1,12})", await stream.readuntil(b"\r\n\r\n"))
                if not header or int(header[1]) > LARGEST_MESSAGE:
                    raise ValueError
                self._receive(json.loads((await stream.readexactly(int(header[1]))).decode(errors="replace")))
        except asyncio.IncompleteReadError:
            await asyncio.wait([self._listening], timeout=1)
            detail = one_line(redact(_STACK_FRAME.sub("", self._stderr_tail.decode(errors="replace"))))[-200:]
            self._end(f"ended ({detail})" if detail else "ended")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, asyncio.LimitOverrunError):
            self._end("sent something that is not the Language Server Protocol")

    def _receive(self, message: dict[str, Any]) -> None:
        if "method" in message:
            result = self._handle(message["method"], message.get("params"))
            if "id" in message:
                self._send({"id": message["id"], "result": result})
        elif (answer := self._pending.get(message.get("id", 0))) and not answer.done():
            if error := message.get("error"):
                reason = one_line(str(error.get("message")))[:300].rstrip(".")
                rejection = RequestRejected(f"{self._name} says: {reason}.")
                rejection.number = error.get("code", 0)
                answer.set_exception(rejection)
            else:
                answer.set_result(message.get("result"))

    async def _read_stderr(self) -> None:
        with suppress(OSError):
            while self._process.stderr and (piece := await self._process.stderr.read(2**16)):
                self._stderr_tail = (self._stderr_tail + piece)[-20_000:]

    def _end(self, how: str) -> None:
        self.exit_error = self.exit_error or ServerExited(f"{self._name} {how}.")
        for answer in self._pending.values():
            if not answer.done():
                answer.set_exception(self.exit_error)
