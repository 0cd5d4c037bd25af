"""Read reStructuredText, with its directives, literal blocks, tables and references, and without its comments."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from strut.base.decoding import decode
from strut.index.documents import Document, TextLimit
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Leads, shortened
from strut.index.readers.html.reader import MOST_EXPANSION
from strut.index.readers.html.text import HtmlText
from strut.index.readers.html.tree import parse_html
from strut.index.readers.rst_tables import TableLines, drawn_table, listed_table
from strut.index.readers.text import BULLET, ProseReader
from strut.index.text.strip_markup import cells, plain

_EXPLICIT = re.compile(r"\s*(?:[-*] +)?\.\.(?: +|$)(?:(?:\|[^|]+\| +)?(?P<name>[\w:-]+?) ?::(?: +|$))?")
_OPTION = re.compile(r"\s+:[\w-]+:(?: |$)")
_REFERENCE = re.compile(r":doc:`(?:[^`<]*<)?([^`<>]+)>?`|`[^`<]*<([^`<>]+)>`_")
_SUBSTITUTION = re.compile(r"^ *\.\. \|([^|\n]{1,100})\| +replace:: +(.{1,200})$", re.MULTILINE)

_CODE = set("code code-block sourcecode doctest testcode testoutput parsed-literal productionlist toctree math".split())
_NO_TEXT = set(
    """currentmodule module highlight index image contents rst-class include literalinclude meta role default-role
    sectnum replace unicode tabularcolumns testsetup testcleanup default-domain""".split()
)
_WRAPPERS = set("only container figure compound tabs tab-set glossary hlist epigraph grid".split())
_ADMONITIONS = {name: name.title() for name in "attention caution danger error hint important note tip warning".split()}
_ADMONITIONS |= {"seealso": "See also", "todo": "To do"}
_STATEMENTS = {"versionadded", "versionchanged", "versionremoved", "deprecated"}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    text = decode(data)
    reader = _Reader(text, TextLimit(len(data), MOST_EXPANSION))
    reader.read()
    yield reader.prose.document([page or target for page, target in _REFERENCE.findall(text)])


class _Reader:
    def __init__(self, text: str, limit: TextLimit) -> None:
        self.prose = ProseReader(text, limit)
        self._outline, self._lines = self.prose.outline, self.prose.outline.lines
        self._leads: list[tuple[int, Leads]] = []
        """What introduces the body of each open directive, with that directive's indentation."""
        self._caption = ""
        if defined := dict(_SUBSTITUTION.findall(text)):
            self._outline.rewrite = lambda text: re.sub(r"\|([^|\n]+)\|", lambda use: defined.get(use[1], use[0]), text)

    def read(self) -> None:
        done = 0
        for first, last in self.prose.paragraphs():
            while max(first, done) < last:
                start = max(first, done)
                self._leads = [(indent, lead) for indent, lead in self._leads if indent < _indent(self._lines[start])]
                done = self._block(start, last)

    def _block(self, first: int, last: int) -> int:
        """Add what starts at this line of a paragraph, and return the line after it."""
        lines = self._lines
        if explicit := _EXPLICIT.match(lines[first]):
            return self._explicit(explicit, first)
        if table := drawn_table(lines, first, last):
            return self._table(table, first)
        if lines[first].lstrip().startswith(">>>"):
            self._outline.keep("code", first, last)
            return last
        last = next((at for at in range(first + 1, last) if _EXPLICIT.match(lines[at])), last)
        self.prose.add(first, last, self._lead)
        if not lines[last - 1].rstrip().endswith("::"):
            return last
        bullet = BULLET.match(lines[last - 1])
        return self._code(last, self._end_of_body(last, bullet.end() if bullet else _indent(lines[last - 1])))

    @property
    def _lead(self) -> Leads:
        return self._leads[-1][1] if self._leads else ()

    def _explicit(self, opening: re.Match[str], first: int) -> int:
        """A directive, a footnote, a link's target or a comment."""
        lines, indent = self._lines, opening[0].index("..")
        name, argument = (opening["name"] or "").lower(), lines[first][opening.end() :].strip()
        if not name and argument.startswith("["):
            end = self._end_of_text(first, indent)
            self._outline.keep("prose", first, end, indent=opening.end())
            return end
        is_empty_comment = not name and not argument and not "".join(lines[first + 1 : first + 2]).strip()
        if not name or name in _NO_TEXT:
            end = first + 1 if is_empty_comment else self._end_of_body(first + 1, indent)
            self._outline.skip(first, end)
            return end
        if name in _STATEMENTS or (argument and name in _ADMONITIONS):
            self._leads.append((indent, (_ADMONITIONS[name],) if name in _ADMONITIONS else self._lead))
            end = self._end_of_text(first, indent)
            self._outline.keep("prose", first, end, self._lead, hidden=0 if name in _STATEMENTS else opening.end())
            return end
        return self._directive(name, argument, first, indent)

    def _directive(self, name: str, argument: str, first: int, indent: int) -> int:
        lines, body = self._lines, first + 1
        while body < len(lines) and _OPTION.match(lines[body]) and _indent(lines[body]) > indent:
            body = self._end_of_text(body, _indent(lines[body]))
        is_described = not (
            name in _CODE | _WRAPPERS or name in _ADMONITIONS or name.endswith("table") or name == "raw"
        )
        if argument and (is_described or name == "math"):
            # Such as a function's signature or a setting's name. Its options, such as the default, say something too.
            self._leads.append((indent, (shortened(plain(argument)),) if is_described else self._lead))
            hidden = len(lines[first].rstrip()) - len(argument)
            self._outline.keep(
                "code" if "(" in argument or name == "math" else "label", first, first + 1, hidden=hidden
            )
            return first + 1
        self._outline.skip(first, body)
        self._leads.append((indent, (_ADMONITIONS[name],) if name in _ADMONITIONS else self._lead))
        self._caption = plain(argument) if name.endswith("table") else ""
        if name in {"list-table", "csv-table"}:
            options = "\n".join(lines[first:body])
            return self._table(listed_table(name, lines, body, self._end_of_body(body, indent), options), body)
        if name == "raw":
            self._outline.skip(body, end := self._end_of_body(body, indent))
            tree = parse_html("\n".join(lines[body:end]) if "html" in argument else "", body + 1)
            ContentWriter(self._outline).write(HtmlText(tree).content)
            return end
        return self._code(body, self._end_of_body(body, indent), is_label=name == "toctree") if name in _CODE else body

    def _code(self, first: int, end: int, *, is_label: bool = False) -> int:
        self._outline.keep("label" if is_label else "code", first, end)
        return end

    def _table(self, table: TableLines, first: int) -> int:
        """Rows stay as they are written if they can be split into their cells again, and are written out if not."""
        caption, self._caption = self._caption, ""
        spans = [span for _, span in table.rows]
        is_regular = all(
            row == cells("\n".join(self._lines[slice(*span)])) and span[0] >= first for row, span in table.rows
        )
        if is_regular and len({len(row) for row, _ in table.rows}) == 1:
            is_headed = table.is_headed and len(spans) > 1
            self._outline.keep_table(
                spans[0] if is_headed else None, spans[is_headed:], (shortened(caption),) if caption else ()
            )
        elif table.rows:
            self._outline.skip(first, table.end)
            self._outline.table(
                caption, [(row, (span[0] + 1, span[1])) for row, span in table.rows], headed=table.is_headed
            )
        else:
            self._code(first, table.end)
        return table.end

    def _end_of_body(self, first: int, indent: int) -> int:
        filled = (at for at in range(first, len(self._lines)) if self._lines[at].strip())
        return next((at for at in filled if _indent(self._lines[at]) <= indent), len(self._lines))

    def _end_of_text(self, first: int, indent: int) -> int:
        """The line after those that hang from this one."""
        lines = self._lines
        ends = (at for at in range(first + 1, len(lines)) if not lines[at].strip() or _indent(lines[at]) <= indent)
        return next(ends, len(lines))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
