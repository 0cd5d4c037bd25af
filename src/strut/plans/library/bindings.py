"""Fill the bindings of a plan that someone else wrote, by their names, from the readings of a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from strut.index.catalog.aspects import key_of
from strut.index.catalog.where import Condition
from strut.plans.plan import Plan
from strut.questions import Interpretation, QuestionContext
from strut.questions.topics import content_words

QUESTION = ("question", "intent", "prompt", "task")
SUBJECT = ("query", "topic", "subject", "concept", "area")
PARTICULARS = frozenset(
    "among either unless mentions seeds link_type direction depth key keep top reducer claim a b".split()
)
"""Bindings of the built-in plans that say what is asked, and not how much to read."""
SELECTING = ("either", "unless", "mentions")
ALSO_KNOWN_AS = {"document": "seeds", "seed": "seeds", "field": "key", "aspect": "key", "group": "key", "limit": "top"}


@dataclass(frozen=True)
class Bound:
    bindings: dict[str, Any]
    unapplied: list[str]
    """The question's conditions for which the plan has no place."""

    def said(self, name: str) -> str:
        return ", ".join([f"run the plan {name}", *(f"{key}: {value}" for key, value in self.bindings.items())])


def bind(plan: Plan, question: str, readings: Sequence[Interpretation], setting: QuestionContext) -> Bound:
    conditions, subject = readings[0].conditions, " ".join(content_words(question)) or question
    values = {condition.key: condition.value for condition in conditions if condition.operator == "="}
    known = {name: value for each in reversed(readings) for name, value in each.bindings.items() if name in PARTICULARS}
    known |= {name: known.get(own) for name, own in ALSO_KNOWN_AS.items()}
    known |= dict.fromkeys(QUESTION, question) | dict.fromkeys(SUBJECT, subject)
    known["where"] = ",".join(map(str, conditions))
    known["year"] = next((value for value in values.values() if re.fullmatch(r"\d{4}", value)), None)
    bindings = {
        name: value for name in sorted(plan.bindings()) if (value := values.get(key_of(name)) or known.get(name))
    }

    match [name for name in plan.required_bindings if name not in {*bindings, *plan.default_bindings}]:
        case [name] if name not in {*known, *PARTICULARS} and key_of(name) not in setting.vocabulary.columns:
            bindings[name] = subject
    left = [] if "where" in bindings else [each for each in conditions if each.value not in bindings.values()]
    others = (
        f"{name} {readings[0].bindings[name]}"
        for name in SELECTING
        if name in readings[0].bindings.keys() - bindings.keys()
    )
    return Bound(bindings, [*absent_from(plan, left), *others])


def absent_from(plan: Plan, conditions: Sequence[Condition]) -> list[str]:
    """The conditions that are not written in the plan."""

    def tight(text: object) -> str:
        return "".join(str(text).split()).casefold()

    written = tight([plan.default_bindings, *(step.args for step in plan.steps)])
    return [str(condition) for condition in conditions if tight(condition) not in written]
