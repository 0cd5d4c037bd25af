"""todo: the list of steps that an agent keeps for a long task, and that the user sees."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.journal import CallContext, RunState
from strut.tool_gateway import LOOKING, Tool


class Item(Data):
    text: str = Field(pattern=r"\S", max_length=500)
    status: Literal["pending", "in_progress", "done"]


class TaskList(Data):
    items: list[Item] = Field(max_length=100)


class Todo(Tool[TaskList, TaskList]):
    name = "todo"
    description = Entry(
        "todo.description",
        "Set your task list, which the user sees. Use it for three steps or more, and keep it current.",
    )
    contract = LOOKING
    offered = ("items",)

    async def run(self, arguments: TaskList, context: CallContext) -> TaskList:
        return arguments

    def render(self, output: TaskList) -> str:
        return f"{sum(item.status == 'done' for item in output.items)} of {len(output.items)} done."


def task_list(states: Iterable[RunState], agent: str = "") -> list[Item]:
    """The list that an agent last set, in these runs of a conversation. The latest run comes first."""
    for state in states:
        calls = [call for event in state.messages(agent) for call in event.message.get("tool_calls", ())]
        for call in reversed(calls):
            if call["name"] == Todo.name and (output := state.output(f"{agent}/{call['id']}".lstrip("/"))):
                return TaskList.model_validate(output).items
    return []


def as_lines(items: Sequence[Item]) -> str:
    return "\n".join(f"- ({item.status}) {item.text}" for item in items)
