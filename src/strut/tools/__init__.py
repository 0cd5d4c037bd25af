"""The tools that touch the workspace: reading, editing and searching its `files`, the `shell`, and `undo`."""

from typing import Any

from strut.sandbox import Sandbox
from strut.tool_gateway import Tool
from strut.tools.edits import EditFile, WriteFile
from strut.tools.files import Grep, ListFiles, ReadFile
from strut.tools.shell import RunShell
from strut.tools.undo import Undo
from strut.workspace import History, Workspace


def workspace_tools(workspace: Workspace, history: History, sandbox: Sandbox) -> list[Tool[Any, Any]]:
    return [
        ReadFile(workspace),
        EditFile(workspace, history),
        WriteFile(workspace, history),
        ListFiles(workspace),
        Grep(workspace),
        RunShell(history, sandbox),
        Undo(history),
    ]
