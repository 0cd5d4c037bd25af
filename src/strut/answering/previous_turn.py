"""What a follow-up question inherits from the previous run in its conversation: its corpora and its rows."""

import re
from typing import Any

from strut.answering.step_outputs import StepOutputs
from strut.evidence.document_scope import Scope
from strut.journal import RunState
from strut.plans.validation import SCOPE

SCRATCH = "scratch"
"""The binding under which a plan finds the earlier rows."""

_REFERS_BACK = re.compile(
    r"\b(?:those|them|these|that one|of which|the (?:same|above|rest|results?))\b|^(?:and|now|only)\b"
    # Later in a question, a pronoun usually refers to something in the question itself.
    r"|^(?:\w+\W+){0,3}(?<!^is )(?:it|its|they|their)\b",
    re.IGNORECASE,
)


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
