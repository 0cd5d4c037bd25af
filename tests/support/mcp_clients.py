"""The MCP SDK's own client. It checks every result against the tool's output schema."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager, closing

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from strut.mcp_server.server import mcp_server
from strut.service.service import Service


def over_stdio(*options, model="none", **client):
    arguments = ["-m", "strut", "mcp", "--model", model, *options]
    return mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=arguments, env=os.environ), **client)


@asynccontextmanager
async def over_http(served, query="", **client):
    async with httpx2.AsyncClient(headers=served.headers, trust_env=False, timeout=120) as http:
        transport = streamable_http_client(f"http://127.0.0.1:{served.port}/mcp{query}", http_client=http)
        async with mcp.Client(transport, **client) as connected:
            yield connected


@asynccontextmanager
async def in_this_process(model="none", **settings):
    """Quicker than a process, and with the same messages."""
    with closing(Service(model=model, **settings)) as service:
        async with mcp_server(service) as server, mcp.Client(server, mode="legacy") as client:
            yield client


def with_client(talk, *options, connect=over_stdio, **settings):
    async def connected():
        async with connect(*options, **settings) as client:
            await talk(client)

    asyncio.run(connected())


def calling(client):
    async def call(tool, /, **arguments):
        result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else result.structured_content

    return call
