"""A project's notes for agents: `AGENTS.md` in any folder, or `CLAUDE.md` in one that has none."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

from strut.base.config.harness import Entry, Harness
from strut.base.errors import StrutError
from strut.workspace import Workspace
from strut.workspace.path_rules import is_protected
from strut.workspace.scan import TOOL_FOLDERS

NOTES_FILES = ("AGENTS.md", "CLAUDE.md")
OF_THE_PROJECT = Entry("agent.guidance", "The project's own notes for agents:\n{notes}")
OF_A_FOLDER = Entry(
    "agent.guidance_of_a_folder",
    "The project's notes for agents in {name}. Whatever you change in {folder} must follow them:\n{notes}",
)
THE_REST = Entry("agent.rest_of_the_guidance", "The rest of the project's notes for agents, in {name}:\n{notes}")
FEWEST_CHARACTERS = 8000
MOST_AT_ONCE = 5
READ_ON = "Read it for the rest.]"
MOST_HEADINGS, LONGEST_HEADING = 8, 40

_HEADING_OR_FENCE = re.compile(r"^(?:#{1,3} (?P<title>.+)| *```)", re.MULTILINE)


@dataclass(frozen=True)
class ProjectNotes:
    workspace: Workspace
    harness: Harness
    characters: int
    """How much of one file is shown."""

    def of_the_root(self) -> str:
        found = self._read(PurePosixPath())
        return self.harness[OF_THE_PROJECT].format(notes=found[1]) if found else ""

    def shortened_root(self) -> str:
        """The name of the root's notes, if only their start is shown."""
        found = self._read(PurePosixPath())
        return found[0] if found and found[1].endswith(READ_ON) else ""

    def rest_of_the_root(self, characters: int, shown: Collection[str]) -> dict[str, str]:
        """What the instructions leave out when they have only that many `characters` of the root's notes, by its file."""
        found = self._read(PurePosixPath())
        if not found or found[0] in shown or len(found[1]) <= characters:
            return {}
        name, notes = found
        rest = notes[_cut(notes, characters)[0] :]
        return {name: self.harness[THE_REST].format(name=name, notes=rest)}

    def above(self, paths: Iterable[str], shown: Collection[str]) -> dict[str, str]:
        """The notes of the folders that hold these paths, by their files, the outermost first. The root's are not among them."""
        folders = set[PurePosixPath]()
        for given in paths:
            with suppress(StrutError, OSError):
                path = PurePosixPath(self.workspace.name(given))
                folders.update(takewhile(self._is_the_projects, [*reversed(path.parents[:-1]), path]))
        notes: dict[str, str] = {}
        for folder in sorted(folders - {PurePosixPath()}):
            if (found := self._read(folder)) and found[0] not in shown and len(notes) < MOST_AT_ONCE:
                notes[found[0]] = self.harness[OF_A_FOLDER].format(name=found[0], folder=folder, notes=found[1])
        return notes

    def _is_the_projects(self, folder: PurePosixPath) -> bool:
        """An installed package may bring notes too, which a stranger wrote."""
        return folder.name not in TOOL_FOLDERS and not is_protected(self.workspace.root / folder)

    def _read(self, folder: PurePosixPath) -> tuple[str, str] | None:
        for name in (str(folder / file) for file in NOTES_FILES):
            with suppress(StrutError, OSError):
                if (self.workspace.root / name).is_file():
                    return name, _start_of(name, self.workspace.read(name)[0].strip(), self.characters)
        return None


def _start_of(name: str, notes: str, characters: int) -> str:
    """Whole lines, and the headings of the rest, by which a model can tell whether to read on."""
    if len(notes) <= characters:
        return notes
    end, headings = _cut(notes, characters)
    start = notes[:end].rstrip() + ("\n```" if notes[:end].count("```") % 2 else "")
    topics = f", with {'; '.join(headings[:MOST_HEADINGS])}" if headings else ""
    return f"{start}\n[{name} goes on{topics}. {READ_ON}"


def _cut(notes: str, characters: int) -> tuple[int, list[str]]:
    """Where the start ends, and the headings after it."""
    end = notes.rfind("\n", characters // 2, characters) + 1 or characters
    headings, in_code = [], False
    for mark in _HEADING_OR_FENCE.finditer(notes):
        if mark["title"] is None:
            in_code = not in_code
        elif not in_code and not notes[mark.end() : end].strip():
            headings.append(mark["title"].strip()[:LONGEST_HEADING])
            end = min(end, mark.start())
    return end, headings
