"""The tools that touch the workspace: reading, editing and searching its `files`, and the `shell`."""

from typing import Any

from strut.sandbox import Sandbox
from strut.tool_gateway import Tool
from strut.tools.edits import EditFile, WriteFile
from strut.tools.files import Grep, ListFiles, ReadFile
from strut.tools.shell import RunShell
from strut.workspace import Workspace


def workspace_tools(workspace: Workspace, sandbox: Sandbox) -> list[Tool[Any, Any]]:
    files = (ReadFile, EditFile, WriteFile, ListFiles, Grep)
    return [*(tool(workspace) for tool in files), RunShell(workspace, sandbox)]
