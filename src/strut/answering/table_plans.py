"""Turn a question about tables into a plan: a query by the rules, one that the model writes, or no figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from strut.answering.earlier_query import EarlierQuery
from strut.base.safe_text import listed
from strut.evidence.table_scope import TableScope
from strut.index.text.terms import stem
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.plans.library.matching import PlanMatch
from strut.questions import QuestionContext
from strut.questions.table_choice import Fit, TableChoice, is_inside_documents
from strut.questions.table_rules import ROW_NOUNS, TableReading, query_of, read_table
from strut.tables.columns import source_of
from strut.tables.phrasing.tagged_question import LINK_WORD
from strut.tables.phrasing.vocabulary import words_of
from strut.tables.samples import TableSample, sample_of

QUERY, QUERY_AND_READ, COLUMNS = "query", "query-and-read", "columns"
MOST_READ_BY_RULES = 6
MOST_FIELDS = 14
CHARACTERS_IN_A_TOKEN = 3
WITHOUT_A_MODEL = "Reword it with these columns, write the query for `strut sql`, or choose a model with --model."

_OWN_TO_STRUT = {"corpus", "path", "content_type", "source_corpus", "target_corpus", "made_by"}


@dataclass(frozen=True)
class TablePlans:
    question: str
    scope: TableScope
    setting: QuestionContext
    earlier: EarlierQuery | None = None
    """Set if the question leans on an answer that came from a query."""

    @cached_property
    def choice(self) -> TableChoice:
        same = [table for table in self.scope.files if self.earlier and table.name in self.earlier.tables]
        tables = same or self.scope.files
        has_prose = bool(tables) and not same and self.scope.has_prose
        return TableChoice(self.question, tables, has_prose, self.scope.most_in_a_passage)

    @cached_property
    def readings(self) -> list[tuple[Fit, TableReading]]:
        fits = self.choice.fits[:MOST_READ_BY_RULES]
        is_alone = not self.choice.has_prose and all(fit.overlaps(fits[0]) for fit in fits)
        return [(fit, read_table(self.question, fit.sample, self.setting, is_alone=is_alone)) for fit in fits]

    def by_rules(self) -> PlanMatch | None:
        """If they account for every word, of one table that fits better than any other."""
        if self.earlier and not self.earlier.suits_the_rules(self.question):
            return None
        exact = [(fit, reading) for fit, reading in self.readings if reading.is_exact and self._is_meant(fit, reading)]
        if not exact or any(fit.is_as_good_as(exact[0][0]) for fit, _ in self.readings):
            return None
        reading = exact[0][1]
        assert reading.shape
        sql = query_of(reading, self.earlier.condition or "" if self.earlier else "")
        return _match(reading.shape.plan, f"a query on {reading.table.name}", {"sql": sql})

    @property
    def is_named(self) -> bool:
        return any(fit.by_name and not is_inside_documents(fit.sample.table) for fit in self.choice.fits[:1])

    @property
    def may_count_documents(self) -> bool:
        """Whether the rules for documents apply. They take a table's rows for documents only to go by their text or id."""
        if self.earlier or self._names_what_only_rows_have():
            return False
        by_text = (reading.needs_documents and reading.table.has_documents for _, reading in self.readings)
        return not self.choice.tables or self.choice.has_text or any(by_text)

    def fields_of_documents(self) -> list[TableSample]:
        """The best filled and any that the question names, with the links if it speaks of them."""
        documents, stems = self.scope.documents, set(map(stem, words_of(self.question)))
        columns = sorted(
            (column for column in documents.columns if column.name not in _OWN_TO_STRUT),
            key=lambda column: (not stems.issuperset(map(stem, words_of(column.name))), -column.filled),
        )
        samples = [sample_of(documents, [own for own in documents.columns if own in columns[:MOST_FIELDS]])]
        if any(LINK_WORD.fullmatch(word) or stem(word) == "link" for word in words_of(self.question)):
            links = self.scope.links
            samples.append(sample_of(links, [own for own in links.columns if own.name not in _OWN_TO_STRUT]))
        return [sample for sample in samples if sample.table.rows]

    def without_a_model(self, samples: Sequence[TableSample], unapplied: Sequence[str]) -> PlanMatch | None:
        """`None` if the question only looks something up, in rows that can be searched, or may be about a document's text."""
        if is_inside_documents(samples[0].table):
            return None
        is_a_lookup = not (self.choice.computes or self.choice.compares_rows or self.earlier)
        if is_a_lookup and all(sample.table.has_documents for sample in samples):
            return None
        names = [sample.table.name for sample in samples]
        words = unapplied or next((own.not_understood for _, own in self.readings if own.table.name in names), [])
        longest = [part for part in words if not any(part != own and f" {part} " in f" {own} " for own in words)]
        cause = f"The rules did not understand {listed([f'“{part}”' for part in dict.fromkeys(longest)])}"
        if not words:
            cause = f"It could be about {listed(names, 'or')}" if names[1:] else "The rules did not understand this"
        return _no_figure(names, f"{cause}. {WITHOUT_A_MODEL}").but(unapplied=list(words))

    async def by_model(
        self, samples: Sequence[TableSample], model: ModelGateway, context: CallContext
    ) -> PlanMatch | None:
        """`None` if the text should be read instead."""
        # The SQL parser takes a tenth of a second to load.
        from strut.answering.query_writer import QueryWriter
        from strut.tables.model_queries.reading import reading_in

        tables = [sample.table for sample in samples]
        has_notes = any(own.is_prose for sample in samples if sample.table.has_documents for own in sample.columns)
        has_text = self.choice.has_text or tables[0].kind == "documents" or (has_notes and not self.choice.computes)
        query = await QueryWriter(model, context, may_decline=has_text).write(self.question, samples)
        if query is None or (query.problem and not query.may_be_the_answer):
            room = (await model.budgets(context)).most_tokens_in_a_call * CHARACTERS_IN_A_TOKEN
            if has_text or (query is None and tables[0].has_documents) or _can_be_read_whole(samples, room):
                return None
        names = [table.name for table in tables]
        if query is None or (query.problem and not query.is_empty):
            problem = f"The model's query could not be used. {query.problem}" if query else "The model wrote no query."
            return _no_figure(names, f"{problem} Reword the question with these columns, or use `strut sql`.")
        sql = self.earlier.narrowing(query.sql) if self.earlier else query.sql
        bindings = {"sql": sql, "by_model": True, "remarks": query.remarks}
        match = _match(QUERY_AND_READ if reading_in(query.sql) else QUERY, "a query that the model wrote", bindings)
        return match.but(unapplied=list(query.unapplied))

    def _names_what_only_rows_have(self) -> bool:
        """Whether it goes by columns of a table, none of which is a field of any other document."""
        if not (self.readings and self.choice.has_prose):
            return False
        fit, reading = self.readings[0]
        asked = reading.reading.asked
        keys = {source_of(mark.key) for mark in asked.marks_in(asked.text, "KEY")}
        if not keys or reading.needs_documents or not fit.sample.table.has_documents:
            return False
        return not any(map(self.scope.documents.column, keys))

    def _is_meant(self, fit: Fit, reading: TableReading) -> bool:
        """Beside other documents, "how many notes" does not count a table's rows."""
        if not self.choice.has_prose:
            return True
        if is_inside_documents(reading.table) and not fit.names_a_figure:
            return False
        is_of_its_rows = reading.nouns <= ROW_NOUNS | set(map(stem, words_of(reading.table.name)))
        return is_of_its_rows and bool(reading.nouns or reading.uses_columns) and fit.words >= self.choice.stems


def query_to_write(samples: Sequence[TableSample]) -> PlanMatch:
    return _match(QUERY, f"a query on {listed([own.table.name for own in samples])}, which the model will write", {})


def _can_be_read_whole(samples: Sequence[TableSample], characters: int) -> bool:
    cells = (f"{own.column.label}: {cell}; " for sample in samples for own in sample.columns for cell in own.cells)
    is_searchable = all(sample.is_whole and sample.table.has_documents for sample in samples)
    return is_searchable and sum(map(len, cells)) <= characters


def _no_figure(tables: Sequence[str], reason: str) -> PlanMatch:
    return _match(COLUMNS, "show the columns", {"tables": list(tables), "reason": f"No figure. {reason}"})


def _match(name: str, reading: str, bindings: dict[str, Any]) -> PlanMatch:
    given = {name: value for name, value in bindings.items() if value}
    return PlanMatch(name=name, score=1, reading=reading, bindings=given, unapplied=[])
