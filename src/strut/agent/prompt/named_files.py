"""Show the model the files and folders that the user names with `@`."""

from dataclasses import dataclass, field
from typing import Any

from strut.base.config.harness import Entry
from strut.base.errors import InputError, Refused
from strut.base.progress import Notice
from strut.base.safe_text import only_if
from strut.journal import CallContext
from strut.tool_gateway import ToolGateway
from strut.tools.read_files import ReadFile, ReadOutput
from strut.workspace import Workspace, WorkspaceScan
from strut.workspace.mentions import mentions_in

FILE_SHOWN = Entry("agent.file_shown", "{name}:\n```\n{text}\n```")
PICTURE = Entry("agent.picture_named", "{path} is a picture. Look at it with read_file.")
MOST_FILES_OF_A_FOLDER = 100


@dataclass
class ShownFiles:
    """The files for one message."""

    tools: ToolGateway
    workspace: Workspace
    context: CallContext
    texts: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    """Of those that are shown whole."""

    @property
    def facts(self) -> dict[str, Any]:
        """For the message's event."""
        return {
            "hashes": self.hashes,
            "whole": True,
            "excerpts": [name for name in self.paths if name not in self.hashes],
        }

    async def add(self, name: str, lines: tuple[int, int] | None, characters: int | None = None) -> None:
        arguments: dict[str, object] = {"path": name}
        arguments |= dict(zip(("start", "end"), lines or (), strict=False))
        arguments |= {"characters": characters} if characters else {}
        read = ReadOutput.model_validate(await self.tools.call(ReadFile.name, arguments, self.context))
        title = name if read.is_whole else f"{name}, in part"
        template = PICTURE if read.image else FILE_SHOWN
        self.texts.append(self.context.harness[template].format(name=title, path=name, text=read.text))
        self.paths.append(name)
        self.hashes |= {read.path: read.sha256} if read.is_whole else {}

    def drop_first(self) -> None:
        del self.texts[0]
        self.hashes.pop(self.paths.pop(0), None)

    async def add_mentioned(self, text: str, folder: str, characters: int) -> None:
        """Up to `characters` of each, until there is twice that in all. The model can read the rest itself."""
        for mention in mentions_in(text, self.workspace.root, folder):
            try:
                name = self.workspace.name(mention.path)
                if sum(map(len, self.texts)) > 2 * characters:
                    raise InputError("the files before it have filled the message.")
                if (self.workspace.root / name).is_dir():
                    await self._add_folder(name)
                else:
                    await self.add(name, mention.lines, characters)
            except (InputError, Refused) as error:
                self.context.report(Notice(f"{mention.written} was not attached: {error}"))

    async def _add_folder(self, name: str) -> None:
        files = await self.context.blocking(lambda report: WorkspaceScan.of(self.workspace.root).files)
        inside = sorted(
            (file for file in files if name == "." or file.startswith(f"{name}/")),
            key=lambda file: (file.count("/"), file),
        )
        more = only_if(len(inside) > MOST_FILES_OF_A_FOLDER, "and more")
        self.texts.append(f"The files in {name}: {', '.join([*inside[:MOST_FILES_OF_A_FOLDER], *more])}")
        self.paths.append(name)
