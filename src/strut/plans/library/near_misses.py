"""Tell a plan's description from a question that is only like it.

Nearness in meaning can't tell "requires" from "required by", or "is" from "is not". The two readings can.
"""

from collections.abc import Collection, Iterator

from strut.base.errors import InputError
from strut.evidence.verification.claims import parse
from strut.index.catalog.aspects import key_of
from strut.plans.library.bindings import ALSO_KNOWN_AS, PARTICULARS
from strut.questions import Interpretation, QuestionContext, read


def from_saved(description: str, question: str, asked: Interpretation, setting: QuestionContext) -> Iterator[str]:
    """A saved run has the bindings of one question, so nothing that matters may differ."""
    saved, theirs, ours = _reading(description, asked, setting), parse(description), parse(question)
    is_of_text = "query" in asked.bindings or "criterion" in asked.bindings
    if (
        (saved.plan, set(saved.conditions), set(theirs.figures))
        != (asked.plan, set(asked.conditions), set(ours.figures))
        or any(saved.bindings.get(name) != asked.bindings.get(name) for name in PARTICULARS)
        or (is_of_text and set(theirs.words) != set(ours.words))
    ):
        yield f"it was saved for another question: {description}"


def from_written(
    description: str, bound: Collection[str], question: str, asked: Interpretation, setting: QuestionContext
) -> Iterator[str]:
    """What the description says otherwise than the question, unless a binding takes the question's word for it."""
    described = _reading(description, asked, setting)
    filled = {ALSO_KNOWN_AS.get(name, key_of(name)) for name in bound}
    for name in sorted(PARTICULARS - filled):
        if (own := described.bindings.get(name)) and (wanted := asked.bindings.get(name)) and own != wanted:
            yield f"its {name} is {own}, and the question's {wanted}"
    if "where" in filled:
        return
    denies, is_denied = bool(parse(description).negations), bool(parse(question).negations)
    if denies != is_denied and (is_denied or described.conditions):
        yield "it differs from the question in a negation"
    for condition in described.conditions if asked.conditions else ():
        if condition not in asked.conditions and condition.key not in filled:
            yield f"it is for {condition}"


def _reading(description: str, otherwise: Interpretation, setting: QuestionContext) -> Interpretation:
    try:
        return read(description, setting)[0] if description.strip() else otherwise
    except InputError:
        return otherwise
