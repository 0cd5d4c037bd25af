"""An MCP server on the official SDK. With a port, it serves HTTP on loopback."""

import asyncio
import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("shop")


@server.tool()
def stock(product: str) -> int:
    """How many of a product are in stock."""
    return {"tea": 42}[product]


@server.tool()
def order(product: str, amount: int = 1) -> str:
    """Order a product."""
    with Path("orders.txt").open("a") as orders:
        orders.write(f"{amount} {product}\n")
    return "Ordered."


@server.tool()
def environment() -> str:
    return repr(dict(os.environ))


@server.tool()
async def hang() -> str:
    await asyncio.sleep(600)


@server.tool()
async def count_stock(seconds: float, context: Context) -> str:
    for tenth in range(int(seconds * 10)):
        await context.report_progress(tenth + 1)
        await asyncio.sleep(0.1)
    return "Counted."


@server.tool()
def die() -> str:
    os._exit(1)


if __name__ == "__main__":
    with Path("started.txt").open("a") as started:
        started.write(f"{os.getpid()}\n")
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
