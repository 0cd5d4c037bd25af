"""Score a suite, or compare two sets of settings on it, case by case."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Self

from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.safe_text import counted
from strut.evolution import statistics
from strut.evolution.eval.cases import Case
from strut.evolution.eval.run_one_case import TrialResult
from strut.evolution.eval.setup import EvalSetup, paired_gains, require_valid


class CaseScore(Data):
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
    """The sum over all cases."""
    usage: Usage
    cases: list[CaseScore]

    @classmethod
    def of(cls, cases: Sequence[Case], results: Sequence[TrialResult], **more: Any) -> Self:
        scores, usage = [result.score for result in results], sum((result.usage for result in results), Usage())
        scored = [
            CaseScore(
                id=case.spec.id,
                kind=case.spec.kind,
                score=result.score,
                tokens=result.usage.tokens,
                seconds=round(result.seconds, 3),
                fault=result.fault,
                error=result.error,
            )
            for case, result in zip(cases, results, strict=True)
        ]
        return cls(
            score=fmean(scores),
            interval=statistics.of_scores(scores),
            tokens=usage.tokens,
            seconds=round(sum(result.seconds for result in results), 3),
            usage=usage,
            cases=scored,
            **more,
        )


class Comparison(Scores):
    changes: dict[str, Any]
    gain: float
    """The mean gain over the first set of settings."""
    gain_interval: tuple[float, float]
    p: float
    """Two-sided."""
    better: int
    worse: int


class Evaluation(Scores):
    against: Comparison | None = None
    note: str = ""


def evaluate(setup: EvalSetup, changes: Mapping[str, Any], against: Mapping[str, Any]) -> Evaluation:
    """Score the suite with `changes`, and compare that with `changes` plus `against`, if given."""
    cases, variants = setup.cases, [setup.changed(changes)]
    if against:
        variants.append(setup.changed({**changes, **against}))
    with setup.running(variants) as runner:
        results = []
        for settings, task in zip(variants, ("Evaluating", "Comparing"), strict=False):
            results.append(runner.run(cases, settings, task))
            require_valid(results[-1])
        setup.records.finish(runner.work)
    fewest, count = statistics.fewest_cases(statistics.ALPHA / 2), len({case.question for case in cases})
    note = ""
    if count < fewest:
        note = f"With {counted(count, 'distinct case')}, this suite is too small to decide anything: it needs {fewest}."
    if not against:
        return Evaluation.of(cases, results[0], note=note)
    gains = paired_gains(cases, *results)
    p = min(1, 2 * min(statistics.p_of_gain(gains), statistics.p_of_gain([-gain for gain in gains])))
    comparison = Comparison.of(
        cases,
        results[1],
        changes=dict(against),
        gain=fmean(gains),
        gain_interval=statistics.of_gain(gains),
        p=p,
        better=sum(gain > 0 for gain in gains),
        worse=sum(gain < 0 for gain in gains),
    )
    winner = "second" if comparison.gain > 0 else "first"
    verdict = "The difference is not statistically significant." if p > statistics.ALPHA else f"The {winner} is better."
    return Evaluation.of(cases, results[0], against=comparison, note=note or verdict)
