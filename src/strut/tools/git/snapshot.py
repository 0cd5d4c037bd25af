"""A repository of a command's own, with the refs and the index of the real one, whose objects it borrows."""

import os
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from strut.base.git import GitFolders, git_folders
from strut.sandbox import Mount
from strut.tools.git.settings import GitSettings
from strut.tools.git.state import MERGE_FILES, SEQUENCES, GitState, head_of, refs_of, regular_files
from strut.tools.git.store import NO_USER_SETTINGS, GitStore
from strut.workspace import WorkspaceScan

BORROWED = "borrowed-objects"
_OWN_FILES = ("ORIG_HEAD", "logs/HEAD", "info/sparse-checkout", *MERGE_FILES, *SEQUENCES)
_COMMON_FILES = ("shallow", "info/exclude", "info/attributes", "logs/refs/stash", "hooks")


@dataclass
class Snapshot:
    repository: Path
    folders: GitFolders
    scratch: Path

    @classmethod
    def take(cls, repository: Path, scan: WorkspaceScan, scratch: Path) -> Self | None:
        """`None` if git's folder may be another project's. `scratch` is made, and no command may see it."""
        if (folders := git_folders(repository)) is None:
            return None
        snapshot = cls(repository, folders, scratch)
        (scratch / "empty").mkdir(parents=True)
        if not snapshot._is_its_own(scan.root):
            return None
        snapshot._write(scan)
        return snapshot

    @cached_property
    def real(self) -> GitStore:
        return GitStore(self.folders.own, self.scratch / "empty")

    @cached_property
    def copy(self) -> GitStore:
        """Once a command has had it, git must not be run on it: the command chose its settings."""
        return GitStore(self.scratch / "git", self.scratch / "empty", NO_USER_SETTINGS)

    @cached_property
    def settings(self) -> GitSettings:
        return GitSettings.of(self.real)

    @property
    def has_commit_hooks(self) -> bool:
        hooks = (self.folders.common / "hooks" / name for name in ("pre-commit", "commit-msg"))
        return "core.hookspath" in dict(self.settings.values) or any(map(Path.exists, hooks))

    def lend(self) -> GitState:
        """Its state before a command gets it."""
        (self.copy.folder / "objects/info/alternates").write_text(f"../{BORROWED}\n{self.folders.common / 'objects'}\n")
        try:
            return GitState.of(self.copy)
        finally:
            (self.copy.folder / "objects/info/alternates").write_text(f"../{BORROWED}\n")

    def mounts(self, *, writable: bool) -> list[Mount]:
        """It takes the place of the real folder. The folders of submodules and of other worktrees stay read-only."""
        own = self.folders.own
        inner = [Mount(own / name, own / name) for name in self._inner_folders]
        return [Mount(self.copy.folder, own, writable), Mount(self.folders.common / "objects", own / BORROWED), *inner]

    @property
    def _inner_folders(self) -> list[str]:
        paths = (self.folders.own / name for name in ("modules", "worktrees"))
        return [path.name for path in paths if path.is_dir() and not path.is_symlink()]

    def _is_its_own(self, root: Path) -> bool:
        """A `.git` file can come with an archive and name any repository, so that one must name this folder in turn."""
        own, common = self.folders
        if (common / "objects").is_symlink() or (own.is_relative_to(root) and own != self.repository / ".git"):
            return False
        if own != common:
            back = os.fsdecode(regular_files(own, "gitdir").get("gitdir", b"")).strip()
            return own.parent.parent == common and (own / back).resolve() == self.repository / ".git"
        tree = dict(self.settings.values).get("core.worktree", "..")
        return (own / tree).resolve() == self.repository

    def _write(self, scan: WorkspaceScan) -> None:
        own, common = self.folders
        head, refs = head_of(self.real), refs_of(self.real)
        files = {name: data for file in _OWN_FILES for name, data in regular_files(own, file).items()}
        files |= {name: data for file in _COMMON_FILES for name, data in regular_files(common, file).items()}
        inside = (path for path in scan.hidden if path.is_relative_to(self.repository))
        hidden = [path.relative_to(self.repository).as_posix() for path in inside]
        # A hidden file looks empty, and `git add -A` must not add it so.
        patterns = "".join("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name).replace("\n", "?") + "\n" for name in hidden)
        texts = {
            "HEAD": f"ref: {head}\n" if head.startswith("refs/") else f"{head}\n",
            "config": self.settings.for_a_command(),
            "packed-refs": "".join(f"{target} {name}\n" for name, target in refs.items()),
            "objects/info/alternates": f"../{BORROWED}\n",
            "info/exclude": "\n".join([self.settings.ignored, os.fsdecode(files.get("info/exclude", b"")), patterns]),
        }
        for name in ("refs", "hooks", BORROWED, *self._inner_folders):
            (self.copy.folder / name).mkdir(parents=True)
        for name, data in (files | {name: os.fsencode(text) for name, text in texts.items()}).items():
            (file := self.copy.folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        self._finish_hooks()
        for file in (own / "index", *own.glob("sharedindex.*")):
            if file.is_file() and not file.is_symlink():
                shutil.copy2(file, self.copy.folder)
        self._mark_unchanged(hidden)

    def _finish_hooks(self) -> None:
        """The user's hooks check a commit here as they would outside, but in the sandbox."""
        common = self.folders.common
        for hook in common.glob("hooks/*"):
            if (copy := self.copy.folder / "hooks" / hook.name).exists():
                shutil.copymode(hook, copy)
            elif (script := Path(os.path.realpath(hook))).is_relative_to(main := common.resolve().parent):
                copy.symlink_to(self.repository / script.relative_to(main))

    def _mark_unchanged(self, hidden: list[str]) -> None:
        """Otherwise `git diff` would print all that a hidden file had, and `git commit -a` would empty it."""
        if hidden and (tracked := self.copy.run("ls-files", "-z", "--", *(f":(literal){name}" for name in hidden))):
            self.copy.update_index("--no-split-index", "--skip-worktree", "--stdin", given=tracked)
