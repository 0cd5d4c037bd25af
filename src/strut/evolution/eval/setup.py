"""What an evaluation and a search both start from: the cases, the workspace's settings, the workers and the records."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from strut.api import Strut
from strut.base.errors import InputError, StrutError
from strut.base.harness_file import require_trusted
from strut.base.locks import file_lock
from strut.base.progress import Notice, Report
from strut.base.safe_text import fingerprint
from strut.base.settings import load_settings, portable_settings
from strut.evolution.eval.cases import Case
from strut.evolution.eval.runner import CaseRunner, Settings, SharedBudget
from strut.evolution.eval.suite import read_suite
from strut.evolution.eval.trial import OF_THE_MACHINE, TrialResult
from strut.evolution.records_db import EvolutionDatabase
from strut.workers import Workers, release, workers_for

NOT_FOR_A_CASE = ("max_", "mcp", "plugins", "cluster")


@dataclass
class EvalSetup:
    strut: Strut
    suite: Path
    cases: Sequence[Case]
    settings: Settings
    """For each case's own `Strut`, with the harness in force."""
    records: EvolutionDatabase
    workers: Workers
    purse: SharedBudget
    report: Report

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """`harness.NAME` changes one entry, and `harness=default` takes all back to their defaults."""
        entries = {
            name.removeprefix("harness."): value for name, value in changes.items() if name.startswith("harness.")
        }
        for name, value in entries.items():
            if objection := self.strut.harness.objection(name, value):
                raise InputError(f"The harness entry {name} {objection}.")
        others = {
            name: value
            for name, value in changes.items()
            if not name.startswith("harness.") and (name, value) != ("harness", "default")
        }
        load_settings(self.strut.workspace, others)
        if strays := [name for name in others if name.startswith(NOT_FOR_A_CASE)]:
            raise InputError(f"{strays[0]} is for the whole evaluation, and can't be compared.")
        return {
            **self.settings,
            "harness": ({} if changes.get("harness") == "default" else self.settings["harness"]) | entries,
            **others,
        }

    @contextmanager
    def running(self, *what: object) -> Iterator[CaseRunner]:
        work = fingerprint([release(), [case.key for case in self.cases], *what])
        with file_lock(self.records.folder / "evolution.lock", "another evaluation in this workspace", self.report):
            yield CaseRunner(work, self.records, self.workers, self.purse, self.report)


@contextmanager
def open_eval_setup(
    strut: Strut, suite: Path, options: Mapping[str, object], jobs: int | None, report: Report
) -> Iterator[EvalSetup]:
    require_trusted(strut.workspace)
    for name in strut.harness.changed().keys() - {each.name for each in strut.harness.entries()}:
        report(Notice(f"The harness has no entry {name}, so its value has no effect."))
    cases, own = read_suite(suite), load_settings(strut.workspace, options)
    given = {
        name: value
        for name, value in portable_settings(strut.workspace, options).items()
        if not name.startswith(NOT_FOR_A_CASE)
    }
    if own.cluster:
        given.pop("models_dir", None)
    settings = given | {"model": own.model, "cluster": "", "resident": True, "harness": strut.harness.changed()}
    # The embedded model takes every core by itself.
    is_serial = own.model.startswith("embedded") and any(case.spec.kind != "search" for case in cases)
    with (
        closing(EvolutionDatabase(strut.workspace)) as records,
        workers_for(own, report, jobs or (1 if is_serial else None)) as workers,
    ):
        yield EvalSetup(strut, suite, cases, settings, records, workers, SharedBudget(own.limits()), report)


def require_sound(results: Sequence[TrialResult]) -> None:
    """A score that a server's outage has lowered, or a wrong setting, must not pass for a measurement."""
    if len(faults := {(each.error, each.fault) for each in results}) == 1 and min(faults)[0] == InputError.code:
        raise InputError(results[0].fault)
    if failed := [each for each in results if each.error in OF_THE_MACHINE]:
        raise StrutError(
            f"{len(failed):,} of the cases could not be run: {failed[0].fault} The rest are kept, for when you run the command again."
        )


def gains_of(cases: Sequence[Case], before: Sequence[TrialResult], after: Sequence[TrialResult]) -> list[float]:
    """One for each question: to ask it twice is no more evidence than to ask it once."""
    paired: dict[str, list[float]] = {}
    for case, first, second in zip(cases, before, after, strict=True):
        paired.setdefault(case.question, []).append(second.score - first.score)
    return list(map(fmean, paired.values()))
