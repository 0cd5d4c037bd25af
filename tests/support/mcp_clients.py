"""The MCP SDK's own client. It checks every result against the tool's output schema."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager, closing

import mcp

from strut.mcp_server.server import mcp_server
from strut.service.service import Service


def over_stdio(*options, model="none", **client):
    arguments = ["-m", "strut", "mcp", "--model", model, *options]
    return mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=arguments, env=os.environ), **client)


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
