"""Strut as an MCP server.

`tools` lists its tools, `schemas` describes them, and `replies` and `brief` shape their results. `server` answers
calls, on standard input and output or through `http`. `jobs` keeps a call's work going, and `earlier_runs` fetches it later.
"""

from strut.mcp_server.server import serve

__all__ = ["serve"]
