"""Listen on loopback, and serve until a signal comes."""

import asyncio
import errno
import os
import re
import secrets
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, closing, contextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from strut.base.config.trust import signed
from strut.base.errors import InputError
from strut.service.service import Service
from strut.web.app import application
from strut.web.backend import Backend
from strut.web.guard import HOST, Access

USUAL_PORT = 4747
SECONDS_TO_FINISH = 2

_TOKEN = re.compile(r"[\w-]{32,200}", re.ASCII)

OpenMcp = Callable[[Service], AbstractAsyncContextManager[ASGIApp]]


def serve(
    service: Service, port: int | None, token_file: Path | None, mcp: OpenMcp, announce: Callable[[Access], None]
) -> None:
    """Runs that are under way when it stops can be resumed."""
    token = _kept_token(token_file) if token_file else secrets.token_urlsafe(32)
    with closing(_listener(port)) as listener:
        # The same at each start, so that a tab that was left open can be reloaded.
        page_key = (signed("page", str(service.workspace)) or secrets.token_hex())[:12]
        asyncio.run(_serve(service, listener, Access(listener.getsockname()[1], token, page_key), mcp, announce))


async def _serve(
    service: Service, listener: socket.socket, access: Access, mcp: OpenMcp, announce: Callable[[Access], None]
) -> None:
    backend = Backend(service)
    try:
        async with mcp(service) as mcp_app, backend.running():
            config = uvicorn.Config(
                application(backend, access, mcp_app),
                lifespan="off",
                ws="none",
                log_level="critical",
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=SECONDS_TO_FINISH,
            )
            server = _Server(config)

            def stop() -> None:
                server.should_exit = True
                backend.pulse.close()

            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is not signal.SIG_IGN:
                    asyncio.get_running_loop().add_signal_handler(number, stop)
            announce(access)
            await server.serve([listener])
    finally:
        await asyncio.to_thread(service.close)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would raise the signal again when it has stopped, before the runs have been closed."""
        yield


def _listener(port: int | None) -> socket.socket:
    # Only on a socket that names its protocol does asyncio turn off Nagle's delay, which adds 40 ms to a response.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((HOST, USUAL_PORT if port is None else port))
        listener.listen(128)
    except OSError as error:
        listener.close()
        if port is None and error.errno == errno.EADDRINUSE:
            return _listener(0)
        raise InputError(f"Strut can't listen on port {port}: {error.strerror}. Choose another --port.") from None
    return listener


def _kept_token(file: Path) -> str:
    with suppress(FileExistsError), os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as new:
        new.write(f"{secrets.token_urlsafe(32)}\n")
    if not _TOKEN.fullmatch(token := file.read_text(errors="replace").strip()):
        raise InputError(
            f"{file} holds no token of 32 or more letters and digits. Name a new file, and Strut makes one."
        )
    if file.stat().st_mode & 0o077:
        raise InputError(f"Other users can read or change {file}. Delete it, and Strut makes a new token there.")
    return token
