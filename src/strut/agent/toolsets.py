"""Groups of tools that are shown only when a task seems to need them, or the model asks."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from strut.base.config.harness import Entry, Harness
from strut.journal import CallContext
from strut.models.decisions import DecisionGateway, pick_domains
from strut.tool_gateway import Tool


@dataclass(frozen=True)
class Cue:
    """Words in a task that always open a toolset, since the names in a task can mislead the selection."""

    pattern: str
    hint: Entry[str]
    """Added to the first message."""

    def is_in(self, task: str) -> bool:
        return bool(re.search(self.pattern, task, re.IGNORECASE))


@dataclass(frozen=True)
class Toolset:
    tools: Sequence[str]
    needed_for: Entry[str] | str
    """A description, and then an example of such a task on each line."""
    floor: Entry[float] | None = None
    """The lowest probability at which it is shown, for a toolset that no task strictly needs."""
    load: Callable[[], Awaitable[Sequence[Tool[Any, Any]]]] | None = None
    """Gets its tools, if a server must be started to know them. Their names start with the toolset's."""
    cue: Cue | None = None

    def describe(self, harness: Harness) -> str:
        return self.needed_for if isinstance(self.needed_for, str) else harness[self.needed_for]


async def select_toolsets(
    task: str, toolsets: Mapping[str, Toolset], decisions: DecisionGateway, context: CallContext
) -> list[str]:
    """The toolsets that the task seems to need. If that can't be decided, all that need no loading."""
    needs = {name: toolset.describe(context.harness) for name, toolset in toolsets.items()}
    floors = {name: context.harness[toolset.floor] for name, toolset in toolsets.items() if toolset.floor}
    picked = await pick_domains(decisions, task, needs, context, floors)
    return [name for name in toolsets if not toolsets[name].load] if picked is None else picked
