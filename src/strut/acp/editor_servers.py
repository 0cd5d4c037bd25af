"""The MCP servers that an editor passes, as entries of the `mcp` setting."""

import re
from collections.abc import Sequence
from typing import Any

from acp import schema

from strut.base.safe_text import one_line

LONGEST_NAME = 24

EditorServer = schema.McpServerStdio | schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer


def as_settings(servers: Sequence[EditorServer]) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """The tables by name, and why any server was left out. None has `read_only`, so every call asks."""
    tables: dict[str, dict[str, Any]] = {}
    skipped = []
    for server in servers:
        if isinstance(server, schema.McpServerStdio) and server.command.strip():
            table = {"command": [server.command, *server.args], "env": _literal(server.env)}
        elif isinstance(server, schema.HttpMcpServer) and server.url.strip():
            table = {"url": server.url, "headers": _literal(server.headers)}
        else:
            skipped.append(f"The MCP server {one_line(server.name)} is left out: it has no command or HTTP address.")
            continue
        name = stem = re.sub("[^A-Za-z0-9]+", "-", server.name).strip("-")[:LONGEST_NAME] or "editor"
        if name in tables:
            name = f"{stem[: LONGEST_NAME - 5]}-{len(tables) + 1}"
        tables[name] = {**table, "description": one_line(server.name)}
    return tables, skipped


def _literal(pairs: Sequence[schema.EnvVariable | schema.HttpHeader]) -> dict[str, str]:
    """In a setting, `$NAME` would be replaced by a variable of Strut's, such as a key."""
    return {pair.name: pair.value.replace("$", "$$") for pair in pairs}
