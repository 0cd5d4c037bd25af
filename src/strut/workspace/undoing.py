"""Put back what a run changed. Whatever has changed since is kept, and what is overwritten is saved first."""

import errno
import os
import stat
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from strut.workspace.files import draft_of, write_draft
from strut.workspace.history import History
from strut.workspace.survey import parents
from strut.workspace.versions import NOTHING, Delta, Version, is_reachable, look

CHANGED = "it has changed since"
NOT_SAVED = "it was not saved: it is too large, is a secret or an environment, or changed after a crash"
LOST = "it is gone, and was not saved: it was too large, or was a secret or an environment"
MAY_HOLD_IT = "the command that made it also removed what was not saved, and this may be all that is left of that"
_SHARED = Version(digest="shared")


def undo(history: History, run: str, by: str, call: str) -> dict[str, str]:
    """Returns what was kept, and why. The changes are run `by`'s, and so can be undone in their turn."""
    kept: dict[str, str] = {}
    wanted: list[Delta] = []
    effects = history.by_effect(run)
    remains = {
        each.name
        for deltas in effects
        if any(map(_is_lost, deltas))
        for each in deltas
        if each.before == NOTHING and not each.is_of_folder
    }
    for name, before, after in _net(chain(*effects)):
        now, data = look(history.root, name) if before.is_saved and after.is_saved else (after, b"")
        if not (before.is_saved and after.is_saved):
            kept[name] = LOST if after == NOTHING else NOT_SAVED
        elif now == after and name in remains:
            kept[name] = MAY_HOLD_IT
        elif now == after:
            wanted.append(Delta(name, history.save(now, data), before))
        elif now != before and not Delta(name, before, after).is_of_folder:
            kept[name] = CHANGED
    with history.editing(by, call, wanted):
        kept |= _apply(history, sorted(wanted))
    return {name: why for name, why in kept.items() if kept.keys().isdisjoint(each[:-1] for each in parents(name))}


def _is_lost(delta: Delta) -> bool:
    return delta.after == NOTHING and not delta.before.is_saved


def _net(deltas: Iterable[Delta]) -> list[Delta]:
    """One for each name. If someone else changed it between two of the run's changes, no version is the run's alone."""
    net: dict[str, Delta] = {}
    for delta in deltas:
        if (first := net.get(delta.name)) is None:
            net[delta.name] = delta
        elif first.after == delta.before and first.after != _SHARED:
            net[delta.name] = first._replace(after=delta.after)
        else:
            net[delta.name] = first._replace(after=_SHARED)
    return [delta for delta in net.values() if delta.before != delta.after or not delta.after.is_saved]


def _apply(history: History, wanted: Sequence[Delta]) -> dict[str, str]:
    """First what is in the way goes, innermost first. Then the rest comes back, outermost first."""
    failed: dict[str, str] = {}
    going = [each for each in reversed(wanted) if each.before != NOTHING and _is_in_the_way(each)]
    coming = [each for each in wanted if each.after != NOTHING]
    for work, deltas in ((_remove, going), (_bring, coming), (_permit, reversed(coming))):
        for delta in (each for each in deltas if each.name not in failed):
            try:
                if not is_reachable(history.root, delta.name):
                    raise OSError(errno.ENOTDIR, "its folder is gone, or is now a link")
                # A long undo leaves time for the user to save a file.
                if work is not _permit and look(history.root, delta.name)[0] not in {delta.before, NOTHING}:
                    raise OSError(errno.EEXIST, CHANGED)
                work(history, history.root / delta.name, delta.after)
            except OSError as error:
                if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EROFS}:
                    raise
                failed[delta.name] = str(error.strerror).lower()
    folders = {each.name for each in wanted if each.is_of_folder}
    return {name: why for name, why in failed.items() if name not in folders}


def _is_in_the_way(delta: Delta) -> bool:
    return delta.after == NOTHING or delta.before.is_folder != delta.after.is_folder


def _remove(history: History, path: Path, version: Version) -> None:
    (path.rmdir if stat.S_ISDIR(path.lstat().st_mode) else path.unlink)()


def _bring(history: History, path: Path, version: Version) -> None:
    if version.is_folder:
        path.mkdir(exist_ok=True)
        path.chmod(stat.S_IMODE(version.mode) | stat.S_IRWXU)
    elif stat.S_ISLNK(version.mode):
        (draft := draft_of(path)).symlink_to(os.fsdecode(history.load(version)))
        draft.replace(path)
    else:
        write_draft(path, history.load(version), stat.S_IMODE(version.mode)).replace(path)


def _permit(history: History, path: Path, version: Version) -> None:
    """A folder may be closed to writing only once all is back in it."""
    if version.is_folder:
        path.chmod(stat.S_IMODE(version.mode))
