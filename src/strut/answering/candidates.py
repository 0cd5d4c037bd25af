"""What code alone makes of a question: the library's best plan, a query by the rules, and the tables that it is about."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from strut.answering.research import Research
from strut.answering.table_plans import QUERY, TablePlans, query_to_write
from strut.plans.library.library import LibraryPlan
from strut.plans.library.matching import Matcher, PlanMatch
from strut.plans.plan import Plan
from strut.questions.count_and_list_rules import ALONG_LINKS
from strut.questions.table_choice import asks_of_fields
from strut.questions.which_documents import which_documents
from strut.tables.samples import TableSample, sample_of

EXACT_PLANS = {*ALONG_LINKS, *ALONG_LINKS.values()}
GUESSES: dict[str, set[str]] = {
    **{name: set() for name in ("lookup", "survey", "comparison", "summary")},
    "document-comparison": {"yes_no"},
    "history": {"explanation", "briefing", "survey"},
    "themes": {"survey", "briefing", "all"},
}
"""The built-in plans that the rules choose by a word or two, each with the shapes that confirm the guess."""

MOST_TABLES = 8

Chosen = tuple[Plan, str, PlanMatch]
"""The plan, its source, and the bindings that the question gives it."""


@dataclass(frozen=True)
class Candidates:
    """Its members block. Each is worked out only when asked for, since the matcher loads every document's fields."""

    make_matcher: Callable[[], Matcher]
    tables: TablePlans | None
    """`None` if the user has said which plan to use, or what kind."""
    plans: Sequence[LibraryPlan]
    named: Plan | None
    source: str
    dimensions: Mapping[str, str]

    @cached_property
    def matcher(self) -> Matcher:
        return self.make_matcher()

    @cached_property
    def built_in(self) -> dict[str, Plan]:
        return {entry.listing.name: entry.plan for entry in self.plans if entry.plan and not entry.listing.file}

    @cached_property
    def best(self) -> Chosen | None:
        if self.named:
            return self.named, self.source, self.matcher.named(self.named)
        ranked = self.matcher.ranked(self.plans, self.dimensions)
        return next(((plan, "library", match) for match, plan in ranked if not match.passed_over), None)

    def is_the_rules_own(self, chosen: Chosen) -> bool:
        return self.tables is not None and chosen[0] == self.built_in.get(chosen[0].name)

    def exact(self) -> Chosen | None:
        """A plan that accounts for every word, and so needs no model to choose it."""
        tables = self._open_tables
        if tables is None:
            return self.best if _is_exact(self.best) else None
        match = tables.by_rules()
        is_surely_for_a_table = match and (tables.is_named or not tables.choice.has_prose)
        if not is_surely_for_a_table and tables.may_count_documents and _is_exact(self.best):
            return self.best
        return self.of_tables(match) if match else None

    def samples(self, most: int) -> list[TableSample]:
        """Of the tables that the question is about. None if it is for the text."""
        if (tables := self._open_tables) is None:
            return []
        if samples := tables.choice.chosen(most):
            return samples
        if not tables.scope.has_prose:
            return [sample_of(table) for table in tables.scope.files[-1:] if self._is_declined]
        is_for_fields = self._is_declined or asks_of_fields(tables.question, self.matcher.context.vocabulary)
        return tables.fields_of_documents() if is_for_fields else []

    def without_a_model(self, samples: Sequence[TableSample]) -> PlanMatch | None:
        """Why these tables give no figure. `None` if the text should be read instead."""
        assert self.tables
        best = self.best if samples[0].table.kind == "documents" else None
        return self.tables.without_a_model(samples, best[2].unapplied if best else [])

    def ranking(self, *, has_model: bool) -> list[PlanMatch]:
        """What `PlanChoice` would take comes first, as far as that can be told without calling the model."""
        matches = [match for match, _ in self.matcher.ranked(self.plans, self.dimensions)]
        if exact := self.exact():
            first: PlanMatch | None = exact[2]
        elif samples := self.samples(MOST_TABLES):
            first = query_to_write(samples) if has_model else self.without_a_model(samples)
        else:
            first = None
        if first is None and (for_the_text := self.for_the_text()):
            is_a_guess = self.is_the_rules_own(for_the_text) and for_the_text[0].name in GUESSES
            first = ((self.judging_documents() if has_model and is_a_guess else None) or for_the_text)[2]
        return [first, *(match for match in matches if match.name != first.name)] if first else matches

    def judging_documents(self) -> Chosen | None:
        """If the question asks which of the documents are so and so."""
        if self.tables is None or self.tables.scope.scope.among is not None:
            return None
        scope, question = self.tables.scope, self.tables.question
        which = which_documents(
            question, lambda: [own.document for own in scope.documents.origins], scope.chosen.corpora
        )
        if not which:
            return None
        reading = f"list the documents that a model judges to meet “{which.criterion}”"
        match = PlanMatch(name="list", score=1, reading=reading, bindings=which._asdict(), unapplied=[])
        return self.built_in["list"], "library", match

    def of_tables(self, match: PlanMatch) -> Chosen:
        """A query by the rules goes by the name of its shape, such as `count`."""
        return self.built_in[QUERY if match.name in EXACT_PLANS else match.name].but(name=match.name), "library", match

    def for_the_text(self) -> Chosen | None:
        """The best plan, unless that is a figure which leaves words out."""
        lookup = self.built_in.get("lookup")
        return (lookup, "library", self.matcher.named(lookup)) if lookup and self._is_declined else self.best

    @property
    def _is_declined(self) -> bool:
        return self.best is not None and self.is_the_rules_own(self.best) and self.best[0].name in EXACT_PLANS

    @cached_property
    def _open_tables(self) -> TablePlans | None:
        """A plan of the project's own that matches the question comes before any query."""
        has_own = any(entry.listing.file for entry in self.plans)
        return None if has_own and self.best and not self.is_the_rules_own(self.best) else self.tables


def does_research(plan: Plan) -> bool:
    return any(step.tool == Research.name for step in plan.steps)


def _is_exact(chosen: Chosen | None) -> bool:
    return chosen is not None and not (chosen[0].name in GUESSES or does_research(chosen[0]) or chosen[2].unapplied)
