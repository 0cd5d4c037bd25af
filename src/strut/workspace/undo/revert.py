"""Put back what a run changed. Whatever has changed since is kept, and what is overwritten is saved first."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from strut.workspace.changes import compare_and_swap
from strut.workspace.changes.apply import apply, case_renames
from strut.workspace.changes.versions import NOTHING, Delta, Version, read_in
from strut.workspace.scan import parents
from strut.workspace.undo.git_branches import branches_of, switches
from strut.workspace.undo.history import Effect, History

NOT_SAVED = "it was too large to save, or was changed after a crash"
LOST = "it is gone, and was too large to save"
MAY_HOLD_IT = "the command that made it also removed what was not saved, and this may be all that is left of that"
SHARED = "it was changed by someone else during the run, so only what the run did after that is reverted"
UNSURE = "It was interrupted under an earlier release, so some of these changes may be yours."


def undo(history: History, runs: Sequence[str], by: str, call: str) -> dict[str, str]:
    """Returns what was kept, and why. The changes are run `by`'s, and so can be undone in their turn."""
    with history.transaction():
        wanted, kept = _plan(history, history.effects(runs), is_saving=True)
    failed = apply(history.root, wanted, history.write_draft, partial(history.applying, by, call)).failed
    folders = {delta.name for delta in wanted if delta.is_of_folder}
    kept |= {name: why for name, why in failed.items() if name not in folders}
    return {name: why for name, why in kept.items() if kept.keys().isdisjoint(folder[:-1] for folder in parents(name))}


def reasons_to_ask(history: History, runs: Sequence[str]) -> tuple[list[str], list[str]]:
    """The reasons to ask before these runs are undone, and if there are any, the files that would change."""
    effects = history.effects(runs)
    reasons = [UNSURE for effect in effects if not effect.is_sure]
    now = branches_of(history.root, (delta.name for effect in effects for delta in effect.deltas))
    for effect in effects:
        if effect.branches is not None:
            folders = {"", *(folder for delta in effect.deltas for folder in parents(delta.name))}
            reasons += switches(effect.branches, {folder: now[folder] for folder in folders & now.keys()})
    wanted = _plan(history, effects, is_saving=False)[0] if reasons else []
    return list(dict.fromkeys(reasons)), sorted(delta.name for delta in wanted if not delta.is_of_folder)


def net_changes(deltas: Iterable[Delta]) -> tuple[list[Delta], set[str]]:
    """One for each name, and the names that someone else changed in between. Their deltas start from that version."""
    net: dict[str, Delta] = {}
    shared = set()
    for delta in deltas:
        first = net.get(delta.name)
        if first and first.after != delta.before:
            shared.add(delta.name)
        net[delta.name] = first._replace(after=delta.after) if first and first.after == delta.before else delta
    return [delta for delta in net.values() if delta.before != delta.after or not delta.after.is_saved], shared


def _plan(history: History, effects: Sequence[Effect], *, is_saving: bool) -> tuple[list[Delta], dict[str, str]]:
    """The changes that undo these effects, and the files that are kept."""
    deltas = [delta for effect in effects for delta in effect.deltas]
    changes, shared = net_changes(deltas)
    wanted, kept = [], {delta.name: SHARED for delta in deltas if delta.name in shared and not delta.is_of_folder}
    losing = {effect.call for effect in effects if any(map(_is_lost, effect.deltas))}
    beside_lost = (delta for effect in effects if effect.call in losing for delta in effect.deltas)
    remains = {delta.name for delta in beside_lost if delta.before == NOTHING and not delta.is_of_folder}
    removed = (delta.name for delta in changes if delta.after == NOTHING)
    renamed = case_renames(removed, (delta.name for delta in changes if delta.before == NOTHING))
    for name, before, after in changes:
        if not (before.is_saved and after.is_saved):
            kept[name] = LOST if after == NOTHING else NOT_SAVED
            continue
        now, data = (NOTHING, b"") if name in renamed else read_in(history.root, name)
        # A file that became a folder is put back in two steps, and a crash can fall between them.
        is_half_done = now == NOTHING != before and before.is_folder != after.is_folder
        if now == after and name in remains:
            kept[name] = MAY_HOLD_IT
        elif now == after or is_half_done:
            wanted.append(Delta(name, history.save(now, data) if is_saving else now, before))
        elif now != before and not Delta(name, before, after).is_of_folder:
            kept[name] = compare_and_swap.CHANGED
    return [*wanted, *_missing_folders(history.root, wanted)], kept


def _missing_folders(root: Path, wanted: Sequence[Delta]) -> list[Delta]:
    """Those that files are to go back into. A folder that the run emptied is soon tidied away, as git does."""
    needed = {folder[:-1] for name, _, new in wanted if new.digest for folder in parents(name)}
    missing = (name for name in needed - {delta.name for delta in wanted} if read_in(root, name)[0] == NOTHING)
    return [Delta(name, NOTHING, Version(root.stat().st_mode)) for name in missing]


def _is_lost(delta: Delta) -> bool:
    return delta.after == NOTHING and not delta.before.is_saved
