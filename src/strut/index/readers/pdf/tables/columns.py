"""The columns of a table without rules, and which of them each piece of text is in."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.layout.fragments import Fragment, Line
from strut.index.readers.pdf.tables.table import Column


def overlap(text: Fragment | Word | Box, column: Column) -> float:
    return min(text.right, column[1]) - max(text.left, column[0])


def columns_of(rows: Sequence[Line], header: Sequence[Line] = ()) -> list[Column]:
    """Taken from the commonest of the fullest rows first, so that a cell over two columns does not join them."""
    counts = Counter(map(len, rows))
    columns: list[Column] = []
    for row in sorted(rows, key=lambda row: (counts[len(row)] == 1, -len(row))):
        for cell in row:
            under = _under(cell, columns)
            if not under:
                columns.append((cell.left, cell.right))
            elif len(under) == 1 and sum(overlap(other, columns[under[0]]) > 0 for other in row) == 1:
                columns[under[0]] = min(columns[under[0]][0], cell.left), max(columns[under[0]][1], cell.right)
    return _joined(sorted(columns), [*rows, *header])


def at_rivers(lines: Sequence[Line]) -> list[Line]:
    """Part the cells at each gap that is wider than a space and that runs down the table."""
    words = [word for line in lines if len(line) > 1 for cell in line for word in cell.words]
    lefts, rights = sorted(word.left for word in words), sorted(word.right for word in words)
    has_spaces = any(word.spaced for word in words)

    def is_river(before: Word, word: Word) -> bool:
        gap, x = word.left - before.right, (before.right + word.left) / 2
        is_typewritten = abs(gap * len(word.text) / (word.right - word.left + 0.01) - 1) < 0.03
        # A file that has its spaces has none between two cells. A tick box or a range's dash may have none either.
        lacks_space = has_spaces and not word.spaced and before.text[-1].isalnum() and word.text[0].isalnum()
        is_wide = gap > (0.35 if lacks_space else 0.45) * word.size
        return is_wide and not is_typewritten and bisect(lefts, x) - bisect(rights, x) <= len(lines) / 8

    def parted(cell: Fragment) -> Line:
        starts = [at for at, pair in enumerate(pairwise(cell.words), 1) if is_river(*pair)]
        return [Fragment.of(cell.words[start:end]) for start, end in pairwise([0, *starts, None])] if starts else [cell]

    return [[part for cell in line for part in parted(cell)] for line in lines]


def placed(line: Line, columns: Sequence[Column]) -> list[str]:
    """The text in each column."""
    cells = [""] * len(columns)
    for cell in [part for whole in line for part in _parted(whole, columns)] if len(line) > 1 else line:
        under = _under(cell, columns)
        at = under[0] if under[:1] == [0] else _nearest(cell, columns)
        cells[at] = f"{cells[at]} {cell.text}".strip()
    return cells


def spread(line: Line, columns: Sequence[Column], rules: Sequence[Box], below: Sequence[str]) -> list[str]:
    """An upper line of a header. A name covers the columns that it or its underline is over."""
    cells, reach = [""] * len(columns), []
    for name in line:
        own = [
            rule for rule in rules if [cell for cell in line if overlap(rule, (cell.left, cell.right)) > 0] == [name]
        ]
        underlined = [at for rule in own for at in _under(rule, columns)]
        reach.append(
            underlined if underlined and 0 not in underlined else _under(name, columns) or [_nearest(name, columns)]
        )
    groups = _repeating_groups(below) if len({name.text for name in line}) == len(line) else []
    for name, covered in zip(line, reach, strict=True):
        group = next((group for group in groups if set(covered) <= set(group)), covered)
        is_alone = sum(not set(group).isdisjoint(other) for other in reach) == 1
        for at in group if is_alone else covered:
            cells[at] = f"{cells[at]} {name.text}".strip()
    return cells


def with_empty_columns(columns: Sequence[Column], names: Line, rules: Sequence[Box]) -> list[Column]:
    """A name over no column has one with nothing in it, if each of the others is squarely above its own."""
    is_named = all(
        any(overlap(name, column) > 0.6 * min(name.right - name.left, column[1] - column[0]) for name in names)
        for column in columns
    )
    spare = [name for name in names if not _under(name, columns) and sum(map(str.isalpha, name.text)) > 1]
    walls = sorted(rule.left for rule in rules if rule.top < names[0].middle < rule.bottom)
    shares_cell = bool(walls) and len({bisect(walls, name.centre) for name in names}) < len(names)
    is_clear = is_named and len(columns) > 1 and not shares_cell
    return sorted([*columns, *((name.left, name.right) for name in spare if is_clear)])


def _repeating_groups(names: Sequence[str]) -> list[list[int]]:
    """The columns of "Men, Women, Men, Women", in twos."""
    counts = Counter(names)
    repeated = [at for at, name in enumerate(names) if name and counts[name] > 1]
    groups: list[list[int]] = []
    for at in repeated:
        if groups and at == groups[-1][-1] + 1 and names[at] not in (names[other] for other in groups[-1]):
            groups[-1].append(at)
        else:
            groups.append([at])
    return groups


def _under(text: Fragment | Box, columns: Sequence[Column]) -> list[int]:
    return [at for at, column in enumerate(columns) if overlap(text, column) > 0]


def _nearest(text: Fragment | Word, columns: Sequence[Column]) -> int:
    return max(range(len(columns)), key=lambda at: overlap(text, columns[at]))


def _parted(cell: Fragment, columns: Sequence[Column]) -> Iterator[Fragment]:
    """Cells that are only a space apart, if no word of theirs lies over two columns."""
    is_parted = len(_under(cell, columns)) > 1 and len(cell.words) > 1
    if not is_parted or any(sum(overlap(word, column) > 0 for column in columns) > 1 for word in cell.words):
        yield cell
        return
    for _, words in groupby(cell.words, lambda word: _nearest(word, columns)):
        yield Fragment.of(list(words))


def _joined(columns: Sequence[Column], rows: Sequence[Line]) -> list[Column]:
    """Neighbours that are close and never both filled are one column, whose cells are set differently."""
    users: list[set[int]] = [set() for _ in columns]
    for number, row in enumerate(rows if columns else ()):
        for cell in row:
            users[_nearest(cell, columns)].add(number)
    joined: list[Column] = []
    filled: set[int] = set()
    for (left, right), its_rows in zip(columns, users, strict=True):
        if joined and left - joined[-1][1] < 2.5 * rows[0][0].size and filled.isdisjoint(its_rows):
            joined[-1], filled = (joined[-1][0], right), filled | its_rows
        else:
            joined.append((left, right))
            filled = its_rows
    return joined
