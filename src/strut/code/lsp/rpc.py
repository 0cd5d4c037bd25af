"""JSON-RPC over a process's standard streams. Once the process ends or talks nonsense, every request fails at once."""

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
"""The codes by which a server says that a request met a change, and may be sent again."""

_STACK_FRAME = re.compile(r"(?m)^(?:\s|#\d|<async).*")


class ServerError(StrutError):
    """A language server is missing, or gave no answer."""

    code = "language_server"


class ServerExited(ServerError):
    """Its process has ended."""


class RequestRejected(ServerError):
    """It answered with an error."""

    number = 0


class RpcConnection:
    def __init__(self, name: str, process: Process, handle: Callable[[str, Any], Any]) -> None:
        """`handle` is given the server's notifications and requests, and returns the answer to the latter."""
        self._name = name
        self._process = process
        self._handle = handle
        self._ids = count(1)
        self._pending: dict[int, asyncio.Future[Any]] = {}
        self._last_words = b""
        self.ending: ServerExited | None = None
        self._listening = asyncio.ensure_future(self._listen())
        self._reading = asyncio.ensure_future(self._read())

    async def request(self, method: str, params: object) -> Any:
        if self.ending:
            raise self.ending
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
            body = json.dumps(
                {"jsonrpc": "2.0"} | {key: part for key, part in message.items() if part is not None or key == "result"}
            )
            self._process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())

    async def _read(self) -> None:
        stream = self._process.stdout
        assert stream
        try:
            while True:
                # Whatever a start-up script prints before the first header is passed over.
                header = re.search(rb"(?i)content-length: *(\d{1,12})", await stream.readuntil(b"\r\n\r\n"))
                if not header or int(header[1]) > LARGEST_MESSAGE:
                    raise ValueError
                self._receive(json.loads((await stream.readexactly(int(header[1]))).decode(errors="replace")))
        except asyncio.IncompleteReadError:
            await asyncio.wait([self._listening], timeout=1)
            said = one_line(redact(_STACK_FRAME.sub("", self._last_words.decode(errors="replace"))))[-200:]
            self._end(f"ended ({said})" if said else "ended")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, asyncio.LimitOverrunError):
            self._end("sent something that is not the Language Server Protocol")

    def _receive(self, message: dict[str, Any]) -> None:
        if "method" in message:
            result = self._handle(message["method"], message.get("params"))
            if "id" in message:
                self._send({"id": message["id"], "result": result})
        elif (answer := self._pending.get(message.get("id", 0))) and not answer.done():
            if error := message.get("error"):
                declined = RequestRejected(
                    f"{self._name} says: {one_line(str(error.get('message')))[:300].rstrip('.')}."
                )
                declined.number = error.get("code", 0)
                answer.set_exception(declined)
            else:
                answer.set_result(message.get("result"))

    async def _listen(self) -> None:
        with suppress(OSError):
            while self._process.stderr and (piece := await self._process.stderr.read(2**16)):
                self._last_words = (self._last_words + piece)[-20_000:]

    def _end(self, how: str) -> None:
        self.ending = self.ending or ServerExited(f"{self._name} {how}.")
        for answer in self._pending.values():
            if not answer.done():
                answer.set_exception(self.ending)
