"""The list of built-in tools that work on the workspace."""

from typing import Any

from strut.code.navigator import CodeNavigator
from strut.docsets import Docs
from strut.sandbox import Sandbox
from strut.tool_gateway import Tool
from strut.tools.code_navigation import (
    CodeActions,
    Diagnostics,
    FindCode,
    FindDefinition,
    FindReferences,
    Hover,
    ListSymbols,
    RepoMap,
)
from strut.tools.docsets import GetDoc, SearchDocs
from strut.tools.edit_files import EditFile, WriteFile
from strut.tools.read_files import Grep, ListFiles, ReadFile
from strut.tools.refactoring import ApplyAction, FormatFile, RenameSymbol
from strut.tools.shell.run_shell import RunShell
from strut.tools.undo import Undo
from strut.workspace import History


def workspace_tools(code: CodeNavigator, history: History, sandbox: Sandbox, docs: Docs) -> list[Tool[Any, Any]]:
    return [
        ReadFile(code.workspace),
        EditFile(code, history),
        WriteFile(code, history),
        ListFiles(code.workspace),
        Grep(code.workspace),
        RunShell(history, sandbox),
        Undo(history),
        *(
            tool(code)
            for tool in (
                FindDefinition,
                FindReferences,
                Hover,
                ListSymbols,
                Diagnostics,
                CodeActions,
                FindCode,
                RepoMap,
            )
        ),
        *(tool(code, history) for tool in (RenameSymbol, ApplyAction, FormatFile)),
        SearchDocs(docs),
        GetDoc(docs),
    ]
