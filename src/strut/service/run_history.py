"""List a workspace's runs, replay one, and find the run to undo."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.errors import InputError, NotApproved
from strut.base.progress import Approval, Approve
from strut.base.safe_text import encodable, listed
from strut.journal import Failure, Journal, RunState
from strut.journal.checkpoint import Checkpoint
from strut.journal.event_log import RunListing
from strut.presentation.undo_result import UNDO, undone_runs
from strut.service.conversations import Conversations
from strut.workspace import History
from strut.workspace.undo.revert import reasons_to_ask

MAX_FILES_NAMED = 20


class RunSummary(Data):
    run: str
    command: str
    status: str
    """Also `running`, or `interrupted` if its process is gone."""
    text: str
    started: str
    updated: str
    can_undo: bool
    undone_by: str | None


class ConversationSummary(Data):
    run: str
    """The latest run, from which the conversation continues."""
    status: str
    turns: int
    task: str
    """The first task."""
    tasks: list[str]
    """The task of each turn."""


class Replay(Data):
    """A run's state after one of its events."""

    run: str
    at: int
    events: int
    event: dict[str, Any]
    command: str
    request: dict[str, Any]
    status: str
    model: str
    profile: str
    plan: dict[str, Any] | None
    steps: dict[str, dict[str, Any]]
    conversations: dict[str, list[dict[str, Any]]]
    changes: list[str]
    unknown: list[str]
    usage: Usage
    error: Failure | None


class RunHistory:
    def __init__(self, journal: Journal, history: History) -> None:
        self._journal = journal
        self._history = history

    def runs(self, limit: int | None = None) -> list[RunSummary]:
        """The latest first."""
        Checkpoint(self._journal.folder).refresh(self._journal)
        undone, with_changes = self.undone(), set(self._history.runs())
        return [
            RunSummary(
                run=listing.run,
                command=listing.command,
                status=self._status(listing),
                text=_text(self._journal.request(listing)),
                started=_timestamp(listing.started),
                updated=_timestamp(listing.updated),
                can_undo=listing.run in with_changes and listing.run not in undone,
                undone_by=undone.get(listing.run),
            )
            for listing in self._journal.runs(limit=limit)
        ]

    def conversations(self) -> Conversations:
        return Conversations(self._journal, self.undone())

    def conversation_summaries(self) -> list[ConversationSummary]:
        conversations, summaries = self.conversations(), []
        for last in conversations.latest_turns():
            tasks = [conversations.requests[turn]["text"] for turn in conversations.turns_up_to(last.run)]
            summaries.append(
                ConversationSummary(
                    run=last.run, status=self._status(last), turns=len(tasks), task=tasks[0], tasks=tasks
                )
            )
        return summaries

    def answered(self, run: str | None) -> RunState:
        """That run, or the latest that gave an answer."""
        if run:
            return self._journal.state(run)
        for listing in self._journal.runs():
            is_answer = listing.status == "completed" and listing.command in {"ask", "plan"}
            if is_answer and not self._journal.request(listing).get("dry_run"):
                return self._journal.state(listing.run)
        raise InputError("This workspace has no earlier answer. Ask a question first.")

    def replay(self, run: str, at: int | None) -> Replay:
        """Events count from 1. The state before the first is as after it."""
        Checkpoint(self._journal.folder).refresh(self._journal)
        state, events = self._journal.state(run, None if at is None else max(at, 1)), self._journal.events(run)
        if at is not None and not 0 <= at <= len(events):
            raise InputError(f"Run {run} has events 1 to {len(events)}, so there is none at {at}.")
        steps = sorted(state.steps.items(), key=lambda item: item[1].started)
        return Replay(
            run=run,
            at=state.length,
            events=len(events),
            event=events[state.length - 1][0].model_dump(mode="json", exclude={"harness"}),
            command=state.start.command,
            request=state.start.request,
            status=state.status,
            model=state.model,
            profile=state.start.profile,
            plan=state.plan.plan if state.plan else None,
            steps={path: asdict(step) for path, step in steps},
            conversations={
                path: [added.message for added in state.messages(path)] for path in sorted(state.conversations)
            },
            changes=state.changed_files(),
            unknown=sorted(state.unknown.values()),
            usage=state.usage,
            error=state.failure,
        )

    def undone(self) -> dict[str, str]:
        """Maps each run that is undone now to the run that undid it."""
        undone: dict[str, str] = {}
        for undo in self._journal.runs(UNDO):
            if undo.status == "completed" and undo.run not in undone:
                undone = dict.fromkeys(undone_runs(self._journal.request(undo)), undo.run) | undone
        return undone

    def to_undo(self, run: str | None) -> str:
        """That run, or the latest whose changes are not undone. An undo is undone only by name."""
        undone = self.undone()
        commands = {listing.run: listing.command for listing in self._journal.runs() if listing.run not in undone}
        if run is None:
            run = next((name for name in self._history.runs() if commands.get(name, UNDO) != UNDO), None)
        if run is None:
            last_undo = next((name for name, command in commands.items() if command == UNDO), None)
            hint = f" To reverse the last undo, run `strut undo {last_undo}`." if last_undo else ""
            raise InputError(f"There is nothing to undo: no run has changes left in this workspace.{hint}")
        if run in undone:
            raise InputError(f"Run {run} is already undone. To reverse that, run `strut undo {undone[run]}`.")
        return self._journal.state(run, 1).run

    def _status(self, run: RunListing) -> str:
        return "interrupted" if run.status == "running" and not self._journal.is_locked(run.run) else run.status


def approve_undoing(history: History, request: Mapping[str, Any], approve: Approve) -> None:
    """Ask first if the files may not be the ones that the run changed."""
    run, (reasons, files) = request["run"], reasons_to_ask(history, undone_runs(request))
    if not reasons:
        return
    more = [f"{len(files) - MAX_FILES_NAMED:,} more"] if len(files) > MAX_FILES_NAMED else []
    effect = (
        f"Undo would change {listed([*files[:MAX_FILES_NAMED], *more])}."
        if files
        else "Undo would change no file here."
    )
    detail = encodable(" ".join([*reasons, effect]))
    if not approve(Approval(f"Undo run {run} here anyway?", detail)):
        raise NotApproved(f"Run {run} was not undone. {detail} Pass --yes to approve it.")


def _text(request: dict[str, Any]) -> str:
    command = request.get("bindings", {}).get("command")
    words = " ".join(map(str, command)) if isinstance(command, list) else command
    return str(request.get("text") or request.get("run") or words or (request.get("plan") or {}).get("name", ""))


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
