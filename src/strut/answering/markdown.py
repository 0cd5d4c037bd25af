"""Format an answer as Markdown. Text from documents and from the model is escaped."""

import textwrap
from collections.abc import Mapping, Sequence

from strut.answering.content import AnswerContent
from strut.answering.layout import Layout, Numbers, citation_marks, fenced, markdown_table, with_code
from strut.base.safe_text import counted, escape_markdown, listed, only_if
from strut.evidence.operator_rows import Row, Source, as_text
from strut.journal.events import PlanAdopted
from strut.plans.plan import Plan
from strut.plans.references import references

MAX_ROWS = 500
MAX_NAMED_DOCUMENTS = 20
LONGEST_QUERY = 2000
MAX_EVIDENCE = 6
"""Under a written answer. One that cites more excerpts has only their list."""


def as_markdown(content: AnswerContent) -> str:
    rows, columns, reading = content.rows, content.columns, content.reading
    numbers = {source: number for number, source in enumerate(content.sources, 1)}
    parts = list(Layout(content.sources, numbers).blocks(content.lead))
    if len(rows) == 1 and list(columns) == ["value"]:
        members = rows[0].fields.get("documents", ())
        parts += only_if(0 < len(members) <= MAX_NAMED_DOCUMENTS, escape_markdown(f"{listed(members)}."))
    elif rows and columns:
        parts.append(_table(rows[:MAX_ROWS], columns, numbers))
    parts += only_if(content.notices, " ".join(escape_markdown(notice.text) for notice in content.notices))
    if not columns and (evidence := _evidence(content)):
        findings = (_finding(rank, row, numbers) for rank, row in enumerate(evidence, 1))
        parts += ["**Evidence**", "\n".join(findings)]
    if len(rows) > MAX_ROWS:
        parts.append(f"And {counted(len(rows) - MAX_ROWS, 'more row')}. `--json` has them all.")
    if content.query:
        parts += [
            "**Query**",
            fenced(textwrap.shorten(content.query, LONGEST_QUERY) if content.query[LONGEST_QUERY:] else content.query),
        ]
        parts += only_if(content.query_in_words, escape_markdown(content.query_in_words))
    if numbers:
        parts += ["**Sources**", _source_list(numbers)]
    if closing := [*only_if(reading, f"Read as: {reading}."), *(note.text for note in content.notes)]:
        parts.append(" ".join(map(escape_markdown, closing)))
    return "\n\n".join(parts)


def _evidence(content: AnswerContent) -> Sequence[Row]:
    """Under a written answer, only what it does not already quote."""
    if not any(statement.form for statement in content.lead):
        return content.rows[:MAX_ROWS]
    copies = (statement for statement in content.lead if statement.kind == "cited" or statement.form == "code")
    quoted = {chash for statement in copies for chash in statement.citations}
    rest = [Row(sources=(source,)) for source in content.sources if source.chash not in quoted]
    return rest if len(rest) <= MAX_EVIDENCE else []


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


def _table(rows: Sequence[Row], columns: Mapping[str, str], numbers: Numbers) -> str:
    has_sources, body = any(row.sources for row in rows), []
    for row in rows:
        values = {"score": row.score} | (row.origin._asdict() if row.origin else {}) | row.fields
        cells = [escape_markdown(as_text(values.get(name))) for name in columns]
        body.append(cells + only_if(has_sources, citation_marks(row.sources, numbers)))
    return markdown_table([*map(escape_markdown, columns.values()), *only_if(has_sources, "sources")], body)


def _source_list(numbers: Numbers) -> str:
    """Sources at the same location, such as the rows of one table, share a line."""
    places: dict[str, list[Source]] = {}
    for source in numbers:
        places.setdefault(source.place, []).append(source)
    return "  \n".join(f"{citation_marks(group, numbers)} {escape_markdown(place)}" for place, group in places.items())


def _finding(rank: int, row: Row, numbers: Numbers) -> str:
    if not row.sources:
        return f"{rank}. {escape_markdown(row.wording)}"
    first, indent = row.sources[0], " " * len(f"{rank}. ")
    section = escape_markdown(" › ".join([first.document, *first.headings]))
    cited = citation_marks(row.sources, numbers)
    if first.kind == "code" and len(row.sources) == 1:
        return f"{rank}. *{section}* {cited}\n{textwrap.indent(fenced(first.code), indent)}"
    return f"{rank}. {with_code(row.wording)} {cited}  \n{indent}*{section}*"
