"""edit_file and write_file."""

import stat
from abc import abstractmethod
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial

from pydantic import Field

from strut.base.data import Data
from strut.base.errors import InputError, UnknownOutcome
from strut.base.harness import Entry
from strut.base.progress import Approval
from strut.base.secrets import without_keys
from strut.journal import CallContext
from strut.tool_gateway import Capability, Risk
from strut.tool_gateway.tool import In
from strut.tools.files import LOOKING, FileTool
from strut.tools.slips import replaced_with_care, well_formed
from strut.workspace import Change, History, Workspace
from strut.workspace.files import digest
from strut.workspace.survey import parents
from strut.workspace.text import Text
from strut.workspace.versions import NOTHING, Delta, Version, look


class Changing(Data):
    path: str
    sha256: str | None = Field(None, description="Of the file as it was read, or `absent`. The runtime supplies this.")
    careful: bool = Field(False, description="Mend the indentation, and refuse a change that breaks the file's syntax.")


class Changed(Data):
    path: str
    sha256: str
    changes: list[str]
    diff: str


class Editing(FileTool[In, Changed]):
    """An edit is idempotent: whether one that was cut short took place is settled by its hashes."""

    contract = replace(
        LOOKING,
        risk=Risk.LOW,
        capabilities=frozenset({Capability.WRITE}),
        side_effects=True,
    )
    output = Changed

    def __init__(self, workspace: Workspace, history: History) -> None:
        super().__init__(workspace)
        self._history = history

    @abstractmethod
    def change(self, arguments: In) -> Change: ...

    def preview(self, arguments: In) -> str:
        return self.change(arguments).diff

    def turn(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        return self._history.turn(context.report)

    async def run(self, arguments: In, context: CallContext) -> Changed:
        if (change := await self._made_before(context)) is None:
            change = self.change(arguments)
            with self._history.editing(context.run.state.run, context.idempotency_key, self._intended(change)):
                self.workspace.apply(change)
        changes = [] if change.before == change.after else [change.name]
        return Changed(path=change.name, sha256=digest(change.after), changes=changes, diff=without_keys(change.diff))

    def render(self, output: Changed) -> str:
        return f"Changed {output.path}." if output.changes else f"{output.path} already had this content."

    def _intended(self, change: Change) -> list[Delta]:
        root, data = self.workspace.root, change.after or b""
        missing = (folder[:-1] for folder in parents(change.name) if not (root / folder).exists())
        before, after = (
            self._history.save(*look(root, change.name)),
            self._history.save(Version.of(stat.S_IFREG, data), data),
        )
        return [
            *(Delta(folder, NOTHING, Version(stat.S_IFDIR)) for folder in missing),
            Delta(change.name, before, after),
        ]

    async def _made_before(self, context: CallContext) -> Change | None:
        if not (made := [each for each in self._history.of_call(context.idempotency_key) if not each.is_of_folder]):
            return None
        name, before, after = made[-1]
        if after.is_saved:
            return Change(name, None if before == NOTHING else self._history.load(before), self._history.load(after))
        doubt = f"An edit of {name} was cut short, and the file has changed since, so its outcome is unknown."
        if not await context.approved(Approval("Make the edit again?", doubt)):
            raise UnknownOutcome(f"{doubt} To make it again, resume with --yes.")
        return None


class EditInput(Changing):
    old: str
    new: str


class EditFile(Editing[EditInput]):
    name = "edit_file"
    description = Entry(
        "edit_file.description", "In a file, replace the exact text old, which must stand once, with new."
    )
    input = EditInput
    offered = ("path", "old", "new")
    blocks = {"old": "", "new": ""}

    def change(self, arguments: EditInput) -> Change:
        replaced = partial(replaced_with_care, arguments.path) if arguments.careful else Text.replaced
        patch = partial(replaced, old=arguments.old, new=arguments.new)
        return self.workspace.prepare(arguments.path, arguments.sha256, patch, create=False)


class WriteInput(Changing):
    content: str
    unless_changed_by: list[str] = Field(
        [], description="Steps whose work on the file would be lost. A plan supplies these."
    )


class WriteFile(Editing[WriteInput]):
    name = "write_file"
    description = Entry("write_file.description", "Create a file, or replace the whole of one.")
    input = WriteInput
    offered = ("path", "content")
    blocks = {"content": "\n"}

    def change(self, arguments: WriteInput) -> Change:
        def patch(text: Text) -> bytes:
            after = text.rewritten(arguments.content)
            return well_formed(arguments.path, text, after) if arguments.careful else after

        return self.workspace.prepare(arguments.path, arguments.sha256, patch, create=True)

    async def run(self, arguments: WriteInput, context: CallContext) -> Changed:
        name, rivals = self.workspace.name(arguments.path), tuple(f"{each}/" for each in arguments.unless_changed_by)
        for each in context.run.state.changes if rivals else ():
            if name in each.files and f"{each.step}/".startswith(rivals):
                raise InputError(
                    f"Step {context.path} would replace {name}, which {each.step} has changed. Put it `after` that step."
                )
        return await super().run(arguments, context)
