"""Remove old runs."""

import time
from collections import defaultdict

from strut.api.past import UNDO
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.text import only_if
from strut.journal import Journal
from strut.journal.checkpoint import Checkpoint
from strut.workspace import History

KEPT_BY_DEFAULT = 50


class Pruning:
    def __init__(self, journal: Journal, history: History) -> None:
        self._journal = journal
        self._history = history

    async def prune(
        self, keep: int | None, older_than_days: float | None, report: Report, *, dry_run: bool
    ) -> list[str]:
        if min(keep or 0, older_than_days or 0) < 0:
            raise InputError("A number of runs or of days can't be negative.")
        keep = (KEPT_BY_DEFAULT if older_than_days is None else 0) if keep is None else keep
        cutoff = time.time() - (older_than_days or 0) * 86400
        if dry_run or not self._prunable(keep, cutoff):
            return self._prunable(keep, cutoff)
        async with self._history.turn(report):
            self._history.forget(going := self._prunable(keep, cutoff))
            self._journal.remove(going)
        Checkpoint(self._journal.folder).mend(self._journal)
        return going

    def _prunable(self, keep: int, cutoff: float) -> list[str]:
        """A run that is going stays. One that stays keeps those that it continues or is undoing, and its own undos."""
        runs = {each.run: each for each in self._journal.runs()}
        needs: defaultdict[str, list[str]] = defaultdict(list)
        for each in runs.values():
            needs[each.run].append(each.start.request.get("follows") or "")
            if each.start.command == UNDO:
                needs[target := each.start.request["run"]].append(each.run)
                needs[each.run] += only_if(each.status != "completed", target)
        staying = [
            each.run
            for number, each in enumerate(runs.values())
            if number < keep or each.updated > cutoff or self._journal.is_driven(each.run)
        ]
        for run in staying:
            staying += needs[run] if runs.pop(run, None) else []
        return list(runs)
