"""Run `--where` conditions as queries on facets: the forms in which a field can be compared, such as each item of a list.

The index has those of every document, so a search need not load their fields. Those of other cells are made here.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from strut.index.catalog.document_metadata import facets_of, fold
from strut.index.catalog.where import Condition
from strut.index.text.numbers_and_dates import as_period, number_of
from strut.tables.query import run_query
from strut.tables.table import FACETS, Table, Value

_BY_DATE = {">": (">=", 1), ">=": (">=", 0), "<": ("<", 0), "<=": ("<", 1)}
"""How to compare a date with a period, and whether with its start or its end."""
_WITH_KEY = f"SELECT DISTINCT document FROM {FACETS} WHERE key = ?"
_IN_A_PERIOD = """date NOT NULL AND EXISTS
    (SELECT 1 FROM json_each(?) AS period WHERE date >= period.key AND date < period.value)"""
_FITS_A_PATTERN = "EXISTS (SELECT 1 FROM json_each(?) AS pattern WHERE text GLOB pattern.value)"


def documents_meeting(index: Path, documents: int, conditions: Sequence[Condition]) -> set[int]:
    """The ids of those that meet them all, in an index of so many `documents`.

    A document that lacks a key meets no condition on it, not even `!=`, except `KEY!=*`, which asks for just that.
    """
    table = Table(FACETS, "facets", documents, (), (), facets=index)
    return set.intersection(*(_meeting(table, condition) for condition in conditions))


def cells_meeting(cells: Sequence[str], choices: Sequence[Condition]) -> list[str]:
    """Those that meet any of these conditions on one key. None may be `!=`."""
    facets = [(at, *facet) for at, cell in enumerate(cells) for facet in facets_of({choices[0].key: cell})]
    table = Table(FACETS, "facets", len(facets), (), (), facets=facets)
    return [cells[at] for at in sorted(set[int]().union(*(_meeting(table, choice) for choice in choices if facets)))]


def _meeting(table: Table, condition: Condition) -> set[int]:
    key, operator, value = condition
    test, values = _equals(key, value) if operator in {"=", "!="} else _compares(condition)
    query, parameters = f"{_WITH_KEY} AND ({test})", [key, *values]
    if operator == "!=":
        # Every document has a path.
        query, parameters = f"{_WITH_KEY} EXCEPT {query}", ["path" if value == "*" else key, *parameters]
    ((documents,),) = run_query(f"SELECT json_group_array(document) FROM ({query})", [table], parameters).rows
    return set(json.loads(str(documents)))


def _equals(key: str, value: str) -> tuple[str, list[Value]]:
    choices = sorted({choice.strip() for choice in (value, *value.split("|"))})
    texts = list(map(fold, choices))
    numbers = [number for choice in choices if (number := number_of(key, choice)) is not None]
    tests = [f"text IN ({','.join('?' * len(texts))})", f"number IN ({','.join('?' * len(numbers))})"]
    values: list[Value] = [*texts, *numbers]
    if patterns := [re.sub(r"[\[?]", r"[\g<0>]", text) for text in texts if "*" in text]:
        tests.append(_FITS_A_PATTERN)
        values.append(json.dumps(patterns, ensure_ascii=False))
    # Of periods with one start, the longest comes last.
    if periods := dict(sorted(filter(None, map(as_period, choices)))):
        tests.append(_IN_A_PERIOD)
        values.append(json.dumps(periods))
    return " OR ".join(tests), values


def _compares(condition: Condition) -> tuple[str, list[Value]]:
    key, operator, value = condition
    (by_date, edge), period = _BY_DATE[operator], as_period(value)
    return f"number {operator} ? OR date {by_date} ?", [number_of(key, value), period[edge] if period else None]
