"""Find the cell that a question names by its row and its column. The span model reads prose, and takes a neighbouring figure."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from strut.evidence.operator_rows import Source
from strut.index.text.terms import terms


class Cell(NamedTuple):
    fit: tuple[int, int]
    """How many of the question's words its row's labels and its column's name have, and less how many others that name has."""
    value: str
    source: Source


def named_cell(question: str, sources: Iterable[Source]) -> Cell | None:
    """`None` if no cell is named, or if two that differ are named equally well."""
    words = set(terms(question))
    cells = sorted((cell for source in sources for cell in _cells(words, source)), key=lambda cell: cell.fit)
    best = [cell for cell in cells if cell.fit == cells[-1].fit]
    return best[0] if len({cell.value for cell in best}) == 1 else None


def _cells(words: set[str], source: Source) -> Iterator[Cell]:
    """A label is a cell whose words are all in the question. The name of its own column is no clue to what is asked."""
    named = [(set(terms(name)), set(terms(value)), value) for name, value in source.named_cells]
    labels = [(name, cell) for name, cell, _ in named if cell and cell <= words]
    of_row = set[str]().union(*(cell for _, cell in labels))
    rest = words - of_row - set[str]().union(*(name for name, _ in labels))
    for name, cell, value in named if labels else ():
        if value and (name, cell) not in labels and (of_column := name & rest):
            yield Cell((len(of_row | of_column), -len(name - words)), value, source)
