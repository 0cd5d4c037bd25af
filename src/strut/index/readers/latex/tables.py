"""LaTeX's tables. The rows above the first inner rule are the header, unless every row has a rule."""

import re
from collections.abc import Callable, Sequence

from strut.index.documents import Lines
from strut.index.readers.content import Cell, Paragraph, Row, Table
from strut.index.readers.latex.source import Node, arguments, macro_name
from strut.index.readers.latex.text import text_of

TALLEST_HEADER = 3

_SPAN = re.compile(r"\\multi(column|row)\s*(?:\[\w\])?\{(\d{1,3})\}")


def table_of(nodes: Sequence[Node], lines_of: Callable[[int, int], Lines]) -> Table:
    nodes = _without_repeats(nodes)
    caption = " ".join(text_of(arguments(node)[-1:]) for node in nodes if macro_name(node) == "caption")
    split = [row for row in _split(nodes) if "caption" not in map(macro_name, row[0])]
    ruled = [at for at, cells in enumerate(split) if at and {"hline", "midrule"} & set(map(macro_name, cells[0]))]
    is_headed = bool(ruled) and ruled[0] <= min(TALLEST_HEADER, len(split) - 2) and ruled[:-1][:2] != [1, 2]
    rows = []
    covered_until: dict[int, int] = {}
    for number, cells in enumerate(split):
        # What opens a row is often a rule or a line break that ends the row above.
        starts = [node.pos for cell in cells[1:] or cells for node in cell]
        lines, row, column = lines_of(min(starts, default=0), max(starts, default=0) + 1), [], 0
        for cell in cells:
            spans = dict(_SPAN.findall("".join(node.latex_verbatim() for node in cell)))
            columns, is_header = int(spans.get("column", 1)), is_headed and number < ruled[0]
            is_covered = covered_until.get(column, 0) > number
            row.append(Cell([Paragraph(text_of(cell), lines)], columns, is_header=is_header, is_merged_up=is_covered))
            if "row" in spans:
                covered_until[column] = number + int(spans["row"])
            column += columns
        rows += [Row(row, lines)] if starts else []
    return Table(rows, caption, styles_first_row=ruled[:1] == [1])


def _without_repeats(nodes: Sequence[Node]) -> list[Node]:
    """A `longtable` states its header again for later pages, and what ends each page and the last."""
    parts: dict[str, Sequence[Node]] = {}
    start = 0
    for at, node in enumerate(nodes):
        if macro_name(node) in {"endfirsthead", "endhead", "endfoot", "endlastfoot"}:
            parts[macro_name(node)], start = nodes[start:at], at + 1
    head, foot = parts.get("endfirsthead", parts.get("endhead", ())), parts.get("endlastfoot", parts.get("endfoot", ()))
    return [*head, *nodes[start:], *foot]


def _split(nodes: Sequence[Node]) -> list[list[list[Node]]]:
    """The nodes of each cell of each row."""
    rows: list[list[list[Node]]] = [[[]]]
    for node in nodes:
        if macro_name(node) in {"\\", "tabularnewline"}:
            rows.append([[]])
        elif getattr(node, "specials_chars", "") == "&":
            rows[-1].append([])
        else:
            rows[-1][-1].append(node)
    return rows
