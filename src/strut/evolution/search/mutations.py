"""Propose changes to one harness entry from the failures: numbers by a rule, texts by asking the model."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from strut.base.config.harness import Value
from strut.base.safe_text import counted
from strut.evolution.eval.cases import Case
from strut.evolution.eval.run_one_case import TrialResult
from strut.evolution.records_db import HarnessCandidate
from strut.service.requests.harness import HarnessEntryInfo

FAILURES_SHOWN = 3
TRIED_SHOWN = 2
SHOWN = 400

Failure = tuple[Case, TrialResult]
Reflect = Callable[[Mapping[str, Any]], Mapping[str, str]]


class Mutation(NamedTuple):
    value: Value
    diagnosis: str
    hypothesis: str


def suspects(
    entries: Sequence[HarnessEntryInfo], failures: Sequence[Failure], globs: Sequence[str], *, has_model: bool
) -> list[HarnessEntryInfo]:
    """The entries that failing cases used. Those not at their default come first, then those cheap to try."""
    uses = Counter(name for _, result in failures for name in result.used)
    named = (entry for entry in entries if any(fnmatchcase(entry.name, glob) for glob in globs or ["*"]))

    def order(entry: HarnessEntryInfo) -> tuple[bool, bool, bool, int]:
        return entry.value == entry.default, not entry.within, entry.name.startswith("plans."), -uses[entry.name]

    return sorted((entry for entry in named if uses[entry.name] and (entry.within or has_model)), key=order)


@dataclass(frozen=True)
class Mutator:
    reflect: Reflect

    def mutations(
        self, entry: HarnessEntryInfo, value: Value, failures: Sequence[Failure], earlier: Sequence[HarnessCandidate]
    ) -> Iterator[Mutation]:
        """`earlier` has this search's candidates for the same entry."""
        visits = len({old.round for old in earlier})
        if isinstance(value, str):
            yield self._rewritten(entry, value, failures, earlier, visits)
            return
        lost, (worst, result) = sum(1 - failed.score for _, failed in failures), failures[0]
        diagnosis = f"{lost:.1f} points are lost on {counted(len(failures), 'case')}. In the worst, {worst.spec.id}, {result.fault}"
        known = {value, *(old.after for old in earlier if old.parent == earlier[-1].parent)}
        for number in (new for new in _numbers(entry, value, visits) if new not in known):
            direction = "low" if number > value else "high"
            yield Mutation(number, diagnosis, f"{entry.name} is too {direction} for these cases")

    def _rewritten(
        self,
        entry: HarnessEntryInfo,
        text: str,
        failures: Sequence[Failure],
        earlier: Sequence[HarnessCandidate],
        visits: int,
    ) -> Mutation:
        """Each round on the same entry shows the model different failures."""
        start, count = visits * FAILURES_SHOWN, min(FAILURES_SHOWN, len(failures))
        shown = [failures[(start + at) % len(failures)] for at in range(count)]
        rejected = [old for old in earlier if old.verdict != "kept"][-TRIED_SHOWN:]
        tried = [f"{old.after} (It {old.detail}.)" if old.detail else str(old.after) for old in rejected]
        reply = self.reflect(
            {"name": entry.name, "text": text, "failures": list(map(_describe, shown)), "tried": tried}
        )
        return Mutation(reply["new_prompt"], reply["diagnosis"], reply["hypothesis"])


def _numbers(entry: HarnessEntryInfo, value: float, visits: int) -> list[float]:
    """Values spread across the entry's range at first, then ever closer to its current value."""
    assert entry.within
    low, high = entry.within
    step = (high - low) / 5 / 2**visits
    tries = [value - step, value + step] if visits else [low + step * (at + 0.5) for at in range(5)]
    digits = None if isinstance(entry.default, int) else 3
    return list(dict.fromkeys(round(min(high, max(low, number)), digits) for number in tries))


def _describe(failure: Failure) -> str:
    spec, result = failure[0].spec, failure[1]
    lines = [f"The user's aim: {spec.text[:SHOWN]}", result.trace, f"What was wrong: {result.fault}"]
    return "\n".join(filter(None, lines))
