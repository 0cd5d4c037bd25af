"""Find the tables whose cells are parted by rules, and the tables inside those cells."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.layout.fragments import Fragment
from strut.index.readers.pdf.tables.inner_frames import inner_frames, rules_in, rules_outside
from strut.index.readers.pdf.tables.ruled_grid import NEAR, Grid, Inner
from strut.index.readers.pdf.tables.table import Table

WIDEST_BREAK = 15
DEEPEST = 4
"""Tables inside tables."""


def ruled_tables(words: Sequence[Word], rules: Sequence[Box]) -> tuple[list[tuple[int, Fragment]], list[Word]]:
    """A fragment for each table, with how it is turned, and the words that are in none."""
    tables, rest = [], list(words)
    for lattice in _lattices(rules):
        outline = Box.enclosing(lattice)
        if not (inside := [word for word in rest if outline.holds(word.centre())]):
            continue
        turns = Counter(word.turns for word in inside).most_common(1)[0][0]
        own = set(lattice)
        others = [rule.turned(turns) for rule in rules if outline.encloses(rule) and rule not in own]
        if table := _table([rule.turned(turns) for rule in lattice], others, inside, turns, DEEPEST):
            left, top, right, _ = outline.turned(turns)
            size = inside[len(inside) // 2].size
            tables.append((turns, Fragment("", left, right, top + size, size, table=table, drawn=inside[0].drawn)))
            rest = [word for word in rest if not outline.holds(word.centre())]
    return tables, rest


def _table(
    lattice: Sequence[Box], others: Sequence[Box], words: Sequence[Word], turns: int, depth: int
) -> Table | None:
    """The `others` are the rules inside the lattice that do not meet it."""
    rules, frames, inner = [*lattice, *others], [], []
    for frame in inner_frames(Box.enclosing(lattice), rules, words, turns) if depth else ():
        held = [word for word in words if frame.box.holds(word.centre(turns))]
        table = _table(rules_in(frame.box, rules), (), held, turns, depth - 1) if held else None
        if table and (frame.is_inset or (table.header and table.rows[0].bold)):
            frames.append(frame)
            inner.append(Inner(frame.box, table))
    if inner:
        outside = [word for word in words if not any(box.holds(word.centre(turns)) for box, _ in inner)]
        if table := Grid(rules_outside(frames, lattice), outside, turns, inner).table():
            return table
    return Grid(lattice, words, turns).table()


def _lattices(rules: Sequence[Box]) -> list[list[Box]]:
    """The sets of rules that meet. The largest comes first, since it takes the tables in its cells with it."""
    if len(rules) < 3:
        return []
    left, top, right, bottom = np.array(rules).T
    reaches = (left[:, None] <= right + NEAR) & (top[:, None] <= bottom + NEAR)
    meets = reaches & reaches.T
    # In a table with open sides, the upright rules stop short of a double rule or of a line that names the rows below.
    is_open = (top == bottom) & ~(meets & (top < bottom) & (left < left[:, None] + NEAR)).any(axis=1)
    is_alike = (
        (abs(left - left[:, None]) < 1) & (abs(right - right[:, None]) < 1) & (abs(top - top[:, None]) < WIDEST_BREAK)
    )
    meets |= is_alike & is_open & is_open[:, None]
    unseen, lattices = set(range(len(rules))), []
    while unseen:
        members = [unseen.pop()]
        for member in members:
            found = unseen.intersection(np.flatnonzero(meets[member]).tolist())
            members += found
            unseen -= found
        lattice = [rules[member] for member in members]
        if len(lattice) > 3 and 0 < sum(rule.width > rule.height for rule in lattice) < len(lattice):
            lattices.append(lattice)
    return sorted(lattices, key=lambda lattice: -Box.enclosing(lattice).area)
