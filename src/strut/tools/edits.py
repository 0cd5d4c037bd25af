"""edit_file and write_file."""

from abc import abstractmethod
from dataclasses import replace

from pydantic import Field

from strut.base.data import Data
from strut.base.harness import Entry
from strut.base.secrets import without_keys
from strut.journal import CallContext
from strut.tool_gateway import Capability, Risk
from strut.tool_gateway.tool import In
from strut.tools.files import LOOKING, FileTool
from strut.workspace import Change
from strut.workspace.files import digest


class Changing(Data):
    path: str
    sha256: str | None = Field(None, description="Of the file as it was read, or `absent`. The runtime supplies this.")


class Changed(Data):
    path: str
    sha256: str
    changes: list[str]
    diff: str


class Editing(FileTool[In, Changed]):
    contract = replace(
        LOOKING,
        risk=Risk.LOW,
        capabilities=frozenset({Capability.WRITE}),
        side_effects=True,
        idempotent=False,
        concurrency=1,
    )
    output = Changed

    @abstractmethod
    def change(self, arguments: In) -> Change: ...

    def preview(self, arguments: In) -> str:
        return self.change(arguments).diff

    async def run(self, arguments: In, context: CallContext) -> Changed:
        self.workspace.apply(change := self.change(arguments))
        changes = [] if change.before == change.after else [change.name]
        return Changed(path=change.name, sha256=digest(change.after), changes=changes, diff=without_keys(change.diff))

    def render(self, output: Changed) -> str:
        return f"Changed {output.path}." if output.changes else f"{output.path} already had this content."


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

    def change(self, arguments: EditInput) -> Change:
        return self.workspace.prepare(
            arguments.path, arguments.sha256, lambda text: text.replaced(arguments.old, arguments.new), create=False
        )


class WriteInput(Changing):
    content: str


class WriteFile(Editing[WriteInput]):
    name = "write_file"
    description = Entry("write_file.description", "Create a file, or replace the whole of one.")
    input = WriteInput
    offered = ("path", "content")

    def change(self, arguments: WriteInput) -> Change:
        return self.workspace.prepare(
            arguments.path, arguments.sha256, lambda text: text.rewritten(arguments.content), create=True
        )
