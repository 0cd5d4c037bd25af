"""Decide by a question's words, with no model, whether it is for the tables, and for which.

Where there is also text, a table must account for most of the words of a question that computes, or for more of its
words than any one passage has.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from strut.index.sheets.column_types import NUMBERS
from strut.index.text.terms import stem
from strut.questions.periods import held_by_dates, held_by_name, periods_in
from strut.questions.table_rules import ROW_NOUNS
from strut.tables.model_queries.named_values import COMPUTING_WORDS, named_values, question_words
from strut.tables.phrasing import TaggedQuestion, Vocabulary
from strut.tables.phrasing.vocabulary import FILLER, words_of
from strut.tables.samples import TableSample, sample_of
from strut.tables.table import Table

MOST_SAMPLED = 200
MOST_GRIDS_SAMPLED = 4
MOST_CELLS_SAMPLED = 150_000
LEAST_SHARE = 0.6
"""Of a question's words, those that a file's table must account for if there is text too."""
LEAST_SHARE_ABOVE_THE_TEXT = 1 / 3
SHORTEST_PART_OF_A_NAME = 4
WORDS_OF_PROSE = 8
LONGEST_LIST = 200
"""A longer table with a column of prose is a collection of texts."""

_LABELS_OF_A_TEXT = {"id", "title", "name", "url"}
_WORDS_OF_A_KEY = set(map(stem, ["id", "no", "number", "code", "key", "ref", "name"]))
_COMPUTES = re.compile(
    r"\b(?:how (?:many|much)|number of|count|totals?|sum|average|mean|median|percent\w*|share|fraction|proportion|ratio|difference"
    r"|deviation|correlation"
    r"|per|each|(?:m|l)\w*(?:ost|east)|(?:high|low|larg|small|bigg|long|short|few|old|new|lat|earli|cheap|great)est|m(?:ax|in)(?:imum)?"
    r"|top \d+|(?:more|less|fewer|\w+er) than|over \d|under \d|above|below|break\w* down|breakdown|list|which \w+s)\b"
)
_COMPARES_ROWS = re.compile(
    r"\b(?:no|not|none|nothing|nobody|never|without|lack\w*|except|only|both|all|every|top|after|before|next|previous)\b"
)
_EXPLAINS = re.compile(
    r"(?:why|explain|describe|summari[sz]e|how (?:to|do|does|did|can|should))\b|what .* says? about\b"
)


@dataclass(frozen=True)
class Fit:
    sample: TableSample
    by_name: set[str]
    by_columns: set[str]
    by_values: set[str]

    @property
    def words(self) -> set[str]:
        return self.by_name | self.by_columns | self.by_values

    @property
    def score(self) -> tuple[int, int, bool, bool]:
        """Of files with the same columns, all are meant unless one is named."""
        table = self.sample.table
        return (
            len(self.words),
            len(self.by_name - self.by_columns),
            not is_inside_documents(table),
            table.kind == "combined",
        )

    @property
    def names_a_figure(self) -> bool:
        """Whether the question has a word of a column of numbers."""
        names = (column.name for column in self.sample.table.columns if column.type in NUMBERS)
        return any(stem(word) in self.by_columns for name in names for word in words_of(name))

    def overlaps(self, other: "Fit") -> bool:
        """A combined table has the rows of its members."""
        return not {part.name for part in self.sample.table.parts}.isdisjoint(
            part.name for part in other.sample.table.parts
        )

    def is_as_good_as(self, other: "Fit") -> bool:
        return self is not other and (
            self.score > other.score or (self.score[:3] == other.score[:3] and not self.overlaps(other))
        )


@dataclass(frozen=True)
class TableChoice:
    question: str
    tables: Sequence[Table]
    has_prose: bool
    most_in_a_passage: Callable[[Collection[str]], int]
    """How many of these stems one passage of the prose has, at most."""

    @cached_property
    def periods(self) -> list[str]:
        return periods_in(question_words(self.question))

    @cached_property
    def has_text(self) -> bool:
        return self.has_prose or any(map(_is_a_collection_of_texts, self.tables))

    @cached_property
    def computes(self) -> bool:
        return asks_to_compute(self.question)

    @cached_property
    def compares_rows(self) -> bool:
        """Whether no single row could answer it, as with "cities with no refunds". A row of text might."""
        has_notes = any(column.is_prose for fit in self.fits[:1] for column in fit.sample.columns)
        return not has_notes and bool(_COMPARES_ROWS.search(" ".join(words_of(self.question))))

    @cached_property
    def fits(self) -> list[Fit]:
        """The best first. Where there is text, only a table whose own names the question uses is looked into."""
        by_headers = {table.name: (self._in_its_name(table), _headers(table) & self.stems) for table in self.tables}
        ranked = sorted(self.tables, key=lambda table: -len(set.union(*by_headers[table.name])))
        likely = [table for table in ranked if table.rows and self._may_be_meant(table, *by_headers[table.name])]
        grids = [table for table in likely if is_inside_documents(table)][:MOST_GRIDS_SAMPLED]
        fits, room = [], MOST_CELLS_SAMPLED
        for table in [*[table for table in likely if not is_inside_documents(table)][:MOST_SAMPLED], *grids]:
            by_name, by_columns = by_headers[table.name]
            if room > 0:
                sample, words = sample_of(table), question_words(self.question)
                by_values = {stem(words[at]) for value in named_values(self.question, [sample]) for at in value.span}
                by_dates = set(map(stem, held_by_dates(self.periods, sample)))
                fits.append(Fit(sample, by_name, by_columns, by_values & self.stems | by_dates))
                room -= len(sample.columns) * len(sample.columns[0].cells)
        return sorted(fits, key=lambda fit: fit.score, reverse=True)

    def chosen(self, most: int) -> list[TableSample]:
        """The table that fits best, and those that add to it. None if the question is for the text."""
        if not self.fits:
            return []
        best, *others = self.fits
        chosen, covered = [best], set(best.words)
        for fit in others:
            is_rival = fit.is_as_good_as(best)
            # "Suppliers" means that table, even if another has a column supplier_id.
            adds = fit.words - covered or fit.by_name - set[str]().union(*(own.by_name for own in chosen))
            # What customers "spent" is in no column's name, and may be in the table that refers to them.
            may_add = self.computes and self.stems - covered and _refers_to(fit, best)
            is_wanted = is_rival or may_add or (adds and _joins(fit, chosen))
            if is_wanted and len(chosen) < most and not any(map(fit.overlaps, chosen)):
                chosen.append(fit)
                covered |= fit.words
        return [fit.sample for fit in chosen] if self._is_meant(best, covered) else []

    @cached_property
    def stems(self) -> set[str]:
        """Of the words that say what the question is about."""
        words = (word for word in question_words(self.question) if word not in FILLER and not word[0].isdigit())
        headers = {word for table in self.tables for word in _headers(table) | _names(table)}
        return {stem(word) for word in words if word not in COMPUTING_WORDS or stem(word) in headers} - ROW_NOUNS

    def _in_its_name(self, table: Table) -> set[str]:
        """A name may run its words together, as `salesfunnel` does."""
        name, least = words_of(f"{table.name} {table.title}"), SHORTEST_PART_OF_A_NAME
        splits = ((word[:at], word[at:]) for word in name for at in range(least, len(word) - least + 1))
        parts = {stem(part) for split in splits for part in split}
        periods = held_by_name(question_words(self.question), name)
        return (_names(table) | parts) & self.stems | set(map(stem, periods))

    def _may_be_meant(self, table: Table, by_name: set[str], by_columns: set[str]) -> bool:
        if is_inside_documents(table):
            return self.computes and bool(by_columns)
        is_dated = self.periods and any(column.type == "date" for column in table.columns)
        is_in_its_words = bool(by_name or by_columns or is_dated or not self.stems)
        may_look_up = bool(by_columns) and self.has_prose and not _is_a_collection_of_texts(table)
        return not self.has_text or (is_in_its_words and (self.computes or not table.has_documents or may_look_up))

    def _is_meant(self, best: Fit, covered: set[str]) -> bool:
        table, words = best.sample.table, " ".join(question_words(self.question))
        if _EXPLAINS.match(words) and (self.has_text or table.has_documents):
            return False
        # In a paper, "which models are used" asks about more than a table of results.
        if is_inside_documents(table) and not (best.names_a_figure or (best.by_columns and best.by_values)):
            return False
        counted = re.search(r"\b(?:how many|number of|which|list(?: all)?(?: the)?) (?:\w+ )?(\w+s)\b", words)
        counts_its_rows = counted is not None and stem(counted[1]) in best.by_name and not is_inside_documents(table)
        if not self.has_text or counts_its_rows:
            return True
        if is_inside_documents(table) or _is_a_collection_of_texts(table):
            return covered >= self.stems
        periods = set(map(stem, self.periods))
        if self.stems - periods and not covered - periods:
            return False
        # Rows that can be searched answer a lookup as text does, unless the table has every word.
        is_a_lookup = table.has_documents and not self.computes
        if not is_a_lookup and len(covered & self.stems) >= LEAST_SHARE * len(self.stems):
            return True
        asked, least = self.stems | periods, 1 if is_a_lookup else LEAST_SHARE_ABOVE_THE_TEXT
        is_enough = len(covered) >= max(least * len(asked), min(2, len(asked)))
        return self.has_prose and is_enough and len(covered) > self.most_in_a_passage(asked)


def asks_to_compute(question: str) -> bool:
    return bool(_COMPUTES.search(" ".join(words_of(question))))


def asks_of_fields(question: str, vocabulary: Vocabulary) -> bool:
    """Whether it computes on the documents' fields, with no word that could only be about their text."""
    tagged = TaggedQuestion(question, vocabulary)
    keys = {mark.key for mark in tagged.marks_in(tagged.text, "KEY")} - {"title", "path", "content_type"}
    others = [word for word in tagged.text.split() if word.isalpha() and word not in FILLER | COMPUTING_WORDS]
    is_open = _EXPLAINS.match(" ".join(words_of(question)))
    return bool(keys) and asks_to_compute(question) and not is_open and not others


