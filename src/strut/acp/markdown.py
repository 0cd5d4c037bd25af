"""Markdown for an editor, which renders all of it."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from strut.agent import Outcome
from strut.answering.answer import Answer, Citation
from strut.answering.layout import fenced
from strut.base.folders import place
from strut.base.safe_text import counted, escape_markdown, listed, only_if, printable
from strut.presentation.undo_result import Undone

MOST_FILES_NAMED = 10

_PARSER = MarkdownIt("commonmark")
_CODE_OR_OPENING = re.compile(r"(`+).+?\1|(?<!\\)((?<=!)\[|<)")
_SOURCE = re.compile(r"^(\[(\d+)[\d, ]*\]) (.*?)( *)$", re.MULTILINE)


def inert(markdown: str) -> str:
    """A model's text with its images and HTML as plain text, so that showing it fetches nothing."""
    markdown = printable(markdown.replace("\r\n", "\n"))
    lines = markdown.split("\n")
    for number in _active_lines(markdown):
        lines[number] = _CODE_OR_OPENING.sub(lambda match: f"\\{match[2]}" if match[2] else match[0], lines[number])
    escaped = "\n".join(lines)
    return fenced(markdown) if _active_lines(escaped) else escaped


def _active_lines(markdown: str) -> set[int]:
    """A `![` that is no image yet may become one, when a later chunk defines its address."""
    lines: set[int] = set()
    for block in _PARSER.parse(markdown) if "![" in markdown or "<" in markdown else ():
        parts = [block, *(block.children or ())]
        in_prose = block.type == "inline" and any(match[2] == "[" for match in _CODE_OR_OPENING.finditer(block.content))
        if block.map and (in_prose or any(part.type in {"image", "html_block", "html_inline"} for part in parts)):
            lines.update(range(*block.map))
    return lines


def of_answer(answer: Answer, root: Path) -> str:
    """Each line of its sources links to the file."""

    def linked(line: re.Match[str]) -> str:
        citation = next(iter(answer.citations[int(line[2]) - 1 :]), None)
        if citation is None or line[3] != escape_markdown(citation.place):
            return line[0]
        return f"{line[1]} {_link(citation, root)}{line[4]}"

    return _SOURCE.sub(linked, answer.answer)


def _link(citation: Citation, root: Path) -> str:
    path = Path(citation.path)
    where = place(citation.path, citation.lines[0], citation.page, citation.part, citation.recognised, root)
    lines = "" if citation.page or citation.part else f"#L{citation.lines[0]}:{citation.lines[1]}"
    return f"[{escape_markdown(where)}]({path.as_uri()}{lines})"


def of_outcome(outcome: Outcome) -> str:
    """What follows the agent's own answer."""
    lines = only_if(outcome.is_proposal, "Say what to change in the plan, or send `/do` to carry it out.")
    lines += only_if(outcome.changes, f"Changed {_files(outcome.changes)}. `/undo` reverts that.")
    lines += only_if(outcome.verified, "The check passes.")
    return "  \n".join([*lines, *map(escape_markdown, outcome.warnings)])


def of_undo(undone: Undone) -> str:
    lines = [f"Reverted {_files(undone.restored)}." if undone.restored else "No file was reverted."]
    lines += [escape_markdown(f"Kept {name}: {undone.reasons[name]}.") for name in undone.kept[:MOST_FILES_NAMED]]
    return "  \n".join([*lines, f"`/undo {undone.run}` reverses this."])


def _files(names: list[str]) -> str:
    return escape_markdown(listed(names)) if len(names) <= MOST_FILES_NAMED else counted(len(names), "file")
