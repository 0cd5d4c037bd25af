"""Have the model split a task into steps for agents. It gives each step's task and order; code builds the plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from strut.agent.delegation.delegate_tool import Delegate
from strut.agent.delegation.registry import AgentCard
from strut.base.config.harness import Entry
from strut.base.errors import ModelError
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.json_schemas import list_schema, object_schema, one_of
from strut.plans.plan import Step
from strut.plans.references import escaped

INSTRUCTIONS = Entry(
    "task_planner.instructions",
    """Split a software task into as few steps as will do it. Each goes to an agent that can read the files for itself, so \
reading is no step of its own. Reply in JSON with steps. Each has a task, an agent, and as after the numbers of the earlier \
steps that it must wait for, counted from 1. Steps that don't wait for each other run at the same time. The agents:
{agents}
Task: Add a timeout option to the client, and mention it in the guide.
{{"steps": [{{"task": "Add a timeout option to the client in client.py.", "agent": "coder", "after": []}}, \
{{"task": "Describe the client's new timeout option in guide.md.", "agent": "coder", "after": [1]}}]}}""",
)
WHOLE_TASK = Entry("task_planner.whole_task", "Yours is one step of this task: $task")
MAX_STEPS = 8


async def write_steps(
    text: str, first: int, agents: Mapping[str, AgentCard], model: ModelGateway, context: CallContext
) -> list[Step]:
    """The steps are numbered from `first`. Each is told what the steps that it waits for have answered."""
    step = object_schema(
        task={"type": "string"}, agent=one_of(list(agents)), after=list_schema({"type": "integer"}, MAX_STEPS)
    )
    listing = "\n".join(f"{card.name}: {card.summary}" for card in agents.values())
    reply = await model.structured(
        context.harness[INSTRUCTIONS].format(agents=listing),
        text,
        object_schema(steps=list_schema(step, MAX_STEPS)),
        replace(context, reuse_replies=False),
        max_tokens=800,
    )
    drafts: Sequence[Mapping[str, Any]] = reply["steps"] if reply else []
    if not drafts or not all(draft["task"].strip() for draft in drafts):
        raise ModelError("The model wrote no usable plan. Reword the task, or pass --strategy react.")

    def to_step(number: int, draft: Mapping[str, Any]) -> Step:
        earlier = [int(before) for before in sorted(set(draft["after"])) if 0 < before < number]
        notes = [context.harness[WHOLE_TASK], *(f"$step{first + before - 1}.answer" for before in earlier)]
        args = {"task": escaped(draft["task"]), "agent": draft["agent"], "notes": notes}
        return Step(id=f"step{first + number - 1}", tool=Delegate.name, args=args)

    return [to_step(number, draft) for number, draft in enumerate(drafts, 1)]
