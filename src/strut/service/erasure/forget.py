"""Forget a corpus, or erase files and folders from every store."""

import asyncio
import os
import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from strut.base.concurrency import in_thread
from strut.base.errors import InputError, NotApproved, Refused, StorageError
from strut.base.folders import short_path
from strut.base.progress import Approval, Approve, Notice, Report
from strut.base.safe_text import counted, encodable, listed
from strut.index.storage.eraser import UNFINISHED, StoredTraces
from strut.service.erasure.affected_runs import AffectedRuns
from strut.service.erasure.caches import EVOLUTION
from strut.service.erasure.forget_report import Forgotten, ForgottenRun
from strut.service.erasure.stores import Stores
from strut.service.erasure.targets import Targets
from strut.service.run_history import RunHistory

SECONDS_FOR_RUNS_TO_END = 10
MAX_NAMED = 5


@dataclass(frozen=True)
class _Findings:
    """What one state folder holds of the targets."""

    first_path: str
    targets: Targets
    """With their former names."""
    former_names: list[str]
    traces: StoredTraces
    corpora: list[str]
    runs: list[ForgottenRun]


class Forgetting:
    def __init__(self, stores: Stores, report: Report) -> None:
        self.stores = stores
        self._report = report
        self._failures: list[StorageError] = []

    async def corpus(self, name: str) -> int:
        """Returns how many documents it had. What its runs need stays until they are pruned."""
        if name not in (known := self.stores.knowledge.corpora.all()):
            raise InputError(f"There is no corpus {name!r}. This workspace has {listed(list(known)) or 'none'}.")
        async with self.stores.history.lock(self._report):
            documents = await in_thread(partial(self._forget_corpus, name, known[name].paths), self._report)
        targets = Targets(known[name].paths, self.stores.workspace)
        command = f"`strut forget {_as_arguments(targets.paths)}`"
        others = [other for other in known if other != name and any(map(targets.overlaps, known[other].paths))]
        if others:
            self._report(Notice(f"Some of its files are also in {listed(others)}. {command} erases them everywhere."))
        elif self.stores.runs():
            self._report(Notice(f"Runs that read it keep its text until you prune them. {command} erases those now."))
        self._raise_failure()
        return documents

    async def files(self, given: Sequence[str | Path], approve: Approve, *, dry_run: bool) -> Forgotten:
        paths = _resolved(given)
        plan = await in_thread(lambda report: self._plan(paths), self._report)
        if dry_run:
            self._raise_failure()
            return plan
        approval = Approval("Erase all this? It can't be brought back.", plan.describe("This will erase"))
        if not await in_thread(lambda report: approve(approval), self._report):
            runs = f" and {counted(len(plan.runs), 'run')}" if plan.runs else ""
            raise NotApproved(
                f"Nothing was erased. Erasing {_as_arguments(paths)}{runs} needs approval: "
                "see what would go with --dry-run, and then pass --yes."
            )
        await self._wait_for_runs()
        async with self.stores.history.lock(self._report):
            await in_thread(partial(self._erase_files, paths, plan), self._report)
        self._raise_failure()
        return plan.but(dry_run=False)

    def _forget_corpus(self, name: str, paths: list[Path], report: Report) -> int:
        stores, knowledge = self.stores, self.stores.knowledge
        stores.index_missing_corpora(report, leaving=[name])
        with knowledge.writing(report):
            documents = knowledge.count_documents(name)
            knowledge.eraser.add_pending([UNFINISHED, *stores.runs()])
            knowledge.eraser.remove_corpus(name)
            stores.remove_runs(())
            stores.erase_leftovers()
            # Nobody can prune the runs in those, so they go now.
            self._in_unused_folders(lambda unused: _erase(unused, _find(unused, paths)))
            knowledge.corpora.forget(name)
        return documents

    def _erase_files(self, paths: list[Path], plan: Forgotten, report: Report) -> None:
        stores = self.stores
        stores.index_missing_corpora(report, leaving=plan.corpora)
        with stores.knowledge.writing(report):
            self._require_none_running()
            findings = _find(stores, paths)
            if {run.run for run in findings.runs} - {run.run for run in plan.runs}:
                raise Refused("Nothing was erased: another run has used these files meanwhile. Run the command again.")
            stores.knowledge.corpora.exclude([Path(path) for path in plan.excluded])
            self._in_unused_folders(lambda unused: _erase(unused, _find(unused, paths)))
            _erase(stores, findings)

    def _plan(self, paths: list[Path]) -> Forgotten:
        all_findings = [in_use := _find(self.stores, paths)]
        self._in_unused_folders(lambda unused: all_findings.append(_find(unused, paths)))
        corpora = [corpus for name, corpus in self.stores.knowledge.corpora.all().items() if name not in in_use.corpora]
        # A path in a corpus whose whole folder is missing may be on a disk that is not plugged in.
        absent = [corpus for corpus in corpora if not corpus.root.exists()]
        excluded = [path for path in paths if os.path.lexists(path) or any(corpus.contains(path) for corpus in absent)]
        return Forgotten(
            paths=list(map(str, paths)),
            dry_run=True,
            documents=sum(findings.traces.documents for findings in all_findings),
            citations=sum(findings.traces.citations for findings in all_findings),
            links=sum(findings.traces.links for findings in all_findings),
            corpora=in_use.corpora,
            runs=[run for findings in all_findings for run in findings.runs],
            excluded=list(map(str, excluded)),
            notes=self._notes(paths, excluded, all_findings),
        )

    def _notes(self, paths: list[Path], excluded: list[Path], all_findings: list[_Findings]) -> list[str]:
        notes = []
        has_runs = any(run.certain for findings in all_findings for run in findings.runs)
        if not (excluded or has_runs or any(any(findings.traces) for findings in all_findings)):
            notes.append(
                f"Nothing is stored under the name {_as_arguments(paths)}, and it does not exist. Check the path."
            )
        if former := sorted({name for findings in all_findings for name in findings.former_names}):
            notes.append(f"Included as an earlier name or a deleted copy, since the text is the same: {_some(former)}.")
        if copies := sorted(self.stores.knowledge.eraser.copies(all_findings[0].targets.covers)):
            notes.append(f"Some of the same text stays indexed, because other files have it too: {_some(copies)}.")
        notes.append("Caches, and the commands and saved model replies of removed runs, are cleared too.")
        if (self.stores.journal.folder / EVOLUTION).exists():
            notes.append("So are the traces and diagnoses of evaluations, which may quote any file. Their scores stay.")
        if excluded:
            notes.append(
                f"Your files are not touched, and an agent can still read them. They stay out of the index until you "
                f"run `strut index {_as_arguments(excluded)}`."
            )
        return notes

    def _in_unused_folders(self, work: Callable[[Stores], object]) -> None:
        """One that can't be used does not stop the rest. Its error is raised at the end."""
        for folder in self.stores.unused_folders():
            try:
                with self.stores.open_unused(folder) as unused:
                    work(unused)
            except StorageError as error:
                self._failures.append(error)

    def _raise_failure(self) -> None:
        if self._failures:
            raise StorageError(f"A store that is not in use may still hold the text. {self._failures[0]}")

    def _running(self) -> list[str]:
        journal = self.stores.journal
        return [run.run for run in journal.runs() if run.status == "running" and journal.is_locked(run.run)]

    async def _wait_for_runs(self) -> None:
        deadline = time.monotonic() + SECONDS_FOR_RUNS_TO_END
        if running := self._running():
            self._report(Notice(f"Waiting for run {running[0]} to end."))
        while self._running() and time.monotonic() < deadline:  # noqa: ASYNC110 - another process can't set an event
            await asyncio.sleep(0.1)
        self._require_none_running()

    def _require_none_running(self) -> None:
        if running := self._running():
            raise Refused(
                f"Nothing was erased: run {running[0]} is still running, and could store the text again. "
                "Wait for it or stop it, and run this command again."
            )


