"""Send the events of one request to the editor, and bring its approvals back."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any

import acp
from acp import schema

from strut.acp import tool_calls
from strut.acp.updates import RunUpdates, Update, message, thought
from strut.base.progress import Activity, Approval, Draft, Finding, Notice, Progress
from strut.base.safe_text import escape_markdown, one_line
from strut.base.secrets import redact
from strut.journal import RunState
from strut.service.handle import ApprovalEvent, Handle

SECONDS_BETWEEN_PROGRESS = 1
IN_PERSON = "This needs your approval in a terminal, since an editor may approve on its own."

_OPTIONS = [
    schema.PermissionOption(option_id="allow", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="reject", name="Reject", kind="reject_once"),
]


class Relay:
    """For one session."""

    def __init__(self, editor: acp.Client, session: str, root: Path) -> None:
        self._editor = editor
        self._session = session
        self._root = root
        self._run: RunUpdates | None = None
        self._noticed: set[str] = set()
        self._progress: dict[str, tuple[str | None, float]] = {}
        """By task: its tool call once it has one, and when it was last told."""

    async def send(self, *updates: Update) -> None:
        for update in updates:
            await self._editor.session_update(session_id=self._session, update=update)

    async def notice(self, notice: Notice, *, once: bool = True) -> None:
        if not (isinstance(notice, Activity) or (once and notice.text in self._noticed)):
            self._noticed.add(notice.text)
            await self.send(message(f"*{escape_markdown(redact(notice.text))}*"))

    async def follow(self, handle: Handle[Any]) -> RunState | None:
        """Until the request ends. Returns the last state of its run, if it had one."""
        self._run, asking = None, []
        try:
            async for event in handle.events():
                match event:
                    case ApprovalEvent():
                        # Other steps go on meanwhile, and so do their events.
                        asking.append(asyncio.create_task(self._answer(event)))
                    case RunState():
                        self._run = self._run or RunUpdates(self._root, event)
                        await self.send(*self._run.advance(event))
                    case Draft():
                        await self.send(*(self._run.draft(event) if self._run else ()))
                    case Finding(text, place):
                        await self.send(thought(escape_markdown(f"{text} ({place})")))
                    case Progress():
                        await self._advance(event)
                    case Notice():
                        await self.notice(event)
        finally:
            handle.cancel()
            for task in asking:
                task.cancel()
        await asyncio.gather(*asking, return_exceptions=True)
        for task_name in list(self._progress):
            await self._advance(Progress(task_name, 1, 1))
        run, self._run = self._run, None
        await self.send(*(run.closing() if run else ()))
        return run.state if run else None

    async def replay(self, states: list[RunState]) -> None:
        run = RunUpdates(self._root, states[0])
        for state in states:
            await self.send(*run.advance(state))
        await self.send(*run.closing())

    async def approve(self, approval: Approval) -> bool:
        """Anything but the choice to allow it is a no."""
        if approval.in_person:
            await self.notice(Notice(IN_PERSON), once=False)
            return False
        start = self._run.open_call(approval.step) if self._run else None
        is_a_call_of_its_own = start is None
        if start is None:
            start = schema.ToolCallStart(tool_call_id=token_hex(8), title=one_line(approval.question), status="pending")
            await self.send(start)
        call = tool_calls.to_approve(start.tool_call_id, approval, start.kind or "other", self._root)
        status: schema.ToolCallStatus = "failed"
        try:
            with suppress(acp.RequestError, ValueError):
                reply = await self._editor.request_permission(
                    session_id=self._session, tool_call=call, options=_OPTIONS
                )
                if isinstance(reply.outcome, schema.AllowedOutcome) and reply.outcome.option_id == "allow":
                    status = "completed" if is_a_call_of_its_own else "in_progress"
        finally:
            await self.send(schema.ToolCallProgress(tool_call_id=start.tool_call_id, title=start.title, status=status))
        return status != "failed"

    async def _answer(self, event: ApprovalEvent) -> None:
        try:
            event.answer(await self.approve(event.approval))
        finally:
            event.answer(False)

    async def _advance(self, progress: Progress) -> None:
        """A task that takes over a second, such as a download, is a tool call whose title counts."""
        now, name = time.monotonic(), one_line(progress.task)
        call_id, told = self._progress.setdefault(progress.task, (None, now))
        if progress.done >= progress.total:
            del self._progress[progress.task]
            if call_id:
                await self.send(schema.ToolCallProgress(tool_call_id=call_id, title=name, status="completed"))
        elif now - told >= SECONDS_BETWEEN_PROGRESS:
            title = f"{name}: {progress.done / progress.total:.0%}"
            self._progress[progress.task] = (new_id := call_id or token_hex(8), now)
            kind = schema.ToolCallProgress if call_id else schema.ToolCallStart
            await self.send(kind(tool_call_id=new_id, title=title, status="in_progress"))
