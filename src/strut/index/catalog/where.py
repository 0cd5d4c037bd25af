"""Parse `--where`, and warn of its mistakes: conditions written `KEY OP VALUE, ...`, which must all hold."""

import difflib
import json
import re
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from strut.base.errors import InputError
from strut.base.progress import Notice, Report
from strut.index.catalog.document_metadata import key_of
from strut.index.text.numbers_and_dates import as_period, is_ambiguous_date, number_of

LONGEST = 10_000

_PART = re.compile(r"""(?:(?<=[=<>])\s*(?:"[^"]*"|'[^']*')|[^,])+""")
_CONDITION = re.compile(r"([^<>=!]+)(!=|>=|<=|==?|>|<)\s*([^<>=\s].*)", re.DOTALL)


class Condition(NamedTuple):
    key: str
    operator: str
    value: str
    """`*` stands for any text, and `|` separates values of which any will do."""

    def __str__(self) -> str:
        quote = "" if not re.search("[,<>=]", self.value) else "'" if '"' in self.value else '"'
        return f"{self.key}{self.operator}{quote}{self.value}{quote}"


RunConditions = Callable[[Path, int, Sequence[Condition]], set[int]]
"""Queries run a layer above the index, so it is given `tables.where_queries.documents_meeting`."""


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


@dataclass(frozen=True)
class Selector:
    """Finds the documents of one index that meet conditions."""

    index: Path
    run: RunConditions | None

    def select(
        self, connection: sqlite3.Connection, expression: str, corpora: Sequence[str], report: Report
    ) -> set[int] | None:
        """Their ids, or `None` if there is no condition."""
        if not (conditions := parse(expression)):
            return None
        for warning in _warnings(connection, conditions, corpora):
            report(Notice(warning))
        assert self.run
        (documents,) = connection.execute("SELECT coalesce(max(id), 0) FROM documents").fetchone()
        return self.run(self.index, documents, conditions)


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
