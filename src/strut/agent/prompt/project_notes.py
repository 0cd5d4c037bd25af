"""A project's notes for agents: `AGENTS.md` in any folder, or `CLAUDE.md` in one that has none."""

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
FEWEST_CHARACTERS = 8000
MOST_AT_ONCE = 5


@dataclass(frozen=True)
class ProjectNotes:
    workspace: Workspace
    harness: Harness
    characters: int
    """How much of one file is shown, if that is over `FEWEST_CHARACTERS`."""

    def of_the_root(self) -> str:
        found = self._read(PurePosixPath())
        return self.harness[OF_THE_PROJECT].format(notes=found[1]) if found else ""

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
                    notes, room = self.workspace.read(name)[0].strip(), max(self.characters, FEWEST_CHARACTERS)
                    rest = f"\n[{name} goes on. Read it for the rest.]" if len(notes) > room else ""
                    return name, notes[:room] + rest
        return None
