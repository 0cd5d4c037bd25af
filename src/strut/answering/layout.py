"""Lay out statements as Markdown: paragraphs, lists, steps, tables and code under headings, each with its citations."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from strut.base.safe_text import escape_markdown, one_line, printable
from strut.evidence.operator_rows import Source, Statement

Numbers = Mapping[Source, int]

_CODE = re.compile(r"`(?! )(?:[^`<\[]|\[(?![\d, ]*\]))+(?<! )`")


class Layout:
    def __init__(self, sources: Iterable[Source], numbers: Numbers) -> None:
        """With no `numbers`, there are no citation marks."""
        self._numbers = numbers
        self._sources: dict[str, list[Source]] = {}
        for source in sources:
            self._sources.setdefault(source.chash, []).append(source)

    def blocks(self, statements: Sequence[Statement]) -> Iterator[str]:
        """A statement with no form is a paragraph of its own, with its heading in front."""
        for heading, section in groupby(statements, lambda statement: statement.form and statement.heading):
            if heading:
                yield f"### {escape_markdown(heading)}"
            yield from self._section(list(section))

    def line(self, statement: Statement, *, is_introduced: bool = False) -> str:
        text, cited = with_code(statement.shown), self._cited(statement)
        if statement.kind == "cited" and statement.form:
            text = f"“{text}”"
        if not is_introduced and (caveat := self._caveat(statement)):
            text = f"{caveat} {text}"
        if label := statement.label if statement.form else statement.heading:
            text = f"**{escape_markdown(label)}**: {text}"
        marks = citation_marks(cited, self._numbers)
        if statement.kind != "inferred" or (statement.form and cited):
            return f"{text} {marks}".strip()
        return (
            f"{text} *(inferred)*" if cited and not marks else f"{text} *(inferred from {marks or 'the given rows'})*"
        )

    def _caveat(self, statement: Statement) -> str:
        """The heading that marks all its sources as rejected or out of date, if one does."""
        cited = self._cited(statement)
        headings = [source.set_aside_under for source in cited]
        if cited and all(headings) and not (statement.wording and headings[0] in cited[0].leads):
            return f"Under “{escape_markdown(headings[0] or '')}”:"
        return ""

    def _section(self, statements: Sequence[Statement]) -> list[str]:
        blocks: list[str] = []
        rows: list[Statement] = []
        steps, open_form, open_caveat = 0, None, ""
        for statement, caveat in self._with_shared_caveats(statements):
            form = statement.form
            if caveat and open_form != "step":
                opening = [] if open_form == "item" and caveat == open_caveat else [f"- {caveat}"]
                earlier = [blocks.pop()] if open_form == "item" else []
                blocks.append("\n".join([*earlier, *opening, f"    - {self.line(statement, is_introduced=True)}"]))
            elif form == "row":
                is_same_table = open_form == "row" and list(rows[-1].cells) == list(statement.cells)
                rows = [*rows, statement] if is_same_table else [statement]
                blocks[len(blocks) - is_same_table :] = [self._table(rows)]
            elif form == "code":
                blocks.append(textwrap.indent(self._code(statement), "    " * (open_form == "step")))
                form = "step" if open_form == "step" else form
            elif form == "sentence" and open_form in {"paragraph", "item", "step"} and "```" not in blocks[-1]:
                blocks[-1] += f" {self.line(statement)}"
                continue
            elif form in {"item", "step"}:
                steps += form == "step"
                is_inside = form == "item" and open_form == "step"
                text = f"{f'{steps}.' if form == 'step' else '    -' if is_inside else '-'} {self.line(statement)}"
                is_same_list = open_form in {"item", "step"} and "```" not in blocks[-1]
                blocks.append(f"{blocks.pop()}\n{text}" if is_same_list else text)
                form = "step" if is_inside else form
            else:
                blocks.append(self.line(statement))
                form = form and "paragraph"
            open_form, open_caveat = form, caveat
        return blocks

    def _with_shared_caveats(self, statements: Sequence[Statement]) -> Iterator[tuple[Statement, str]]:
        """Items in a row that have the same caveat get it once, above them."""
        for caveat, group in groupby(statements, lambda item: self._caveat(item) if item.form == "item" else ""):
            members = list(group)
            yield from ((statement, caveat if len(members) > 1 else "") for statement in members)

    def _table(self, rows: Sequence[Statement]) -> str:
        body = ([*map(with_code, row.cells.values()), citation_marks(self._cited(row), self._numbers)] for row in rows)
        return markdown_table([*map(escape_markdown, rows[0].cells), "sources"], body)

    def _code(self, statement: Statement) -> str:
        cited = self._cited(statement)
        code = cited[0].code if statement.kind == "cited" and cited else textwrap.dedent(statement.text)
        return f"{fenced(code)}\n{citation_marks(cited, self._numbers)}".strip()

    def _cited(self, statement: Statement) -> list[Source]:
        return [source for chash in statement.citations for source in self._sources.get(chash, ())]


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells must already be escaped with `escape_markdown`."""
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, ["---"] * len(headings), *rows))
    return "\n".join(f"| {line} |" for line in lines)


def citation_marks(sources: Sequence[Source], numbers: Numbers) -> str:
    """Such as `[1, 3]`."""
    return str(sorted({numbers[source] for source in sources})) if sources and numbers else ""


def with_code(text: str) -> str:
    """Escape text, but keep spans in backticks as code unless they could be mistaken for a tag or a citation."""
    parts = re.split(r"(`+[^`]+`+)", one_line(text))
    return "".join(part if _CODE.fullmatch(part) else _escape_keeping_spaces(part) for part in parts)


def fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{printable(code)}\n{fence}"


def _escape_keeping_spaces(text: str) -> str:
    return text.replace(text.strip(), escape_markdown(text), 1)
