"""Scratch: what a question inherits from the one before it in a conversation. It is read from that run's journal."""

import re
from typing import Any

from strut.answering.step_outputs import StepOutputs
from strut.evidence.scope import Scope
from strut.journal import RunState
from strut.plans.validation import SCOPE

SCRATCH = "scratch"
"""The binding under which a plan finds the earlier rows."""

_POINTS_BACK = re.compile(
    r"\b(?:those|them|these|that one|of which|the (?:same|above|rest|results?))\b|^(?:and|now|only)\b"
    # Later in a question, a pronoun mostly stands for something in it.
    r"|^(?:\w+\W+){0,3}(?<!^is )(?:it|its|they|their)\b",
    re.IGNORECASE,
)


def follow(question: str, scope: Scope, before: RunState, *, named: bool) -> tuple[Scope, dict[str, Any]]:
    """The scope, and further bindings. Only a question that points back is held to the earlier rows.

    `named` says that the caller has named corpora. Otherwise the conversation stays in those that it was in.
    """
    rows, inexact = StepOutputs(before).scratch()
    earlier = Scope.model_validate(before.plan.bindings.get(SCOPE, {}) if before.plan else {})
    if not named and earlier.corpora:
        scope = scope.but(corpora=earlier.corpora, where=scope.where or earlier.where)
    if _POINTS_BACK.search(question):
        scope = scope.but(among=rows, inexact=inexact)
    return scope, {SCRATCH: [row.model_dump(mode="json") for row in rows]}
