"""read_file, list_files and grep. Each says when it has left something out, and how to get the rest."""

from bisect import bisect_right
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from itertools import accumulate

import regex
from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError, StrutError
from strut.base.progress import Report
from strut.base.safe_text import counted, encodable, only_if
from strut.base.secrets.masking import MASK
from strut.journal import CallContext
from strut.models.llm.messages import Image
from strut.tool_gateway import LOOKING, Tool
from strut.tool_gateway.tool import In, Out
from strut.tools.images import is_image, load_image
from strut.workspace import Workspace, WorkspaceScan
from strut.workspace.files import digest as digest_of

READ_CHARACTERS = Entry("tools.characters_in_a_read", 12_000)
MAX_FILES_LISTED = Entry("tools.files_listed", 200)
MAX_MATCHES = Entry("tools.matches_shown", 60)
LONGEST_MATCH = 200
SECONDS_FOR_A_LINE = 1

_ONE_WORD = r"[\w.:/+=-]+"


class FileTool(Tool[In, Out]):
    contract = LOOKING

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def subject(self, arguments: In) -> str:
        return self.workspace.name(getattr(arguments, "path", "."))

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


class ReadOutput(Data):
    path: str
    text: str
    lines: tuple[int, int]
    total_lines: int
    sha256: str
    is_whole: bool
    is_cut: bool = False
    """One line was too long to give whole."""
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
        text, digest = self.workspace.read(arguments.path)
        lines, first, room = text.removesuffix("\n").split("\n"), arguments.start or 1, context.harness[READ_CHARACTERS]
        if not (wanted := lines[first - 1 : arguments.end]):
            raise InputError(f"{arguments.path} has {counted(len(lines), 'line')}, and none is in that range.")
        count = max(1, bisect_right(list(accumulate(len(line) + 1 for line in wanted)), room))
        given = "\n".join(wanted[:count])
        return ReadOutput(
            path=name,
            text=given[:room],
            lines=(first, first + count - 1),
            total_lines=len(lines),
            sha256=digest,
            is_whole=count == len(lines) and len(given) <= room,
            is_cut=len(given) > room,
        )

    def render(self, output: ReadOutput) -> str:
        first, last = output.lines
        notes = only_if((first, last) != (1, output.total_lines), f"[Lines {first} to {last} of {output.total_lines}.]")
        return "\n".join([output.text or "[Empty.]", *only_if(output.is_cut, "[The line goes on.]"), *notes])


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


class GrepInput(Data):
    pattern: str = Field(min_length=1, max_length=2000)
    path: str = "."


class GrepMatch(Data):
    path: str
    line: int
    text: str


class GrepOutput(Data):
    matches: list[GrepMatch]
    total: int


class Grep(FileTool[GrepInput, GrepOutput]):
    name = "grep"
    description = Entry("grep.description", "Find the lines that match a regular expression.")
    offered = ("pattern", "path")

    async def run(self, arguments: GrepInput, context: CallContext) -> GrepOutput:
        return await context.blocking(partial(self._find, arguments, context.harness[MAX_MATCHES]))

    def render(self, output: GrepOutput) -> str:
        lines = [f"{match.path}:{match.line}: {match.text}" for match in output.matches]
        if output.total > len(lines):
            lines.append(f"[And {output.total - len(lines):,} more. Narrow the pattern or the path.]")
        return "\n".join(lines) or "[No match.]"

    def _find(self, arguments: GrepInput, limit: int, report: Report) -> GrepOutput:
        """Lines are matched as they are shown, so no pattern can probe a secret. A mask matches where its value is."""
        wanted = arguments.pattern
        if regex.fullmatch(_ONE_WORD, wanted):
            wanted = self.workspace.masker.text(wanted)
        try:
            pattern = regex.compile(MASK.sub(lambda mask: regex.escape(mask[0]), wanted))
        except regex.error:
            # Such as `total(`, which can only be meant literally.
            pattern = regex.compile(regex.escape(wanted))
        matches: list[GrepMatch] = []
        total = 0
        is_named = (self.workspace.root / arguments.path).is_file()
        for name in [self.workspace.name(arguments.path)] if is_named else self.files_under(arguments.path):
            text = ""
            with suppress(*() if is_named else (StrutError, OSError)):
                text, _ = self.workspace.read(name)
            for number, line in enumerate(text.split("\n"), 1):
                if _matches(pattern, line):
                    total += 1
                    if total <= limit:
                        matches.append(GrepMatch(path=encodable(name), line=number, text=line[:LONGEST_MATCH]))
        return GrepOutput(matches=matches, total=total)


def _matches(pattern: "regex.Pattern[str]", line: str) -> bool:
    try:
        return pattern.search(line, timeout=SECONDS_FOR_A_LINE) is not None
    except TimeoutError:
        raise InputError("The pattern takes too long to match. Write a simpler one.") from None
