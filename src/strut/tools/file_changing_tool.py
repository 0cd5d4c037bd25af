"""The base of tools that change files: a change can be undone, and its outcome is known after a crash."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager

from strut.base.errors import UnknownOutcome
from strut.base.progress import Approval
from strut.code.navigator import CodeNavigator
from strut.journal import CallContext
from strut.tool_gateway import EDITING
from strut.tool_gateway.tool import In, Out
from strut.tools.read_files import FileTool
from strut.workspace import Change, History
from strut.workspace.changes.versions import NOTHING, Delta, Version, read_in
from strut.workspace.scan import parents


class FileChangingTool(FileTool[In, Out]):
    contract = EDITING

    def __init__(self, code: CodeNavigator, history: History) -> None:
        super().__init__(code.workspace)
        self.code = code
        self._history = history

    def lock(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        return self._history.lock(context.report)

    def apply(self, changes: Sequence[Change], context: CallContext) -> None:
        """Apply all of the changes or none. The caller must hold the workspace's lock."""
        for change in changes:
            self.workspace.require_unchanged(change)
        intended = list(dict.fromkeys(delta for change in changes for delta in _intended(change, self._history)))
        with self._history.editing(context.run.state.run, context.idempotency_key, intended):
            for change in changes:
                self.workspace.apply(change)

    async def already_applied(self, context: CallContext) -> list[Change]:
        """The changes that this same call applied before a crash."""
        deltas = self._history.of_call(context.idempotency_key)
        applied = {delta.name: delta for delta in deltas if not delta.is_of_folder}.values()
        if file := next((delta.name for delta in applied if not delta.after.is_saved), None):
            problem = f"An edit of {file} was interrupted, and the file has changed since, so its outcome is unknown."
            if not await context.approved(Approval("Make the edit again?", problem)):
                raise UnknownOutcome(f"{problem} To make it again, resume with --yes.")
            return []
        return [
            Change(name, *(None if version == NOTHING else self._history.load(version) for version in versions))
            for name, *versions in applied
        ]


def _intended(change: Change, history: History) -> Iterator[Delta]:
    for folder in parents(change.name):
        if not (history.root / folder).exists():
            yield Delta(folder[:-1], NOTHING, Version(stat.S_IFDIR))
    after = NOTHING if change.after is None else history.save(Version.of(stat.S_IFREG, change.after), change.after)
    yield Delta(change.name, history.save(*read_in(history.root, change.name)), after)
