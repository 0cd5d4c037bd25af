"""Lay an answer out as Markdown. Text from documents and from the model is escaped, and stays text."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from strut.base.safe_text import counted, escape_markdown, listed, one_line, only_if, printable
from strut.evidence.rows import Row, Source, Statement, as_text
from strut.journal.events import PlanAdopted
from strut.plans.plan import Plan
from strut.plans.references import references

MOST_ROWS = 500
NAMED_UP_TO = 20

_CODE = re.compile(r"`(?! )[^`<\[]+(?<! )`")


def as_markdown(
    lead: Sequence[Statement],
    rows: Sequence[Row],
    columns: Mapping[str, str],
    notes: Sequence[Statement],
    sources: Sequence[Source],
    reading: str,
) -> str:
    """With `columns` the rows are a table, and without them, evidence."""
    numbers = {source: number for number, source in enumerate(sources, 1)}
    parts = [_statement(statement, numbers) for statement in lead]
    if len(rows) == 1 and list(columns) == ["value"]:
        members = rows[0].fields.get("documents", ())
        parts += only_if(0 < len(members) <= NAMED_UP_TO, escape_markdown(f"{listed(members)}."))
    elif rows and columns:
        parts.append(_table(rows[:MOST_ROWS], columns, numbers))
    elif rows:
        parts += [
            "**Evidence, strongest first**",
            "\n".join(_finding(n, row, numbers) for n, row in enumerate(rows[:MOST_ROWS], 1)),
        ]
    if len(rows) > MOST_ROWS:
        parts.append(f"And {counted(len(rows) - MOST_ROWS, 'more row')}. `--json` has them all.")
    if sources:
        parts += ["**Sources**", _places(numbers)]
    if closing := [*only_if(reading, f"Read as: {reading}."), *(note.text for note in notes)]:
        parts.append(" ".join(map(escape_markdown, closing)))
    return "\n\n".join(parts)


def plan_as_markdown(adopted: PlanAdopted) -> str:
    """What a run would do."""
    plan = Plan.model_validate(adopted.plan)
    values = dict.fromkeys(plan.optional_bindings) | plan.default_bindings | adopted.bindings
    lines = []
    for number, step in enumerate(plan.steps, 1):
        bound = {
            name: next(
                (values[each.name] for each in references(value) if str(each) == value and each.name in values), value
            )
            for name, value in step.args.items()
        }
        arguments = "; ".join(f"{name}: {as_text(value)}" for name, value in bound.items() if as_text(value))
        lines.append(f"{number}. **{escape_markdown(step.tool)}** {escape_markdown(arguments)}")
    opening = [f"Nothing was run. The plan is {plan.name}.", *only_if(adopted.reading, f"Read as: {adopted.reading}.")]
    opening += [f"Not applied: “{each}”." for each in adopted.unapplied]
    return "\n\n".join([escape_markdown(" ".join(opening)), "\n".join(lines)])


def _table(rows: Sequence[Row], columns: Mapping[str, str], numbers: Mapping[Source, int]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(value: object) -> str:
        return escape_markdown(as_text(value)).replace("|", "\\|")

    cited = any(row.sources for row in rows)
    lines = [
        line([*map(cell, columns.values()), *only_if(cited, "sources")]),
        line(["---"] * (len(columns) + cited)),
    ]
    for row in rows:
        own = {"score": row.score} | (row.origin._asdict() if row.origin else {}) | row.fields
        lines.append(line([*(cell(own.get(name)) for name in columns), *only_if(cited, _marks(row.sources, numbers))]))
    return "\n".join(lines)


def _marks(sources: Sequence[Source], numbers: Mapping[Source, int]) -> str:
    return (
        f"[{', '.join(str(number) for number in sorted({numbers[source] for source in sources}))}]" if sources else ""
    )


def _places(numbers: Mapping[Source, int]) -> str:
    """Sources that share a place, as the rows of one table do, share a line."""
    places: dict[str, list[Source]] = {}
    for source in numbers:
        places.setdefault(source.place, []).append(source)
    return "  \n".join(f"{_marks(own, numbers)} {escape_markdown(place)}" for place, own in places.items())


def _statement(statement: Statement, numbers: Mapping[Source, int]) -> str:
    text = _with_code(statement.shown)
    own = [source for source in numbers if source.chash in statement.citations]
    marks = _marks(own, numbers)
    headings = [source.set_aside_under for source in own]
    if own and all(headings) and not (statement.wording and headings[0] in own[0].leads):
        text = f"Under “{escape_markdown(headings[0] or '')}”: {text}"
    if statement.heading:
        text = f"**{escape_markdown(statement.heading)}**: {text}"
    match statement.kind:
        case "cited" | "computed":
            return f"{text} {marks}".strip()
        case "inferred":
            return f"{text} *(inferred from {marks or 'the given rows'})*"
        case "unsupported":
            return f"**Unsupported** ({escape_markdown(statement.reason or '')}): {text}"


def _finding(rank: int, row: Row, numbers: Mapping[Source, int]) -> str:
    if not row.sources:
        return f"{rank}. {escape_markdown(row.wording)}"
    first, indent = row.sources[0], " " * len(f"{rank}. ")
    section = escape_markdown(" › ".join([first.document, *first.headings]))
    cited = _marks(row.sources, numbers)
    if first.kind == "code" and len(row.sources) == 1:
        return f"{rank}. *{section}* {cited}\n{textwrap.indent(_fenced(first.code), indent)}"
    return f"{rank}. {_with_code(row.wording)} {cited}  \n{indent}*{section}*"


def _with_code(text: str) -> str:
    """As `escape_markdown`, but what stands in backticks is shown as code, unless it could pass for a tag or a citation."""
    parts = re.split(r"(`+[^`]+`+)", one_line(text))
    return "".join(part if _CODE.fullmatch(part) else _spaced(part) for part in parts)


def _spaced(text: str) -> str:
    return text.replace(text.strip(), escape_markdown(text), 1)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{printable(code)}\n{fence}"
