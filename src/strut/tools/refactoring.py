"""The tools that change several places at once. Their changes are worked out first, so that policy sees each file."""

from abc import abstractmethod
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import TypeVar

from pydantic import PrivateAttr

from strut.base.data_model import Data
from strut.base.harness import Entry
from strut.base.progress import Report
from strut.base.safe_text import encodable, listed
from strut.code.navigator import CodeNavigator
from strut.code.results import Location, Origin, ProposedEdit
from strut.journal import CallContext
from strut.tool_gateway import Tool
from strut.tools.apply_changes import CHANGING, made_before, make
from strut.tools.code_navigation import AtSymbol, InFile
from strut.workspace import Change, History


class Proposing(Data):
    _proposal: ProposedEdit = PrivateAttr(ProposedEdit("lsp", ()))
    _is_made: bool = PrivateAttr(False)


In = TypeVar("In", bound=Proposing)


class Refactored(Data):
    source: Origin
    results: list[Location]
    """The first changed line of each file."""
    notes: list[str]
    changes: list[str]
    diff: str


class Refactoring(Tool[In, Refactored]):
    contract = replace(CHANGING, timeout=None)
    output = Refactored

    def __init__(self, code: CodeNavigator, history: History) -> None:
        self.code = code
        self._history = history

    @abstractmethod
    async def propose(self, arguments: In, report: Report) -> ProposedEdit: ...

    async def prepare_arguments(self, arguments: In, context: CallContext) -> In:
        async with self.lock(context):
            made = await made_before(self._history, context)
        arguments._proposal = ProposedEdit("lsp", made) if made else await self.propose(arguments, context.report)
        arguments._is_made = bool(made)
        return arguments

    def subject(self, arguments: In) -> str:
        return "\n".join(change.name for change in arguments._proposal.changes)

    def preview(self, arguments: In) -> str:
        return "\n".join(change.diff for change in arguments._proposal.changes)

    def lock(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        return self._history.lock(context.report)

    async def run(self, arguments: In, context: CallContext) -> Refactored:
        proposal = arguments._proposal
        if not arguments._is_made:
            make(proposal.changes, self.code.workspace, self._history, context)
        results = [_first_difference(change, getattr(arguments, "new_name", "")) for change in proposal.changes]
        return Refactored(
            source=proposal.source,
            results=results,
            notes=list(proposal.notes),
            changes=[each.path for each in results],
            diff=encodable("\n".join(change.masked_diff(self.code.workspace.masker) for change in proposal.changes)),
        )

    def render(self, output: Refactored) -> str:
        return " ".join([f"Changed {listed(output.changes) or 'nothing'}.", *output.notes])


class RenameInput(AtSymbol, Proposing):
    new_name: str


class RenameSymbol(Refactoring[RenameInput]):
    name = "rename_symbol"
    description = Entry("rename_symbol.description", "Rename a symbol wherever it is used.")
    input = RenameInput
    offered = ("name", "new_name", "path", "line")
    required_arguments = ("name",)

    async def propose(self, arguments: RenameInput, report: Report) -> ProposedEdit:
        return await self.code.rename(await arguments.spot(self.code, report), arguments.new_name, report)


class ActionInput(AtSymbol, Proposing):
    title: str


class ApplyAction(Refactoring[ActionInput]):
    name = "apply_action"
    description = Entry("apply_action.description", "Apply one of a line's code_actions.")
    input = ActionInput
    offered = required_arguments = ("path", "line", "title")

    async def propose(self, arguments: ActionInput, report: Report) -> ProposedEdit:
        return await self.code.apply_action(await arguments.spot(self.code, report), arguments.title, report)


class FormatInput(InFile, Proposing):
    pass


class FormatFile(Refactoring[FormatInput]):
    name = "format_file"
    description = Entry("format_file.description", "Format a file.")
    input = FormatInput
    offered = ("path",)

    async def propose(self, arguments: FormatInput, report: Report) -> ProposedEdit:
        return await self.code.format(arguments.path, report)


def _first_difference(change: Change, name: str) -> Location:
    before, after = (text.split("\n") for text in change.texts)
    line = next((number for number, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
    return Location(encodable(change.name), line + 1, max(0, after[line].find(name)) + 1, name)
