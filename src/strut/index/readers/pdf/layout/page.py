"""A page's lines in reading order, from its words and rules."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.layout.asides import without_asides
from strut.index.readers.pdf.layout.fragments import Fragment, Line, fragments_of
from strut.index.readers.pdf.layout.line_numbers import without_line_numbers
from strut.index.readers.pdf.layout.reading_order import reading_order, with_markers
from strut.index.readers.pdf.tables.inner_runs import with_inner_tables
from strut.index.readers.pdf.tables.label_tables import label_tables
from strut.index.readers.pdf.tables.ruled_tables import ruled_tables

MOST_NAMED_RUNS = 20


class Panel(NamedTuple):
    """Lines at the side of the text, to be read before or after the paragraph of the line `beside` them."""

    lines: list[Line]
    beside: Fragment
    is_before: bool


@dataclass
class View:
    """The lines that are upright when the page is turned one way, with its rules turned likewise."""

    lines: list[Line]
    rules: Sequence[Box] = ()
    panels: Sequence[Panel] = ()

    @property
    def height(self) -> int:
        return len(self.lines) + sum(len(panel.lines) for panel in self.panels)


@dataclass
class Page:
    views: list[View]
    """The one with the most text comes first."""
    notes: list[str] = field(default_factory=list)
    """Comments and slanted text."""


def views_of(words: Sequence[Word], rules: Sequence[Box] = ()) -> list[View]:
    tables, loose = ruled_tables(words, rules)
    labelled, loose = label_tables(loose, rules)
    tables += [(0, table) for table in labelled]
    views = []
    for turns, _ in Counter(word.turns for word in words).most_common():
        turned = [rule.turned(turns) for rule in rules]
        fragments = fragments_of([word for word in loose if word.turns == turns], turned)
        fragments += [table for its_turns, table in tables if its_turns == turns]
        text, asides = without_asides(with_inner_tables(with_markers(without_line_numbers(fragments))))
        if lines := _lines(text, turned):
            panels = [Panel(_lines(aside.fragments, turned), aside.beside, aside.is_before) for aside in asides]
            views.append(View(lines, turned, panels))
    return views


def pages_named(numbers: Sequence[int]) -> str:
    """With each run of pages as a range."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    named = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = " and others" * (len(named) > MOST_NAMED_RUNS)
    return f"page{'s' * (len(numbers) > 1)} {', '.join(named[:MOST_NAMED_RUNS])}{more}"


def _lines(fragments: Sequence[Fragment], rules: Sequence[Box]) -> list[Line]:
    lines = (line for line in reading_order(fragments, rules) if not _is_leader(line))
    return [line if len(line) > 1 else [_without_words(line[0])] for line in lines]


def _is_leader(line: Line) -> bool:
    return not any(fragment.table or fragment.text.strip(". ") for fragment in line)


def _without_words(fragment: Fragment) -> Fragment:
    """Only a table's cells need them, and they take most of the memory."""
    return replace(fragment, words=())