def is_inside_documents(table: Table) -> bool:
    """Also if it combines several such tables."""
    return table.kind in {"grid", "combined"} and table.parts[0].stored.description.document is not None


def _names(table: Table) -> set[str]:
    return set(map(stem, words_of(f"{table.name} {table.title}")))


def _headers(table: Table) -> set[str]:
    return {stem(word) for column in table.columns for word in words_of(f"{column.name} {column.label}")}


def _is_a_collection_of_texts(table: Table) -> bool:
    prose = [own for own in table.columns if any(len(cell.split()) >= WORDS_OF_PROSE for cell in own.examples)]
    is_plain = all(own in prose or own.name in _LABELS_OF_A_TEXT for own in table.columns)
    return table.has_documents and bool(prose) and (table.rows > LONGEST_LIST or is_plain)


def _refers_to(fit: Fit, other: Fit) -> bool:
    """Whether it has a column such as customer_id, where the question names the other table, customers."""
    columns = (column for column in fit.sample.table.columns if column.type != "real")
    keys = (set(map(stem, words_of(column.name))) - _WORDS_OF_A_KEY for column in columns)
    return not is_inside_documents(fit.sample.table) and any(key and key <= other.by_name for key in keys)


def _joins(fit: Fit, chosen: Sequence[Fit]) -> bool:
    return any(_can_join(fit.sample, other.sample) for other in chosen)


def _can_join(one: TableSample, other: TableSample) -> bool:
    """Whether they share a column, or either has a column named after the other."""
    cells = {own.column.name: own.counts for own in other.columns}
    for own in (own for own in one.columns if own.column.name in cells):
        words = set(map(stem, words_of(own.column.name)))
        is_a_key = bool(words & _WORDS_OF_A_KEY and words - _WORDS_OF_A_KEY)
        if is_a_key and one.is_whole and other.is_whole and cells[own.column.name].keys().isdisjoint(own.counts):
            # Two exports may both have account numbers, and no account in common.
            return False
    is_shared = any(own.column.name in cells for own in one.columns)
    return is_shared or bool(_names(one.table) & _headers(other.table) or _names(other.table) & _headers(one.table))
