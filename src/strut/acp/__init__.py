"""Strut as an agent in an editor, over the Agent Client Protocol.

`server` answers the editor's requests, and a `session` runs the prompts of one conversation. `prompts` reads a prompt's
files, and `editor_servers` the MCP servers that come with a session. `relay` sends a request's events and asks for
approvals. `updates` turns a run's states into the protocol's updates, with `tool_calls` and `markdown`.
"""

from strut.acp.server import serve

__all__ = ["serve"]
