"""What is on a page, and where. Lengths are in points, and y grows downward."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Point = tuple[float, float]


def turned(x: float, y: float, turns: int) -> Point:
    """The point, when the page is turned so that text at so many clockwise quarter turns is upright."""
    return ((x, y), (y, -x), (-x, -y), (-y, x))[turns % 4]


class Box(NamedTuple):
    """With little height or little width, it is a rule."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Sequence[Point]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def enclosing(cls, boxes: Iterable["Box"]) -> "Box":
        return cls.around([corner for box in boxes for corner in (box[:2], box[2:])])

    @classmethod
    def of_pdf(cls, left: float, bottom: float, right: float, top: float) -> "Box":
        return cls.around([(left, -bottom), (right, -top)])

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def encloses(self, other: "Box") -> bool:
        return self.holds(other[:2]) and self.holds(other[2:])

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def within(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def turned(self, turns: int) -> "Box":
        return Box.around([turned(*self[:2], turns), turned(*self[2:], turns)]) if turns else self


@dataclass(slots=True)
class Word:
    """Characters that touch, on one baseline. Its place is on the page turned so that it is upright."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    turns: int = 0
    spaced: bool = False
    """The file has a space before it, however narrow."""
    recognised: bool = False
    struck: bool = False
    edges: Sequence[float] = ()
    """The right edge of each character, where that is known."""
    drawn: int = 0
    """Its place in the order in which the page draws its text."""

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size

    def centre(self, turns: int = 0) -> Point:
        return turned((self.left + self.right) / 2, self.middle, turns - self.turns)


def word_in(box: Box, text: str, size: float, turns: int = 0) -> Word:
    """Text that fills a box on the page, such as a form's field."""
    box = box.turned(turns)
    return Word(text, box.left, box.right, box.centre[1] + 0.3 * size, size, turns=turns, spaced=True)
