"""Reject a plan whose description resembles a question but asks something else.

Embeddings can't tell "requires" from "required by", or "is" from "is not", so both texts are parsed and compared.
"""

import re
from collections.abc import Collection, Iterator

from strut.base.errors import InputError
from strut.evidence.verification.sentence_parsing import parse
from strut.index.catalog.document_metadata import key_of
from strut.plans.library.bindings import MEANING_BINDINGS, SYNONYMS
from strut.questions import Interpretation, QuestionContext, read


def of_saved_plan(description: str, question: str, asked: Interpretation, context: QuestionContext) -> Iterator[str]:
    """A plan saved from a run has the bindings of one question, so nothing that matters may differ."""
    saved, saved_text, asked_text = _interpret(description, asked, context), parse(description), parse(question)
    reads_text = "query" in asked.bindings or "criterion" in asked.bindings
    if (
        (saved.plan, set(saved.conditions), set(saved_text.figures))
        != (asked.plan, set(asked.conditions), set(asked_text.figures))
        or any(saved.bindings.get(name) != asked.bindings.get(name) for name in MEANING_BINDINGS)
        or (reads_text and set(saved_text.words) != set(asked_text.words))
    ):
        yield f"it was saved for another question: {description}"


def of_saved_query(description: str, question: str) -> Iterator[str]:
    """Any word may have shaped a query, also one that the rules can't read."""
    saved, asked = (re.findall(r"[<>=!%-]|\w+", text.casefold()) for text in (description, question))
    if saved != asked:
        yield f"its query was written for another question: {description}"


def of_written_plan(
    description: str, bound: Collection[str], question: str, asked: Interpretation, context: QuestionContext
) -> Iterator[str]:
    """Where the description and the question differ, except in what a binding takes from the question."""
    described = _interpret(description, asked, context)
    filled = {SYNONYMS.get(name, key_of(name)) for name in bound}
    for name in sorted(MEANING_BINDINGS - filled):
        if (in_plan := described.bindings.get(name)) and (wanted := asked.bindings.get(name)) and in_plan != wanted:
            yield f"its {name} is {in_plan}, but the question's is {wanted}"
    if "where" in filled:
        return
    plan_negates, question_negates = bool(parse(description).negations), bool(parse(question).negations)
    if plan_negates != question_negates and (question_negates or described.conditions):
        yield "it differs from the question in a negation"
    for condition in described.conditions if asked.conditions else ():
        if condition not in asked.conditions and condition.key not in filled:
            yield f"it is for {condition}"


def _interpret(description: str, default: Interpretation, context: QuestionContext) -> Interpretation:
    try:
        return read(description, context)[0] if description.strip() else default
    except InputError:
        return default
