"""From failures to candidates, each with one entry changed: a number by code, a text by the model's reflection."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from strut.api.harness import HarnessEntryInfo
from strut.base.harness import Value
from strut.base.safe_text import counted
from strut.evolution.eval.cases import Case
from strut.evolution.eval.trial import TrialResult
from strut.evolution.records_db import Candidate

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
    """The entries that had a part in a failure. First come those that are not at their default, then the cheap to try."""
    share = Counter(name for _, result in failures for name in result.used)
    wanted = [
        each for each in entries if share[each.name] and any(fnmatchcase(each.name, glob) for glob in globs or ["*"])
    ]
    return sorted(
        (each for each in wanted if each.within or has_model),
        key=lambda each: (
            each.value == each.default,
            not each.within,
            each.name.startswith("plans."),
            -share[each.name],
        ),
    )


@dataclass(frozen=True)
class Mutator:
    reflect: Reflect

    def mutations(
        self, entry: HarnessEntryInfo, value: Value, failures: Sequence[Failure], earlier: Sequence[Candidate]
    ) -> Iterator[Mutation]:
        """`earlier` has this search's candidates for the same entry."""
        visits = len({each.round for each in earlier})
        if isinstance(value, str):
            yield self._rewritten(entry, value, failures, earlier, visits)
            return
        lost, (worst, result) = sum(1 - each.score for _, each in failures), failures[0]
        diagnosis = f"{lost:.1f} points are lost on {counted(len(failures), 'case')}. In the worst, {worst.spec.id}, {result.fault}"
        known = {value, *(each.after for each in earlier if each.parent == earlier[-1].parent)}
        for number in (each for each in _numbers(entry, value, visits) if each not in known):
            yield Mutation(
                number, diagnosis, f"{entry.name} is too {'low' if number > value else 'high'} for these cases"
            )

    def _rewritten(
        self, entry: HarnessEntryInfo, text: str, failures: Sequence[Failure], earlier: Sequence[Candidate], visits: int
    ) -> Mutation:
        """Each visit is shown other failures."""
        shown = [
            failures[(visits * FAILURES_SHOWN + at) % len(failures)] for at in range(min(FAILURES_SHOWN, len(failures)))
        ]
        tried = [
            f"{each.after}{f' (It {each.detail}.)' * bool(each.detail)}" for each in earlier if each.verdict != "kept"
        ][-TRIED_SHOWN:]
        reply = self.reflect({"name": entry.name, "text": text, "failures": list(map(_told, shown)), "tried": tried})
        return Mutation(reply["new_prompt"], reply["diagnosis"], reply["hypothesis"])


def _numbers(entry: HarnessEntryInfo, value: float, visits: int) -> list[float]:
    """First across its range, and then ever nearer to where it stands."""
    assert entry.within
    low, high = entry.within
    step = (high - low) / 5 / 2**visits
    tries = [value - step, value + step] if visits else [low + step * (at + 0.5) for at in range(5)]
    return list(
        dict.fromkeys(round(min(high, max(low, each)), None if isinstance(entry.default, int) else 3) for each in tries)
    )


def _told(failure: Failure) -> str:
    spec, result = failure[0].spec, failure[1]
    return "\n".join(
        filter(None, [f"The user's aim: {spec.text[:SHOWN]}", result.trace, f"What was wrong: {result.fault}"])
    )
