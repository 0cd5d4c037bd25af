"""Run git's plumbing on a git folder, away from its working tree."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from strut.base.git import GitError, git_command, git_error

TIMEOUT_SECONDS = 600
NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_NO_REPLACE_OBJECTS": "1"}


@dataclass(frozen=True)
class GitStore:
    folder: Path
    empty: Path
    """Stands in for the working tree. With no file to read, git runs no filter, as it may whenever it writes an index."""
    variables: Mapping[str, str] = field(default_factory=dict)

    def run(self, *arguments: str, given: str | Path = "", into: Path | None = None, may_fail: bool = False) -> str:
        """What it prints, unless that goes `into` a file. Its input is a file, so it is whole even if Strut is killed."""
        command, environment = git_command(self.folder)
        with ExitStack() as files, given.open("rb") if isinstance(given, Path) else TemporaryFile() as source:
            if isinstance(given, str):
                source.write(os.fsencode(given))
                source.seek(0)
            try:
                done = subprocess.run(
                    [*command, f"--git-dir={self.folder}", f"--work-tree={self.empty}", *arguments],
                    cwd=self.empty,
                    env=environment | dict(self.variables),
                    stdin=source,
                    stdout=files.enter_context(into.open("wb")) if into else subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    timeout=TIMEOUT_SECONDS,
                    start_new_session=True,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                raise GitError(self.folder, f"it gave no answer in {TIMEOUT_SECONDS} seconds") from None
        if done.returncode and not may_fail:
            raise git_error(self.folder, done.stderr)
        return "" if done.returncode else os.fsdecode(done.stdout or b"")

    def update_index(self, *options: str, given: str) -> None:
        self._change_index("update-index", "-z", *options, given=given)

    def intend_to_add(self, names: Sequence[str]) -> None:
        """Only `git add` can do this, and it wants the files to exist. It is shown empty ones."""
        with TemporaryDirectory(dir=self.empty.parent) as tree:
            for path in (Path(tree, name) for name in names):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            options = ("--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
            given = "".join(f":(literal){name}\0" for name in names)
            replace(self, empty=Path(tree))._change_index("add", *options, given=given)

    def _change_index(self, *arguments: str, given: str) -> None:
        """The index keeps its time, by which git knows the files that may have changed just after it was written."""
        index = self.folder / "index"
        written = index.stat().st_mtime_ns if index.exists() else None
        self.run(*arguments, given=given)
        if written:
            os.utime(index, ns=(written, written))

    def lines(self, *arguments: str, given: str = "") -> list[str]:
        return self.run(*arguments, given=given).split("\0" if "-z" in arguments else "\n")[:-1]
