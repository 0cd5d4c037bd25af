"""Lay an answer out as Markdown. Text from documents and from the model is escaped, and stays text."""

import re
import textwrap
from collections.abc import Sequence

from strut.base.text import escape_markdown, printable
from strut.operators.rows import Row, Source, Statement


def as_markdown(
    lead: Sequence[Statement], rows: Sequence[Row], notes: Sequence[Statement], sources: Sequence[Source]
) -> str:
    parts = [_statement(statement, sources) for statement in lead]
    if rows:
        marks = {source: f"[{number}]" for number, source in enumerate(sources, 1)}
        parts += ["**Evidence, strongest first**", "\n".join(_finding(n, row, marks) for n, row in enumerate(rows, 1))]
        parts += ["**Sources**", "  \n".join(f"{marks[source]} {escape_markdown(source.place)}" for source in sources)]
    if notes:
        parts.append(" ".join(escape_markdown(note.text) for note in notes))
    return "\n\n".join(parts)


def _statement(statement: Statement, sources: Sequence[Source]) -> str:
    text = escape_markdown(statement.text)
    own = {number: source for number, source in enumerate(sources, 1) if source.chash in statement.citations}
    marks = ", ".join(map(str, own))
    if own and all(headings := [source.set_aside_under for source in own.values()]):
        text = f"Under “{escape_markdown(headings[0] or '')}”: {text}"
    match statement.kind:
        case "cited":
            return f"{text} [{marks}]"
        case "inferred":
            return f"{text} *(inferred from [{marks}])*"
        case "unsupported":
            return f"**Unsupported** ({escape_markdown(statement.reason or '')}): {text}"
        case "computed":
            return text


def _finding(rank: int, row: Row, marks: dict[Source, str]) -> str:
    first, indent = row.sources[0], " " * len(f"{rank}. ")
    section = escape_markdown(" › ".join([first.document, *first.headings]))
    cited = "".join(marks[source] for source in row.sources)
    if first.kind == "code" and len(row.sources) == 1:
        return f"{rank}. *{section}* {cited}\n{textwrap.indent(_fenced(first.code), indent)}"
    return f"{rank}. {escape_markdown(row.wording)} {cited}  \n{indent}*{section}*"


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{printable(code)}\n{fence}"
