"""edit_file and write_file."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

from pydantic import Field

from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.harness import Entry
from strut.base.safe_text import only_if
from strut.base.secrets.masking import MASK
from strut.code.navigator import CodeNavigator
from strut.code.results import CodeResults
from strut.journal import CallContext
from strut.tool_gateway.tool import In, Masks
from strut.tools.apply_changes import CHANGING, made_before, make
from strut.tools.edit_repair import replaced_with_care, well_formed
from strut.tools.read_files import FileTool
from strut.workspace import Change, History
from strut.workspace.editable_text import EditableText
from strut.workspace.files import digest
from strut.workspace.masked_edits import MaskedFile

DIAGNOSTICS_SHOWN = 5


class Changing(Data):
    path: str
    sha256: str | None = Field(None, description="Of the file as it was read, or `absent`. The runtime supplies this.")
    careful: bool = Field(False, description="Mend the indentation, and refuse a change that breaks the file's syntax.")


class EditOutput(Data):
    path: str
    sha256: str
    changes: list[str]
    diff: str
    diagnostics: CodeResults | None = None
    """The errors and warnings that the edit brought."""


class EditTool(FileTool[In, EditOutput]):
    contract = CHANGING
    output = EditOutput
    masks = Masks.RESOLVED

    def __init__(self, code: CodeNavigator, history: History) -> None:
        super().__init__(code.workspace)
        self._code = code
        self._history = history

    @abstractmethod
    def change(self, arguments: In) -> Change: ...

    def prepare(
        self, arguments: Changing, old: str, new: str, edit: Callable[[EditableText, str, str], bytes], *, create: bool
    ) -> Change:
        if mask := MASK.search(arguments.path):
            raise InputError(f"{mask[0]} is a mask, and can't be a part of a file's name.")

        def patch(text: EditableText) -> bytes:
            return MaskedFile(text, arguments.path, self.workspace.masker).edited(old, new, edit)

        return self.workspace.prepare(arguments.path, arguments.sha256, patch, create=create)

    def preview(self, arguments: In) -> str:
        return self.change(arguments).diff

    def lock(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        return self._history.lock(context.report)

    async def run(self, arguments: In, context: CallContext) -> EditOutput:
        if made := await made_before(self._history, context):
            change, brought = made[0], None
        else:
            check = await self._code.watch_edit(change := self.change(arguments), context.report)
            make([change], self.workspace, self._history, context)
            brought = await check()
        changes = [] if change.before == change.after else [change.name]
        return EditOutput(
            path=change.name,
            sha256=digest(change.after),
            changes=changes,
            diff=change.masked_diff(self.workspace.masker),
            diagnostics=brought,
        )

    def render(self, output: EditOutput) -> str:
        if not output.changes:
            return f"{output.path} already had this content."
        new = output.diagnostics.results if output.diagnostics else ()
        more = len(new) - DIAGNOSTICS_SHOWN
        return "\n".join(
            [
                f"Changed {output.path}.{' That brought:' * bool(new)}",
                *map(str, new[:DIAGNOSTICS_SHOWN]),
                *only_if(more > 0, f"[And {more:,} more.]"),
            ]
        )


class EditInput(Changing):
    old: str
    new: str


class EditFile(EditTool[EditInput]):
    name = "edit_file"
    description = Entry(
        "edit_file.description", "In a file, replace the exact text old, which must stand once, with new."
    )
    input = EditInput
    offered = ("path", "old", "new")
    code_arguments = {"old": "", "new": ""}

    def change(self, arguments: EditInput) -> Change:
        replaced = partial(replaced_with_care, arguments.path) if arguments.careful else EditableText.replaced
        return self.prepare(arguments, arguments.old, arguments.new, replaced, create=False)


class WriteInput(Changing):
    content: str
    unless_changed_by: list[str] = Field(
        [], description="Steps whose work on the file would be lost. A plan supplies these."
    )


class WriteFile(EditTool[WriteInput]):
    name = "write_file"
    description = Entry("write_file.description", "Create a file, or replace the whole of one.")
    input = WriteInput
    offered = ("path", "content")
    code_arguments = {"content": "\n"}

    def change(self, arguments: WriteInput) -> Change:
        def rewritten(text: EditableText, old: str, content: str) -> bytes:
            after = text.rewritten(content)
            return well_formed(arguments.path, text, after) if arguments.careful else after

        return self.prepare(arguments, "", arguments.content, rewritten, create=True)

    async def run(self, arguments: WriteInput, context: CallContext) -> EditOutput:
        name, rivals = self.workspace.name(arguments.path), tuple(f"{each}/" for each in arguments.unless_changed_by)
        for each in context.run.state.changes if rivals else ():
            if name in each.files and f"{each.step}/".startswith(rivals):
                raise InputError(
                    f"Step {context.path} would replace {name}, which {each.step} has changed. Put it `after` that step."
                )
        return await super().run(arguments, context)
