"""grep: the lines that match a pattern, in the project's files or in a long output."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import regex
from pathspec import GitIgnoreSpec
from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError, StrutError
from strut.base.progress import Report
from strut.base.safe_text import encodable
from strut.base.secrets.masking import MASK
from strut.journal import CallContext
from strut.tools.read_files import READ_CHARACTERS, FileTool

MAX_MATCHES = Entry("tools.matches_shown", 60)
LONGEST_LINE = 200
SECONDS_FOR_A_LINE = 1

_ONE_WORD = r"[\w.:/+=-]+"


class GrepInput(Data):
    pattern: str = Field(min_length=1, max_length=2000)
    path: str = "."
    glob: str = Field("", max_length=200, description="Only these files: `*.py`, `src/**/*.{ts,tsx}` or `!tests/`.")
    ignore_case: bool = False
    context: int = Field(0, ge=0, le=200, description="Lines to show before and after each match.")
    characters: int | None = Field(None, ge=1000, description="The most to give. The runtime supplies this.")


class GrepMatch(Data):
    path: str
    line: int
    text: str
    before: list[str] = Field([], exclude_if=lambda lines: not lines)
    after: list[str] = Field([], exclude_if=lambda lines: not lines)
    """With `context`, the lines around it that no other match has."""


class GrepOutput(Data):
    matches: list[GrepMatch]
    total: int


class Grep(FileTool[GrepInput, GrepOutput]):
    name = "grep"
    description = Entry("grep.description", "Find the lines that match a regular expression.")
    offered = ("pattern", "path")
    offered_if_large = ("glob", "ignore_case", "context")

    async def run(self, arguments: GrepInput, context: CallContext) -> GrepOutput:
        return await context.blocking(partial(self._find, arguments, context))

    def render(self, output: GrepOutput) -> str:
        lines, follows = list[str](), ("", 0)
        has_context = any(match.before or match.after for match in output.matches)
        for match in output.matches:
            first = match.line - len(match.before)
            if has_context and lines and follows != (match.path, first):
                lines.append("--")
            for number, text in enumerate([*match.before, match.text, *match.after], first):
                lines.append(f"{match.path}:{number}: {text}" if number == match.line else f"{number}- {text}")
            follows = match.path, match.line + len(match.after) + 1
        if more := output.total - len(output.matches):
            lines.append(f"[And {more:,} more. Narrow the pattern or the path.]")
        return "\n".join(lines) or "[No match.]"

    def _find(self, arguments: GrepInput, context: CallContext, report: Report) -> GrepOutput:
        usual, pattern = context.harness[READ_CHARACTERS], self._pattern(arguments)
        room = arguments.characters or usual
        limit = context.harness[MAX_MATCHES] * max(1, room // usual)
        matches: list[GrepMatch] = []
        total = 0
        for name, text in self._texts(arguments, context):
            lines = text.removesuffix("\n").split("\n")
            hits = {at: start for at, line in enumerate(lines) if (start := _start_of(pattern, line)) is not None}
            total += len(hits)
            for match in _with_context(encodable(name), lines, hits, arguments.context):
                if len(matches) == limit or room <= 0:
                    break
                matches.append(match)
                room -= sum(map(len, [match.text, *match.before, *match.after]))
        return GrepOutput(matches=matches, total=total)

    def _pattern(self, arguments: GrepInput) -> "regex.Pattern[str]":
        """Lines are matched as they are shown, so no pattern can probe a secret. A mask matches where its value is."""
        wanted, flags = arguments.pattern, regex.IGNORECASE if arguments.ignore_case else 0
        if regex.fullmatch(_ONE_WORD, wanted):
            wanted = self.workspace.masker.text(wanted)
        try:
            return regex.compile(MASK.sub(lambda mask: regex.escape(mask[0]), wanted), flags)
        except regex.error:
            # Such as `total(`, which can only be meant literally.
            return regex.compile(regex.escape(wanted), flags)

    def _texts(self, arguments: GrepInput, context: CallContext) -> Iterator[tuple[str, str]]:
        if self.is_output(arguments.path) or (self.workspace.root / arguments.path).is_file():
            yield self.workspace.name(arguments.path), self.shown(arguments.path, context).text
            return
        names = self.files_under(arguments.path)
        for name in _matching(names, arguments.glob, self.workspace.name(arguments.path)) if arguments.glob else names:
            with suppress(StrutError, OSError):
                yield name, self.shown(name, context).text


def _matching(names: list[str], glob: str, folder: str) -> list[str]:
    """The glob is read as in `.gitignore`, from the root or from the folder. A leading `!` inverts it."""
    globs = [glob.removeprefix("!").removeprefix("./")]
    while len(globs) < 1000 and (braces := regex.search(r"\{([^{}]*)\}", first := globs[0])):
        globs = [*globs[1:], *(first[: braces.start()] + part + first[braces.end() :] for part in braces[1].split(","))]
    try:
        matches = GitIgnoreSpec.from_lines(globs).match_file
    except (ValueError, regex.error) as error:
        raise InputError(f"{glob} is not a valid glob: {error}.") from None
    kept = [name for name in names if (matches(name) or matches(name.removeprefix(f"{folder}/"))) != (glob[0] == "!")]
    if not kept:
        raise InputError(f"No file under {folder} matches the glob {glob}.")
    return kept


def _with_context(name: str, lines: list[str], hits: dict[int, int], context: int) -> Iterator[GrepMatch]:
    """`hits` has the column of the match in each line. A long line is shown from just before it."""
    shown = 0
    for at, following in zip(hits, [*list(hits)[1:], len(lines)], strict=False):
        before, shown = lines[max(shown, at - context) : at], min(following, at + context + 1)
        start = hits[at] - LONGEST_LINE // 4 if hits[at] > LONGEST_LINE * 3 // 4 else 0
        yield GrepMatch(
            path=name,
            line=at + 1,
            text=lines[at][start if len(lines[at]) > LONGEST_LINE else 0 :][:LONGEST_LINE],
            before=[line[:LONGEST_LINE] for line in before],
            after=[line[:LONGEST_LINE] for line in lines[at + 1 : shown]],
        )


def _start_of(pattern: "regex.Pattern[str]", line: str) -> int | None:
    try:
        match = pattern.search(line, timeout=SECONDS_FOR_A_LINE)
    except TimeoutError:
        raise InputError("The pattern takes too long to match. Write a simpler one.") from None
    return match.start() if match else None
