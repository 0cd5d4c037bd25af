"""One conversation in an editor: its mode, its slash commands, and the prompt that is running."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import acp
from acp import schema

from strut.acp.prompts import Block, Prompt, read_prompt
from strut.acp.relay import Relay
from strut.acp.updates import message, user_message
from strut.answering.layout import with_code
from strut.answering.request import LONGEST_QUESTION
from strut.base.errors import Cancelled, InputError, StrutError, as_strut_error
from strut.base.progress import Approval, Notice
from strut.base.safe_text import listed, one_line
from strut.base.secrets import redact
from strut.journal import RunState
from strut.presentation.undo_result import UNDO
from strut.questions.question_or_task import guess_kind
from strut.service.chat import Chat, split_arguments, with_slash_commands
from strut.service.handle import Handle
from strut.service.requests.base import Request
from strut.service.requests.history import ListRuns, Timeline
from strut.service.requests.runs import Do, Resume, Undo
from strut.service.requests.workspace import GetStatus
from strut.service.service import Service

T = TypeVar("T")

LONGEST_TITLE = 100


class Mode(NamedTuple):
    name: str
    description: str
    profile: str | None = None
    """It narrows the workspace's profile."""


MODES = {
    "work": Mode("Work", "Answers questions, and makes changes as your profile and rules allow."),
    "review": Mode("Ask first", "Asks before each edit and each command.", "production"),
    "plan": Mode("Plan first", "Proposes a plan for each task, and changes nothing until you approve it."),
    "read": Mode("Questions only", "Changes no file, and runs no command.", "readonly"),
}
COMMANDS = {
    "ask": ("question", "Answer from the project's documents and code, with citations."),
    "do": ("task", "Make a change."),
    "propose": ("task", "Explore, and propose a plan before changing anything."),
    "verify": ("command", "Set the check that tasks must pass."),
    "undo": ("", "Restore the files that the last task changed."),
    "resume": ("", "Continue what was interrupted."),
    "index": ("folders", "Index folders, or refresh the index."),
}
_COMMAND = re.compile(rf"/({'|'.join(COMMANDS)})(?:\s+(.*))?", re.DOTALL)
_STOP_REASONS: dict[str, schema.StopReason] = {
    "budget_exhausted": "max_turn_requests",
    **dict.fromkeys(
        "invalid_input refused timeout unverified broken_environment stuck unknown_outcome".split(), "end_turn"
    ),
}
"""These failures end a turn with a message. Any other is an error of the request."""


def protocol_error(error: Exception) -> acp.RequestError:
    known = as_strut_error(error)
    text = with_slash_commands(one_line(redact(str(known))), COMMANDS)
    return acp.RequestError(-32602 if isinstance(known, InputError) else -32603, text, {"code": known.code})


