"""Make changes to files so that they can be undone, and so that a crash leaves no doubt about them."""

import stat
from collections.abc import Iterator, Sequence
from dataclasses import replace

from strut.base.errors import UnknownOutcome
from strut.base.progress import Approval
from strut.journal import CallContext
from strut.tool_gateway import Capability, Risk
from strut.tools.read_files import LOOKING
from strut.workspace import Change, History, Workspace
from strut.workspace.changes.versions import NOTHING, Delta, Version, read_in
from strut.workspace.scan import parents

CHANGING = replace(LOOKING, risk=Risk.LOW, capabilities=frozenset({Capability.WRITE}), side_effects=True)
"""An edit is idempotent: whether one that was cut short took place is settled by its hashes."""


def make(changes: Sequence[Change], workspace: Workspace, history: History, context: CallContext) -> None:
    """All of them, or none. The caller has the workspace's turn."""
    for change in changes:
        workspace.require_unchanged(change)
    intended = list(dict.fromkeys(delta for change in changes for delta in _intended(change, history)))
    with history.editing(context.run.state.run, context.idempotency_key, intended):
        for change in changes:
            workspace.apply(change)


async def made_before(history: History, context: CallContext) -> list[Change]:
    """What this same call changed before a crash."""
    made = {each.name: each for each in history.of_call(context.idempotency_key) if not each.is_of_folder}.values()
    if doubted := next((each.name for each in made if not each.after.is_saved), None):
        doubt = f"An edit of {doubted} was cut short, and the file has changed since, so its outcome is unknown."
        if not await context.approved(Approval("Make the edit again?", doubt)):
            raise UnknownOutcome(f"{doubt} To make it again, resume with --yes.")
        return []
    return [
        Change(name, *(None if each == NOTHING else history.load(each) for each in versions))
        for name, *versions in made
    ]


def _intended(change: Change, history: History) -> Iterator[Delta]:
    for folder in parents(change.name):
        if not (history.root / folder).exists():
            yield Delta(folder[:-1], NOTHING, Version(stat.S_IFDIR))
    after = NOTHING if change.after is None else history.save(Version.of(stat.S_IFREG, change.after), change.after)
    yield Delta(change.name, history.save(*read_in(history.root, change.name)), after)
