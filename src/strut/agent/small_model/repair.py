"""Lead the embedded model from a failing check to the fault, by having it propose fixes that the check then judges.

Left to itself it seldom finds the faulty line. It does far better when it only has to write a function again, or to
fill in a part that it is not shown. Each proposal is tried on a copy, so only one that passes reaches the files.
"""

import re
import textwrap
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import islice

from strut.agent.small_model.failure_digest import digest
from strut.agent.small_model.gaps import MARK, gaps
from strut.agent.small_model.suspects import Suspect, suspects
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.base.progress import Activity
from strut.code.syntax.syntax_errors import find_syntax_errors
from strut.models.llm.copied_lines import literal
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.messages import Message, ToolCall
from strut.tools.edit_files import EditFile
from strut.tools.edit_repair import indent_of
from strut.workspace import Workspace, WorkspaceScan

INSTRUCTIONS = Entry("repair.instructions", "You are an expert programmer.")
CONTEXT = Entry("repair.context", "{task}\n\nThe test gives:\n{failure}\n\n{surroundings}")
REWRITE = Entry("repair.rewrite", "This function has a bug:\n```\n{function}\n```\nWrite the corrected function.")
FILL = Entry(
    "repair.fill", "A part of this function is missing:\n```\n{function}\n```\nWrite the line that has {gap}, in full."
)
MOST_GAPS = Entry("repair.most_gaps", 28)
MOST_CHANGES_TAKEN_BACK = 8
FAILURE_CHARACTERS = 450
FOUND = "I tried this change to {name} on a copy, and the check passes with it."

_REST = r"[^\n]{1,160}"
_WHOLE_LINE = r'" "* [^\n<` #] [^\n]{0,160}'
_CODE = r'(("`"{0,2} ([^`\n] [^\n]*)?) "\n")+'


@dataclass(frozen=True)
class Repair:
    task: str
    check: VerifyCommand
    model: ModelGateway
    workspace: Workspace

    async def find(self) -> Message | None:
        """A turn of the model's that makes the edit, if one of its proposals passes."""
        context, output = self.check.context, self.check.latest
        assert output
        failure = output.output.replace(f"{self.workspace.root}/", "")
        files = await context.blocking(lambda report: WorkspaceScan.of(self.workspace.root).files)
        clues = f"{self.check.command}\n{failure[:20_000]}"
        shown = "It never ends." if self.check.hangs else digest(failure, FAILURE_CHARACTERS)
        for suspect in await context.blocking(lambda report: suspects(self.task, clues, files, self.workspace)):
            context.report(Activity(f"Looking for the fault in {suspect.name}, in {suspect.file}."))
            tried = {_bare(suspect.lines)}
            async for lines in self._proposals(suspect, shown):
                is_new = _bare(lines) not in tried
                tried.add(_bare(lines))
                if is_new and await self._passes(suspect, lines):
                    return _edit(suspect, await self._smallest(suspect, lines))
        return None

    async def _smallest(self, suspect: Suspect, lines: list[str]) -> list[str]:
        """Take back each change that the check does not need. A function that was written again may have lost untested cases."""
        changes = _changes(suspect.lines, lines)
        for first, last, start, end in reversed(changes[:MOST_CHANGES_TAKEN_BACK]) if changes[1:] else ():
            fewer = [*lines[:start], *suspect.lines[first:last], *lines[end:]]
            if fewer != suspect.lines and await self._passes(suspect, fewer):
                lines = fewer
        return lines

    async def _passes(self, suspect: Suspect, lines: Sequence[str]) -> bool:
        text = suspect.replaced(lines)
        return not find_syntax_errors(suspect.file, text) and await self.check.passes_with(suspect.file, text)

    async def _proposals(self, suspect: Suspect, failure: str) -> AsyncIterator[list[str]]:
        harness, lines = self.check.context.harness, suspect.lines
        rest = f"The rest of {suspect.file}:\n```\n{suspect.surroundings}\n```\n\n" if suspect.surroundings else ""
        opening = harness[CONTEXT].format(task=self.task, failure=failure, surroundings=rest)
        asked = harness[REWRITE].format(function=textwrap.dedent("\n".join(lines)))
        head = literal(f"```\n{lines[0].strip()}\n")
        reply = await self._ask(opening + asked, rf'root ::= {head} {_CODE} "```" "\n"{{0,2}}', 50 + len(asked) // 2)
        if code := re.search(r"```\n(.*)\n```", reply, re.DOTALL):
            yield textwrap.indent(code[1].rstrip(), indent_of(lines[0])).split("\n")
        for gap in islice(gaps(lines), harness[MOST_GAPS]):
            asked = harness[FILL].format(function=textwrap.dedent("\n".join(gap.shown)), gap=MARK)
            start = literal(f"```\n{gap.start}")
            grammar = rf'root ::= {start} {_REST if gap.start else _WHOLE_LINE} "\n"'
            reply = await self._ask(opening + asked, grammar, 80)
            yield gap.filled(reply.removeprefix("```").strip().partition("\n")[0])

    async def _ask(self, text: str, grammar: str, tokens: int) -> str:
        context = replace(self.check.context.within("repair"), reuse_replies=False)
        return (
            await self.model.write(context.harness[INSTRUCTIONS], text, context, max_tokens=tokens, grammar=grammar)
            or ""
        )


def _edit(suspect: Suspect, lines: Sequence[str]) -> Message:
    """Of the fewest lines that appear only once in the file."""
    old, new = suspect.text.split("\n"), suspect.replaced(lines).split("\n")
    changes = _changes(old, new)
    start, end, grown = changes[0][0], changes[-1][1], len(new) - len(old)
    while (
        end + grown <= start or not "".join(old[start:end]).strip() or suspect.text.count("\n".join(old[start:end])) > 1
    ):
        start, end = max(start - 1, 0), min(end + 1, len(old))
    arguments = {"path": suspect.file, "old": "\n".join(old[start:end]), "new": "\n".join(new[start : end + grown])}
    call = ToolCall(name=EditFile.name, arguments=arguments)
    return Message(role="assistant", content=FOUND.format(name=suspect.name), tool_calls=(call,))


def _changes(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """Where each starts and ends, in the old lines and in the new."""
    return [part[1:] for part in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if part[0] != "equal"]


def _bare(lines: Sequence[str]) -> str:
    return "\n".join(indent_of(line) + "".join(line.split()) for line in lines if line.strip())
