"""The tools that find their way in code. A model names a symbol and its line, since it can't count columns."""

from abc import abstractmethod
from dataclasses import replace

from pydantic import Field

from strut.base.data_model import Data
from strut.base.harness import Entry
from strut.base.progress import Report
from strut.base.safe_text import encodable, only_if
from strut.code.navigator import CodeNavigator
from strut.code.position import SymbolPosition
from strut.code.results import CodeResults, Location, Origin
from strut.journal import CallContext
from strut.tool_gateway.tool import In
from strut.tools.read_files import LOOKING, MATCHES, FileTool

MAP_TOKENS = Entry("tools.tokens_in_a_map", 1000)
LONGEST_TEXT = 1500


class Places(Data):
    source: Origin
    results: list[Location]
    total: int
    notes: list[str]


class AtSymbol(Data):
    name: str = ""
    path: str = ""
    line: int | None = None
    column: int | None = None

    async def spot(self, code: CodeNavigator, report: Report) -> SymbolPosition:
        return await code.locate(self.path, self.line if self.path else None, self.column, self.name, report)


class InFile(Data):
    path: str


class Navigating(FileTool[In, Places]):
    contract = replace(LOOKING, timeout=None)
    output = Places
    is_cut = True

    def __init__(self, code: CodeNavigator) -> None:
        super().__init__(code.workspace)
        self.code = code

    @abstractmethod
    async def look(self, arguments: In, context: CallContext) -> CodeResults: ...

    async def run(self, arguments: In, context: CallContext) -> Places:
        found = await self.look(arguments, context)
        kept = found.results[: context.harness[MATCHES] if self.is_cut else None]
        masked = self.workspace.masker.text
        shown = [
            replace(place, path=encodable(place.path), text=masked(place.text, place.path)[:LONGEST_TEXT])
            for place in kept
        ]
        return Places(source=found.source, results=shown, total=len(found.results), notes=list(found.notes))

    def render(self, output: Places) -> str:
        more = output.total - len(output.results)
        origin = (
            "[From the syntax alone.]"
            if output.source == "syntax"
            else " ".join(["[From the language server.]", *output.notes])
        )
        return "\n".join(
            [
                *(map(str, output.results) if output.total else ["[None.]"]),
                *only_if(more, f"[And {more:,} more.]"),
                origin,
            ]
        )


class FindDefinition(Navigating[AtSymbol]):
    name = "find_definition"
    description = Entry("find_definition.description", "Find where a name is defined.")
    input = AtSymbol
    offered = ("name", "path", "line")
    required_arguments = ("name",)

    async def look(self, arguments: AtSymbol, context: CallContext) -> CodeResults:
        if not (arguments.path and arguments.line):
            return await self.code.named(arguments.name, arguments.path, context.report)
        return await self.code.definition(await arguments.spot(self.code, context.report), context.report)


class FindReferences(Navigating[AtSymbol]):
    name = "find_references"
    description = Entry("find_references.description", "Find where a name is used.")
    input = AtSymbol
    offered = ("name", "path", "line")
    required_arguments = ("name",)

    async def look(self, arguments: AtSymbol, context: CallContext) -> CodeResults:
        return await self.code.references(await arguments.spot(self.code, context.report), context.report)


class Hover(Navigating[AtSymbol]):
    name = "hover"
    description = Entry("hover.description", "Get a name's type and documentation.")
    input = AtSymbol
    offered = ("name", "path", "line")
    required_arguments = ("name",)

    async def look(self, arguments: AtSymbol, context: CallContext) -> CodeResults:
        return await self.code.hover(await arguments.spot(self.code, context.report), context.report)


class SymbolsInput(Data):
    path: str = ""
    query: str = ""


class ListSymbols(Navigating[SymbolsInput]):
    name = "list_symbols"
    description = Entry("list_symbols.description", "Outline a file, or find symbols by name.")
    input = SymbolsInput
    offered = ("path", "query")

    async def look(self, arguments: SymbolsInput, context: CallContext) -> CodeResults:
        if not arguments.path or (self.workspace.root / arguments.path).is_dir():
            return await self.code.search(arguments.query, context.report)
        found = await self.code.symbols(arguments.path, context.report)
        return replace(
            found, results=[each for each in found.results if arguments.query.casefold() in each.name.casefold()]
        )


class Diagnostics(Navigating[InFile]):
    name = "diagnostics"
    description = Entry("diagnostics.description", "List a file's errors and warnings.")
    input = InFile
    offered = ("path",)

    async def look(self, arguments: InFile, context: CallContext) -> CodeResults:
        return await self.code.diagnostics(arguments.path, context.report)


class CodeActions(Navigating[AtSymbol]):
    name = "code_actions"
    description = Entry("code_actions.description", "List the fixes on offer for a line.")
    input = AtSymbol
    offered = required_arguments = ("path", "line")

    async def look(self, arguments: AtSymbol, context: CallContext) -> CodeResults:
        return await self.code.actions(await arguments.spot(self.code, context.report), context.report)


class FindInput(Data):
    pattern: str
    path: str = "."


class FindCode(Navigating[FindInput]):
    name = "find_code"
    description = Entry(
        "find_code.description", "Find code by its shape, as in log($X, $$$): $X is one node, $$$ any number."
    )
    input = FindInput
    offered = ("pattern", "path")

    async def look(self, arguments: FindInput, context: CallContext) -> CodeResults:
        return await self.code.find(arguments.pattern, arguments.path, context.report)


class MapInput(Data):
    focus: str = Field("", max_length=10_000)
    tokens: int | None = None


class RepoMap(Navigating[MapInput]):
    name = "repo_map"
    description = Entry("repo_map.description", "List the project's main definitions.")
    input = MapInput
    offered = ("focus",)
    is_cut = False

    async def look(self, arguments: MapInput, context: CallContext) -> CodeResults:
        return await self.code.map(arguments.focus, arguments.tokens or context.harness[MAP_TOKENS], context.report)

    def render(self, output: Places) -> str:
        from strut.code.repo_map import render_map

        return render_map(output.results) or "[No definitions.]"
