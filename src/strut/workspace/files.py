"""Read and change files inside one folder. A change is read, hashed, patched, verified, and applied in one step."""

import difflib
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from strut.base.errors import InputError, Refused
from strut.base.secrets.masking import Masker, masker_for
from strut.base.secrets.private_keys import is_private_key
from strut.workspace.changes import compare_and_swap
from strut.workspace.changes.versions import NOTHING, Version
from strut.workspace.editable_text import EditableText
from strut.workspace.git_programs import RUN_BY_GIT, makes_a_repository
from strut.workspace.path_rules import readable, writable

LARGEST_FILE = 20_000_000
ABSENT = "absent"
"""The hash of a file that does not exist."""


@dataclass(frozen=True)
class Change:
    name: str
    before: bytes | None
    after: bytes | None

    @property
    def texts(self) -> tuple[str, str]:
        return str(EditableText.of(self.before or b"")), str(EditableText.of(self.after or b""))

    @property
    def diff(self) -> str:
        return self._diff(*self.texts)

    def masked_diff(self, masker: Masker) -> str:
        """Whole texts are masked, since a hunk may lack the lines that show a value to be a secret."""
        return self._diff(*(masker.text(text, self.name) for text in self.texts))

    def _diff(self, before: str, after: str) -> str:
        old, new = before.splitlines(), after.splitlines()
        source = "/dev/null" if self.before is None else f"a/{self.name}"
        target = "/dev/null" if self.after is None else f"b/{self.name}"
        return "\n".join(difflib.unified_diff(old, new, source, target, lineterm=""))


def digest(data: bytes | None) -> str:
    return ABSENT if data is None else hashlib.sha256(data).hexdigest()


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.masker = masker_for(self.root)

    def name(self, given: str) -> str:
        """The canonical name of a file, relative to the root."""
        return readable(self.root, given).relative_to(self.root).as_posix()

    def read(self, given: str) -> tuple[str, str]:
        """The text with its secrets masked, and the hash of its bytes."""
        text = self.text(given)
        return self.masker.text(str(text), given), digest(text.encoded(text.raw))

    def data(self, given: str) -> bytes:
        if (data := self._bytes(readable(self.root, given), given)) is None:
            raise InputError(f"There is no file {given}.")
        return data

    def text(self, given: str) -> EditableText:
        data = self.data(given)
        try:
            return EditableText.of(data)
        except InputError as error:
            raise InputError(f"{given} can't be read: {error}.") from None

    def untouched(self, given: str) -> Change:
        """A change that leaves the file as it is, for the caller to give an `after`."""
        data = self._bytes(writable(self.root, given), given)
        return Change(self.name(given), data, data)

    def prepare(
        self, given: str, expected: str | None, patch: Callable[[EditableText], bytes], *, create: bool
    ) -> Change:
        """Work out a change without writing it. If `expected` is given, the file must still have that hash."""
        before = self._bytes(writable(self.root, given), given)
        if before is None and not create:
            raise InputError(f"There is no file {given}.")
        if expected == ABSENT != digest(before):
            raise Refused(f"{given} already exists. Edit it, or read all of it before you replace it.")
        if before is not None and expected not in {None, digest(before)}:
            raise Refused(f"{given} has changed since it was read. Read it again.")
        try:
            return Change(self.name(given), before, patch(EditableText.of(before or b"")))
        except InputError as error:
            raise InputError(f"{given} was not changed: {error}") from None

    def apply(self, change: Change) -> None:
        """Write the change atomically. The file keeps its mode."""
        path = writable(self.root, change.name)
        if makes_a_repository(change.name, change.after or b""):
            raise Refused(f"{change.name} would make its folder a repository, and {RUN_BY_GIT}.")
        self.require_unchanged(change)
        path.parent.mkdir(parents=True, exist_ok=True)
        old = NOTHING if change.before is None else Version.of(path.lstat().st_mode, change.before)
        with compare_and_swap.parent_of(self.root, path.relative_to(self.root).as_posix()) as (folder, name):
            try:
                compare_and_swap.discard_draft(folder, name)
                if change.after is not None:
                    compare_and_swap.write(folder, compare_and_swap.draft_name(name), old.mode or None, change.after)
                    compare_and_swap.replace(folder, name, old)
                elif old != NOTHING:
                    compare_and_swap.remove(folder, name, old)
            except OSError as error:
                if error.strerror in {compare_and_swap.CHANGED, compare_and_swap.BEING_WRITTEN}:
                    raise Refused(f"{change.name} was not changed: {error.strerror}. Read it again.") from None
                raise OSError(error.errno, error.strerror, str(path)) from None
            finally:
                compare_and_swap.discard_draft(folder, name)

    def require_unchanged(self, change: Change) -> None:
        if self._bytes(writable(self.root, change.name), change.name) != change.before:
            raise Refused(f"{change.name} has changed since it was read. Read it again.")

    def _bytes(self, path: Path, given: str) -> bytes | None:
        if not path.exists():
            return None
        if not path.is_file():
            raise InputError(f"{given} is {'a folder' if path.is_dir() else 'not a regular file'}.")
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{given} is larger than the limit of {LARGEST_FILE // 10**6} MB.")
        if is_private_key((data := path.read_bytes()).decode("latin-1")):
            raise Refused(f"{given} is a private key, so it is hidden.")
        return data
