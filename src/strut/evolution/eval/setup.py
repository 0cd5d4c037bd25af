"""What `eval` and `evolve` both need: the cases, the workspace's settings, the workers and the database."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from strut.api import Strut
from strut.base.config.harness_file import require_trusted
from strut.base.config.settings import load_settings, portable_settings
from strut.base.errors import InputError, StrutError
from strut.base.locks import file_lock
from strut.base.progress import Notice, Report
from strut.base.safe_text import fingerprint
from strut.evolution.eval.cases import Case
from strut.evolution.eval.run_one_case import ENVIRONMENT_ERRORS, TrialResult
from strut.evolution.eval.runner import CaseRunner, Settings, SharedBudget
from strut.evolution.eval.suite import read_suite
from strut.evolution.records_db import EvolutionDatabase
from strut.workers import Workers, release, workers_for

SUITE_SETTINGS = ("max_", "mcp", "plugins", "cluster")


@dataclass
class EvalSetup:
    strut: Strut
    suite: Path
    cases: Sequence[Case]
    settings: Settings
    """The settings for each case's own `Strut`, with the current harness."""
    records: EvolutionDatabase
    workers: Workers
    budget: SharedBudget
    report: Report

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """The settings with these changes. `harness.NAME` changes one entry, and `harness=default` resets them all."""
        entries = {key.removeprefix("harness."): value for key, value in changes.items() if key.startswith("harness.")}
        for name, value in entries.items():
            if objection := self.strut.harness.objection(name, value):
                raise InputError(f"The harness entry {name} {objection}.")
        others = {
            name: value
            for name, value in changes.items()
            if not name.startswith("harness.") and (name, value) != ("harness", "default")
        }
        load_settings(self.strut.workspace, others)
        if shared := [name for name in others if name.startswith(SUITE_SETTINGS)]:
            raise InputError(f"{shared[0]} is for the whole evaluation, and can't be compared.")
        harness = {} if changes.get("harness") == "default" else self.settings["harness"]
        return _with_full_paths({**self.settings, "harness": harness | entries, **others}, self.strut.workspace)

    @contextmanager
    def running(self, *what: object) -> Iterator[CaseRunner]:
        work = fingerprint([release(), [case.key for case in self.cases], *what])
        with file_lock(self.records.folder / "evolution.lock", "another evaluation in this workspace", self.report):
            yield CaseRunner(work, self.records, self.workers, self.budget, self.report)


@contextmanager
def open_eval_setup(
    strut: Strut, suite: Path, options: Mapping[str, object], jobs: int | None, report: Report
) -> Iterator[EvalSetup]:
    require_trusted(strut.workspace)
    for name in strut.harness.changed().keys() - {entry.name for entry in strut.harness.entries()}:
        report(Notice(f"The harness has no entry {name}, so its value has no effect."))
    cases, loaded = read_suite(suite), load_settings(strut.workspace, options)
    portable = portable_settings(strut.workspace, options)
    given = {name: value for name, value in portable.items() if not name.startswith(SUITE_SETTINGS)}
    if loaded.cluster:
        given.pop("models_dir", None)
    given |= {"model": loaded.model, "embedder": loaded.embedder, "harness": strut.harness.changed()}
    settings = _with_full_paths(given | {"cluster": "", "resident": True}, strut.workspace)
    # The embedded model takes every core by itself.
    is_serial = loaded.model.startswith("embedded") and any(case.spec.kind != "search" for case in cases)
    with (
        closing(EvolutionDatabase(strut.workspace)) as records,
        workers_for(loaded, report, jobs or (1 if is_serial else None)) as workers,
    ):
        yield EvalSetup(strut, suite, cases, settings, records, workers, SharedBudget(loaded.limits()), report)


def _with_full_paths(settings: Settings, workspace: Path) -> Settings:
    """An embedder's folder may be relative to the workspace, and each case has another."""
    folder = workspace / settings["embedder"]
    return {**settings, "embedder": str(folder)} if (folder / "tokenizer.json").is_file() else settings


def require_valid(results: Sequence[TrialResult]) -> None:
    """Raise an error if an outage or a wrong setting lowered the scores, since they would measure nothing."""
    if len(faults := {(result.error, result.fault) for result in results}) == 1 and min(faults)[0] == InputError.code:
        raise InputError(results[0].fault)
    if failed := [result for result in results if result.error in ENVIRONMENT_ERRORS]:
        raise StrutError(
            f"{len(failed):,} of the cases could not be run: {failed[0].fault} Run the command again to retry only those."
        )


def paired_gains(cases: Sequence[Case], before: Sequence[TrialResult], after: Sequence[TrialResult]) -> list[float]:
    """One gain for each distinct question, since a repeated question is no extra evidence."""
    paired: dict[str, list[float]] = {}
    for case, first, second in zip(cases, before, after, strict=True):
        paired.setdefault(case.question, []).append(second.score - first.score)
    return list(map(fmean, paired.values()))
