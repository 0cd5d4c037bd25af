"""Fill a user-written plan's bindings from a question, going by the bindings' names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from strut.index.catalog.document_metadata import key_of
from strut.index.catalog.where import Condition
from strut.plans.plan import Plan
from strut.questions import Interpretation, QuestionContext
from strut.questions.topic_rules import content_words

QUESTION_BINDINGS = ("question", "intent", "prompt", "task")
SUBJECT_BINDINGS = ("query", "topic", "subject", "concept", "area")
MEANING_BINDINGS = frozenset(
    "among either unless mentions seeds link_type direction depth key keep top reducer claim a b".split()
)
"""Bindings of the built-in plans that define what is asked, as opposed to how much to read."""
FILTER_BINDINGS = ("either", "unless", "mentions")
SYNONYMS = {"document": "seeds", "seed": "seeds", "field": "key", "aspect": "key", "group": "key", "limit": "top"}


@dataclass(frozen=True)
class FilledBindings:
    bindings: dict[str, Any]
    unapplied: list[str]
    """The question's conditions that the plan can't apply."""


def bind(plan: Plan, question: str, readings: Sequence[Interpretation], context: QuestionContext) -> FilledBindings:
    conditions, subject = readings[0].conditions, " ".join(content_words(question)) or question
    values = {condition.key: condition.value for condition in conditions if condition.operator == "="}
    known = {
        name: value
        for reading in reversed(readings)
        for name, value in reading.bindings.items()
        if name in MEANING_BINDINGS
    }
    known |= {name: known.get(synonym) for name, synonym in SYNONYMS.items()}
    known |= dict.fromkeys(QUESTION_BINDINGS, question) | dict.fromkeys(SUBJECT_BINDINGS, subject)
    known["where"] = ",".join(map(str, conditions))
    known["year"] = next((value for value in values.values() if re.fullmatch(r"\d{4}", value)), None)
    candidates = {name: values.get(key_of(name)) or known.get(name) for name in sorted(plan.bindings())}
    bindings = {name: value for name, value in candidates.items() if value}
    match [name for name in plan.required_bindings if name not in {*bindings, *plan.default_bindings}]:
        case [name] if name not in {*known, *MEANING_BINDINGS} and key_of(name) not in context.vocabulary.columns:
            bindings[name] = subject
    unbound = (
        []
        if "where" in bindings
        else [condition for condition in conditions if condition.value not in bindings.values()]
    )
    asked = readings[0].bindings
    others = [f"{name} {asked[name]}" for name in FILTER_BINDINGS if name in asked and name not in bindings]
    return FilledBindings(bindings, [*missing_conditions(plan, unbound), *others])


def missing_conditions(plan: Plan, conditions: Sequence[Condition]) -> list[str]:
    """The conditions that appear nowhere in the plan."""

    def normalize(text: object) -> str:
        return "".join(str(text).split()).casefold()

    written = normalize([plan.default_bindings, *(step.args for step in plan.steps)])
    return [str(condition) for condition in conditions if normalize(condition) not in written]
