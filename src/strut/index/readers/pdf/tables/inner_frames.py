"""Find, among the rules of a table, the frames of the tables that are inside its cells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from strut.index.readers.pdf.geometry import Box, Word

NEAR = 2.0
LEAST_INSET = 0.6


class Frame(NamedTuple):
    box: Box
    is_inset: bool
    """It has sides of its own. Otherwise it fills its cell, and looks just like cells that were split."""


def inner_frames(outline: Box, rules: Sequence[Box], words: Sequence[Word], turns: int) -> list[Frame]:
    """The outermost ones. A frame has rules between its columns that the table around it has not."""
    level = [rule for rule in rules if rule.width > rule.height]
    upright = [rule for rule in rules if rule.width <= rule.height]
    boxes: list[Box] = []
    for rule in sorted((rule for rule in level if rule.width < outline.width - 3 * NEAR), key=lambda rule: -rule.width):
        is_new = not any(box.grown(NEAR).encloses(rule) for box in boxes)
        if is_new and (box := _box_around(rule, level, upright)) and any(_walls_in(box, upright)):
            boxes.append(box)
    boxes = [box for box in boxes if _has_own_walls(box, boxes, upright)]
    frames = (Frame(box, _is_inset(box, upright, words, turns)) for box in boxes)
    return [frame if frame.is_inset else frame._replace(box=_without_text(frame.box, upright)) for frame in frames]


def rules_in(box: Box, rules: Sequence[Box]) -> list[Box]:
    """Cut to the box. Its top and its bottom may be rules of the outer table too."""
    cut = (rule.within(box.grown(LEAST_INSET)) for rule in rules)
    return [rule for rule in cut if min(rule.width, rule.height) >= 0 and max(rule.width, rule.height) > 2 * NEAR]


def rules_outside(frames: Sequence[Frame], rules: Sequence[Box]) -> list[Box]:
    def is_inner(rule: Box, frame: Frame) -> bool:
        if rule.width > rule.height:
            return frame.box.grown(NEAR).encloses(rule)
        box = frame.box.grown(LEAST_INSET if frame.is_inset else -2 * NEAR)
        return box.left < rule.left < box.right and rule.top < box.bottom and rule.bottom > box.top

    return [rule for rule in rules if not any(is_inner(rule, frame) for frame in frames)]


def _box_around(rule: Box, level: Sequence[Box], upright: Sequence[Box]) -> Box | None:
    """Between the walls at the rule's ends, as far up and down as they go before a longer rule crosses them."""
    walls = [wall for wall in upright if wall.top - NEAR < rule.top < wall.bottom + NEAR]
    if not walls:
        return None
    left, right = (min(walls, key=lambda wall: abs(wall.left - end)) for end in (rule.left, rule.right))
    if max(abs(left.left - rule.left), abs(right.left - rule.right)) > NEAR:
        return None
    longer = [
        other.top
        for other in level
        if other.left < rule.left + NEAR and other.right > rule.right - NEAR and other.width > rule.width + 2 * NEAR
    ]
    top = max(left.top, right.top, *(y for y in longer if y < rule.top))
    bottom = min(left.bottom, right.bottom, *(y for y in longer if y > rule.top))
    return Box(left.left, top, right.left, bottom)


def _walls_in(box: Box, upright: Sequence[Box]) -> Iterator[Box]:
    inside = box.grown(-2 * NEAR)
    return (
        wall
        for wall in upright
        if inside.left < wall.left < inside.right and wall.top < inside.bottom and wall.bottom > inside.top
    )


def _without_text(box: Box, upright: Sequence[Box]) -> Box:
    """Less what the cell has above and below the columns."""
    walls = Box.enclosing(_walls_in(box, upright))
    return box._replace(top=max(box.top, walls.top), bottom=min(box.bottom, walls.bottom))


def _has_own_walls(box: Box, boxes: Sequence[Box], upright: Sequence[Box]) -> bool:
    """Tables in the cells of one column may be alike, so that a wall runs through them all."""
    for wall in _walls_in(box, upright):
        crossed = [other for other in boxes if other.left < wall.left < other.right]
        inside = sum(max(wall.within(other.grown(NEAR)).height, 0) for other in crossed)
        if wall.height - inside > 2 * NEAR:
            return False
    return True


def _is_inset(box: Box, upright: Sequence[Box], words: Sequence[Word], turns: int) -> bool:
    """Whether there is only blank space between each of its sides and the next wall."""
    xs = [wall.left for wall in upright if wall.top < box.centre[1] < wall.bottom]
    before, after = [x for x in xs if x < box.left - LEAST_INSET], [x for x in xs if x > box.right + LEAST_INSET]
    if not (before and after):
        return False
    margins = box._replace(left=max(before), right=box.left), box._replace(left=box.right, right=min(after))
    return not any(margin.holds(word.centre(turns)) for margin in margins for word in words)
