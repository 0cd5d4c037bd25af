"""Results that fit an agent's context. Each says what it left out, and how to get that."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_json

from strut.answering.answer import Answer
from strut.base.folders import place
from strut.base.safe_text import counted, one_line, only_if
from strut.evidence.operator_rows import Row
from strut.index import QueryResult
from strut.operators.search import SearchOutput

T = TypeVar("T")

PAGE_CHARACTERS = 8000
PASSAGE_CHARACTERS = 600
CELL_CHARACTERS = 1000
SHORT_CHASH = 22
MOST_CITATIONS = 20

_MARKS = re.compile(r"(?<!\\)\[(\d+(?:, \d+)*)\]")


def of_answer(answer: Answer, offset: int) -> str:
    """A page of its Markdown, and the `chash` of each citation on that page."""
    text, more = _page(answer.answer, answer.run, offset)
    numbers = sorted({int(number) for marks in _MARKS.findall(text) for number in marks.split(", ")})
    passages: dict[str, list[int]] = {}
    for number in (number for number in numbers if 1 <= number <= len(answer.citations)):
        passages.setdefault(answer.citations[number - 1].chash[:SHORT_CHASH], []).append(number)
    cited = [f"{own} {chash}" for chash, own in passages.items()][:MOST_CITATIONS]
    facts = [f"run: {answer.run}", f"found: {answer.found}", *only_if(cited, f"to cite: {'; '.join(cited)}")]
    return "\n\n".join([text, *more, "\n".join(facts)])


def of_search(output: dict[str, Any], root: Path, run: str, offset: int) -> str:
    found = SearchOutput.model_validate(output)
    parts = [f"{number}. {_row(row, root)}" for number, row in enumerate(found.rows, 1)]
    text, more = _page("\n\n".join([*(parts or ["Nothing was found."]), *found.tally.notes]), run, offset)
    return "\n\n".join([text, *more])


def of_output(output: object, run: str, offset: int) -> str:
    text, more = _page(as_json(output), run, offset)
    return "\n\n".join([text, *more])


def of_query(result: QueryResult) -> QueryResult:
    rows = [[_cut(cell, CELL_CHARACTERS) if isinstance(cell, str) else cell for cell in row] for row in result.rows]
    shown, notes = those_that_fit(rows), list(result.notes)
    if any(list(whole) != row for whole, row in zip(result.rows, shown, strict=False)):
        notes.append(f"Cells are cut at {CELL_CHARACTERS:,} characters. Give `limit` to get them whole.")
    if len(shown) < len(rows):
        notes = [f"These are only the first {counted(len(shown), 'row')}. For more, use OFFSET or `limit`.", *notes]
    return replace(result, rows=shown, notes=notes)


def those_that_fit(items: Sequence[T]) -> Sequence[T]:
    """The first that fit on a page as JSON, and at least one."""
    used = 0
    for number, item in enumerate(items):
        used += len(to_json(item))
        if number and used > PAGE_CHARACTERS:
            return items[:number]
    return items


def as_json(output: object) -> str:
    return json.dumps(output, ensure_ascii=False, separators=(",", ":"))


def _row(row: Row, root: Path) -> str:
    if not row.sources:
        return one_line(": ".join(dict.fromkeys([row.id, row.wording])))
    first = row.sources[0]
    where = place(first.path, first.lines[0], first.page, first.part, first.recognised, root)
    heading = one_line(" › ".join([where, *first.headings]))
    text = "\n".join(source.quote for source in row.sources)
    return f"{heading} ({first.chash[:SHORT_CHASH]})\n{_cut(text, PASSAGE_CHARACTERS)}"


def _page(text: str, run: str, offset: int) -> tuple[str, list[str]]:
    """Whole lines where it can, and what to call for the rest."""
    if offset and offset >= len(text):
        return f"There is no more. The result has {len(text):,} characters.", []
    if len(text) <= (end := offset + PAGE_CHARACTERS):
        return text[offset:], []
    end = text.rfind("\n", offset + PAGE_CHARACTERS // 2, end) + 1 or end
    call = f'result(run="{run}", offset={end})'
    return text[offset:end].rstrip("\n"), [f"[{len(text) - end:,} more characters. For the next page, call {call}.]"]


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
