"""Read reStructuredText, with its directives, literal blocks, tables and references to other pages."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePath

from strut.base.decoding import decode
from strut.index.documents import Document
from strut.index.readers.document_builders import OutlineBuilder, shortened
from strut.index.readers.text import ProseReader
from strut.index.text.strip_markup import cells, plain

_CODE = re.compile(r"\s*\.\. (?:code|code-block|sourcecode|doctest|testcode|math|raw|toctree|literalinclude)::")
_MARKUP_ONLY = re.compile(r"\s*\.\. (?:_|(?:currentmodule|module|highlight|index|image|contents|rst-class)::)")
_REFERENCE = re.compile(r":doc:`(?:[^`<]*<)?([^`<>]+)>?`|`[^`<]*<([^`<>]+)>`_")
_LIST_TABLE = re.compile(r"\s*\.\. list-table::(.*)")
_GRID_RULE = re.compile(r"\s*\+[-=+]{3,}\+\s*")
_SIMPLE_RULE = re.compile(r"\s*={2,}(?: +={2,})+\s*")

Span = tuple[int, int]


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    prose = ProseReader(decode(data))
    outline, lines = prose.outline, prose.outline.lines
    code_beyond: int | None = None
    table_end = 0
    for first, last in prose.paragraphs():
        if first < table_end:
            continue
        if code_beyond is not None and _indent(lines[first]) > code_beyond:
            outline.keep("code", first, last)
            continue
        code_beyond = None
        if table_end := _table(outline, first, last):
            continue
        if _CODE.match(lines[first]) or _MARKUP_ONLY.match(lines[first]):
            outline.keep("label", first, last)
        elif lines[first].lstrip().startswith(">>>"):
            outline.keep("code", first, last)
        else:
            prose.add(first, last)
        if _CODE.match(lines[first]) or (lines[last - 1].rstrip().endswith("::") and ".. " not in lines[last - 1]):
            code_beyond = _indent(lines[first])
    yield prose.document([page or target for page, target in _REFERENCE.findall(outline.text)])


def _table(outline: OutlineBuilder, first: int, last: int) -> int:
    """Add the table that starts at this paragraph, if one does, and return the line after it."""
    lines = outline.lines
    if opening := _LIST_TABLE.match(lines[first]):
        filled = (at for at in range(last, len(lines)) if lines[at].strip())
        end = next((at for at in filled if _indent(lines[at]) <= _indent(opening[0])), len(lines))
        starts = [at for at in range(first, end) if lines[at].lstrip().startswith("* -")]
        if not starts:
            return 0
        outline.keep("label", first, starts[0])
        headed = any(re.match(r"\s*:header-rows: *[1-9]", line) for line in lines[first : starts[0]])
        _add_rows(outline, list(pairwise([*starts, end])), headed, plain(opening[1]))
        return end
    is_grid = bool(_GRID_RULE.fullmatch(lines[first]))
    rules = [at for at in range(first, last) if (_GRID_RULE if is_grid else _SIMPLE_RULE).fullmatch(lines[at])]
    if len(rules) < 2 or (rules[0], rules[-1]) != (first, last - 1):
        return 0
    if is_grid:
        _add_rows(outline, [(above + 1, below) for above, below in pairwise(rules)], "=" in lines[rules[1]])
    else:
        _add_rows(outline, [(at, at + 1) for at in range(first, last) if at not in rules[:3]], rules[1] == first + 2)
    return last


def _add_rows(outline: OutlineBuilder, rows: Sequence[Span], headed: bool, caption: str = "") -> None:
    """Add a table's rows. The last lead of each is the header, written as a Markdown row."""
    leads = [shortened(caption)] if caption else []
    header = None
    if headed and len(rows) > 1:
        header, *rows = rows
        outline.keep("label", *header)
        names = cells("\n".join(outline.lines[slice(*header)]))
        leads.append(shortened(f"| {' | '.join(names)} |"))
    for row in rows:
        outline.keep("row", *row, tuple(leads))
    outline.keep_grid(caption, header, rows)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
