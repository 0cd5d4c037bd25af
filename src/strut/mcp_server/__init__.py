"""Strut as an MCP server: `tools` lists its tools, `schemas` describes them, and `server` serves them."""

from strut.mcp_server.server import serve

__all__ = ["serve"]
