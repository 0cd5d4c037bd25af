"""The workspace's code, from Python. A look costs no run. A change is one, and so can be undone."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from strut.base.progress import Report
from strut.code.navigator import CodeNavigator
from strut.code.position import SymbolPosition
from strut.code.results import CodeResults
from strut.service.sync_bridge import SyncBridge


class CodeApi:
    """A path is relative to the workspace. Lines and characters count from 1."""

    def __init__(
        self, code: CodeNavigator, portal: SyncBridge, report: Report, tool: Callable[..., dict[str, Any]]
    ) -> None:
        self._code = code
        self._portal = portal
        self._report = report
        self._tool = tool

    def definition(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(self._code.definition, path, line, column)

    def references(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(self._code.references, path, line, column)

    def hover(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(self._code.hover, path, line, column)

    def actions(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(self._code.actions, path, line, column)

    def named(self, name: str) -> CodeResults:
        """The definitions of a name, such as `add` or `Cart.add`."""
        return self._portal.call(self._code.named(name, "", self._report))

    def symbols(self, path: str | Path) -> CodeResults:
        return self._portal.call(self._code.symbols(str(path), self._report))

    def search(self, query: str) -> CodeResults:
        """The workspace's symbols whose names hold the query."""
        return self._portal.call(self._code.search(query, self._report))

    def diagnostics(self, path: str | Path) -> CodeResults:
        return self._portal.call(self._code.diagnostics(str(path), self._report))

    def find(self, pattern: str, path: str | Path = ".") -> CodeResults:
        return self._portal.call(self._code.find(pattern, str(path), self._report))

    def map(self, focus: str = "", *, tokens: int = 1000) -> CodeResults:
        return self._portal.call(self._code.map(focus, tokens, self._report))

    def rename(self, path: str | Path, line: int, column: int, name: str, *, yes: bool = False) -> dict[str, Any]:
        return self._tool(
            "rename_symbol", {"path": str(path), "line": line, "column": column, "new_name": name}, yes=yes
        )

    def apply(self, path: str | Path, line: int, column: int, title: str, *, yes: bool = False) -> dict[str, Any]:
        """One of the `actions`, by its title or some words of it."""
        return self._tool("apply_action", {"path": str(path), "line": line, "column": column, "title": title}, yes=yes)

    def format(self, path: str | Path, *, yes: bool = False) -> dict[str, Any]:
        return self._tool("format_file", {"path": str(path)}, yes=yes)

    def _at(
        self, ask: Callable[[SymbolPosition, Report], Awaitable[CodeResults]], path: str | Path, line: int, column: int
    ) -> CodeResults:
        async def asked() -> CodeResults:
            return await ask(SymbolPosition.at(self._code.workspace, str(path), line, column), self._report)

        return self._portal.call(asked())
