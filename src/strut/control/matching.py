"""Choose a plan for a question, by dimensions, meaning and scope, and fill in its bindings.

A built-in plan is scored by how surely the question reads as its shape. A project's plan is scored by how near its
description is in meaning, which can't tell "requires" from "required by" or "is" from "is not": the two readings can.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from strut.base.data import Data
from strut.base.errors import InputError
from strut.base.harness import Entry
from strut.control.checks import SCOPE
from strut.control.library import SAVED, Shelved
from strut.control.plan import Plan
from strut.control.reading import Reading, Setting, read
from strut.control.reading.topics import content_words
from strut.knowledge.aspects import key_of
from strut.models.embedder import Embedder
from strut.operators.claims import parse

FLOOR = Entry("matching.floor", 0.4)
SAVED_FLOOR = Entry("matching.floor_for_a_saved_run", 0.55)
OWN_CORPUS = Entry("matching.bonus_for_own_corpus", 1.15)
FAILURES = 3

QUESTION = {"question", "intent", "prompt", "task"}
SUBJECT = {"query", "topic", "subject", "concept", "area"}
ALSO_KNOWN_AS = {"document": "seeds", "seed": "seeds", "field": "key", "aspect": "key", "group": "key", "limit": "top"}
PARTICULARS = (
    "where",
    "among",
    "unless",
    "mentions",
    "seeds",
    "link_type",
    "direction",
    "depth",
    "key",
    "keep",
    "reducer",
    "a",
    "b",
)


class Match(Data):
    name: str
    score: float
    reading: str
    bindings: dict[str, Any]
    unapplied: list[str]
    passed_over: str | None = None
    """Why it is not chosen, whatever its score."""


@dataclass(frozen=True)
class Matcher:
    question: str
    setting: Setting
    embedder: Embedder
    other_corpora: Sequence[str] = ()

    def ranked(self, plans: Sequence[Shelved], dimensions: Mapping[str, str]) -> list[tuple[Match, Shelved]]:
        """Those that can be chosen come first, the best at the head."""
        readings = read(self.question, self.setting)
        found = []
        for shelved in plans:
            if (plan := shelved.plan) and (match := self.match(shelved, readings)):
                lacking = [f"{key}={value}" for key, value in dimensions.items() if plan.dimensions.get(key) != value]
                floor = 0 if dimensions else self.setting.harness[SAVED_FLOOR if SAVED in plan.tags else FLOOR]
                reason = f"it lacks the dimension {lacking[0]}" if lacking else match.passed_over
                found.append(
                    (
                        match.but(passed_over=reason or ("it is not near enough" if match.score < floor else None)),
                        shelved,
                    )
                )
        return sorted(found, key=lambda pair: (bool(pair[0].passed_over), -pair[0].score))

    def match(self, shelved: Shelved, readings: Sequence[Reading]) -> Match | None:
        plan, name = shelved.plan, shelved.listing.name
        if plan and shelved.listing.source == "project":
            return self._own(shelved, plan, readings)
        if reading := next((each for each in readings if each.plan == name), None):
            return Match(
                name=name,
                score=reading.confidence,
                reading=reading.said,
                bindings=reading.bindings,
                unapplied=reading.unapplied,
            )
        return None

    def fill(self, plan: Plan, readings: Sequence[Reading]) -> tuple[dict[str, Any], list[str]]:
        """The bindings that the question supplies, and those of its conditions for which the plan has no place."""
        reading, wanted = readings[0], plan.bindings() - {SCOPE}
        subject = " ".join(content_words(self.question)) or self.question
        values = {condition.key: condition.value for condition in reading.conditions if condition.operator == "="}
        known = {
            name: value
            for each in reversed(readings)
            for name, value in each.bindings.items()
            if name in {*PARTICULARS, "top", "claim"}
        }
        known |= {"where": ",".join(map(str, reading.conditions))} | {
            name: known.get(own) for name, own in ALSO_KNOWN_AS.items()
        }
        known |= {"year": next((value for value in values.values() if re.fullmatch(r"\d{4}", value)), None)}
        known |= dict.fromkeys(QUESTION, self.question) | dict.fromkeys(SUBJECT, subject)
        bindings = {name: value for name in wanted if (value := values.get(key_of(name)) or known.get(name))}
        unfilled = [
            name for name in plan.required_bindings if name not in bindings and name not in plan.default_bindings
        ]
        if (
            len(unfilled) == 1
            and key_of(unfilled[0]) not in self.setting.vocabulary.columns
            and unfilled[0] not in {*PARTICULARS, *ALSO_KNOWN_AS}
        ):
            bindings[unfilled[0]] = subject
        written = f"{plan.model_dump(mode='json', include={'steps'})} {plan.default_bindings}".casefold()
        placed = {
            condition
            for condition in reading.conditions
            if "where" in bindings or condition.value in bindings.values() or str(condition).casefold() in written
        }
        return bindings, [str(condition) for condition in reading.conditions if condition not in placed]

    def _own(self, shelved: Shelved, plan: Plan, readings: Sequence[Reading]) -> Match:
        question, description = self.embedder.embed([self.question, plan.description or plan.name])
        in_scope = set(plan.tags) & set(self.setting.corpora)
        score = float(question @ description) * (self.setting.harness[OWN_CORPUS] if in_scope else 1)
        bindings, unapplied = ({}, list(readings[0].unapplied)) if SAVED in plan.tags else self.fill(plan, readings)
        reasons = [
            *["it is tagged for another corpus"] * bool(not in_scope and set(plan.tags) & set(self.other_corpora)),
            *[f"it has failed {shelved.listing.failures} times, and never succeeded"]
            * (shelved.listing.failures == shelved.listing.uses >= FAILURES),
            *(
                f"the question does not supply {name}"
                for name in plan.required_bindings
                if name not in {*bindings, *plan.default_bindings}
            ),
            *(f"it has no place for {condition}" for condition in unapplied if SAVED not in plan.tags),
            *self._differences(plan, bindings, readings[0]),
        ]
        said = ", ".join(
            [
                f"run the project's plan {shelved.listing.name}",
                *(f"{name}: {value}" for name, value in bindings.items()),
            ]
        )
        return Match(
            name=shelved.listing.name,
            score=round(score, 3),
            reading=said,
            bindings=bindings,
            unapplied=unapplied,
            passed_over=next(iter(reasons), None),
        )

    def _differences(self, plan: Plan, bindings: Mapping[str, Any], asked: Reading) -> Iterator[str]:
        """What the description says and the question does not, unless a binding takes the question's word for it."""
        ours, theirs = parse(self.question), parse(plan.description)
        try:
            described = read(plan.description, self.setting)[0] if plan.description.strip() else asked
        except InputError:
            described = asked
        is_saved, filled = SAVED in plan.tags, {ALSO_KNOWN_AS.get(name, key_of(name)) for name in bindings}
        if (
            (bool(ours.negations) != bool(theirs.negations))
            and "where" not in filled
            and (is_saved or ours.negations or described.conditions)
        ):
            yield "it differs from the question in a negation"
        if is_saved and (described.plan != asked.plan or set(ours.figures) != set(theirs.figures)):
            yield f"it was saved for another question: {described.said}"
        if is_saved and "query" in asked.bindings and set(ours.words) != set(theirs.words):
            yield f"it was saved for another subject: {plan.description}"
        for name in set(PARTICULARS) - filled - {"where"}:
            own, wanted = described.bindings.get(name), asked.bindings.get(name)
            if own != wanted and (is_saved or (own and wanted)):
                yield f"its {name} is {own or 'none'}, and the question's {wanted or 'none'}"
        for condition in (
            set(described.conditions) ^ set(asked.conditions)
            if is_saved
            else set(described.conditions) - set(asked.conditions)
        ):
            if not filled & {"where", condition.key} and (is_saved or asked.conditions):
                yield f"it differs from the question in {condition}"
