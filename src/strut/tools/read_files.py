"""read_file and list_files. Each says when it has left something out, and how to get the rest."""

import operator
from fnmatch import fnmatchcase
from typing import NamedTuple

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.safe_text import counted, encodable, only_if
from strut.journal import CallContext
from strut.models.llm.messages import Image
from strut.tool_gateway import LOOKING, Tool
from strut.tool_gateway.tool import In, Out
from strut.tools.images import is_image, load_image
from strut.tools.long_output import PREFIX, lines_that_fit, saved_output
from strut.workspace import Workspace, WorkspaceScan
from strut.workspace.files import digest as digest_of
from strut.workspace.notebooks import HOW_TO_EDIT, Notebook

READ_CHARACTERS = Entry("tools.characters_in_a_read", 12_000)
MAX_FILES_LISTED = Entry("tools.files_listed", 200)


class ShownText(NamedTuple):
    """A text as a model is shown it, with its secrets masked."""

    text: str
    sha256: str = ""
    """Of the file's bytes. A tool's output has none."""
    is_notebook: bool = False


class FileTool(Tool[In, Out]):
    contract = LOOKING

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def subject(self, arguments: In) -> str:
        return self.workspace.name(getattr(arguments, "path", "."))

    def is_output(self, path: str) -> bool:
        return path.startswith(PREFIX) and not (self.workspace.root / path).exists()

    def shown(self, path: str, context: CallContext) -> ShownText:
        if self.is_output(path):
            return ShownText(saved_output(path, context.run))
        file = self.workspace.text(path)
        notebook, digest = Notebook.of(path, file), digest_of(file.encoded(file.raw))
        return ShownText(
            self.workspace.masker.text(notebook.text if notebook else str(file), path), digest, bool(notebook)
        )

    def files_under(self, path: str) -> list[str]:
        """The files that git would not ignore, in a folder or that match a glob."""
        prefix, names = self.workspace.name(path), WorkspaceScan.of(self.workspace.root).files
        matching = [
            name
            for name in names
            if prefix in {".", name} or name.startswith(f"{prefix}/") or fnmatchcase(name, prefix)
        ]
        if not matching and not (self.workspace.root / prefix).exists():
            raise InputError(f"There is no folder or file {path}.")
        return sorted(matching, key=lambda name: (name.count("/"), name))


class ReadInput(Data):
    path: str
    start: int | None = Field(None, ge=0)
    end: int | None = Field(None, ge=1)
    characters: int | None = Field(None, ge=1000, description="The most to give. The runtime supplies this.")


class ReadOutput(Data):
    path: str
    text: str
    lines: tuple[int, int]
    total_lines: int
    sha256: str
    is_whole: bool
    is_cut: bool = False
    """One line was too long to give whole."""
    is_notebook: bool = Field(False, exclude_if=operator.not_)
    image: Image | None = None


class ReadFile(FileTool[ReadInput, ReadOutput]):
    name = "read_file"
    description = Entry("read_file.description", "Read a file, or its lines from start to end.")
    offered = ("path", "start", "end")

    async def run(self, arguments: ReadInput, context: CallContext) -> ReadOutput:
        if is_image(name := self.workspace.name(arguments.path)):
            image = load_image(data := self.workspace.data(arguments.path), arguments.path)
            return ReadOutput(
                path=name,
                text="[A picture.]",
                lines=(1, 1),
                total_lines=1,
                sha256=digest_of(data),
                is_whole=False,
                image=image,
            )
        text, digest, is_notebook = self.shown(arguments.path, context)
        lines, first = text.removesuffix("\n").split("\n"), arguments.start or 1
        room = arguments.characters or context.harness[READ_CHARACTERS]
        if not (wanted := lines[first - 1 : arguments.end]):
            raise InputError(f"{arguments.path} has {counted(len(lines), 'line')}, and none is in that range.")
        count = max(1, lines_that_fit(wanted, room))
        given = "\n".join(wanted[:count])
        return ReadOutput(
            path=name,
            text=given[:room],
            lines=(first, first + count - 1),
            total_lines=len(lines),
            sha256=digest,
            is_whole=count == len(lines) and len(given) <= room,
            is_cut=len(given) > room,
            is_notebook=is_notebook,
        )

    def render(self, output: ReadOutput) -> str:
        first, last = output.lines
        notes = only_if((first, last) != (1, output.total_lines), f"[Lines {first} to {last} of {output.total_lines}.]")
        notes += only_if(output.is_notebook, f"[{HOW_TO_EDIT}]")
        return "\n".join([output.text or "[Empty.]", *only_if(output.is_cut, "[The line goes on.]"), *notes])


def numbered(output: ReadOutput) -> ReadOutput:
    """With its number and a tab before each line."""
    if output.image or not output.text:
        return output
    lines = enumerate(output.text.split("\n"), output.lines[0])
    return output.but(text="\n".join(f"{number}\t{line}" for number, line in lines))


class ListInput(Data):
    path: str = "."


class ListOutput(Data):
    files: list[str]
    total: int


class ListFiles(FileTool[ListInput, ListOutput]):
    name = "list_files"
    description = Entry("list_files.description", "List the files under a folder.")
    offered = ("path",)

    async def run(self, arguments: ListInput, context: CallContext) -> ListOutput:
        names = await context.blocking(lambda report: self.files_under(arguments.path))
        return ListOutput(files=list(map(encodable, names[: context.harness[MAX_FILES_LISTED]])), total=len(names))

    def render(self, output: ListOutput) -> str:
        more = output.total - len(output.files)
        return "\n".join([*output.files, *only_if(more, f"[And {more:,} more, in deeper folders.]")]) or "[No files.]"
