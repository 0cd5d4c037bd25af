"""Run cases in parallel, within one budget, and reuse the results that are already stored."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from strut.base.budget import Limits, Usage
from strut.base.errors import BudgetExhausted
from strut.base.progress import Progress, Report, SendingNotice, ignore
from strut.base.safe_text import fingerprint
from strut.evolution.eval import run_one_case
from strut.evolution.eval.cases import Case
from strut.evolution.eval.run_one_case import ENVIRONMENT_ERRORS, Trial, TrialResult
from strut.evolution.records_db import EvolutionDatabase
from strut.workers import Remote, Workers

Settings = Mapping[str, Any]
SEARCH_BATCH = 200


@dataclass
class SharedBudget:
    limits: Limits
    usage: Usage = field(default_factory=Usage)
    seconds_before: float = 0
    _since: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return self.seconds_before + time.monotonic() - self._since

    @property
    def deadline(self) -> float:
        """In wall-clock time, which workers share."""
        return time.time() + self.left().get("seconds", math.inf)

    def left(self) -> dict[str, float]:
        usage = self.usage
        spent = {"calls": usage.model_calls, "tokens": usage.tokens, "usd": usage.usd, "seconds": self.seconds}
        return {name: limit - spent[name] for name, limit in vars(self.limits).items() if limit is not None}

    def share(self, among: int) -> dict[str, float]:
        """The budget settings for each of `among` parallel runs. Time is not divided."""
        if (left := self.left()).get("seconds", 1) <= 0:
            raise self.exhausted()
        parts = {name: max(0, amount) / (1 if name == "seconds" else among) for name, amount in left.items()}
        return {f"max_{name}": int(part) if name in {"calls", "tokens"} else part for name, part in parts.items()}

    def exhausted(self) -> BudgetExhausted:
        limits = " ".join(f"--max-{name} {limit:g}" for name, limit in vars(self.limits).items() if limit is not None)
        return BudgetExhausted(f"The budget is spent ({limits}). Run the command again with a larger one to continue.")


@dataclass
class CaseRunner:
    work: str
    records: EvolutionDatabase
    workers: Workers
    budget: SharedBudget
    report: Report
    attempt: Callable[[Trial], TrialResult] = run_one_case.run
    on_spending: Callable[[], object] = lambda: None
    _announced: set[str] = field(default_factory=set)

    def run(self, cases: Sequence[Case], settings: Settings, task: str, *, is_final: bool = False) -> list[TrialResult]:
        """A failure of the machine or of a model's server is not stored, so it is retried, unless `is_final`."""
        variant = fingerprint(settings)
        keys = [fingerprint([case.key, variant]) for case in cases]
        known = self.records.results(self.work, keys)
        waiting = [(key, case) for key, case in dict(zip(keys, cases, strict=True)).items() if key not in known]
        solo_retries = 0
        while waiting:
            only_searches = all(case.spec.kind == "search" for _, case in waiting[:SEARCH_BATCH])
            size = 1 if solo_retries else SEARCH_BATCH if only_searches else 4 * self.workers.width
            batch, waiting, solo_retries = waiting[:size], waiting[size:], max(0, solo_retries - 1)
            limited = {**settings, **self.budget.share(len(batch))}
            trials = [self._trial(case, limited) for _, case in batch]
            with closing(self.workers.map(self.attempt, trials)) as results:
                for (key, case), result in zip(batch, results, strict=True):
                    self._add_usage(result)
                    if not result.is_cut_short:
                        known[key] = result
                        if is_final or result.error not in ENVIRONMENT_ERRORS:
                            self.records.keep(self.work, key, result)
                    elif len(batch) == 1:
                        raise self.budget.exhausted()
                    else:
                        # Its share ran out, but the whole has not. It is tried again, alone.
                        waiting, solo_retries = [(key, case), *waiting], solo_retries + 1
                    self.report(Progress(task, len(known), len(set(keys))))
        return [known[key] for key in keys]

    def probe(self, case: Case, settings: Settings) -> TrialResult:
        """Run a case again, ignoring any stored result."""
        limited = {**settings, **self.budget.share(1)}
        (result,) = self.workers.map(self.attempt, [self._trial(case, limited)])
        self._add_usage(result)
        return result

    def _trial(self, case: Case, settings: Settings) -> Trial:
        """A cluster's worker can't report back while it runs a case."""
        watch = ignore if isinstance(self.workers, Remote) else self._announce
        return Trial(case, settings, self.budget.deadline, watch)

    def _announce(self, update: object) -> None:
        if isinstance(update, SendingNotice) and update.text not in self._announced:
            self._announced.add(update.text)
            self.report(update)

    def _add_usage(self, result: TrialResult) -> None:
        if result.usage.model_calls:
            self.budget.usage += result.usage
            self.on_spending()
