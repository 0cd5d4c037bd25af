"""What a follow-up question inherits from the previous run in its conversation: its subject, corpora and rows."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from strut.answering.content import AnswerContent
from strut.answering.step_outputs import StepOutputs
from strut.evidence.document_scope import Scope
from strut.index.text.terms import terms
from strut.journal import RunState
from strut.plans.validation import SCOPE

SCRATCH = "scratch"
"""The binding under which a plan finds the earlier rows."""
TURNS_SHOWN = 3
LONGEST_ANSWER = 400

_REFERS_BACK = re.compile(
    r"\b(?:those|them|these|that one|of which|which ones?|the (?:same|above|rest|results?))\b|^(?:and|now|only)\b"
    # Later in a question, a pronoun usually refers to something in the question itself.
    r"|^(?:\w+\W+){0,3}(?<!^is )(?:it|its|they|their)\b",
    re.IGNORECASE,
)


class Turn(NamedTuple):
    question: str
    """As it reads on its own."""
    answer: str


def turns_of(earlier: Sequence[RunState]) -> list[Turn]:
    """The latest questions and the openings of their answers, oldest first. `earlier` has the latest first."""
    turns = []
    for state in reversed(earlier[:TURNS_SHOWN]):
        content, bindings = AnswerContent.of(StepOutputs(state)), state.plan.bindings if state.plan else {}
        opening = " ".join(statement.shown for statement in content.lead) or content.conclusion.short_answer or ""
        turns.append(
            Turn(str(bindings.get("question") or state.start.request.get("text", "")), opening[:LONGEST_ANSWER])
        )
    return turns


def leans_on_earlier(question: str) -> bool:
    """Whether it points back, or has too few words to have a subject of its own."""
    return bool(_REFERS_BACK.search(question)) or len(terms(question)) < 2


def follow(question: str, scope: Scope, previous: RunState, *, named: bool) -> tuple[Scope, dict[str, Any]]:
    """The follow-up's scope and extra bindings. Only a question that refers back is limited to the earlier rows.

    `named` means that the caller named corpora. Otherwise the conversation keeps the corpora that it had.
    """
    rows, inexact = StepOutputs(previous).scratch()
    earlier = Scope.model_validate(previous.plan.bindings.get(SCOPE, {}) if previous.plan else {})
    if not named and earlier.corpora:
        scope = scope.but(corpora=earlier.corpora, where=scope.where or earlier.where)
    if _REFERS_BACK.search(question):
        scope = scope.but(among=rows, inexact=inexact)
    return scope, {SCRATCH: [row.model_dump(mode="json") for row in rows]}