class Session(Chat):
    def __init__(self, name: str, service: Service, folder: Path, editor: acp.Client) -> None:
        super().__init__(service)
        self.name = name
        self.folder = folder
        self.mode = "work"
        self._relay = Relay(editor, name, service.workspace)
        self._runs: list[str] = []
        self._turn = asyncio.Lock()
        self._cancelled = asyncio.Event()
        """Each prompt is cancelled by the event that was here when it came."""
        self._stopping = self._cancelled
        self._prompt = Prompt()
        self._notices: list[Notice] = []

    def choices(self) -> dict[str, Any]:
        """Older editors read `modes`, and newer ones `config_options`."""
        modes = [schema.SessionMode(id=key, name=own.name, description=own.description) for key, own in MODES.items()]
        option = schema.SessionConfigOptionSelect(
            id="mode",
            name="Mode",
            category="mode",
            current_value=self.mode,
            options=[
                schema.SessionConfigSelectOption(value=mode.id, name=mode.name, description=mode.description)
                for mode in modes
            ],
        )
        return {
            "modes": schema.SessionModeState(current_mode_id=self.mode, available_modes=modes),
            "config_options": [option],
        }

    async def set_mode(self, mode: str) -> None:
        if mode not in MODES:
            raise InputError(f"There is no mode {mode}. Choose {listed(list(MODES), 'or')}.")
        self.mode = mode
        self.is_proposing &= mode != "read"
        await self._relay.send(
            schema.CurrentModeUpdate(current_mode_id=mode),
            schema.ConfigOptionUpdate(config_options=self.choices()["config_options"]),
        )

    async def offer_commands(self) -> None:
        commands = [
            schema.AvailableCommand(
                name=name,
                description=description,
                input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=hint)) if hint else None,
            )
            for name, (hint, description) in COMMANDS.items()
        ]
        await self._relay.send(schema.AvailableCommandsUpdate(available_commands=commands))

    async def restore(self, runs: Sequence[str], *, replay: bool) -> None:
        """Go on from these runs, and with `replay`, show them again."""
        for run in runs:
            states = await self.service.start(Timeline(run)).result()
            start, last = states[0].start, states[-1]
            self._note(last)
            if start.command == "do" and not start.request.get("is_question"):
                self.verify = start.request.get("verify", "")
            if replay:
                await self._relay.send(user_message(start.request.get("text") or f"/{start.command}"))
                await self._relay.replay(states)
                if last.status != "completed":
                    unfinished = "This has not finished. If its process has ended, `/resume` continues it."
                    await self._relay.send(
                        message(self._in_words(last.failure.message) if last.failure else unfinished)
                    )

    async def prompt(self, blocks: Sequence[Block]) -> schema.StopReason:
        """One that comes while another is running waits for it."""
        cancelled = self._cancelled
        async with self._turn:
            self._stopping = cancelled
            try:
                self._prompt = await asyncio.to_thread(read_prompt, blocks, self.service.workspace)
                for text in self._prompt.notices:
                    await self._relay.notice(Notice(text), once=False)
                if reply := await self._respond(self._prompt.text):
                    await self._relay.send(message(reply))
            except (StrutError, OSError) as cause:
                error = as_strut_error(cause)
                if cancelled.is_set():
                    return "cancelled"
                if error.code not in _STOP_REASONS:
                    raise protocol_error(error) from error
                await self._relay.send(message(self._in_words(str(error))))
                return _STOP_REASONS[error.code]
            return "cancelled" if cancelled.is_set() else "end_turn"

    def cancel(self) -> None:
        self._cancelled.set()
        self._cancelled = asyncio.Event()

    async def stop(self) -> None:
        self.cancel()
        async with self._turn:
            pass

    async def run(self, request: Request[T]) -> T:
        while self._notices:
            await self._relay.notice(self._notices.pop(0), once=False)
        if self._stopping.is_set():
            raise Cancelled("Interrupted.")
        handle = self.service.start(request, profile=MODES[self.mode].profile, thread=self.name)
        canceller = asyncio.create_task(self._cancel_when_asked(handle))
        try:
            state = await self._relay.follow(handle)
        finally:
            canceller.cancel()
        if state:
            if not self._runs and (text := state.start.request.get("text")):
                await self._relay.send(schema.SessionInfoUpdate(title=one_line(text)[:LONGEST_TITLE]))
            self._note(state)
        return await handle.result()

    async def approve(self, approval: Approval) -> bool:
        asking, stopping = (
            asyncio.create_task(self._relay.approve(approval)),
            asyncio.create_task(self._stopping.wait()),
        )
        try:
            await asyncio.wait([asking, stopping], return_when=asyncio.FIRST_COMPLETED)
        finally:
            asking.cancel()
            stopping.cancel()
        with suppress(asyncio.CancelledError):
            return await asking
        return False

    def notify(self, notice: Notice) -> None:
        self._notices.append(notice)

    async def ask(self, question: str) -> None:
        """The index holds only whole, saved files, so a question about attached or pasted text goes to the agent."""
        has_model = self.service.container.settings.model != "none"
        if self._prompt.attachments and not has_model:
            raise InputError("With no language model, only saved files can be asked about. Save it, and ask again.")
        if has_model and (self._prompt.attachments or self._prompt.has_selection or question[LONGEST_QUESTION:]):
            return await self.ask_the_agent(question)
        return await super().ask(question)

    async def do(self, task: str) -> None:
        if self.mode == "plan" and task and not self.is_proposing:
            return await self.propose(task)
        return await super().do(task)

    async def _respond(self, text: str) -> str:
        """Returns the reply of a command that has no run of its own to show."""
        command = _COMMAND.fullmatch(text)
        name, argument = (command[1], command[2] or "") if command else ("", text)
        if self.mode == "read" and name in {"do", "propose", "undo"}:
            raise InputError(f"The mode is {MODES['read'].name}. Choose another to change files.")
        if name == "verify":
            return self.set_check(argument)
        if name == "index":
            return await self.index(split_arguments(argument.replace(" @", " ").removeprefix("@")))
        if name in {"undo", "resume"}:
            return await self._undo_or_resume(name, argument)
        if name:
            await {"ask": self.ask, "do": self.do, "propose": self.propose}[name](argument)
        elif not text:
            raise InputError("Ask a question, or describe a change.")
        elif self.mode == "read":
            await self.ask(text)
        else:
            if guess_kind(text) == "unclear" and not (self.status and self.status.model.ready):
                self.status = await self.run(GetStatus())
            await self.ask_or_do(text)
        return ""

    async def _undo_or_resume(self, command: str, named: str) -> str:
        """By default a run of this conversation, since the editor may have others open."""
        runs = [run for run in await self.run(ListRuns()) if run.run in self._runs]
        if command == "undo":
            undoable = (run.run for run in runs if run.can_undo and run.command != UNDO)
            if not (run := named or next(undoable, "")):
                raise InputError("There is nothing to undo: this conversation has no changes left.")
            await self.run(Undo(run))
        else:
            unfinished = (run.run for run in runs if run.status != "completed" and not run.undone_by)
            if not (run := named or next(unfinished, "")):
                raise InputError("Nothing in this conversation was interrupted.")
            if any(own.run == run and own.status == "completed" for own in runs):
                raise InputError(f"Run {run} has already finished.")
            await self.run(Resume(run))
        return ""

    def _task(self, text: str) -> Do:
        return replace(super()._task(text), background="\n\n".join(self._prompt.attachments), folder=self.folder)

    def _note(self, state: RunState) -> None:
        self._runs.append(state.run)
        self.go_on_from(state)

    def _in_words(self, error: str) -> str:
        return with_code(with_slash_commands(redact(error), COMMANDS))

    async def _cancel_when_asked(self, handle: Handle[Any]) -> None:
        await self._stopping.wait()
        handle.cancel()
