"""rename_symbol, apply_action and format_file. Their changes are computed first, so that the policy sees each file."""

from abc import abstractmethod
from dataclasses import replace
from typing import TypeVar

from pydantic import PrivateAttr

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.base.safe_text import encodable, listed
from strut.code.results import Location, Origin, ProposedEdit
from strut.journal import CallContext
from strut.tool_gateway import EDITING
from strut.tools.code_navigation import PathInput, SymbolInput
from strut.tools.file_changing_tool import FileChangingTool
from strut.workspace import Change


class RefactorInput(Data):
    _proposal: ProposedEdit = PrivateAttr(ProposedEdit("lsp", ()))
    _is_applied: bool = PrivateAttr(False)


In = TypeVar("In", bound=RefactorInput)


class RefactorOutput(Data):
    source: Origin
    results: list[Location]
    """The first changed line of each file."""
    notes: list[str]
    changes: list[str]
    diff: str


class RefactorTool(FileChangingTool[In, RefactorOutput]):
    contract = replace(EDITING, timeout=None)

    @abstractmethod
    async def propose(self, arguments: In, report: Report) -> ProposedEdit: ...

    async def prepare_arguments(self, arguments: In, context: CallContext) -> In:
        async with self.lock(context):
            applied = await self.already_applied(context)
        arguments._proposal = ProposedEdit("lsp", applied) if applied else await self.propose(arguments, context.report)
        arguments._is_applied = bool(applied)
        return arguments

    def subject(self, arguments: In) -> str:
        return "\n".join(change.name for change in arguments._proposal.changes)

    def preview(self, arguments: In) -> str:
        return "\n".join(change.diff for change in arguments._proposal.changes)

    async def run(self, arguments: In, context: CallContext) -> RefactorOutput:
        proposal = arguments._proposal
        if not arguments._is_applied:
            self.apply(proposal.changes, context)
        results = [_first_difference(change, getattr(arguments, "new_name", "")) for change in proposal.changes]
        return RefactorOutput(
            source=proposal.source,
            results=results,
            notes=list(proposal.notes),
            changes=[result.path for result in results],
            diff=encodable("\n".join(change.masked_diff(self.workspace.masker) for change in proposal.changes)),
        )

    def render(self, output: RefactorOutput) -> str:
        return " ".join([f"Changed {listed(output.changes) or 'nothing'}.", *output.notes])


class RenameInput(SymbolInput, RefactorInput):
    new_name: str


class RenameSymbol(RefactorTool[RenameInput]):
    name = "rename_symbol"
    description = Entry("rename_symbol.description", "Rename a symbol wherever it is used.")
    offered = ("name", "new_name", "path", "line")
    required_arguments = ("name",)

    async def propose(self, arguments: RenameInput, report: Report) -> ProposedEdit:
        return await self.code.rename(await arguments.position(self.code, report), arguments.new_name, report)


class ActionInput(SymbolInput, RefactorInput):
    title: str


class ApplyAction(RefactorTool[ActionInput]):
    name = "apply_action"
    description = Entry("apply_action.description", "Apply one of a line's code_actions.")
    offered = required_arguments = ("path", "line", "title")

    async def propose(self, arguments: ActionInput, report: Report) -> ProposedEdit:
        return await self.code.apply_action(await arguments.position(self.code, report), arguments.title, report)


class FormatInput(PathInput, RefactorInput):
    pass


class FormatFile(RefactorTool[FormatInput]):
    name = "format_file"
    description = Entry("format_file.description", "Format a file.")
    offered = ("path",)

    async def propose(self, arguments: FormatInput, report: Report) -> ProposedEdit:
        return await self.code.format(arguments.path, report)


def _first_difference(change: Change, name: str) -> Location:
    before, after = (text.split("\n") for text in change.texts)
    line = next((number for number, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
    return Location(encodable(change.name), line + 1, max(0, after[line].find(name)) + 1, name)
