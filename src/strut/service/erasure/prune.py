"""Remove old runs, and any text of a forgotten corpus that only those runs still held."""

import time
from collections import defaultdict

from strut.base.concurrency import in_thread
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.journal import Journal
from strut.presentation.undo_result import UNDO, undone_runs
from strut.service.erasure.stores import Stores

DEFAULT_KEEP = 50


async def prune(
    stores: Stores, keep: int | None, older_than_days: float | None, report: Report, *, dry_run: bool
) -> list[str]:
    if min(keep or 0, older_than_days or 0) < 0:
        raise InputError("A number of runs or of days can't be negative.")
    keep = (DEFAULT_KEEP if older_than_days is None else 0) if keep is None else keep
    cutoff = time.time() - (older_than_days or 0) * 86400
    runs = _prunable(stores.journal, keep, cutoff)
    if dry_run or not (runs or stores.has_text_to_erase()):
        return runs
    async with stores.history.lock(report):
        runs = _prunable(stores.journal, keep, cutoff)
        await in_thread(lambda report: stores.prune(runs, report), report)
    return runs


def _prunable(journal: Journal, keep: int, cutoff: float) -> list[str]:
    """A run under way is kept. A kept run also keeps the runs that it continues or is undoing, and its own undos."""
    runs = {listing.run: listing for listing in journal.runs()}
    needs: defaultdict[str, list[str]] = defaultdict(list)
    for listing in runs.values():
        request = journal.request(listing)
        needs[listing.run].append(request.get("follows") or "")
        if listing.command == UNDO:
            for run in request.get("turns", [request["run"]]):
                needs[run].append(listing.run)
            if listing.status != "completed":
                needs[listing.run] += undone_runs(request)
    kept = [
        listing.run
        for number, listing in enumerate(runs.values())
        if number < keep or listing.updated > cutoff or journal.is_locked(listing.run)
    ]
    for run in kept:
        if runs.pop(run, None):
            kept += needs[run]
    return list(runs)
