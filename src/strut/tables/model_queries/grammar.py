"""A grammar that holds a model to SQL's words, the names that the tables have, and the figures that the question gives."""

from collections.abc import Iterable

from strut.base.safe_text import only_if
from strut.tables.model_queries.expectations import Expectations
from strut.tables.model_queries.fixed_forms import as_terminal, beside_the_row_before, share
from strut.tables.sql_text import literal
from strut.tables.table import quoted

KEYWORDS = """SELECT DISTINCT LEFT ON AS WHERE AND OR NOT IN LIKE BETWEEN IS NULL EXISTS GROUP ORDER BY HAVING ASC
    DESC LIMIT OFFSET CASE WHEN THEN ELSE END EXCEPT rowid a b *""".split()
FUNCTIONS = ["", "COUNT", "SUM", "AVG", "MIN", "MAX", "ABS", "IIF", "LENGTH", "median"]
DATE_FUNCTIONS = ["year", "month"]
RELATIONS = "= != < > <= >=".split()
SIGNS = [*RELATIONS, *"+ - * / ||".split()]
USUAL_FIGURES = [*map(str, range(13)), "100", "1.0", "100.0"]


def grammar(expected: Expectations, other_reply: str) -> str:
    """In GBNF. `other_reply`, if any, may be given in place of a query."""
    tables = [sample.table for sample in expected.samples]
    columns = [quoted(column.column.name) for sample in expected.samples for column in sample.columns]
    figures = [literal(figure.value) for figure in expected.figures]
    figures += [literal(figure.value + step) for figure in expected.figures for step in (-1, 1) if figure.value > 1000]
    may_read = any(column.is_prose for sample in expected.samples for column in sample.columns)
    may_read |= any(table.kind == "documents" for table in tables)
    query = beside_the_row_before(expected) or f'{share(expected) or _opening(expected)} (gap call* word)* ")"*'
    has_gaps = any(column.filled < table.rows for table in tables for column in table.columns)
    emptiness = ' | " IS " "NOT "? "NULL"' if has_gaps else ""
    reading = ' | "says(" text ")"' if may_read else ""
    rules = {
        "root": " | ".join([f'"SELECT " {query}', *map(as_terminal, filter(None, [other_reply]))]),
        "test": 'comparison ((" AND " | " OR ") comparison)*',
        "comparison": f"term (relation value{emptiness}){reading}",
        "relation": _any(f" {sign} " for sign in [*RELATIONS, "LIKE"]),
        "term": f'(table ".")? column | ({_any(DATE_FUNCTIONS)}) "(" column ")"',
        "value": f'"-"? ({_any([*USUAL_FIGURES, *figures])}) | text | column | "(SELECT AVG(" column ") " source ")"',
        "gap": '")"* (" " | ", " | "." | " " sign " ")',
        "sign": _any(SIGNS),
        "call": _any(
            f"{name}(" for name in [*FUNCTIONS, *DATE_FUNCTIONS, *expected.statistics, *only_if(may_read, "says")]
        ),
        "word": f'name | source | {_any(KEYWORDS)} | "-"? ({_any([*USUAL_FIGURES, *figures])}) | text',
        "source": f'("FROM " | "JOIN ") ({_any(["(SELECT", *(quoted(table.name) for table in tables)])})',
        "name": "table | column",
        "table": _any(quoted(table.name) for table in tables),
        "column": _any(columns),
        "text": """"'" ([^'\\n] | "''")* "'\"""",
    }
    return "\n".join(f"{name} ::= {rule}" for name, rule in rules.items())


def _opening(expected: Expectations) -> str:
    """Asked which or who, a small model would often count, and asked for a difference, give one side of it."""
    if expected.choice:
        return as_terminal(quoted(expected.choice.name))
    if expected.asks_for_a_statistic:
        group = '(term ", ")' + ("" if expected.is_about_groups else "?")
        return f"{group} {as_terminal(f'{expected.statistics[0]}(')} word"
    if expected.counted_column:
        return f'"SUM("? {as_terminal(quoted(expected.counted_column.name))}'
    if expected.wants_a_difference and len(expected.named) > 1:
        return '"(SELECT " call* word'
    if expected.wants_a_difference:
        return '"ABS("? ("(SELECT " call* word | ("MAX(" | "SUM(")? name)'
    columns = (own for sample in expected.samples for own in sample.columns)
    names = [quoted(own.column.name) for own in columns if own.column.type in {"text", "list"} and not own.has_figures]
    if expected.wants_a_name and names and expected.words[0] == "who" and "or" not in expected.words:
        return f'"DISTINCT "? ("a." | "b.")? ({_any(names)})'
    if expected.wants_a_name:
        calls = _any(f"{name}(" for name in [*DATE_FUNCTIONS, "IIF", "MIN", "MAX"])
        return f'"DISTINCT "? ({calls})? "(SELECT "? (("a." | "b.")? name)'
    return "call* word"


def _any(words: Iterable[str]) -> str:
    return " | ".join(map(as_terminal, dict.fromkeys(words)))
