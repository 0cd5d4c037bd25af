"""The Tasks view: the latest run's steps, with each child agent's steps below it."""

from collections.abc import Sequence

from strut.journal import StepState
from strut.presentation.plan_outline import COLOURS, MARKS, OutlineNode, duration, started_steps
from strut.tui.text_lines import Line, line
from strut.tui.turn import Turn


def tasks(turns: Sequence[Turn], width: int) -> list[Line]:
    turn = next((turn for turn in reversed(turns) if turn.state), None)
    if not (turn and (state := turn.state) and state.steps):
        return [line(("A run's steps and child agents are listed here.", "dim"))]
    return [_step(node, state.steps[node.id]) for node in started_steps(state, turn.now)]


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
