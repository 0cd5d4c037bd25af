"""Put cases through their trials: side by side, within one budget, and none twice."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from strut.base.budget import Limits, Usage
from strut.base.errors import BudgetExhausted
from strut.base.progress import Progress, Report
from strut.base.safe_text import fingerprint
from strut.evolution.eval import trial
from strut.evolution.eval.cases import Case
from strut.evolution.eval.trial import OF_THE_MACHINE, Trial, TrialResult
from strut.evolution.records_db import EvolutionDatabase
from strut.workers import Workers

Settings = Mapping[str, Any]
SEARCHES_IN_A_WAVE = 200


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
        """By the wall clock, which a worker has too."""
        return time.time() + self.left().get("seconds", math.inf)

    def left(self) -> dict[str, float]:
        spent = {
            "calls": self.usage.model_calls,
            "tokens": self.usage.tokens,
            "usd": self.usage.usd,
            "seconds": self.seconds,
        }
        return {name: limit - spent[name] for name, limit in vars(self.limits).items() if limit is not None}

    def share(self, among: int) -> dict[str, float]:
        """As settings, for each of so many runs at once. Time is not divided."""
        if (left := self.left()).get("seconds", 1) <= 0:
            raise self.exhausted()
        parts = {name: max(0, amount) / (1 if name == "seconds" else among) for name, amount in left.items()}
        return {f"max_{name}": int(part) if name in {"calls", "tokens"} else part for name, part in parts.items()}

    def exhausted(self) -> BudgetExhausted:
        limits = " ".join(f"--max-{name} {limit:g}" for name, limit in vars(self.limits).items() if limit is not None)
        return BudgetExhausted(
            f"The budget is spent ({limits}). Run the command again with more, and it goes on from here."
        )


@dataclass
class CaseRunner:
    work: str
    records: EvolutionDatabase
    workers: Workers
    purse: SharedBudget
    report: Report
    attempt: Callable[[Trial], TrialResult] = trial.run
    on_spending: Callable[[], object] = lambda: None

    def run(self, cases: Sequence[Case], settings: Settings, task: str, *, is_final: bool = False) -> list[TrialResult]:
        """A failure of the machine or of a model's server is not kept, and so is tried again, unless this `is_final`."""
        variant = fingerprint(settings)
        keys = [fingerprint([case.key, variant]) for case in cases]
        known = self.records.results(self.work, keys)
        waiting = [(key, case) for key, case in dict(zip(keys, cases, strict=True)).items() if key not in known]
        cramped = 0
        while waiting:
            size = (
                1
                if cramped
                else SEARCHES_IN_A_WAVE
                if all(case.spec.kind == "search" for _, case in waiting[:SEARCHES_IN_A_WAVE])
                else 4 * self.workers.width
            )
            wave, waiting, cramped = waiting[:size], waiting[size:], max(0, cramped - 1)
            limited = {**settings, **self.purse.share(len(wave))}
            with closing(
                self.workers.map(self.attempt, [Trial(case, limited, self.purse.deadline) for _, case in wave])
            ) as results:
                for (key, case), result in zip(wave, results, strict=True):
                    self._pay(result)
                    if not result.is_cut_short:
                        known[key] = result
                        if is_final or result.error not in OF_THE_MACHINE:
                            self.records.keep(self.work, key, result)
                    elif len(wave) == 1:
                        raise self.purse.exhausted()
                    else:
                        # Its share ran out, but the whole has not. It is tried again, alone.
                        waiting, cramped = [(key, case), *waiting], cramped + 1
                    self.report(Progress(task, len(known), len(set(keys))))
        return [known[key] for key in keys]

    def probe(self, case: Case, settings: Settings) -> TrialResult:
        """Afresh, whatever is known of it."""
        (result,) = self.workers.map(
            self.attempt, [Trial(case, {**settings, **self.purse.share(1)}, self.purse.deadline)]
        )
        self._pay(result)
        return result

    def _pay(self, result: TrialResult) -> None:
        if result.usage.model_calls:
            self.purse.usage += result.usage
            self.on_spending()
