"""The list of built-in tools that work on the workspace."""

from typing import Any

from strut.code.navigator import CodeNavigator
from strut.docsets import Docs
from strut.tool_gateway import Tool
from strut.tools import code_navigation as navigation
from strut.tools.docsets import GetDoc, SearchDocs
from strut.tools.edit_files import EditFile, WriteFile
from strut.tools.grep import Grep
from strut.tools.read_files import ListFiles, ReadFile
from strut.tools.refactoring import ApplyAction, FormatFile, RenameSymbol
from strut.tools.shell.check_process import CheckProcess
from strut.tools.shell.run_shell import RunShell
from strut.tools.undo import Undo
from strut.workspace import History


def workspace_tools(code: CodeNavigator, history: History, shell: RunShell, docs: Docs) -> list[Tool[Any, Any]]:
    return [
        ReadFile(code.workspace),
        EditFile(code, history),
        WriteFile(code, history),
        ListFiles(code.workspace),
        Grep(code.workspace),
        shell,
        CheckProcess(shell.background),
        Undo(history),
        navigation.FindDefinition(code),
        navigation.FindReferences(code),
        navigation.Hover(code),
        navigation.ListSymbols(code),
        navigation.Diagnostics(code),
        navigation.CodeActions(code),
        navigation.FindCode(code),
        navigation.RepoMap(code),
        *(tool(code, history) for tool in (RenameSymbol, ApplyAction, FormatFile)),
        SearchDocs(docs),
        GetDoc(docs),
    ]
