"""Strut as an MCP server: `offers` says what its tools are, and `server` serves them."""

from strut.mcp_server.server import serve

__all__ = ["serve"]
