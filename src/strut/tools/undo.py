"""undo: put back what a run changed."""

from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.safe_text import encodable
from strut.journal import CallContext
from strut.tool_gateway import EDITING, Tool
from strut.workspace import History
from strut.workspace.undo.revert import undo


class UndoInput(Data):
    runs: list[str]


class UndoOutput(Data):
    changes: list[str]
    kept: dict[str, str]


class Undo(Tool[UndoInput, UndoOutput]):
    name = "undo"
    description = Entry("undo.description", "Put back what a run changed.")
    contract = replace(EDITING, timeout=None)
    is_internal = True

    def __init__(self, history: History) -> None:
        self._history = history

    def lock(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        return self._history.lock(context.report)

    async def run(self, arguments: UndoInput, context: CallContext) -> UndoOutput:
        this_run = context.run.state.run
        kept = undo(self._history, arguments.runs, this_run, context.idempotency_key)
        restored = {delta.name for delta in self._history.of_run(this_run) if not delta.is_of_folder} - kept.keys()
        return UndoOutput(
            changes=sorted(map(encodable, restored)), kept={encodable(name): kept[name] for name in sorted(kept)}
        )
