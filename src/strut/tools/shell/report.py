"""What a command did to the files, for the model and the user to read."""

import re
from contextlib import suppress
from pathlib import PurePath

from strut.base.safe_text import encodable, listed
from strut.base.secrets import is_secret
from strut.workspace import WorkspaceScan
from strut.workspace.changes.versions import NOTHING, read_in
from strut.workspace.copy.command_changes import CommandChanges
from strut.workspace.path_rules import ENVIRONMENT_MARKERS
from strut.workspace.scan import is_within
from strut.workspace.undo.diffs import LARGEST_FILE, MAX_FILES, diff_of
from strut.workspace.undo.revert import net_changes

MAX_NAMED = 10
GUARDED = "What is too large to undo is read-only, unless a command asks for approval with unguarded"
DISPOSABLE = (
    "A large cache can be emptied, but only a command that asks for approval with unguarded can remove its folder"
)

_MET_A_GUARD = re.compile("read-only|EROFS|resource busy|EBUSY", re.IGNORECASE)
_MET_A_MOUNT = re.compile("resource busy|EBUSY", re.IGNORECASE)


def changed_files(command: CommandChanges) -> tuple[list[str], str]:
    """Their names and a diff, without what git ignores, secrets and new environments."""
    history, deltas = command.history, net_changes(command.deltas)[0]
    paths = (PurePath(delta.name) for delta in deltas if delta.before == NOTHING)
    left_out = {*_new_secrets(command), *(path.parent.as_posix() for path in paths if path.name in ENVIRONMENT_MARKERS)}
    ignores = WorkspaceScan(history.root).ignores
    shown = sorted(
        delta for delta in deltas if not (delta.is_of_folder or is_within(delta.name, left_out) or ignores(delta.name))
    )
    readable = []
    for delta in shown[:MAX_FILES]:
        with suppress(OSError):
            version, data = read_in(command.copy.root, delta.name)
            if version == delta.after and len(data) <= LARGEST_FILE:
                history.save(version, data)
                readable.append(delta)
    return [encodable(delta.name) for delta in shown], diff_of(readable, history)


def conflict_warnings(command: CommandChanges) -> list[str]:
    root, warnings = command.history.root, []
    for name, (reason, set_aside) in sorted(command.conflicts.items())[:MAX_NAMED]:
        where = f" The command's version is in {set_aside.relative_to(root)}." if set_aside else ""
        warnings.append(f"The command's change to {name} was not kept: {reason}.{where}")
    if (more := len(command.conflicts) - MAX_NAMED) > 0:
        folder = command.history.set_aside_folder(command.run, command.call).relative_to(root)
        warnings.append(f"The same goes for {more:,} more. The command's versions are in {folder}.")
    return list(map(encodable, warnings))


def notes_on_secrets(command: CommandChanges) -> list[str]:
    return [f"{name} was made, and is hidden as a secret." for name in _new_secrets(command)[:MAX_NAMED]]


def notes_on_guards(command: CommandChanges, output: str) -> list[str]:
    """Empty unless the command seems to have failed on something that is too large to undo."""
    notes = []
    for is_writable, sign, note in ((False, _MET_A_GUARD, GUARDED), (True, _MET_A_MOUNT, DISPOSABLE)):
        names = sorted(name for name, writable in command.layout.large.items() if writable == is_writable)
        if names and sign.search(output):
            notes.append(f"{note}: {listed([name or 'the whole workspace' for name in names[:MAX_NAMED]])}.")
    return notes


def _new_secrets(command: CommandChanges) -> list[str]:
    made = (
        delta.name for delta in net_changes(command.deltas)[0] if delta.before == NOTHING and not delta.is_of_folder
    )
    return sorted(name for name in made if is_secret(command.history.root / name))
