"""The configured MCP servers, each started on first use, and their tools."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strut.base.config.settings import McpServer
from strut.tool_gateway import Tool

if TYPE_CHECKING:
    from strut.tools.mcp_client.connection import McpConnection


class Servers:
    def __init__(self, named: Mapping[str, McpServer], workspace: Path) -> None:
        self.named = named
        self._workspace = workspace
        self._connections: dict[str, McpConnection] = {}
        self._tools: dict[str, list[Tool[Any, Any]]] = {}

    @property
    def known(self) -> list[Tool[Any, Any]]:
        return [tool for tools in self._tools.values() for tool in tools]

    async def tools_of(self, name: str) -> list[Tool[Any, Any]]:
        """Each is called `mcp_SERVER_TOOL`."""
        from strut.tools.mcp_client.connection import McpConnection
        from strut.tools.mcp_client.tool import RemoteTool

        if name not in self._tools:
            server = self.named[name]
            connection = self._connections.setdefault(name, McpConnection(name, server, self._workspace))
            self._tools[name] = [
                RemoteTool(f"mcp_{name}_", tool, server, connection) for tool in await connection.tools()
            ]
        return self._tools[name]

    async def reach(self, tools: Iterable[str]) -> None:
        """Start the servers that these tools belong to."""
        for name in {name for tool in tools for name in self.named if tool.startswith(f"mcp_{name}_")}:
            await self.tools_of(name)

    async def aclose(self) -> None:
        for connection in self._connections.values():
            await connection.close()
