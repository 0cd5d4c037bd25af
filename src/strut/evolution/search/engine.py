"""The closed loop: observe, diagnose, hypothesise, mutate one component, run, grade, select.

The search sees half of the cases. Its best candidate alone is then put to the other half, once. All that it decides is
written down as it goes, so a search that is killed comes to the same end.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from strut.api.harness import HarnessEntryInfo
from strut.base.errors import BudgetExhausted, StrutError
from strut.base.harness import Value
from strut.base.progress import Notice
from strut.base.safe_text import counted, one_line
from strut.evolution import statistics
from strut.evolution.eval.cases import Case
from strut.evolution.eval.runner import CaseRunner, Settings
from strut.evolution.eval.setup import gains_of, require_sound
from strut.evolution.eval.trial import OF_THE_MACHINE, TrialResult
from strut.evolution.records_db import Candidate, HarnessSearch
from strut.evolution.search.mutations import Failure, Mutation, Mutator, suspects

MOST_TOKENS = 1.25
"""Of a candidate, to those of the baseline."""
SCREENING = 6
"""A candidate that calls a model is first tried on so many of the failures. Most mend none, and go no further."""


@dataclass
class ClosedLoopEngine:
    search: HarnessSearch
    cases: Sequence[Case]
    settings: Settings
    runner: CaseRunner
    entries: Sequence[HarnessEntryInfo]
    objection: Callable[[str, Value], str | None]
    mutator: Mutator

    def run(self, rounds: int, components: Sequence[str] = ()) -> HarnessSearch:
        """The result says whether its `changes` have earned promotion. Nothing is promoted here."""
        self._training, self._held_out = (
            [case for case in self.cases if case.is_held_out == side] for side in (False, True)
        )
        self._questions = {case.question for case in self._held_out}
        self.runner.on_spending = self._note
        self._note(training=len(self._training), held_out=len(self._held_out))
        alpha = statistics.alpha_for(self.runner.records.tests_on(self._questions, but=self.search.search) + 1)
        if len(self._questions) < (fewest := statistics.fewest_cases(alpha)) or not self._training:
            size = (
                f"{len(self._held_out)} of its {counted(len(self.cases), 'case')} are held out, and it takes {fewest}"
            )
            return self._note(
                status="completed", reason=f"This suite is too small to decide anything: {size}. Add cases."
            )
        started = self.runner.purse.seconds
        self._baseline = self._scores(self._training, {}, "Scoring the baseline")
        self._seconds_a_pass = min(self.runner.purse.seconds - started, sum(each.seconds for each in self._baseline))
        self._note(training_score=_mean(self._baseline))
        try:
            self._explore(rounds, components)
        except BudgetExhausted:
            self.runner.report(Notice("The rest of the budget is kept for the held-out cases."))
        return self._test(self._changes(self._best))

    def _explore(self, rounds: int, components: Sequence[str]) -> None:
        for round_ in range(1, rounds + 1):
            if round_ > self.search.rounds:
                self._require_reserve()
                if not self._propose(round_, components):
                    return
            for candidate in [each for each in self.search.candidates if each.verdict == "untried"]:
                self._require_reserve()
                self._select(candidate)

    def _propose(self, round_: int, components: Sequence[str]) -> bool:
        changes, failures = self._changes(parent := self._best), self._failures(self._best)
        if not (entries := suspects(self.entries, failures, components, has_model=self.settings["model"] != "none")):
            return False
        entry, made = entries[(round_ - 1) % len(entries)], list(self.search.candidates)
        value, earlier = changes.get(entry.name, entry.value), [each for each in made if each.component == entry.name]
        try:
            mutations = list(self.mutator.mutations(entry, value, failures, earlier))
        except StrutError as error:
            if error.code in {*OF_THE_MACHINE, "cancelled", "cluster"}:
                raise
            if error.code in {BudgetExhausted.code, "timeout"}:
                raise self.runner.purse.exhausted() from error
            mutations = [Mutation(value, one_line(str(error)), "")]
        for after, diagnosis, hypothesis in mutations:
            objection = "is unchanged" if after == value else self.objection(entry.name, after)
            said = {"diagnosis": diagnosis, "hypothesis": hypothesis} | (
                {"verdict": "invalid", "detail": objection} if objection else {}
            )
            made.append(
                Candidate(
                    number=len(made) + 1,
                    round=round_,
                    parent=parent,
                    component=entry.name,
                    before=value,
                    after=after,
                    **said,
                )
            )
        self._note(candidates=made, rounds=round_)
        return True

    def _select(self, candidate: Candidate) -> None:
        changes, task = (
            self._changes(candidate.parent) | {candidate.component: candidate.after},
            f"Round {candidate.round}: {candidate.component}",
        )
        sample = self._failures(candidate.parent)[:SCREENING] if _tokens(self._baseline) else []
        if sample and _mean(self._scores([case for case, _ in sample], changes, task)) <= _mean(
            [each for _, each in sample]
        ):
            candidate = candidate.but(verdict="no better", detail=f"mended none of {counted(len(sample), 'failure')}")
        else:
            results = self._scores(self._training, changes, task)
            is_better = _mean(results) > _mean(self._scores(self._training, self._changes(self._best), task)) + 1e-9
            verdict = (
                "no better"
                if not is_better
                else "too costly"
                if _tokens(results) > MOST_TOKENS * _tokens(self._baseline)
                else "kept"
            )
            crashed = sum(each.error is not None for each in results)
            candidate = candidate.but(
                score=_mean(results),
                tokens=_tokens(results),
                verdict=verdict,
                detail=f"failed to run {counted(crashed, 'case')}" * bool(crashed),
            )
        self._note(
            candidates=[candidate if each.number == candidate.number else each for each in self.search.candidates]
        )
        if candidate.verdict == "kept":
            self.runner.report(
                Notice(f"{task} = {one_line(str(candidate.after))[:80]} scores {candidate.score:.3f} in the search.")
            )

    def _test(self, changes: Mapping[str, Value]) -> HarnessSearch:
        before = self._scores(self._held_out, {}, "Held-out cases: the baseline")
        if not changes:
            why = (
                "No candidate did better than the baseline"
                if self.search.candidates
                else "No case fails by an entry that could be changed"
            )
            return self._note(
                status="completed", baseline=_mean(before), candidate=_mean(before), interval=(0, 0), reason=f"{why}."
            )
        alpha = statistics.alpha_for(self.runner.records.claim_test(self.search.search, self._questions))
        after = self._scores(self._held_out, changes, "Held-out cases: the candidate")
        gains = gains_of(self._held_out, before, after)
        p, is_lean = statistics.p_of_gain(gains, alpha), _tokens(after) <= MOST_TOKENS * _tokens(before)
        odds = f"p = {p:.2g}, where this test needs {alpha:.2g}"
        reason = (
            f"The gain is not beyond chance ({odds})."
            if p > alpha
            else f"The gain is beyond chance ({odds}){'' if is_lean else ', but costs over 25% more tokens'}."
        )
        return self._note(
            status="completed",
            promoted=p <= alpha and is_lean,
            baseline=_mean(before),
            candidate=_mean(after),
            interval=statistics.of_gain(gains, alpha),
            p=p,
            alpha=alpha,
            tokens=(_tokens(before), _tokens(after)),
            changes=dict(changes),
            reason=reason,
        )

    def _require_reserve(self) -> None:
        """For one more candidate, and for the baseline and a candidate on the held-out cases."""
        passes, results = MOST_TOKENS * (1 + 2 * len(self._held_out) / len(self._training)), self._baseline
        needed = {
            "calls": sum(each.usage.model_calls for each in results),
            "tokens": _tokens(results),
            "usd": sum(each.usage.usd for each in results),
            "seconds": self._seconds_a_pass,
        }
        if any(left < passes * needed[name] for name, left in self.runner.purse.left().items()):
            raise self.runner.purse.exhausted()

    @property
    def _best(self) -> int:
        return max((each.number for each in self.search.candidates if each.verdict == "kept"), default=0)

    def _changes(self, number: int) -> dict[str, Value]:
        if not number:
            return {}
        candidate = self.search.candidates[number - 1]
        return self._changes(candidate.parent) | {candidate.component: candidate.after}

    def _failures(self, number: int) -> list[Failure]:
        """The worst first."""
        results = zip(self._training, self._scores(self._training, self._changes(number), "Observing"), strict=True)
        return sorted((each for each in results if each[1].score < 1), key=lambda each: each[1].score)

    def _scores(self, cases: Sequence[Case], changes: Mapping[str, Value], task: str) -> list[TrialResult]:
        """If cases can't be run with the baseline either, that is an outage. Otherwise they are the candidate's failures."""
        settings = {**self.settings, "harness": {**self.settings["harness"], **changes}}
        results = self.runner.run(cases, settings, task)
        if failed := [case for case, each in zip(cases, results, strict=True) if each.error in OF_THE_MACHINE]:
            require_sound([self.runner.probe(failed[0], self.settings)] if changes else results)
            return self.runner.run(cases, settings, task, is_final=True)
        return results

    def _note(self, **changes: Any) -> HarnessSearch:
        self.search = self.search.but(
            usage=self.runner.purse.usage, seconds=round(self.runner.purse.seconds, 1), **changes
        )
        self.runner.records.save(self.search)
        return self.search


def _mean(results: Sequence[TrialResult]) -> float:
    return fmean(each.score for each in results)


def _tokens(results: Sequence[TrialResult]) -> int:
    return sum(each.usage.tokens for each in results)
