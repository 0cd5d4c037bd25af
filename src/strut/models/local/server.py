"""The model process: it loads one engine, serves every command of its user, and ends when it has been idle.

A connection sends one line of JSON, with `keep`, the seconds to stay loaded if it is the last to close, and `want`:

- `hold`: nothing is sent back. The model stays loaded while the connection is open.
- `description`: the result is the engine's description.
- `reply`, with a `request`: lines of `{"from": N, "text": ...}` replace the text from that character on.

The last line has the `result` or an `error`. Until then, a line with `state` is sent every second. Closing the
connection cancels the request.
"""

import asyncio
import json
import os
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from strut.base.errors import ContextOverflow, StrutError
from strut.models.llm.messages import Request
from strut.models.local.engine import Engine, EngineOptions
from strut.models.local.processes import Process
from strut.models.local.wire import LONGEST_LINE, OWN_ERROR, TICK_SECONDS, UPGRADED, encode

CANCEL_SECONDS = 60
"""An engine that takes longer to drop a cancelled request is stuck."""

Send = Callable[[dict[str, Any]], None]


class Server:
    def __init__(self, process: Process, options: EngineOptions) -> None:
        self._process = process
        self._worker, self._describer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._engine = self._worker.submit(self._load, options)
        self._connections = 0
        self._idle_until = time.monotonic() + CANCEL_SECONDS

    async def serve(self, listener: socket.socket) -> NoReturn:
        await asyncio.start_unix_server(self._connected, sock=listener, limit=LONGEST_LINE)
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self._exit_if_unused()

    def _load(self, options: EngineOptions) -> Engine:
        try:
            module, _, name = options.engine.partition(":")
            engine: Engine = getattr(import_module(module), name)(options)
        except Exception as error:  # noqa: BLE001 - the commands that wait for the model read it in the log
            line = (
                OWN_ERROR + str(error) if isinstance(error, StrutError) else traceback.format_exception_only(error)[-1]
            )
            print(line, file=sys.stderr, flush=True)
            self._exit()
        self._process.log.unlink(missing_ok=True)
        return engine

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def send(event: dict[str, Any]) -> None:
            # It never waits, so a command that is suspended can't hold up the others.
            if not writer.is_closing():
                writer.write(encode(event))

        self._connections += 1
        keep = 0.0
        try:
            message = json.loads(await reader.readline())
            keep = float(message["keep"])
            closed = asyncio.create_task(_until_closed(reader))
            await (closed if message["want"] == "hold" else self._answer(message, send, closed))
        except (ValueError, LookupError, OSError):
            send({"error": UPGRADED})
        finally:
            self._connections -= 1
            self._idle_until = time.monotonic() + keep
            self._exit_if_unused()
            writer.close()

    async def _answer(self, message: dict[str, Any], send: Send, closed: asyncio.Future[Any]) -> None:
        loop, cancelled = asyncio.get_running_loop(), threading.Event()

        def send_from_thread(event: dict[str, Any]) -> None:
            loop.call_soon_threadsafe(send, event)

        if message["want"] == "reply":
            request = Request.model_validate(message["request"])
            job = self._worker.submit(self._complete, request, send_from_thread, cancelled)
        else:
            # Not on the engine's thread, where it would wait for another command's request.
            job = self._describer.submit(lambda: {"result": self._engine.result().description})
        finished: asyncio.Future[Any] = asyncio.wrap_future(job)
        while not finished.done() and not closed.done():
            await asyncio.wait([finished, closed], timeout=TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            is_behind_another = self._engine.done() and not job.running()
            send(finished.result() if finished.done() else {"state": "waiting" if is_behind_another else "working"})
        if not job.done() and not job.cancel() and self._engine.done():
            cancelled.set()
            loop.call_later(CANCEL_SECONDS, lambda: None if job.done() else self._exit())

    def _complete(self, request: Request, send: Send, cancelled: threading.Event) -> dict[str, Any]:
        shown = ""

        def show(text: str) -> None:
            nonlocal shown
            start = len(shown) if text.startswith(shown) else 0
            send({"from": start, "text": text[start:]})
            shown = text

        try:
            return {"result": self._engine.result().complete(request, show, cancelled).model_dump()}
        except StrutError as error:
            return {"error": str(error), "is_overflow": isinstance(error, ContextOverflow)}
        except Exception as error:  # noqa: BLE001 - the engine's state is unknown, so the command starts a new one
            print(traceback.format_exception_only(error)[-1], file=sys.stderr, flush=True)
            self._exit()

    def _exit_if_unused(self) -> None:
        """Also if its socket was deleted, since nothing can reach or stop it then."""
        if not self._connections and (time.monotonic() >= self._idle_until or not self._process.address.exists()):
            self._exit()

    def _exit(self) -> NoReturn:
        with suppress(OSError):
            self._process.remove_files()
        os._exit(0)


async def _until_closed(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        await reader.read(1)


def main() -> None:
    orders = json.load(sys.stdin)
    options = orders["options"]
    options |= {name: Path(options[name]) for name in ("path", "cache_folder")}
    with suppress(OSError):
        # When memory runs out, Linux should end this process and not the user's own programs.
        Path("/proc/self/oom_score_adj").write_text("800")
    listener = socket.socket(fileno=orders["listener"])
    listener.set_inheritable(False)
    asyncio.run(Server(Process(Path(orders["address"])), EngineOptions(**options)).serve(listener))


if __name__ == "__main__":
    main()
