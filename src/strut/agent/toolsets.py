"""Groups of tools that are shown only when a task seems to need them, or the model asks."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from strut.base.harness import Entry, Harness
from strut.journal import CallContext
from strut.models.decisions import DecisionGateway, pick_domains
from strut.tool_gateway import Tool


@dataclass(frozen=True)
class Cue:
    """Words that open a domain with no decision, since a task's own names can drown them. The model gets the hint."""

    pattern: str
    hint: Entry[str]

    def is_in(self, task: str) -> bool:
        return bool(re.search(self.pattern, task, re.IGNORECASE))


@dataclass(frozen=True)
class Toolset:
    tools: Sequence[str]
    needed_for: Entry[str] | str
    """A description, and then an example of such a task on each line."""
    floor: Entry[float] | None = None
    """The odds from which it is shown, if any task can be done without it."""
    load: Callable[[], Awaitable[Sequence[Tool[Any, Any]]]] | None = None
    """Its tools, if a server must be started to know them. Their names start with the domain's."""
    cue: Cue | None = None

    def need(self, harness: Harness) -> str:
        return self.needed_for if isinstance(self.needed_for, str) else harness[self.needed_for]


async def domains_for(
    task: str, domains: Mapping[str, Toolset], decisions: DecisionGateway, context: CallContext
) -> list[str]:
    """With no decision, all that cost nothing to open."""
    needs = {name: domain.need(context.harness) for name, domain in domains.items()}
    floors = {name: context.harness[domain.floor] for name, domain in domains.items() if domain.floor}
    picked = await pick_domains(decisions, task, needs, context, floors)
    return [name for name in domains if not domains[name].load] if picked is None else picked