def _find(stores: Stores, paths: list[Path]) -> _Findings:
    corpora = stores.knowledge.corpora.all()
    targets = Targets(paths, stores.workspace, corpora.values(), stores.knowledge.eraser.moved_from(stores.workspace))
    affected = AffectedRuns(targets, stores.knowledge, stores.journal, stores.history)
    verdicts = affected.verdicts()
    if stores.is_in_use:
        history = RunHistory(stores.journal, stores.history)
        summaries = [(run.run, run.command, run.text, run.can_undo) for run in history.runs()]
    else:
        where = f"(in {short_path(str(stores.journal.folder))}, which is not in use)"
        summaries = [(run.run, run.command, where, False) for run in stores.journal.runs()]
    runs = [
        ForgottenRun(run=run, command=command, text=text, can_undo=can_undo, **verdicts[run]._asdict())
        for run, command, text, can_undo in summaries
        if run in verdicts
    ]
    covered = [name for name, corpus in corpora.items() if all(targets.covers(str(path)) for path in corpus.paths)]
    traces = stores.knowledge.eraser.traces(affected.targets.covers)
    return _Findings(str(paths[0]), affected.targets, affected.former_names, traces, covered, runs)


def _erase(stores: Stores, findings: _Findings) -> None:
    eraser = stores.knowledge.eraser
    eraser.add_pending([UNFINISHED])
    eraser.save_former_names(findings.first_path, findings.former_names)
    # Runs are recognised by the stored text of the targets, so they go before it.
    stores.remove_runs([run.run for run in findings.runs])
    eraser.remove_files(findings.targets.covers)
    eraser.save_former_names(findings.first_path, ())
    for name in findings.corpora:
        eraser.remove_corpus(name)
        stores.knowledge.corpora.forget(name)
    stores.erase_leftovers()


def _resolved(given: Sequence[str | Path]) -> list[Path]:
    if not given or not all(map(str, given)):
        raise InputError("Name the files or folders to forget.")
    if wrong := next((path for path in map(str, given) if encodable(path) != path or "\0" in path), None):
        raise InputError(f"The name {encodable(wrong)} is not valid UTF-8. Forget the folder that holds it.")
    return sorted({Path(os.path.realpath(Path(path).expanduser())) for path in given})


def _as_arguments(paths: Sequence[Path]) -> str:
    return shlex.join(short_path(str(path)) for path in paths)


def _some(paths: Sequence[str]) -> str:
    more = [f"{len(paths) - MAX_NAMED:,} more"] if len(paths) > MAX_NAMED else []
    return listed([*map(short_path, paths[:MAX_NAMED]), *more])
