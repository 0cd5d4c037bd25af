"""delegate: hand a task to a child agent.

A child has a conversation of its own. It shares its parent's run, and so its budget, its scratch and its cancellation.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from typing import Any

from pydantic import Field

from strut.agent import Agent, AgentRuntime, Task
from strut.agent.delegation.registry import DEFAULT, AgentCard, AgentRegistry
from strut.agent.task import LONGEST_TASK
from strut.agent.toolsets import Toolset
from strut.base.config.harness import Entry, Harness
from strut.base.data_model import Data
from strut.base.errors import InputError, Refused
from strut.base.progress import Activity
from strut.base.safe_text import listed, one_line, only_if
from strut.journal import CallContext, step
from strut.models.decisions import pick_one
from strut.operators.base import READ_ONLY
from strut.plans.yaml_files import CommaList
from strut.tool_gateway import Tool
from strut.tool_gateway.policy import narrow_profile

MAX_DEPTH = 2
WHICH_AGENT = Entry("delegate.which", "Which agent suits this task?")
MIN_CONFIDENCE = Entry("delegate.other_than_coder_from", 0.7, within=(0.3, 0.95))
TEAM = Toolset(
    ("delegate", "scratch"),
    Entry(
        "domains.team",
        "handing work to other agents\ndelegate this to a sub-agent\nhave a reviewer agent look over the work\n"
        "split the work between several agents",
    ),
    floor=Entry("domains.team_floor", 0.95, within=(0.3, 0.99)),
)


class DelegateInput(Data):
    task: str = Field(pattern=r"\S", max_length=LONGEST_TASK // 2)
    agent: str = ""
    capabilities: CommaList = Field([], description="What the agent must be able to do, if none is named.")
    notes: list[str] = Field([], description="Background, such as what earlier steps found.")
    verify: str = ""


class DelegateOutput(Data):
    agent: str
    answer: str
    changes: list[str]


class Delegate(Tool[DelegateInput, DelegateOutput]):
    """It has no effects of its own: the child's calls go through the gateway one by one."""

    name = "delegate"
    description = Entry("delegate.description", "Hand a task to another agent, which sees none of this conversation.")
    contract = READ_ONLY
    offered = ("task", "agent")

    def __init__(self, registry: AgentRegistry, runtime: Callable[[], AgentRuntime]) -> None:
        self._registry = registry
        self._runtime = runtime
        self._slots: asyncio.Semaphore | None = None

    def describe(self, harness: Harness) -> str:
        agents = "; ".join(f"{card.name} {card.summary}" for card in self._registry.all(harness).values())
        return f"{harness[self.description]} The agents: {agents}."

    async def run(self, arguments: DelegateInput, context: CallContext) -> DelegateOutput:
        if context.depth >= MAX_DEPTH:
            raise Refused(f"Agents may be nested only {MAX_DEPTH} deep. Do this yourself.")
        card = await self._pick(arguments, context)
        notes = "\n".join(arguments.notes)[: LONGEST_TASK // 3]
        async with await self._slot(context):
            context.report(Activity(f"{context.path}, {card.name}: {one_line(arguments.task)[:200]}"))
            task = Task(text=arguments.task, background=notes, verify=arguments.verify, role=card.instructions)
            answer = await Agent(self._runtime(), task, _child_context(context, card)).run()
        return DelegateOutput(agent=card.name, answer=answer, changes=context.run.state.changed_files(context.path))

    def render(self, output: DelegateOutput) -> str:
        return "\n".join([output.answer, *only_if(output.changes, f"[It changed {listed(output.changes)}.]")])

    async def _slot(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        """More agents than the model serves at once would evict each other's cached prompts. A child uses its parent's slot."""
        concurrency = (await self._runtime().model.profile(context)).concurrency
        self._slots = self._slots or asyncio.Semaphore(concurrency)
        return nullcontext() if context.depth else self._slots

    async def _pick(self, arguments: DelegateInput, context: CallContext) -> AgentCard:
        """Choose by name, or else by capabilities, or else by what the task seems to be."""
        cards = self._registry.all(context.harness)
        if arguments.agent or arguments.capabilities:
            return _narrowest_agent(cards, arguments.agent, set(map(str.casefold, arguments.capabilities)))

        async def choose(context: CallContext) -> dict[str, Any]:
            options = {name: card.description for name, card in cards.items()}
            question, confidence = context.harness[WHICH_AGENT], context.harness[MIN_CONFIDENCE]
            decisions = await self._runtime().decisions()
            agent = await pick_one(decisions, arguments.task, question, options, confidence, context)
            return {"agent": agent or DEFAULT}

        # As a step, so that a resumed child is the same agent, with the same bounds.
        return _narrowest_agent(cards, (await step(context.within("agent"), "pick_agent", choose))["agent"], set())


def _narrowest_agent(cards: Mapping[str, AgentCard], name: str, needed: set[str]) -> AgentCard:
    if name and name not in cards:
        raise InputError(f"There is no agent {name}. The agents are {listed(list(cards))}.")
    candidates = [cards[name]] if name else cards.values()
    able = [card for card in candidates if needed <= set(map(str.casefold, card.capabilities))]
    if not able:
        known = "; ".join(f"{card.name} has {listed(card.capabilities) or 'none'}" for card in cards.values())
        raise InputError(f"No such agent has the capabilities {listed(sorted(needed))}: {known}.")
    return min(able, key=lambda card: len(card.capabilities))


def _child_context(context: CallContext, card: AgentCard) -> CallContext:
    bounds = [frozenset(tools) for tools in (context.offered, card.tools) if tools is not None]
    offered = frozenset.intersection(*bounds) if bounds else None
    profile = narrow_profile(context.profile, card.profile)
    return replace(context, profile=profile, offered=offered, depth=context.depth + 1)
