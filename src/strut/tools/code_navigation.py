"""Tools that navigate code: definitions, references, types and outlines.

A model names a symbol and its line, since it can't count columns.
"""

from abc import abstractmethod
from dataclasses import replace

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.base.safe_text import encodable
from strut.code.navigator import CodeNavigator
from strut.code.position import SymbolPosition
from strut.code.results import CodeResults, Location, Origin
from strut.journal import CallContext
from strut.tool_gateway import LOOKING
from strut.tool_gateway.tool import In
from strut.tools.grep import MAX_MATCHES
from strut.tools.read_files import FileTool

MAP_TOKENS = Entry("tools.tokens_in_a_map", 1000)
LONGEST_TEXT = 1500


class Locations(Data):
    source: Origin
    results: list[Location]
    total: int
    notes: list[str]


class SymbolInput(Data):
    name: str = ""
    path: str = ""
    line: int | None = None
    column: int | None = None

    async def position(self, code: CodeNavigator, report: Report) -> SymbolPosition:
        return await code.locate(self.path, self.line if self.path else None, self.column, self.name, report)


class PathInput(Data):
    path: str


class NavigationTool(FileTool[In, Locations]):
    contract = replace(LOOKING, timeout=None)
    limits_results = True

    def __init__(self, code: CodeNavigator) -> None:
        super().__init__(code.workspace)
        self.code = code

    @abstractmethod
    async def look_up(self, arguments: In, context: CallContext) -> CodeResults: ...

    async def run(self, arguments: In, context: CallContext) -> Locations:
        result = await self.look_up(arguments, context)
        limit = context.harness[MAX_MATCHES] if self.limits_results else None
        mask = self.workspace.masker.text
        shown = [
            replace(location, path=encodable(location.path), text=mask(location.text, location.path)[:LONGEST_TEXT])
            for location in result.results[:limit]
        ]
        return Locations(source=result.source, results=shown, total=len(result.results), notes=list(result.notes))

    def render(self, output: Locations) -> str:
        lines = list(map(str, output.results)) if output.total else ["[None.]"]
        if output.total > len(output.results):
            lines.append(f"[And {output.total - len(output.results):,} more.]")
        if output.source == "syntax":
            return "\n".join([*lines, "[From the syntax alone.]"])
        return "\n".join([*lines, " ".join(["[From the language server.]", *output.notes])])


class SymbolTool(NavigationTool[SymbolInput]):
    offered = ("name", "path", "line")
    required_arguments = ("name",)


class FindDefinition(SymbolTool):
    name = "find_definition"
    description = Entry("find_definition.description", "Find where a name is defined.")

    async def look_up(self, arguments: SymbolInput, context: CallContext) -> CodeResults:
        if not (arguments.path and arguments.line):
            return await self.code.named(arguments.name, arguments.path, context.report)
        return await self.code.definition(await arguments.position(self.code, context.report), context.report)


class FindReferences(SymbolTool):
    name = "find_references"
    description = Entry("find_references.description", "Find where a name is used.")

    async def look_up(self, arguments: SymbolInput, context: CallContext) -> CodeResults:
        return await self.code.references(await arguments.position(self.code, context.report), context.report)


class Hover(SymbolTool):
    name = "hover"
    description = Entry("hover.description", "Get a name's type and documentation.")

    async def look_up(self, arguments: SymbolInput, context: CallContext) -> CodeResults:
        return await self.code.hover(await arguments.position(self.code, context.report), context.report)


class ListSymbolsInput(Data):
    path: str = ""
    query: str = ""


class ListSymbols(NavigationTool[ListSymbolsInput]):
    name = "list_symbols"
    description = Entry("list_symbols.description", "Outline a file, or find symbols by name.")
    offered = ("path", "query")

    async def look_up(self, arguments: ListSymbolsInput, context: CallContext) -> CodeResults:
        if not arguments.path or (self.workspace.root / arguments.path).is_dir():
            return await self.code.search(arguments.query, context.report)
        result = await self.code.symbols(arguments.path, context.report)
        query = arguments.query.casefold()
        return replace(result, results=[symbol for symbol in result.results if query in symbol.name.casefold()])


class Diagnostics(NavigationTool[PathInput]):
    name = "diagnostics"
    description = Entry("diagnostics.description", "List a file's errors and warnings.")
    offered = ("path",)

    async def look_up(self, arguments: PathInput, context: CallContext) -> CodeResults:
        return await self.code.diagnostics(arguments.path, context.report)


class CodeActions(NavigationTool[SymbolInput]):
    name = "code_actions"
    description = Entry("code_actions.description", "List the fixes on offer for a line.")
    offered = required_arguments = ("path", "line")

    async def look_up(self, arguments: SymbolInput, context: CallContext) -> CodeResults:
        return await self.code.actions(await arguments.position(self.code, context.report), context.report)


class FindInput(Data):
    pattern: str
    path: str = "."


class FindCode(NavigationTool[FindInput]):
    name = "find_code"
    description = Entry(
        "find_code.description", "Find code by its shape, as in log($X, $$$): $X is one node, $$$ any number."
    )
    offered = ("pattern", "path")

    async def look_up(self, arguments: FindInput, context: CallContext) -> CodeResults:
        return await self.code.find(arguments.pattern, arguments.path, context.report)


class MapInput(Data):
    focus: str = Field("", max_length=10_000)
    tokens: int | None = None


class RepoMap(NavigationTool[MapInput]):
    name = "repo_map"
    description = Entry("repo_map.description", "List the project's main definitions.")
    offered = ("focus",)
    limits_results = False

    async def look_up(self, arguments: MapInput, context: CallContext) -> CodeResults:
        return await self.code.map(arguments.focus, arguments.tokens or context.harness[MAP_TOKENS], context.report)

    def render(self, output: Locations) -> str:
        from strut.code.repo_map import render_map

        return render_map(output.results) or "[No definitions.]"
