"""Lay a plan out as an SVG graph, left to right: each step is one column after the last step that it needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from strut.presentation.plan_outline import OutlineNode

WIDTH, HEIGHT, COLUMN_GAP, ROW_GAP = 148, 50, 36, 18


@dataclass(frozen=True)
class Box:
    node: OutlineNode
    x: int
    y: int


@dataclass(frozen=True)
class Graph:
    boxes: list[Box]
    edges: list[str]
    """As SVG paths."""
    width: int
    height: int


def graph_of(nodes: Sequence[OutlineNode]) -> Graph:
    columns: dict[str, int] = {}
    boxes: dict[str, Box] = {}
    filled = Counter[int]()
    for node in nodes:
        column = columns[node.id] = max((columns[name] + 1 for name in node.needs), default=0)
        boxes[node.id] = Box(node, column * (WIDTH + COLUMN_GAP) + 1, filled[column] * (HEIGHT + ROW_GAP) + ROW_GAP)
        filled[column] += 1
    edges = [_edge(boxes[name], boxes[node.id]) for node in nodes for name in node.needs]
    width, height = len(filled) * (WIDTH + COLUMN_GAP) - COLUMN_GAP + 2, max(filled.values()) * (HEIGHT + ROW_GAP) + 2
    return Graph(list(boxes.values()), edges, width, height)


def _edge(source: Box, target: Box) -> str:
    """An edge that skips a column runs above that column's boxes."""
    left, right, start, end = source.x + WIDTH, target.x, source.y + HEIGHT // 2, target.y + HEIGHT // 2
    if right - left == COLUMN_GAP:
        return f"M{left} {start} {_curve(left, start, end)}"
    lane = source.y - ROW_GAP // 2
    return f"M{left} {start} {_curve(left, start, lane)} H{right - COLUMN_GAP} {_curve(right - COLUMN_GAP, lane, end)}"


def _curve(x: int, start: int, end: int) -> str:
    return f"C{x + COLUMN_GAP // 2} {start} {x + COLUMN_GAP // 2} {end} {x + COLUMN_GAP} {end}"
