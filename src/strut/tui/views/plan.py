"""The Plan view: the latest run's plans, each drawn as a graph of steps and their dependencies."""

from collections import Counter
from collections.abc import Iterator, Sequence

from strut.base.safe_text import only_if
from strut.presentation.plan_outline import COLOURS, MARKS, OutlineNode, duration, outline
from strut.tui.text_lines import BLANK, Line, line, wrapped
from strut.tui.turn import Turn

_JOINTS = {
    ("left", True): "├",
    ("left", False): "╰",
    ("within", True): "┼",
    ("within", False): "┴",
    ("right", True): "┤",
    ("right", False): "╯",
}


def plan(turns: Sequence[Turn], width: int) -> list[Line]:
    turn = next((turn for turn in reversed(turns) if turn.state), None)
    if not (turn and (state := turn.state) and state.plans):
        why = (
            "This run has no plan. Tasks (F3) has its steps." if turn else "A question's plan is drawn here as it runs."
        )
        return [line((why, "dim"))]
    lines: list[Line] = []
    for path, adopted in sorted(state.plans.items()):
        where = f", in {path}" if path else ""
        lines.append(line((adopted.plan["name"], "bold"), (f"  from the {adopted.source}{where}", "dim")))
        unapplied = [f"Not applied: {condition}" for condition in adopted.unapplied]
        for note in [*only_if(adopted.reading, f"Read as: {adopted.reading}"), *unapplied]:
            lines += wrapped(note, "dim", width)
        lines += [BLANK, *_graph(outline(state, turn.now, path)), BLANK]
    return lines


def _graph(nodes: Sequence[OutlineNode]) -> Iterator[Line]:
    rows = list(lanes(nodes))
    widest = max(len(before + after) for _, before, after in rows)
    names, tools = (max(len(getattr(node, part)) for node in nodes) for part in ("id", "tool"))
    for number, (node, (above, before, after)) in enumerate(zip(nodes, rows, strict=True)):
        if number:
            yield line((above, "dim"))
        yield line(
            (before, "dim"),
            (MARKS[node.status], COLOURS[node.status]),
            (after.ljust(widest - len(before)), "dim"),
            (f" {node.id:{names}}  ", "bold"),
            f"{node.tool:{tools}}  ",
            (f"{node.status:11} {duration(node.seconds):>6}  ", COLOURS[node.status]),
            (f"bundle {node.bundle}  " if node.bundle else "", "magenta"),
            (node.about, "dim"),
        )


def lanes(nodes: Sequence[OutlineNode]) -> Iterator[tuple[str, str, str]]:
    """For each node: the lanes above it, and what is to the left and to the right of its mark.

    A step holds a lane until the last step that needs it.
    """
    users = Counter(name for node in nodes for name in node.needs)
    held: dict[int, str] = {}
    for node in nodes:
        above = "".join("│ " if lane in held else "  " for lane in range(max(held, default=-1) + 1))
        users.subtract(node.needs)
        joined = {lane for lane, name in held.items() if name in node.needs}
        held = {lane: name for lane, name in held.items() if users[name]}
        node_lane = min(joined - held.keys() or set(range(len(held) + 1)) - held.keys())
        first, last, cells = min({node_lane, *joined}), max({node_lane, *joined}), ""
        for lane in range(max({last, *held}) + 1):
            side = "left" if lane == first else "right" if lane == last else "within"
            plain = "│" if lane in held else "─" if first < lane < last else " "
            cells += (_JOINTS[side, lane in held] if lane in joined else plain) + ("─" if first <= lane < last else " ")
        yield above, cells[: node_lane * 2], cells[node_lane * 2 + 1 :]
        held |= {node_lane: node.id} if users[node.id] else {}
