"""Find the cells that a question, or a literal in a query, plainly means."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from strut.index.text.numbers_and_dates import as_date
from strut.index.text.terms import STOP_WORDS, stem
from strut.tables.phrasing.vocabulary import FILLER, words_of
from strut.tables.samples import ColumnSample, TableSample
from strut.tables.sql_text import literal
from strut.tables.table import Column, quoted

MOST_NAMED = 6
COLUMNS_FOR_A_NAME = 2
LONGEST_VALUE = 40
WORDS_AROUND_A_NAME = 6
ALIKE = 0.8
SHORTEST_MISSPELT = 5
COMPUTING_WORDS = frozenset(
    """above after amount average before below best between biggest chart combined consecutive difference each earliest
    fewer fewest first greater greatest higher highest larger largest last latest least less longest lower lowest many
    maximum mean median minimum more most newest next oldest once one per percent percentage previous ratio same second
    share shortest smallest sum table third three time times top two worst""".split()
)

_QUALIFIER = re.compile(r"\s*[(\[].*", re.DOTALL)
_ASKED_FOR = re.compile(r"\b(?:which|what|name an?|how many) (\w+)(?= (?:is|was|has|had|have|from|of|did)\b)")
_INITIALS = re.compile(r"(?<=\b\w)\.(?=\w\b)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|(?:\d\d?\w{0,2} [a-z]{3,9}|[a-z]{3,9} \d\d?\w{0,2}),? \d{4}", re.IGNORECASE)


@dataclass(frozen=True)
class NamedValue:
    sample: TableSample
    column: Column
    cells: Sequence[str]
    """The cells that have the words."""
    text: str
    """The words, as the first of those cells spells them."""
    span: range
    """Which words of the question."""
    is_whole: bool
    """The words are all of a cell, but for a plural."""

    def __str__(self) -> str:
        if len(self.cells) == 1 and len(self.cells[0]) <= LONGEST_VALUE:
            return f"{quoted(self.column.name)} = {literal(self.cells[0])}"
        return f"{quoted(self.column.name)} LIKE {literal(f'%{self.text}%')}"


def question_words(question: str) -> tuple[str, ...]:
    return words_of(_INITIALS.sub("", question))


def header_stems(samples: Sequence[TableSample]) -> set[str]:
    names = [name for sample in samples for name in (sample.table.name, *(c.name for c in sample.table.columns))]
    return {stem(word) for name in names for word in words_of(name)}


def named_values(question: str, samples: Sequence[TableSample]) -> list[NamedValue]:
    """In the question's order. A name inside a longer one does not count."""
    words, headers = question_words(question), header_stems(samples)
    idle = {word for word in words if word in FILLER or word in COMPUTING_WORDS or stem(word) in headers}
    idle |= set(_ASKED_FOR.findall(" ".join(words)))
    found = [
        value
        for sample in samples
        for column in sample.columns
        for value in (*_dates(sample, column, question), *_texts(sample, column, words, idle))
    ]
    kept: list[NamedValue] = []
    for value in sorted(found, key=lambda value: (-len(value.span), not value.is_whole, len(value.cells[0]))):
        rivals = [other for other in kept if set(other.span) & set(value.span)]
        is_peer = all(other.span == value.span and other.is_whole == value.is_whole for other in rivals)
        if is_peer and len(rivals) < COLUMNS_FOR_A_NAME and str(value) not in map(str, rivals):
            kept.append(value)
    return sorted(kept[:MOST_NAMED], key=lambda value: value.span.start)


def cells_meant(text: str, cells: Collection[str]) -> list[str]:
    """Those that spell the text in any case, or else have it among their words, misspelt, or as a country's code."""
    same = [cell for cell in cells if cell.casefold() == text.casefold()]
    if same or not (wanted := words_of(text)):
        return same
    respelt = [cell for cell in cells if _is_all_of(wanted, cell)]
    phrase = re.compile(rf"(?<!\S)(?<!\bnot )(?<!\bnon )(?<!\bno ){re.escape(' '.join(wanted))}(?!\S)")
    if found := respelt or [cell for cell in cells if phrase.search(" ".join(words_of(cell)))]:
        return found
    alike = [cell for cell in cells if len(words := words_of(cell)) == len(wanted) and all(map(_alike, wanted, words))]
    return (
        alike if len(alike) == 1 else [cell for cell in cells if len(wanted) == 1 and f"({text[:3].upper()})" in cell]
    )


