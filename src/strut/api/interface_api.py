"""What Strut's own faces need beyond the public API."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from strut.api.models import ModelInfo
from strut.api.strut import Strut
from strut.base.errors import InputError, Refused
from strut.journal import RunState
from strut.journal.state import reduce
from strut.models.llm.model_pool import NONE
from strut.sandbox import Sandbox
from strut.service.run_history import RunSummary
from strut.tool_gateway.policy import simplify_profile


@dataclass(frozen=True)
class WorkspaceStatus:
    model: ModelInfo
    others: list[ModelInfo]
    """The other models that are at hand."""
    profile: str
    sandbox: str | None
    interrupted: RunSummary | None


class InterfaceApi(Strut):
    def standing(self) -> WorkspaceStatus:
        """Nothing is stored or downloaded."""
        profile = simplify_profile(self._settings.profile)
        models, sandbox = self.models.list(), None
        with suppress(Refused):
            sandbox, _ = self._portal.call(Sandbox(self.workspace, self._settings).backend())
        unfinished = self._runs_for(False).latest_unfinished()
        return WorkspaceStatus(
            model=next((each for each in models if each.role == "main"), ModelInfo(NONE, "local", True)),
            others=[each for each in models if each.role != "main"],
            profile=profile,
            sandbox=sandbox,
            interrupted=next(
                (each for each in self.runs() if each.run == unfinished and each.status == "interrupted"), None
            ),
        )

    def rendered(self, name: str, output: Mapping[str, Any]) -> str:
        tool = self._runs.tools[name]
        return tool.render(tool.output.model_validate(output))

    def state(self, run: str, at: int | None = None) -> RunState:
        return self._runs_for(False).journal.state(run, None if at is None else max(at, 1))

    def timeline(self, run: str | None) -> list[RunState]:
        """The state of that run, or of the latest, after each of its events."""
        journal = self._runs_for(False).journal
        if not (run := run or next((each.run for each in journal.runs()), None)):
            raise InputError("This workspace has no run to replay.")
        first = journal.state(run, 1)
        return list(accumulate(journal.events(run)[1:], lambda state, each: reduce(state, *each), initial=first))
