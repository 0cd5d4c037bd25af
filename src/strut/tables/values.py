"""A table's values, to show a model what it may ask for."""

import re
from collections import Counter

from strut.index.text.terms import STOP_WORDS
from strut.tables.bounds import LARGEST_COPIED
from strut.tables.functions import fold
from strut.tables.query import run_query
from strut.tables.table import Column, Table, Value, literal, quoted

MOST_CANDIDATES = 2000
MOST_WORDS = 20
LONGEST_VALUE = 200


def common_values(table: Table, column: Column, most: int = 20) -> list[tuple[Value, int]]:
    """The most frequent first, each with its count."""
    name = quoted(column.name)
    query = f"SELECT {name}, count(*) FROM {quoted(table.name)} WHERE {name} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC LIMIT {most}"
    return [(value, int(count or 0)) for value, count in run_query(query, [table]).rows]


def matching_values(table: Table, question: str, most: int = 10) -> list[tuple[Column, str]]:
    """Cells as written: first those that the question has whole, and then those that share its rarer words."""
    asked = _words(question)
    words = [word for word in dict.fromkeys(asked) if word not in STOP_WORDS][:MOST_WORDS]
    is_small = table.rows <= LARGEST_COPIED
    columns = [column for column in table.columns if is_small or column.type in {"text", "list"}]
    cells = {
        (at, cell): _words(cell) for at, column in enumerate(columns) for cell in _candidates(table, column, words)
    }
    frequency = Counter(word for own in cells.values() for word in set(own))

    def score(own: list[str]) -> tuple[bool, float]:
        shared = set(own).intersection(words)
        is_whole = bool(shared) and f" {' '.join(own)} " in f" {' '.join(asked)} "
        return is_whole, sum(1 / frequency[word] for word in shared) * len(shared) / max(len(own), 1) ** 0.5

    ranked = sorted(cells, key=lambda key: score(cells[key]), reverse=True)
    return [(columns[at], cell) for at, cell in ranked[:most] if score(cells[at, cell])[1]]


def _candidates(table: Table, column: Column, words: list[str]) -> list[str]:
    if not words or not column.filled:
        return []
    name = quoted(column.name if column.type == "list" else column.written)
    folded = f"fold({name})" if table.rows <= LARGEST_COPIED else name
    tests = " OR ".join(f"{folded} LIKE {literal(f'%{word}%')}" for word in words)
    query = f"SELECT DISTINCT {name} FROM {quoted(table.name)} WHERE length({name}) <= {LONGEST_VALUE} AND ({tests})"
    return [str(cell) for (cell,) in run_query(query, [table], most_rows=MOST_CANDIDATES).rows]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))
