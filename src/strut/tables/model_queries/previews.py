"""Tables as a model is shown them: each column with a few of its values, or for a large model the rows themselves."""

import re

from strut.base.safe_text import counted, one_line, only_if
from strut.index.text.numbers_and_dates import as_number
from strut.tables.samples import ColumnSample, TableSample
from strut.tables.sql_text import literal
from strut.tables.table import quoted

LONGEST_VALUE = 28
LONGEST_CELL = 100
CHARACTERS_FOR_A_COLUMN = 36
WIDE = 8
MOST_CATEGORIES = 6


def brief_preview(sample: TableSample) -> str:
    room = CHARACTERS_FOR_A_COLUMN * min(1, WIDE / len(sample.columns))
    lines = (f"{quoted(column.column.name)}: {', '.join(_values(column, room))}" for column in sample.columns)
    return "\n".join([_heading(sample), *lines])


def full_preview(sample: TableSample, characters: int) -> str:
    """Its columns' types and notes, and as many rows as fit."""
    table, lines = sample.table, list[str]()
    for column in sample.columns:
        own = column.column
        facts = [own.type, own.unit, *_values(column, CHARACTERS_FOR_A_COLUMN), own.doubt]
        facts += only_if(own.is_rewritten, f"as written in {own.written}")
        facts += [f"{name}: {meaning}" for name, meaning in own.extras.items()]
        lines.append(f"{quoted(own.name)}: {', '.join(filter(None, facts))}")
    lines = [_heading(sample), *map(one_line, filter(None, [table.title, *table.notes])), *lines]
    lines.append("Its rows:" if sample.is_whole else "Some of its rows:")
    for shown, cells in enumerate(zip(*(column.cells for column in sample.columns), strict=True)):
        row = " | ".join(
            _shortened(", ".join(cell) if isinstance(cell, list) else cell or "", LONGEST_CELL) for cell in cells
        )
        if (characters := characters - len(row)) < 0:
            return "\n".join([*lines, f"and {counted(table.rows - shown, 'more row')}"])
        lines.append(row)
    return "\n".join(lines)


def _heading(sample: TableSample) -> str:
    return f"Table {quoted(sample.table.name)}, {counted(sample.table.rows, 'row')}"


def _values(column: ColumnSample, room: float) -> list[str]:
    """The first few, or all of a few categories."""
    counts, is_text = column.counts, column.column.type in {"text", "list"}
    is_category = is_text and len(counts) <= MOST_CATEGORIES and 2 * len(counts) <= counts.total()
    room, most = (2 * room, MOST_CATEGORIES) if is_category else (room, 3 if is_text else 2)
    shown: list[str] = []
    for cell in list(counts)[:most]:
        number = as_number(cell) if not is_text and re.fullmatch(r"[-\d.,]+", cell) else None
        value = literal(_shortened(cell, LONGEST_VALUE) if number is None else number)
        if shown and sum(map(len, shown)) + len(value) > room:
            break
        shown.append(value)
    return [*shown, *only_if(4 * sum(map(bool, column.cells)) < 3 * len(column.cells) or not shown, "NULL")]


def _shortened(text: str, longest: int) -> str:
    text = one_line(text[: 2 * longest])
    return text if len(text) <= longest else text[:longest].rsplit(" ", 1)[0] + "…"
