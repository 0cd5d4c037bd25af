"""Score a suite, or compare two sets of settings on it, case by case."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Self

from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.safe_text import counted
from strut.evolution import statistics
from strut.evolution.eval.cases import Case
from strut.evolution.eval.setup import EvalSetup, gains_of, require_sound
from strut.evolution.eval.trial import TrialResult


class Scored(Data):
    id: str
    kind: str
    score: float
    tokens: int
    seconds: float
    fault: str
    error: str | None


class Scores(Data):
    score: float
    interval: tuple[float, float]
    tokens: int
    seconds: float
    """Of all the cases, one after another."""
    usage: Usage
    cases: list[Scored]

    @classmethod
    def of(cls, cases: Sequence[Case], results: Sequence[TrialResult], **more: Any) -> Self:
        scores, usage = [each.score for each in results], sum((each.usage for each in results), Usage())
        scored = [
            Scored(
                id=case.spec.id,
                kind=case.spec.kind,
                score=each.score,
                tokens=each.usage.tokens,
                seconds=round(each.seconds, 3),
                fault=each.fault,
                error=each.error,
            )
            for case, each in zip(cases, results, strict=True)
        ]
        return cls(
            score=fmean(scores),
            interval=statistics.of_scores(scores),
            tokens=usage.tokens,
            seconds=round(sum(each.seconds for each in results), 3),
            usage=usage,
            cases=scored,
            **more,
        )


class Comparison(Scores):
    changes: dict[str, Any]
    gain: float
    """Over the first."""
    gain_interval: tuple[float, float]
    p: float
    """Two-sided."""
    better: int
    worse: int


class Evaluation(Scores):
    against: Comparison | None = None
    note: str = ""


def evaluate(bench: EvalSetup, changes: Mapping[str, Any], against: Mapping[str, Any]) -> Evaluation:
    """`against` is made over `changes`."""
    cases, variants = (
        bench.cases,
        [bench.changed(changes), *([bench.changed({**changes, **against})] if against else [])],
    )
    with bench.running(variants) as runner:
        results = []
        for settings, task in zip(variants, ("Evaluating", "Comparing"), strict=False):
            results.append(runner.run(cases, settings, task))
            require_sound(results[-1])
        bench.records.finish(runner.work)
    fewest, count = statistics.fewest_cases(statistics.ALPHA / 2), len({case.question for case in cases})
    note = (
        f"With {counted(count, 'distinct case')}, this suite is too small to decide anything: that takes {fewest}."
        * (count < fewest)
    )
    if not against:
        return Evaluation.of(cases, results[0], note=note)
    gains = gains_of(cases, *results)
    p = min(1, 2 * min(statistics.p_of_gain(gains), statistics.p_of_gain([-each for each in gains])))
    rival = Comparison.of(
        cases,
        results[1],
        changes=dict(against),
        gain=fmean(gains),
        gain_interval=statistics.of_gain(gains),
        p=p,
        better=sum(each > 0 for each in gains),
        worse=sum(each < 0 for each in gains),
    )
    verdict = (
        "The difference is within chance."
        if p > statistics.ALPHA
        else f"The {'second' if rival.gain > 0 else 'first'} is better."
    )
    return Evaluation.of(cases, results[0], against=rival, note=note or verdict)
