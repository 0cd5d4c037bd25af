"""The search loop: find failures, change one harness entry, run the cases, and keep the change if it helps.

The search sees half of the cases. Only its best candidate is then tested on the other half, once. Every decision is
stored as it is made, so a search that is killed and resumed gives the same result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from strut.base.config.harness import Value
from strut.base.errors import BudgetExhausted, StrutError
from strut.base.progress import Notice
from strut.base.safe_text import counted, one_line
from strut.evolution import statistics
from strut.evolution.eval.cases import Case
from strut.evolution.eval.run_one_case import ENVIRONMENT_ERRORS, TrialResult
from strut.evolution.eval.runner import CaseRunner, Settings
from strut.evolution.eval.setup import paired_gains, require_valid
from strut.evolution.records_db import HarnessCandidate, HarnessSearch
from strut.evolution.search.mutations import Failure, Mutation, Mutator, suspects
from strut.service.requests.harness import HarnessEntryInfo

MOST_TOKENS = 1.25
"""A candidate may use this many times the baseline's tokens."""
SCREENING = 6
"""A candidate that calls a model is first tried on this many failures. Most fix none, and are dropped."""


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
        self._training = [case for case in self.cases if not case.is_held_out]
        self._held_out = [case for case in self.cases if case.is_held_out]
        self._questions = {case.question for case in self._held_out}
        self.runner.on_spending = self._save
        self._save(training=len(self._training), held_out=len(self._held_out))
        alpha = statistics.alpha_for(
            self.runner.records.tests_on(self._questions, except_search=self.search.search) + 1
        )
        if len(self._questions) < (fewest := statistics.fewest_cases(alpha)) or not self._training:
            size = (
                f"{len(self._held_out)} of its {counted(len(self.cases), 'case')} are held out, and it needs {fewest}"
            )
            reason = f"This suite is too small to decide anything: {size}. Add cases."
            return self._save(status="completed", reason=reason)
        started = self.runner.budget.seconds
        self._baseline = self._scores(self._training, {}, "Scoring the baseline")
        self._seconds_a_pass = min(self.runner.budget.seconds - started, sum(run.seconds for run in self._baseline))
        self._save(training_score=_mean(self._baseline))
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
            for candidate in [made for made in self.search.candidates if made.verdict == "untried"]:
                self._require_reserve()
                self._select(candidate)

    def _propose(self, round_: int, components: Sequence[str]) -> bool:
        changes, failures = self._changes(parent := self._best), self._failures(self._best)
        if not (entries := suspects(self.entries, failures, components, has_model=self.settings["model"] != "none")):
            return False
        entry, candidates = entries[(round_ - 1) % len(entries)], list(self.search.candidates)
        value, earlier = (
            changes.get(entry.name, entry.value),
            [old for old in candidates if old.component == entry.name],
        )
        try:
            mutations = list(self.mutator.mutations(entry, value, failures, earlier))
        except StrutError as error:
            if error.code in {*ENVIRONMENT_ERRORS, "cancelled", "cluster"}:
                raise
            if error.code in {BudgetExhausted.code, "timeout"}:
                raise self.runner.budget.exhausted() from error
            mutations = [Mutation(value, one_line(str(error)), "")]
        for after, diagnosis, hypothesis in mutations:
            objection = "is unchanged" if after == value else self.objection(entry.name, after)
            candidate = HarnessCandidate(
                number=len(candidates) + 1,
                round=round_,
                parent=parent,
                component=entry.name,
                before=value,
                after=after,
                diagnosis=diagnosis,
                hypothesis=hypothesis,
            )
            candidates.append(candidate.but(verdict="invalid", detail=objection) if objection else candidate)
        self._save(candidates=candidates, rounds=round_)
        return True

    def _select(self, candidate: HarnessCandidate) -> None:
        changes = self._changes(candidate.parent) | {candidate.component: candidate.after}
        task = f"Round {candidate.round}: {candidate.component}"
        sample = self._failures(candidate.parent)[:SCREENING] if _tokens(self._baseline) else []
        cases, before = [case for case, _ in sample], [result for _, result in sample]
        if sample and _mean(self._scores(cases, changes, task)) <= _mean(before):
            candidate = candidate.but(verdict="no better", detail=f"fixed none of {counted(len(sample), 'failure')}")
        else:
            results = self._scores(self._training, changes, task)
            is_better = _mean(results) > _mean(self._scores(self._training, self._changes(self._best), task)) + 1e-9
            is_costly = _tokens(results) > MOST_TOKENS * _tokens(self._baseline)
            verdict = "no better" if not is_better else "too costly" if is_costly else "kept"
            crashed = sum(result.error is not None for result in results)
            detail = f"failed to run {counted(crashed, 'case')}" if crashed else ""
            candidate = candidate.but(score=_mean(results), tokens=_tokens(results), verdict=verdict, detail=detail)
        self._save(candidates=[candidate if old.number == candidate.number else old for old in self.search.candidates])
        if candidate.verdict == "kept":
            value = one_line(str(candidate.after))[:80]
            self.runner.report(Notice(f"{task} = {value} scores {candidate.score:.3f} in the search."))

    def _test(self, changes: Mapping[str, Value]) -> HarnessSearch:
        before = self._scores(self._held_out, {}, "Held-out cases: the baseline")
        if not changes:
            reason, score = "No candidate did better than the baseline.", _mean(before)
            if not self.search.candidates:
                reason = "No failing case uses a harness entry that can be changed."
            return self._save(status="completed", baseline=score, candidate=score, interval=(0, 0), reason=reason)
        alpha = statistics.alpha_for(self.runner.records.claim_test(self.search.search, self._questions))
        after = self._scores(self._held_out, changes, "Held-out cases: the candidate")
        gains = paired_gains(self._held_out, before, after)
        p, is_affordable = statistics.p_of_gain(gains, alpha), _tokens(after) <= MOST_TOKENS * _tokens(before)
        odds = f"p = {p:.2g}, where this test needs {alpha:.2g}"
        reason = (
            f"The gain is not statistically significant ({odds})."
            if p > alpha
            else f"The gain is statistically significant ({odds}){'' if is_affordable else ', but costs over 25% more tokens'}."
        )
        return self._save(
            status="completed",
            promoted=p <= alpha and is_affordable,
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
        """Require enough budget for one more candidate, plus two runs of the held-out cases."""
        passes, results = MOST_TOKENS * (1 + 2 * len(self._held_out) / len(self._training)), self._baseline
        needed = {
            "calls": sum(result.usage.model_calls for result in results),
            "tokens": _tokens(results),
            "usd": sum(result.usage.usd for result in results),
            "seconds": self._seconds_a_pass,
        }
        if any(left < passes * needed[name] for name, left in self.runner.budget.left().items()):
            raise self.runner.budget.exhausted()

    @property
    def _best(self) -> int:
        return max((one.number for one in self.search.candidates if one.verdict == "kept"), default=0)

    def _changes(self, number: int) -> dict[str, Value]:
        if not number:
            return {}
        candidate = self.search.candidates[number - 1]
        return self._changes(candidate.parent) | {candidate.component: candidate.after}

    def _failures(self, number: int) -> list[Failure]:
        """The training cases that a candidate fails, the worst first."""
        results = zip(self._training, self._scores(self._training, self._changes(number), "Observing"), strict=True)
        return sorted((pair for pair in results if pair[1].score < 1), key=lambda pair: pair[1].score)

    def _scores(self, cases: Sequence[Case], changes: Mapping[str, Value], task: str) -> list[TrialResult]:
        """Cases that can't be run count against the candidate, unless the baseline fails too: that is an outage."""
        settings = {**self.settings, "harness": {**self.settings["harness"], **changes}}
        results = self.runner.run(cases, settings, task)
        if failed := [case for case, result in zip(cases, results, strict=True) if result.error in ENVIRONMENT_ERRORS]:
            require_valid([self.runner.probe(failed[0], self.settings)] if changes else results)
            return self.runner.run(cases, settings, task, is_final=True)
        return results

    def _save(self, **changes: Any) -> HarnessSearch:
        budget = self.runner.budget
        self.search = self.search.but(usage=budget.usage, seconds=round(budget.seconds, 1), **changes)
        self.runner.records.save(self.search)
        return self.search


def _mean(results: Sequence[TrialResult]) -> float:
    return fmean(result.score for result in results)


def _tokens(results: Sequence[TrialResult]) -> int:
    return sum(result.usage.tokens for result in results)
