"""Tell a table's header from its data, and write a row so that it can stand alone. In doubt there are no labels."""

import re
from collections.abc import Sequence
from itertools import zip_longest

Cells = Sequence[str]

LONGEST_COLUMN_NAME = 80
SAMPLED_ROWS = 50
INNER_TABLE = "[Table]"
"""In a cell, for a table that is written after the one around it."""

_FIGURE = re.compile(r"[^\w]{0,3}(?:[A-Z]{3} ?)?\d[\d\W]*(?:[^\W\d]{1,7}\W?)?")
_BLANK = re.compile(r"[\[{<][^\]}>]{4,}[\]}>]+")
_PERIOD = re.compile(r"(?:FY ?)?(?:19|20)\d\d(?:[-/–]\d\d(?:\d\d)?)?")
_COLUMN_NOUNS = frozenset(
    """action address amount answer category city code comment cost count country date default definition department
    description detail email example field id item key location meaning name no note number option owner parameter price
    product property purpose qty quantity question rate region remark result role score setting size status task term
    time title total type unit value version year""".split()
)


class Spanned(str):
    """A cell that is merged with the one on its left, whose text it repeats."""

    __slots__ = ()


def is_band(cells: Cells) -> bool:
    """Whether the row is one cell across the table: its title, or the name of the rows below."""
    return len(cells) > 1 and all(isinstance(cell, Spanned) for cell in cells[1:])


def looks_like_header(rows: Sequence[Cells]) -> bool:
    """Whether the first row names the columns, by its words alone."""
    if not could_be_header(rows):
        return False
    first = rows[0]
    nouns = [_is_column_noun(name) for name in first]
    if len(first) < 3:
        # "Tenant, Ada" above "Rent, 900" has the shape of a header too.
        return not first[0] or (nouns[-1] and (" " not in first[-1] or names_figures(rows)))
    return names_figures(rows) or not first[0] or _has_periods(rows) or sum(nouns) * 2 >= len(nouns)


def names_figures(rows: Sequence[Cells]) -> bool:
    """Whether the first row has a word above a column of figures."""
    columns = zip(rows[0], zip_longest(*rows[1:SAMPLED_ROWS], fillvalue=""), strict=False)
    return any(name and not _is_figure(name) and _are_figures(column) for name, column in columns)


def could_be_header(rows: Sequence[Cells]) -> bool:
    """Whether nothing in the first row shows it to be data: a figure, a long text, or a label with its value."""
    if len(rows) < 2 or sum(map(bool, rows[0])) * 2 < len(rows[0]) or not any(rows[0]):
        return False
    first = rows[0]
    is_form = (first[0].endswith(":") and not first[-1].endswith(":")) or is_label_and_value(first)
    has_figures = any(map(_is_figure, first)) and not _has_periods(rows)
    return not (is_form or has_figures or any(len(name) > LONGEST_COLUMN_NAME for name in first))


def is_label_and_value(cells: Cells) -> bool:
    """Whether the second of two cells is too long for a name, or is a template's blank, such as "[Company name]"."""
    return len(cells) == 2 and (len(cells[1]) > LONGEST_COLUMN_NAME or _BLANK.fullmatch(cells[1]) is not None)


def header_height(rows: Sequence[Cells]) -> int:
    """Of a table that has a header. A name across several columns has their own names below it."""
    height = 1
    while height < min(3, len(rows) - 1) and _has_names_below(rows[height - 1], rows[height:]):
        height += 1
    return height


def column_names(header: Sequence[Cells]) -> list[str]:
    return [" ".join(dict.fromkeys(filter(None, column))) for column in zip_longest(*header, fillvalue="")]


def cell_name(header: Cells, cells: Cells, column: int) -> str:
    """By its row and its column, as the caption of a table that is inside it."""
    label = next(filter(None, (cell.replace(INNER_TABLE, "").strip() for cell in cells)), "")
    names = (
        label if len(label) <= LONGEST_COLUMN_NAME else f"{label[:LONGEST_COLUMN_NAME]}…",
        *header[column : column + 1],
    )
    return ", ".join(dict.fromkeys(filter(None, names)))


def row_text(header: Cells, cells: Cells) -> str:
    """Each cell after its column's name. A merged cell is written once, after all of its names."""
    named: list[tuple[list[str], str]] = []
    for at, cell in enumerate(cells):
        name = header[at].rstrip(":") if at < len(header) else ""
        if isinstance(cell, Spanned) and named:
            named[-1][0].append(name)
        else:
            named.append(([name], cell))
    pairs = [(" / ".join(dict.fromkeys(filter(None, names))), cell) for names, cell in named if cell]
    texts = [f"{name}: {cell}" if name not in {"", cell} else cell for name, cell in pairs]
    is_pair = len(named) == len(texts) == 2 and not header
    if is_pair and len(texts[0]) <= LONGEST_COLUMN_NAME and INNER_TABLE not in texts[0]:
        return f"{texts[0].rstrip(':')}: {texts[1]}"
    # In a form, a label ends in a colon and its value is the next cell.
    ends = [" " if text.endswith(":") and not header else "; " for text in texts[:-1]]
    return "".join(text + end for text, end in zip_longest(texts, ends, fillvalue=""))


def _has_names_below(above: Cells, below: Sequence[Cells]) -> bool:
    """Beside the spans, each column must have its name in only one of the two rows."""
    columns = list(zip(above, below[0], [*above[1:], ""], strict=False))
    divides = any(
        name and isinstance(name, Spanned) and cell and not isinstance(cell, Spanned) for name, cell, _ in columns
    )
    beside = [(name, cell) for name, cell, right in columns if Spanned not in {type(name), type(right)}]
    if not beside:
        return divides and looks_like_header(below)
    return divides and could_be_header(below) and all(not name or cell in {"", name} for name, cell in beside)


def _is_figure(cell: str) -> bool:
    return len(cell) < 40 and _FIGURE.fullmatch(cell) is not None


def _are_figures(column: Cells) -> bool:
    filled = [cell for cell in column if cell.strip("-–— ")]
    return sum(map(_is_figure, filled)) > 0.7 * len(filled)


def _has_periods(rows: Sequence[Cells]) -> bool:
    """Years may name columns, if they are side by side and have no years below them."""
    years = [at for at, name in enumerate(rows[0]) if _PERIOD.fullmatch(name)]
    below = (row[at] for row in rows[1:SAMPLED_ROWS] for at in years if at < len(row))
    is_only_figures = len(years) >= sum(map(_is_figure, rows[0]))
    return len(years) > 1 and is_only_figures and not any(map(_PERIOD.fullmatch, below))


def _is_column_noun(name: str) -> bool:
    words = re.findall(r"[a-z]+", name.partition("(")[0].lower())
    return 0 < len(words) <= 2 and not _COLUMN_NOUNS.isdisjoint({words[-1], words[-1].removesuffix("s")})
