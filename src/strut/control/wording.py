"""Lay an answer out as Markdown. Text from documents and from the model is escaped, and stays text."""

from collections.abc import Sequence

from strut.base.folders import short_path
from strut.base.text import escape_markdown
from strut.operators.rows import Row, Source, Statement


def as_markdown(
    lead: Sequence[Statement], rows: Sequence[Row], notes: Sequence[Statement], sources: Sequence[Source]
) -> str:
    numbers = {source.chash: number for number, source in reversed(list(enumerate(sources, 1)))}
    parts = [_statement(statement, numbers) for statement in lead]
    if rows:
        marks = {source: f"[{number}]" for number, source in enumerate(sources, 1)}
        parts += ["**Evidence, strongest first**", "\n".join(_finding(n, row, marks) for n, row in enumerate(rows, 1))]
        parts += ["**Sources**", "  \n".join(f"{marks[source]} {escape_markdown(place(source))}" for source in sources)]
    if notes:
        parts.append(" ".join(escape_markdown(note.text) for note in notes))
    return "\n\n".join(parts)


def place(source: Source) -> str:
    return f"{short_path(source.path)}:{source.lines[0]}"


def _statement(statement: Statement, numbers: dict[str, int]) -> str:
    text = escape_markdown(statement.text)
    marks = ", ".join(map(str, sorted({numbers[chash] for chash in statement.citations})))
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
    first = row.sources[0]
    section = escape_markdown(" › ".join([first.document, *first.section]))
    cited = "".join(marks[source] for source in row.sources)
    return f"{rank}. {escape_markdown(row.wording)} {cited}  \n{' ' * len(f'{rank}. ')}*{section}*"
