"""Remove old runs, and with them whatever only they still held of a forgotten corpus."""

import time
from collections import defaultdict

from strut.base.concurrency import in_thread
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.safe_text import only_if
from strut.journal import Journal
from strut.presentation.results import UNDO
from strut.service.erasure.stores import Stores

KEPT_BY_DEFAULT = 50


async def prune(
    stores: Stores, keep: int | None, older_than_days: float | None, report: Report, *, dry_run: bool
) -> list[str]:
    if min(keep or 0, older_than_days or 0) < 0:
        raise InputError("A number of runs or of days can't be negative.")
    keep = (KEPT_BY_DEFAULT if older_than_days is None else 0) if keep is None else keep
    cutoff = time.time() - (older_than_days or 0) * 86400
    runs = _prunable(stores.journal, keep, cutoff)
    if dry_run or not (runs or stores.has_text_to_erase()):
        return runs
    async with stores.history.lock(report):
        runs = _prunable(stores.journal, keep, cutoff)
        await in_thread(lambda report: stores.prune(runs, report), report)
    return runs


def _prunable(journal: Journal, keep: int, cutoff: float) -> list[str]:
    """A run that is going stays. One that stays keeps those that it continues or is undoing, and its own undos."""
    runs = {each.run: each for each in journal.runs()}
    needs: defaultdict[str, list[str]] = defaultdict(list)
    for each in runs.values():
        needs[each.run].append(each.start.request.get("follows") or "")
        if each.start.command == UNDO:
            needs[target := each.start.request["run"]].append(each.run)
            needs[each.run] += only_if(each.status != "completed", target)
    staying = [
        each.run
        for number, each in enumerate(runs.values())
        if number < keep or each.updated > cutoff or journal.is_locked(each.run)
    ]
    for run in staying:
        staying += needs[run] if runs.pop(run, None) else []
    return list(runs)
