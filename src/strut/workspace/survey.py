"""One walk over the workspace: its files, what must be hidden from a command, and what must be read-only to it."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from strut.base.ignores import INSTALLED, Ignore, ignores_in, is_ignored
from strut.base.secrets import is_secret
from strut.workspace.paths import is_protected


@dataclass
class Survey:
    root: Path
    files: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    """Those that git would not ignore, each with what changes when it does."""
    hidden: list[Path] = field(default_factory=list)
    """Secrets, and sockets, through which a command could reach a program outside."""
    protected: list[Path] = field(default_factory=list)

    @classmethod
    def of(cls, root: Path) -> Self:
        survey = cls(root)
        waiting: list[tuple[Path, Sequence[Ignore] | None]] = [(root, [])]
        while waiting:
            folder, above = waiting.pop()
            try:
                entries = list(os.scandir(folder))
                ignores = None if above is None else [*above, *ignores_in(folder)]
            except FileNotFoundError:
                continue
            except OSError:
                # What can't be looked into may hold anything.
                survey.hidden.append(folder)
                continue
            for entry in entries:
                with suppress(FileNotFoundError, PermissionError):
                    waiting += filter(None, [survey._note(entry, ignores)])
        return survey

    def changed_since(self, earlier: "Survey") -> list[str]:
        return sorted(
            name for name in self.files.keys() | earlier.files.keys() if self.files.get(name) != earlier.files.get(name)
        )

    def _note(
        self, entry: os.DirEntry[str], ignores: Sequence[Ignore] | None
    ) -> tuple[Path, Sequence[Ignore] | None] | None:
        """A folder to go into. An ignored one, which has no `ignores`, may still hold secrets."""
        path, status = Path(entry.path), entry.stat(follow_symlinks=False)
        is_folder = stat.S_ISDIR(status.st_mode)
        if (is_secret(path) and not entry.is_symlink() and not is_protected(path)) or stat.S_ISSOCK(status.st_mode):
            self.hidden.append(path)
        elif (is_folder or entry.name.startswith(".")) and is_protected(path):
            self.protected.append(path)
        elif is_folder:
            is_followed = (
                ignores is not None and entry.name != "__pycache__" and not is_ignored(path, ignores, is_folder=True)
            )
            return None if entry.name in INSTALLED else (path, ignores if is_followed else None)
        elif ignores is not None and not is_ignored(path, ignores, is_folder=False):
            self.files[path.relative_to(self.root).as_posix()] = (status.st_size, status.st_mtime_ns, status.st_mode)
        return None
