"""Find the functions in which the fault behind a failing check most likely is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from strut.agent.prompt.code_ranking import rank_sections
from strut.agent.prompt.relevant_files import referenced_files
from strut.base.secrets.masking import MASK
from strut.code.syntax.languages import language_of
from strut.workspace import Workspace

MOST_LINES = 45
SHORT_FILE = 2500
LONGEST_FILE = 60_000
"""A trial passes the whole file in its command."""
NEAR_BEST = 0.75
MOST_SUSPECTS = 2


class Suspect(NamedTuple):
    file: str
    text: str
    """Of the whole file."""
    name: str
    first: int
    last: int
    """Lines count from 0, and `last` is excluded."""

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")[self.first : self.last]

    @property
    def surroundings(self) -> str:
        """The rest of a short file, which may say what the function is for."""
        lines = self.text.split("\n")
        rest = re.sub(r"\n\s*\n", "\n", "\n".join([*lines[: self.first], *lines[self.last :]])).strip()
        return rest if len(self.text) <= SHORT_FILE else ""

    def replaced(self, lines: Sequence[str]) -> str:
        """The file, with these lines in the function's place."""
        own = self.text.split("\n")
        return "\n".join([*own[: self.first], *lines, *own[self.last :]])


def suspects(task: str, failure: str, files: Sequence[str], workspace: Workspace) -> list[Suspect]:
    """Short functions that the task or the failure names, in the files that they lead to. The likeliest comes first."""
    texts = {
        name: text
        for name, text in referenced_files(f"{task}\n{failure}", files, workspace)
        if language_of(name) and len(text.encode()) <= LONGEST_FILE and not MASK.search(workspace.read(name)[0])
    }
    clues = re.findall(r"\w+", f"{task}\n{failure}")
    named = {*clues, *(re.sub(r"^test_?|_?test$", "", word, flags=re.IGNORECASE) for word in clues)}
    ranked = [
        (score, Suspect(section.file, texts[section.file], section.name, section.lines[0] - 1, section.lines[1]))
        for score, section in rank_sections(task, failure, texts)
        if section.name and section.name in named and 0 < section.lines[1] - section.lines[0] < MOST_LINES
    ]
    return [suspect for score, suspect in ranked if score >= NEAR_BEST * ranked[0][0]][:MOST_SUSPECTS]
