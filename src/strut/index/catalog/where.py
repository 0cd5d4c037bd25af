"""Parse `--where`, and run it as SQL on the index: conditions written `KEY OP VALUE, ...`, which must all hold."""

import difflib
import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from strut.base.errors import InputError
from strut.base.progress import Notice, Report
from strut.index.catalog.document_metadata import facets_of, fold, key_of
from strut.index.text.numbers_and_dates import as_period, is_ambiguous_date, number_of

LONGEST = 10_000

_PART = re.compile(r"""(?:(?<=[=<>])\s*(?:"[^"]*"|'[^']*')|[^,])+""")
_CONDITION = re.compile(r"([^<>=!]+)(!=|>=|<=|==?|>|<)\s*([^<>=\s].*)", re.DOTALL)
_BY_DATE = {
    "=": "date >= :start AND date < :end",
    ">": "date >= :end",
    ">=": "date >= :start",
    "<": "date < :start",
    "<=": "date < :end",
}


class Condition(NamedTuple):
    key: str
    operator: str
    value: str
    """`*` stands for any text, and `|` separates values of which any will do."""

    def __str__(self) -> str:
        quote = "" if not re.search("[,<>=]", self.value) else "'" if '"' in self.value else '"'
        return f"{self.key}{self.operator}{quote}{self.value}{quote}"


def parse(expression: str) -> list[Condition]:
    """A comma that is not followed by a condition belongs to the value before it, as does one inside quotes."""
    if len(expression) > LONGEST:
        raise InputError(f"--where is longer than the limit of {LONGEST:,} characters.")
    parts: list[str] = []
    for part in filter(str.strip, _PART.findall(expression)):
        if parts and not re.search("[<>=]", part):
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return [_condition(part.strip()) for part in parts]


def _condition(text: str) -> Condition:
    if not (match := _CONDITION.fullmatch(text)) or not key_of(match[1]):
        raise InputError(f"{text!r} is not a condition. Write KEY OP VALUE, with one of = != > >= < <=.")
    operator, value = match[2].replace("==", "="), re.sub(r"""(?s)\A(["'])(.*)\1\Z""", r"\2", match[3])
    if operator not in {"=", "!="} and number_of(key_of(match[1]), value) is None and as_period(value) is None:
        advice = "may have the day or the month first" if is_ambiguous_date(value) else "is not a number or a date"
        raise InputError(f"In {text!r}, {value} {advice}. Write a number, or a date as YYYY-MM-DD.")
    return Condition(key_of(match[1]), operator, value)


def select(connection: sqlite3.Connection, expression: str, corpora: Sequence[str], report: Report) -> set[int] | None:
    """The ids of the documents that meet every condition, or `None` if there is no condition.

    A document that lacks a key meets no condition on it, not even `!=`, except `KEY!=*`, which asks for just that.
    """
    if not (conditions := parse(expression)):
        return None
    for warning in _warnings(connection, conditions, corpora):
        report(Notice(warning))
    return set.intersection(*(_matching(connection, condition) for condition in conditions))


def cells_meeting(cells: Sequence[str], choices: Sequence[Condition]) -> list[str]:
    """Those that meet any of these conditions on one key, by the same queries as `select`. None may be `!=`."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE facets (document, key, text, number, date)")
        facets = ((at, *facet) for at, cell in enumerate(cells) for facet in facets_of({choices[0].key: cell}))
        connection.executemany("INSERT INTO facets VALUES (?, ?, ?, ?, ?)", facets)
        return [cells[at] for at in sorted(set[int]().union(*(_matching(connection, choice) for choice in choices)))]


def _matching(connection: sqlite3.Connection, condition: Condition) -> set[int]:
    key, operator, value = condition

    def select(test: str, value: str) -> set[int]:
        start, end = as_period(value) or (None, None)
        arguments = {"key": key, "text": fold(value), "number": number_of(key, value), "start": start, "end": end}
        arguments["pattern"] = re.sub(r"[\[?]", r"[\g<0>]", fold(value)) if "*" in value else None
        rows = connection.execute(f"SELECT document FROM facets WHERE key = :key AND ({test})", arguments)
        return {document for (document,) in rows}

    if operator not in {"=", "!="}:
        return select(f"number {operator} :number OR {_BY_DATE[operator]}", value)
    is_equal = f"text = :text OR text GLOB :pattern OR number = :number OR {_BY_DATE['=']}"
    equal = set[int]().union(*(select(is_equal, choice.strip()) for choice in {value, *value.split("|")}))
    if operator == "=":
        return equal
    if value == "*":
        return {document for (document,) in connection.execute("SELECT id FROM documents")} - equal
    return select("TRUE", value) - equal


def _warnings(connection: sqlite3.Connection, conditions: Sequence[Condition], corpora: Sequence[str]) -> list[str]:
    """Warnings about the conditions: a key that no document has, or dates that can't be compared."""
    scope = {"corpora": json.dumps(corpora)}
    in_scope = "FROM facets JOIN documents ON id = document WHERE corpus IN (SELECT value FROM json_each(:corpora))"
    warnings = []
    for key, _, value in conditions:
        if not connection.execute(f"SELECT 1 {in_scope} AND key = :key LIMIT 1", scope | {"key": key}).fetchone():
            keys = [row[0] for row in connection.execute(f"SELECT DISTINCT key {in_scope}", scope)]
            near = difflib.get_close_matches(key, keys, n=1)
            hint = f"Did you mean {near[0]}?" if near else "See `strut catalog show`."
            warnings.append(f"No document has the aspect {key}. {hint}")
        elif as_period(value):
            query = f"SELECT text {in_scope} AND key = :key AND date IS NULL"
            undated = connection.execute(query, scope | {"key": key})
            if vague := [text for (text,) in undated if is_ambiguous_date(text)]:
                warnings.append(
                    f"{len(vague)} of the {key} dates, such as {vague[0]}, are ambiguous and were left out."
                )
    return warnings
