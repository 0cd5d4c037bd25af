"""`Strut.code`: find things in the workspace's code, and change it. A change is a run, so it can be undone."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from strut.api.facade import Facade
from strut.base.progress import Report
from strut.code.navigator import CodeNavigator
from strut.code.position import SymbolPosition
from strut.code.results import CodeResults
from strut.service.dependency_container import Container
from strut.service.requests.base import Caller, Request
from strut.service.requests.runs import CallTool


class CodeQuery(Request[CodeResults]):
    read: Callable[[CodeNavigator, Report], Awaitable[CodeResults]]

    async def execute(self, container: Container, caller: Caller) -> CodeResults:
        return await self.read(container.code, caller.watch)


class CodeApi(Facade):
    """A path is relative to the workspace. Lines and characters count from 1."""

    def definition(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(CodeNavigator.definition, path, line, column)

    def references(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(CodeNavigator.references, path, line, column)

    def hover(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(CodeNavigator.hover, path, line, column)

    def actions(self, path: str | Path, line: int, column: int) -> CodeResults:
        return self._at(CodeNavigator.actions, path, line, column)

    def named(self, name: str) -> CodeResults:
        """The definitions of a name, such as `add` or `Cart.add`."""
        return self.call(CodeQuery(lambda code, report: code.named(name, "", report)))

    def symbols(self, path: str | Path) -> CodeResults:
        return self.call(CodeQuery(lambda code, report: code.symbols(str(path), report)))

    def search(self, query: str) -> CodeResults:
        """The workspace's symbols whose names hold the query."""
        return self.call(CodeQuery(lambda code, report: code.search(query, report)))

    def diagnostics(self, path: str | Path) -> CodeResults:
        return self.call(CodeQuery(lambda code, report: code.diagnostics(str(path), report)))

    def find(self, pattern: str, path: str | Path = ".") -> CodeResults:
        return self.call(CodeQuery(lambda code, report: code.find(pattern, str(path), report)))

    def map(self, focus: str = "", *, tokens: int = 1000) -> CodeResults:
        return self.call(CodeQuery(lambda code, report: code.map(focus, tokens, report)))

    def rename(self, path: str | Path, line: int, column: int, name: str, *, yes: bool = False) -> dict[str, Any]:
        return self._tool(
            "rename_symbol", {"path": str(path), "line": line, "column": column, "new_name": name}, yes=yes
        )

    def apply(self, path: str | Path, line: int, column: int, title: str, *, yes: bool = False) -> dict[str, Any]:
        """One of the `actions`, by its title or some words of it."""
        return self._tool("apply_action", {"path": str(path), "line": line, "column": column, "title": title}, yes=yes)

    def format(self, path: str | Path, *, yes: bool = False) -> dict[str, Any]:
        return self._tool("format_file", {"path": str(path)}, yes=yes)

    def _tool(self, name: str, arguments: dict[str, Any], *, yes: bool) -> dict[str, Any]:
        return self.call(CallTool(name, arguments, yes=yes))

    def _at(self, find: Callable[..., Awaitable[CodeResults]], path: str | Path, line: int, column: int) -> CodeResults:
        def read(code: CodeNavigator, report: Report) -> Awaitable[CodeResults]:
            return find(code, SymbolPosition.at(code.workspace, str(path), line, column), report)

        return self.call(CodeQuery(read))
