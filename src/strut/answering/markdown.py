"""Format an answer as Markdown. Text from documents and from the model is escaped."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from strut.answering.content import AnswerContent
from strut.base.safe_text import counted, escape_markdown, listed, one_line, only_if, printable
from strut.evidence.operator_rows import Row, Source, Statement, as_text
from strut.journal.events import PlanAdopted
from strut.plans.plan import Plan
from strut.plans.references import references

MAX_ROWS = 500
MAX_NAMED_DOCUMENTS = 20

_CODE = re.compile(r"`(?! )[^`<\[]+(?<! )`")


def as_markdown(content: AnswerContent) -> str:
    rows, columns, reading = content.rows, content.columns, content.reading
    numbers = {source: number for number, source in enumerate(content.sources, 1)}
    parts = [format_statement(statement, content.sources, numbers) for statement in content.lead]
    if len(rows) == 1 and list(columns) == ["value"]:
        members = rows[0].fields.get("documents", ())
        parts += only_if(0 < len(members) <= MAX_NAMED_DOCUMENTS, escape_markdown(f"{listed(members)}."))
    elif rows and columns:
        parts.append(_table(rows[:MAX_ROWS], columns, numbers))
    elif rows:
        findings = (_finding(rank, row, numbers) for rank, row in enumerate(rows[:MAX_ROWS], 1))
        parts += ["**Evidence, strongest first**", "\n".join(findings)]
    if len(rows) > MAX_ROWS:
        parts.append(f"And {counted(len(rows) - MAX_ROWS, 'more row')}. `--json` has them all.")
    if numbers:
        parts += ["**Sources**", _source_list(numbers)]
    if closing := [*only_if(reading, f"Read as: {reading}."), *(note.text for note in content.notes)]:
        parts.append(" ".join(map(escape_markdown, closing)))
    return "\n\n".join(parts)


def plan_as_markdown(adopted: PlanAdopted) -> str:
    """The steps that a dry run would have run, with their arguments."""
    plan = Plan.model_validate(adopted.plan)
    values = dict.fromkeys(plan.optional_bindings) | plan.default_bindings | adopted.bindings

    def fill_in(value: object) -> object:
        return next((values[ref.name] for ref in references(value) if str(ref) == value and ref.name in values), value)

    lines = []
    for number, step in enumerate(plan.steps, 1):
        bound = {name: fill_in(value) for name, value in step.args.items()}
        arguments = "; ".join(f"{name}: {as_text(value)}" for name, value in bound.items() if as_text(value))
        lines.append(f"{number}. **{escape_markdown(step.tool)}** {escape_markdown(arguments)}")
    opening = [f"Nothing was run. The plan is {plan.name}.", *only_if(adopted.reading, f"Read as: {adopted.reading}.")]
    opening += [f"Not applied: “{condition}”." for condition in adopted.unapplied]
    return "\n\n".join([escape_markdown(" ".join(opening)), "\n".join(lines)])


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells must already be escaped with `escape_markdown`."""
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, ["---"] * len(headings), *rows))
    return "\n".join(f"| {line} |" for line in lines)


def _table(rows: Sequence[Row], columns: Mapping[str, str], numbers: Mapping[Source, int]) -> str:
    has_sources, body = any(row.sources for row in rows), []
    for row in rows:
        values = {"score": row.score} | (row.origin._asdict() if row.origin else {}) | row.fields
        cells = [escape_markdown(as_text(values.get(name))) for name in columns]
        body.append(cells + only_if(has_sources, _citation_marks(row.sources, numbers)))
    return markdown_table([*map(escape_markdown, columns.values()), *only_if(has_sources, "sources")], body)


def _citation_marks(sources: Sequence[Source], numbers: Mapping[Source, int]) -> str:
    """Such as `[1, 3]`."""
    return str(sorted({numbers[source] for source in sources})) if sources else ""


def _source_list(numbers: Mapping[Source, int]) -> str:
    """Sources at the same location, such as the rows of one table, share a line."""
    places: dict[str, list[Source]] = {}
    for source in numbers:
        places.setdefault(source.place, []).append(source)
    return "  \n".join(f"{_citation_marks(group, numbers)} {escape_markdown(place)}" for place, group in places.items())


def format_statement(statement: Statement, sources: Iterable[Source], numbers: Mapping[Source, int]) -> str:
    """With no `numbers`, the statement has no citation marks."""
    text = _with_code(statement.shown)
    cited = [source for source in sources if source.chash in statement.citations]
    marks = _citation_marks(cited, numbers) if numbers else ""
    headings = [source.set_aside_under for source in cited]
    if cited and all(headings) and not (statement.wording and headings[0] in cited[0].leads):
        text = f"Under “{escape_markdown(headings[0] or '')}”: {text}"
    if statement.heading:
        text = f"**{escape_markdown(statement.heading)}**: {text}"
    match statement.kind:
        case "cited" | "computed":
            return f"{text} {marks}".strip()
        case "inferred" if cited and not marks:
            return f"{text} *(inferred)*"
        case "inferred":
            return f"{text} *(inferred from {marks or 'the given rows'})*"
        case "unsupported":
            return f"**Unsupported** ({escape_markdown(statement.reason or '')}): {text}"


def _finding(rank: int, row: Row, numbers: Mapping[Source, int]) -> str:
    if not row.sources:
        return f"{rank}. {escape_markdown(row.wording)}"
    first, indent = row.sources[0], " " * len(f"{rank}. ")
    section = escape_markdown(" › ".join([first.document, *first.headings]))
    cited = _citation_marks(row.sources, numbers)
    if first.kind == "code" and len(row.sources) == 1:
        return f"{rank}. *{section}* {cited}\n{textwrap.indent(_fenced(first.code), indent)}"
    return f"{rank}. {_with_code(row.wording)} {cited}  \n{indent}*{section}*"


def _with_code(text: str) -> str:
    """Escape text, but keep spans in backticks as code unless they could be mistaken for a tag or a citation."""
    parts = re.split(r"(`+[^`]+`+)", one_line(text))
    return "".join(part if _CODE.fullmatch(part) else _escape_keeping_spaces(part) for part in parts)


def _escape_keeping_spaces(text: str) -> str:
    return text.replace(text.strip(), escape_markdown(text), 1)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{printable(code)}\n{fence}"