def _singular(words: Sequence[str]) -> str:
    return " ".join(words).removesuffix("s")


def _is_all_of(words: tuple[str, ...], cell: str) -> bool:
    return words in {words_of(cell), words_of(_QUALIFIER.sub("", cell))}


def _dates(sample: TableSample, column: ColumnSample, question: str) -> Iterator[NamedValue]:
    for match in _DATE.finditer(question) if column.column.type == "date" else ():
        if (day := as_date(match[0])) and day in column.counts:
            start = len(question_words(question[: match.start()]))
            yield NamedValue(sample, column.column, [day], day, range(start, start + 3), is_whole=True)


def _texts(sample: TableSample, column: ColumnSample, words: Sequence[str], idle: set[str]) -> Iterator[NamedValue]:
    if column.column.type not in {"text", "list"} or column.is_prose:
        return
    by_span: dict[range, dict[str, tuple[str, ...]]] = {}
    for cell in column.counts:
        for span, own in _shared_runs(words, words_of(cell), idle):
            by_span.setdefault(span, {})[cell] = own
    for span, runs in by_span.items():
        asked = tuple(words[span.start : span.stop])
        nearest = {cell: own for cell, own in runs.items() if own == asked} or runs
        whole = [cell for cell, own in nearest.items() if _is_all_of(own, cell)]
        cells = whole or list(nearest)
        text, is_exact = _spelling(cells[0], nearest[cells[0]]), _singular(nearest[cells[0]]) == _singular(asked)
        # One word of a longer cell is mostly chance, unless it is a name.
        is_name = is_exact and not text.islower() and len(words_of(cells[0])) <= WORDS_AROUND_A_NAME
        is_slight = all(word.isdigit() or len(word) < 3 for word in asked if word not in idle)
        if whole or ((is_name or len(asked) > 1) and not is_slight):
            yield NamedValue(sample, column.column, cells, text, span, bool(whole) and is_exact)


def _shared_runs(words: Sequence[str], own: Sequence[str], idle: set[str]) -> Iterator[tuple[range, tuple[str, ...]]]:
    """The longest runs of the question's words that a cell has, with the cell's words for them."""
    for start, word in enumerate(words):
        for at in (at for at, other in enumerate(own) if word[0] == other[0] and _alike(word, other)):
            pairs = zip(words[start:], own[at:], strict=False)
            length = next(
                (n for n, pair in enumerate(pairs) if not _alike(*pair)), min(len(words) - start, len(own) - at)
            )
            while 0 < length < len(own) and words[start + length - 1] in STOP_WORDS:
                length -= 1
            run = words[start : start + length]
            has_subject = word not in STOP_WORDS and any(part not in idle and not part.isdigit() for part in run)
            is_all = length == len(own) > 1 and not all(part.isdigit() or part in STOP_WORDS for part in run)
            if is_all or has_subject:
                yield range(start, start + length), tuple(own[at : at + length])


@lru_cache(maxsize=100_000)
def _alike(one: str, other: str) -> bool:
    """The same word, or one with another ending or a slip in it. Figures must be the same."""
    if one == other or one[0] != other[0] or not (one.isalpha() and other.isalpha()):
        return one == other
    if stem(one) == stem(other):
        return True
    is_long = min(len(one), len(other)) >= SHORTEST_MISSPELT and abs(len(one) - len(other)) <= 2
    return is_long and one not in FILLER and SequenceMatcher(None, one, other).ratio() >= ALIKE


def _spelling(cell: str, words: Sequence[str]) -> str:
    match = re.search(r"\W+".join(map(re.escape, words)), cell, re.IGNORECASE)
    return match[0] if match else " ".join(words)
