"""A conversation in which the user types questions and tasks alike: which one a text is, and what it continues."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from strut.agent import outcome_of
from strut.base.budget import Usage
from strut.base.errors import InputError, NotApproved
from strut.base.progress import Approval, Notice
from strut.base.safe_text import counted, escape_markdown, only_if
from strut.journal import RunState
from strut.questions.question_or_task import Kind, guess_kind
from strut.service.requests.base import Request
from strut.service.requests.index import Index, ListCorpora
from strut.service.requests.question_or_task import DecideIfTask
from strut.service.requests.runs import Ask, Do
from strut.service.requests.workspace import WorkspaceStatus
from strut.service.service import Service
from strut.workspace.mentions import mentions_in

T = TypeVar("T")

GO_AHEAD = "Carry out the plan."
TAKEN_AS_TASK = "Taken as a task. Start with /ask to only ask."
TAKEN_AS_QUESTION = "Taken as a question. Start with /do for a task."
MOST_SKIPPED_NAMED = 5

_ABOUT_THE_WORK = re.compile(
    r"\b(?:you|your|it|that|this|they|those|these|the (?:change|diff|fix|edit|commit|test|plan)s?)\b", re.IGNORECASE
)


class Chat(ABC):
    """An interface supplies `run`, `approve` and `notify`, and gives `go_on_from` each run that has ended."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.status: WorkspaceStatus | None = None
        self.verify = ""
        self.is_proposing = False
        """A plan was proposed and not approved, so the next input revises it."""
        self.follows: dict[str, str] = {}
        """The runs that the next `ask` and the next `do` continue from."""
        self.usage_outside_runs = Usage()
        self._has_asked_since_the_task = False

    @abstractmethod
    async def run(self, request: Request[T]) -> T:
        """Run a request, and show its events."""

    @abstractmethod
    async def approve(self, approval: Approval) -> bool: ...

    @abstractmethod
    def notify(self, notice: Notice) -> None: ...

    def expected_kind(self, text: str) -> Kind | Literal["question for the agent"]:
        """It is unclear only if there is a model that can decide. None is downloaded for that."""
        kind, model = guess_kind(text), self.status.model if self.status else None
        has_just_done_a_task = "do" in self.follows and not self._has_asked_since_the_task
        if has_just_done_a_task and kind == "unclear" and not text.endswith("?"):
            return "task"
        if has_just_done_a_task and kind != "task" and (kind == "unclear" or _ABOUT_THE_WORK.search(text)):
            return "question for the agent"
        can_decide = model is not None and model.ready and model.spec != "none"
        return "question" if kind == "unclear" and not can_decide else kind

    async def ask_or_do(self, text: str) -> None:
        """Run what was entered with no slash command."""
        if self.is_proposing:
            return await self.propose(text)
        kind = self.expected_kind(text)
        if kind == "question for the agent":
            return await self.ask_the_agent(text)
        is_task = await self._decide_if_task(text) if kind == "unclear" else kind == "task"
        return await (self.do if is_task else self.ask)(text)

    async def ask(self, question: str) -> None:
        workspace = self.service.workspace
        mentions = mentions_in(question, workspace)
        paths = [Path(mention.path) for mention in mentions]
        for name in (mention.written[1:] for mention in mentions):
            for written in (f'"{name}"', name.replace(" ", "\\ ")):
                question = question.replace(f"@{written}", name)
        if question and not paths and not await self.run(ListCorpora()):
            if not await self.approve(Approval("Nothing is indexed yet. Index this folder?", str(workspace))):
                raise NotApproved("Nothing is indexed. Name a folder with `/index FOLDER`.")
            paths = [workspace]
        await self.run(Ask(question, paths, follow=self.follows.get("ask", False)))

    async def ask_the_agent(self, question: str) -> None:
        await self.run(replace(self._task(question), verify=None, is_question=True))

    async def do(self, task: str) -> None:
        if not (task := task or (GO_AHEAD if self.is_proposing else "")):
            raise InputError("Describe the task: /do TASK.")
        self.is_proposing = False
        await self.run(self._task(task))

    async def propose(self, task: str) -> None:
        if not task:
            raise InputError("Describe the task: /propose TASK.")
        self.is_proposing = True
        await self.run(replace(self._task(task), propose=True))

    def set_check(self, command: str) -> str:
        """Returns the reply, as Markdown."""
        self.verify = command
        return escape_markdown(
            f"A task now counts as done only if this passes: {command}"
            if command
            else "Tasks no longer have to pass a check."
        )

    async def index(self, names: Sequence[str]) -> str:
        """With no names, refresh the index, or else index the workspace. Returns the reply, as Markdown."""
        workspace, lines = self.service.workspace, []
        paths = [workspace / path.expanduser() for path in map(Path, names)]
        for result in await self.run(Index(paths or ([] if await self.run(ListCorpora()) else [workspace]))):
            counts = [f"{getattr(result, kind):,} {kind}" for kind in ("added", "updated", "removed", "unchanged")]
            lines.append(f"{result.corpus}: {', '.join(counts)}; {counted(result.chunks, 'chunk')}.")
            lines += [f"Skipped {skipped.path}: {skipped.reason}" for skipped in result.skipped[:MOST_SKIPPED_NAMED]]
            more = len(result.skipped) - MOST_SKIPPED_NAMED
            lines += only_if(more > 0, f"And {more:,} more were skipped.")
        return "  \n".join(map(escape_markdown, lines))

    def go_on_from(self, state: RunState) -> None:
        if state.start.command == "do":
            self.follows["do"], self._has_asked_since_the_task = state.run, False
            has_stopped_early = self.is_proposing and state.status != "completed" and not state.changes
            self.is_proposing = has_stopped_early or outcome_of(state).is_proposal
        elif state.start.command != "undo":
            self.follows |= {"ask": state.run} if state.status == "completed" else {}
            self._has_asked_since_the_task = True
        elif "turn" not in state.start.request:
            # Otherwise the agent would believe that its edits are still there.
            self.follows.pop("do", None)

    def clear(self) -> None:
        self.follows, self.is_proposing, self._has_asked_since_the_task = {}, False, False

    def _task(self, text: str) -> Do:
        return Do(text, verify=self.verify, follow=self.follows.get("do", False))

    async def _decide_if_task(self, text: str) -> bool:
        is_task, usage = await self.run(DecideIfTask(text))
        self.usage_outside_runs += usage
        self.notify(Notice(TAKEN_AS_TASK if is_task else TAKEN_AS_QUESTION))
        return is_task


def split_arguments(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"The arguments can't be parsed: {error}.") from None


def with_slash_commands(error: str, commands: Iterable[str]) -> str:
    """Errors give advice for the command line. A chat has these slash commands, and a dialog in place of --yes."""
    error = re.sub(rf"`strut ({'|'.join(commands)})\b([^`]*?)( --yes)?`", r"`/\1\2`", error)
    return error.replace("resume with --yes", "resume and approve it").replace(" Pass --yes to approve it.", "")
