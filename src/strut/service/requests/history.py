"""Requests that read past runs. They call no model and no tool."""

from __future__ import annotations

from dataclasses import KW_ONLY
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from strut.base.errors import InputError
from strut.base.progress import Report
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest

if TYPE_CHECKING:
    from strut.journal import RunState
    from strut.service.run_history import ConversationSummary, Replay, RunSummary


class ListRuns(BlockingRequest["list[RunSummary]"]):
    """The latest first."""

    _: KW_ONLY
    limit: int | None = None

    def work(self, container: Container, report: Report) -> list[RunSummary]:
        return container.for_reading().run_history.runs(self.limit)


class ListConversations(BlockingRequest["list[ConversationSummary]"]):
    """The agent's conversations, the latest first."""

    def work(self, container: Container, report: Report) -> list[ConversationSummary]:
        return container.for_reading().run_history.conversation_summaries()


class ReplayRun(BlockingRequest["Replay"]):
    """A run's state after its event number `at`, or after its last."""

    run: str
    _: KW_ONLY
    at: int | None = None

    def work(self, container: Container, report: Report) -> Replay:
        return container.for_reading().run_history.replay(self.run, self.at)


class Timeline(BlockingRequest["list[RunState]"]):
    """The state of a run, by default the latest, after each of its events."""

    run: str | None = None

    def work(self, container: Container, report: Report) -> list[RunState]:
        from strut.journal.state import reduce

        journal = container.for_reading().journal
        if not (run := self.run or next((latest.run for latest in journal.runs(limit=1)), None)):
            raise InputError("This workspace has no run to replay.")
        first = journal.state(run, 1)
        return list(accumulate(journal.events(run)[1:], lambda state, event: reduce(state, *event), initial=first))


class ScratchRows(BlockingRequest[list[dict[str, Any]]]):
    """The rows that a follow-up to this run, or to the latest answer, would mean by "those"."""

    run: str | None = None

    def work(self, container: Container, report: Report) -> list[dict[str, Any]]:
        from strut.answering.step_outputs import StepOutputs

        container.indexed()
        rows, _ = StepOutputs(container.run_history.answered(self.run)).scratch()
        return [row.model_dump(mode="json") for row in rows]
