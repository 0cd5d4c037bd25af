"""The Tasks view: the agent's task list, and the latest run's steps, with each child agent's steps below it."""

from collections.abc import Sequence

from strut.agent.task_list import Item, task_list
from strut.journal import StepState
from strut.presentation.plan_outline import COLOURS, MARKS, OutlineNode, duration, started_steps
from strut.tui.text_lines import BLANK, Line, line
from strut.tui.turn import Turn

_BOXES = {"pending": ("[ ]", ""), "in_progress": ("[>]", "bold cyan"), "done": ("[x]", "dim")}


def tasks(turns: Sequence[Turn], width: int) -> list[Line]:
    turn = next((turn for turn in reversed(turns) if turn.state), None)
    if not (turn and (state := turn.state) and state.steps):
        return [line(("A run's steps and child agents are listed here.", "dim"))]
    steps = [_step(node, state.steps[node.id]) for node in started_steps(state, turn.now)]
    return [*checklist(items, ""), BLANK, *steps] if (items := task_list([state])) else steps


def checklist(items: Sequence[Item], indent: str) -> list[Line]:
    return [
        line((f"{indent}{mark} ", style), (item.text, style)) for item in items for mark, style in [_BOXES[item.status]]
    ]


def _step(node: OutlineNode, step: StepState) -> Line:
    output = step.output or {}
    agent = f" ({output['agent']})" if node.tool == "delegate" and output else ""
    return line(
        (f"{duration(node.seconds):>6} ", "dim"),
        (f"{'  ' * node.id.count('/')}{MARKS[node.status]} ", COLOURS[node.status]),
        (f"{node.tool}{agent}  ", "bold"),
        node.about[:200],
        (f"  {node.problem}", "red"),
    )
