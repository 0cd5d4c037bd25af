"""Export an answer's rows as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from strut.answering.step_outputs import StepOutputs
from strut.base.safe_text import printable
from strut.evidence.operator_rows import as_text
from strut.journal import RunState
from strut.presentation.results import result_of

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|\t")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?")


def export_csv(state: RunState) -> str:
    """A table of figures gets the columns that the answer shows, and the documents behind each figure."""
    rows, table = getattr(result_of(state), "rows", []), StepOutputs(state).table()[0]
    if table.counts and "value" in table.columns:
        columns = {**table.columns, "documents": "documents"}
        rows = [{heading: row.get(name) for name, heading in columns.items()} for row in rows]
    return as_csv(rows)


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return table_as_csv(columns, ([row.get(name) for name in columns] for row in rows))


def table_as_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The text starts with a byte order mark, which Excel needs to recognise UTF-8."""
    lines = chain([columns], rows) if columns else ()
    csv.writer(sheet := io.StringIO()).writerows(map(_cell, line) for line in lines)
    return f"\ufeff{sheet.getvalue()}"


def _cell(value: object) -> str:
    """A leading apostrophe stops a spreadsheet from running the text as a formula."""
    text = printable(as_text(value).replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
