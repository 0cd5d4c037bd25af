"""Read AsciiDoc: headings, lists, tables and listings, with attributes filled in and comments left out."""

import csv
import re
from collections.abc import Callable, Iterator
from pathlib import PurePath

from strut.base.decoding import decode
from strut.index.documents import Document, TextLimit
from strut.index.readers.content import Cell, Content, Paragraph, Role, Row, Table, text_table
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Transcript
from strut.index.readers.list_numbers import numeral
from strut.index.text.notation import struck, subscript, superscript

MOST_EXPANSION = 20
LONGEST_ATTRIBUTE = 500

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_ATTRIBUTE = re.compile(r":([\w-]+)!?:(?: +(.*))?")
_OPTIONS = re.compile(r"\[.*\]")
_NO_TEXT = re.compile(r"(?:ifn?def|ifeval|endif|toc)::.*|[=*_]{4,}|--|\+|'{3,}|<{3,}|//.*")
_VERBATIM = re.compile(r"-{4,}|\.{4,}|\+{4,}|/{4,}|(`{3})\w*")
_TITLE = re.compile(r"\.([^\s.].*)")
_ITEM = re.compile(
    r"\s*(?:(?P<bullet>\*{1,5}|-)|(?P<dots>\.{1,5})|(?=\d{1,4}\. )|(?=<\d+> ))(?(bullet) +|(?(dots) +))(?=\S)"
)
_TERM = re.compile(r"\s*(\S.{0,200}?)(?:::+|;;)(?:\s+|$)")
_FILE = re.compile(r"(include|image|video|audio)::([^\[]*)\[(.*)\]")
_CELL = re.compile(r"(?:(?<!\S)(?:(\d{1,2})?(?:\.(\d{1,3}))?\+|(\d{1,2})\*)?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
_INLINE = re.compile(
    r"(?P<code>`[^`]{1,500}`)"
    r"|\[\.?line-through\](?P<mark>##?|\*\*?|__?)(?P<struck>[^#*_]{1,2000})(?P=mark)"
    r"|\+{3}(?P<passed>[^+]{1,500})\+{3}|latexmath:\[(?P<formula>[^\]]{1,500})\]"
    r"|footnote:\w{0,50}\[(?P<note>[^\[\]]{0,2000})\]"
    r"|(?:\b(?:link|xref|mailto|image|kbd|btn|pass|stem):|(?=\bhttps?://))(?P<target>[^\s\[\]]{0,500})\[(?P<link>[^\[\]]{0,500})\]"
    r"|<<(?:[^<>,]{1,200},)?(?P<reference>[^<>]{1,200})>>"
    r"|\^(?P<raised>[^\s^]{1,50})\^|~(?P<lowered>[^\s~]{1,50})~"
    r"|\[\[[\w:,. -]{1,200}\]\]| \+$",
    re.MULTILINE,
)
_MARKED: dict[str, Callable[[str], str]] = {
    "raised": superscript,
    "lowered": subscript,
    **dict.fromkeys(["code", "passed", "formula"], str),
    "reference": str.strip,
}
_CHARACTERS = {
    "nbsp": " ",
    "sp": " ",
    "empty": "",
    "plus": "+",
    "amp": "&",
    "lt": "<",
    "gt": ">",
    "vbar": "|",
    "deg": "°",
}
_FIRST_NUMBERS = {"arabic": "1", "loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
_FIELDS = {"author": "author", "revdate": "date", "revnumber": "version", "status": "status", "keywords": "keywords"}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    limit = TextLimit(len(data), MOST_EXPANSION)
    parser, transcript = _Parser(decode(data), limit), Transcript(limit=limit)
    ContentWriter(transcript).write(list(parser.content()))
    fields = {key: parser.attributes[name] for name, key in _FIELDS.items() if name in parser.attributes}
    yield transcript.document(fields=fields, hyperlinks=parser.hyperlinks)


class _Parser:
    def __init__(self, text: str, limit: TextLimit) -> None:
        self.attributes = dict(_CHARACTERS)
        self.hyperlinks: list[str] = []
        self._lines = [line.rstrip() for line in text.split("\n")]
        self._limit = limit
        self._filled_in = 0
        self._next = 0
        self._counts: dict[int, int] = {}
        self._firsts: dict[int, str] = {}
        """How each open list writes its first number."""

    def content(self) -> Iterator[Content]:
        options = ""
        while self._next < len(self._lines):
            line = self._lines[self._next]
            self._next += 1
            if _OPTIONS.fullmatch(line):
                options += line
            elif title := _TITLE.fullmatch(line):
                yield self._one_line(title[1], "caption")
            elif line:
                yield from self._block(line, options)
                options = ""

    def _block(self, line: str, options: str) -> Iterator[Content]:
        first = self._next
        if fence := _VERBATIM.fullmatch(line):
            body = self._until(fence[1] or line)
            if line[0] != "/":
                yield Paragraph("\n".join(body), (first + 1, first + max(len(body), 1)), "code")
        elif re.fullmatch("[|,]={3,}", line):
            yield self._table(self._until(line), first + 1, options + ("csv" if line[0] == "," else ""))
        elif heading := _HEADING.fullmatch(line):
            self._counts = {}
            yield self._one_line(heading[2], "heading")._replace(level=len(heading[1]))
        elif attribute := _ATTRIBUTE.fullmatch(line):
            self.attributes[attribute[1]] = self._fill_in(attribute[2] or "")[:LONGEST_ATTRIBUTE]
            if attribute[2] and attribute[1] not in _FIELDS:
                yield self._one_line(f"{attribute[1]}: {attribute[2]}", "label")
        elif (file := _FILE.fullmatch(line)) and file[1] == "include":
            self.hyperlinks.append(file[2])
        elif file and (description := re.split(r",? *\b\w+=|,\d", file[3])[0]):
            yield self._one_line(f"[Picture] {description}", "note")
        elif not file and not _NO_TEXT.fullmatch(line):
            paragraph = self._paragraph(line, options)
            yield from [] if "[comment]" in options else [paragraph]

    def _paragraph(self, line: str, options: str) -> Paragraph:
        first = self._next
        while self._next < len(self._lines) and _continues(self._lines[self._next]):
            self._next += 1
        text = "\n".join(part for part in self._lines[first - 1 : self._next] if not part.startswith("//"))
        lines, item = (first, self._next), _ITEM.match(line)
        if re.match(r"\[(?:source|listing|literal|,)", options) or (line[0].isspace() and not item):
            return Paragraph(text, lines, "code")
        if not item:
            self._counts = self._counts if self._lines[first - 2] == "+" else {}
            term = _TERM.match(text)
            return Paragraph(self._inline(f"{term[1]}: {text[term.end() :]}" if term else text), lines)
        depth, number = len(item["bullet"] or item["dots"] or "."), ""
        if item["dots"]:
            start = re.search(r"start=(\d{1,6})", options)
            self._counts = {above: count for above, count in self._counts.items() if above <= depth}
            self._counts[depth] = int(start[1]) if start else self._counts.get(depth, 0) + 1
            if start or self._counts[depth] == 1:
                named = (first for name, first in _FIRST_NUMBERS.items() if name in options)
                self._firsts[depth] = next(named, "1aiAI"[depth - 1])
            number = f"{numeral(self._counts[depth], self._firsts[depth])}. "
        return Paragraph(number + self._inline(text[item.end() :]), lines, "item", depth - 1)

    def _table(self, body: list[str], first: int, options: str) -> Table:
        is_headed = "noheader" not in options and ("header" in options or (body[1:2] == [""] and bool(body[0])))
        if "csv" in options:
            rows = ((cells, (line, line)) for line, cells in enumerate(csv.reader(body), first) if cells)
            return text_table(rows, headed=is_headed)
        cells = list(self._cells("\n".join("" if line.startswith("//") else line for line in body), first))
        width = _column_count(options) or sum(cell.columns for cell, line in cells if line == cells[0][1])
        return Table(_rows(cells, width, is_headed=is_headed))

    def _cells(self, text: str, line: int) -> Iterator[tuple[Cell, int]]:
        starts, counted = list(_CELL.finditer(text)), 0
        for start, end in zip(starts, [*(start.start() for start in starts[1:]), len(text)], strict=False):
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            words = self._inline(text[start.end() : end].replace("\\|", "|")).strip()
            columns, rows, times = (int(number or 1) for number in start.groups())
            self._count_added(len(words) * (times - 1) + times)
            for _ in range(times):
                yield Cell([Paragraph(words, (line, line + words.count("\n")))], columns, rows), line

    def _until(self, closing: str) -> list[str]:
        first = self._next
        last = next((at for at in range(first, len(self._lines)) if self._lines[at] == closing), len(self._lines))
        self._next = last + 1
        return self._lines[first:last]

    def _one_line(self, text: str, role: Role) -> Paragraph:
        return Paragraph(self._inline(text), (self._next, self._next), role)

    def _fill_in(self, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            self._count_added(len(self.attributes.get(reference[1], "")))
            return self.attributes.get(reference[1], reference[0])

        return re.sub(r"(?<!\\)\{([\w-]{1,100})\}", value, text)

    def _count_added(self, characters: int) -> None:
        self._filled_in += characters
        self._limit.check(self._filled_in)

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._unmarked, self._fill_in(text))

    def _unmarked(self, match: re.Match[str]) -> str:
        if match["target"] is not None:
            self.hyperlinks += filter(None, [match["target"]])
            return match["link"].rstrip("^") or match["target"]
        if match["struck"]:
            return struck(match["struck"]) + " " * (match.string[match.end() : match.end() + 1] not in " \n.,;:)")
        if match["note"]:
            return f" [Footnote: {match['note']}]"
        return _MARKED[match.lastgroup](match[match.lastgroup]) if match.lastgroup in _MARKED else ""


def _continues(line: str) -> bool:
    starts_block = any(pattern.fullmatch(line) for pattern in (_VERBATIM, _OPTIONS, _ATTRIBUTE, _FILE))
    is_break = starts_block or line.startswith("|===") or (_NO_TEXT.fullmatch(line) and not line.startswith("//"))
    return bool(line) and not (is_break or _ITEM.match(line) or _TERM.match(line))


def _column_count(options: str) -> int:
    match = re.search(r"""cols=(?:"([^"]*)"|'([^']*)'|([^,\]]*))""", options)
    columns = re.split("[,;]", "".join(match.groups(""))) if match else []
    counts = (re.match(r" *(\d{1,3})\*" if len(columns) > 1 else r" *(\d{1,3})(?:\*|$)", column) for column in columns)
    return sum(int(count[1]) if count else 1 for count in counts)


def _rows(cells: list[tuple[Cell, int]], width: int, *, is_headed: bool) -> list[Row]:
    """Cells fill the rows in turn, whatever lines they are on."""
    rows: list[Row] = []
    taken: dict[int, int] = {}
    for cell, line in cells:
        while not rows or taken.get(len(rows), 0) >= max(width, 1):
            rows.append(Row([], (line, line)))
        cell.is_header = is_headed and len(rows) == 1
        rows[-1].cells.append(cell)
        rows[-1] = Row(rows[-1].cells, (rows[-1].lines[0], line))
        for number in range(len(rows), len(rows) + (cell.rows if cell.columns < width else 1)):
            taken[number] = taken.get(number, 0) + cell.columns
    return rows
