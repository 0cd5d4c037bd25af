"""edit_file and write_file: replace a part of a file, or all of it."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.secrets.masking import MASK
from strut.code.results import CodeResults
from strut.journal import CallContext
from strut.tool_gateway.tool import In, Masks
from strut.tools.edit_repair import replace_with_repair, require_valid_syntax
from strut.tools.file_changing_tool import FileChangingTool
from strut.workspace import Change
from strut.workspace.editable_text import EditableText
from strut.workspace.files import digest
from strut.workspace.masked_edits import MaskedFile
from strut.workspace.notebooks import Notebook, is_notebook, replaced_in_cells, require_notebook, starts_with_cell

DIAGNOSTICS_SHOWN = 5


class BaseEditInput(Data):
    path: str
    sha256: str | None = Field(None, description="Of the file as it was read, or `absent`. The runtime supplies this.")
    careful: bool = Field(False, description="Fix the indentation, and refuse a change that breaks the file's syntax.")


class EditOutput(Data):
    path: str
    sha256: str
    changes: list[str]
    diff: str
    diagnostics: CodeResults | None = None
    """The errors and warnings that the edit introduced."""


class EditTool(FileChangingTool[In, EditOutput]):
    masks = Masks.RESOLVED

    @abstractmethod
    def change(self, arguments: In) -> Change: ...

    def prepare(
        self,
        arguments: BaseEditInput,
        old: str,
        new: str,
        edit: Callable[[EditableText, str, str], bytes],
        *,
        create: bool,
        everywhere: bool = False,
    ) -> Change:
        if mask := MASK.search(arguments.path):
            raise InputError(f"{mask[0]} is a mask, and can't be a part of a file's name.")

        def edited(text: EditableText, how: Callable[[EditableText, str, str], bytes] = edit) -> bytes:
            return MaskedFile(text, arguments.path, self.workspace.masker).edited(old, new, how)

        def patch(text: EditableText) -> bytes:
            notebook = Notebook.of(arguments.path, text)
            if not notebook and create and is_notebook(arguments.path):
                notebook = Notebook.empty()
            if not notebook:
                return edited(text)
            if everywhere:
                return notebook.rewritten(edited(EditableText(notebook.text), replaced_in_cells).decode())
            # Only the JSON has the notebook's metadata.
            is_of_json = not starts_with_cell(new) if create else old not in notebook.text and old in str(text)
            if is_of_json and create and arguments.sha256 and notebook.text:
                raise InputError("JSON would replace the outputs and metadata that a read leaves out. Write it by cell")
            if is_of_json:
                return require_notebook(edited(text))
            return notebook.rewritten(edited(EditableText(notebook.text)).decode())

        return self.workspace.prepare(arguments.path, arguments.sha256, patch, create=create)

    def preview(self, arguments: In) -> str:
        return self.change(arguments).diff

    async def run(self, arguments: In, context: CallContext) -> EditOutput:
        if applied := await self.already_applied(context):
            change, diagnostics = applied[0], None
        else:
            change = self.change(arguments)
            check = await self.code.watch_edit(change, context.report)
            self.apply([change], context)
            diagnostics = await check()
        changes = [] if change.before == change.after else [change.name]
        return EditOutput(
            path=change.name,
            sha256=digest(change.after),
            changes=changes,
            diff=change.masked_diff(self.workspace.masker),
            diagnostics=diagnostics,
        )

    def render(self, output: EditOutput) -> str:
        if not output.changes:
            return f"{output.path} already had this content."
        new = output.diagnostics.results if output.diagnostics else ()
        lines = [f"Changed {output.path}.{' That brought:' if new else ''}", *map(str, new[:DIAGNOSTICS_SHOWN])]
        if len(new) > DIAGNOSTICS_SHOWN:
            lines.append(f"[And {len(new) - DIAGNOSTICS_SHOWN:,} more.]")
        return "\n".join(lines)


class EditInput(BaseEditInput):
    old: str
    new: str
    replace_all: bool = False


class EditFile(EditTool[EditInput]):
    name = "edit_file"
    description = Entry(
        "edit_file.description", "In a file, replace the exact text old, which must stand once, with new."
    )
    offered = ("path", "old", "new")
    offered_if_large = ("replace_all",)
    code_arguments = {"old": "", "new": ""}

    def change(self, arguments: EditInput) -> Change:
        replaced: Callable[..., bytes] = partial(EditableText.replaced, everywhere=arguments.replace_all)
        if arguments.careful and not arguments.replace_all:
            replaced = partial(replace_with_repair, arguments.path)
        return self.prepare(
            arguments, arguments.old, arguments.new, replaced, create=False, everywhere=arguments.replace_all
        )


class WriteInput(BaseEditInput):
    content: str
    unless_changed_by: list[str] = Field(
        [], description="Steps whose work on the file would be lost. A plan supplies these."
    )


class WriteFile(EditTool[WriteInput]):
    name = "write_file"
    description = Entry("write_file.description", "Create a file, or replace the whole of one.")
    offered = ("path", "content")
    code_arguments = {"content": "\n"}

    def change(self, arguments: WriteInput) -> Change:
        def rewritten(text: EditableText, old: str, content: str) -> bytes:
            after = text.rewritten(content)
            return require_valid_syntax(arguments.path, text, after) if arguments.careful else after

        return self.prepare(arguments, "", arguments.content, rewritten, create=True)

    async def run(self, arguments: WriteInput, context: CallContext) -> EditOutput:
        name = self.workspace.name(arguments.path)
        other_steps = tuple(f"{step}/" for step in arguments.unless_changed_by)
        for earlier in context.run.state.changes:
            if name in earlier.files and f"{earlier.step}/".startswith(other_steps):
                raise InputError(
                    f"Step {context.path} would replace {name}, which {earlier.step} has changed. Put it `after` that step."
                )
        return await super().run(arguments, context)
