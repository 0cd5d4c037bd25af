"""Serve the tools over streamable HTTP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import ASGIApp

from strut.mcp_server.server import mcp_server
from strut.service.service import Service


@asynccontextmanager
async def mcp_over_http(service: Service) -> AsyncIterator[ASGIApp]:
    """An app that answers at any path. It checks no token, Host or Origin, so serve it behind a guard that does.

    It keeps no sessions, so a client carries on after the server has restarted.
    """
    async with mcp_server(service) as server:
        manager = StreamableHTTPSessionManager(server, stateless=True)
        async with manager.run():
            yield manager.asgi_app
