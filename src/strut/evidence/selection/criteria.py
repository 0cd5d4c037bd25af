"""A criterion as people write it, turned into a claim for the entailment model and a question for a language model."""

import re
from typing import NamedTuple

from strut.base.config.harness import Entry
from strut.journal import CallContext

DOES = Entry("judging.verb_phrase", "Does the text {criterion}?")
IS_TRUE = Entry("judging.clause", "Is it true that the text {criterion}?")
COULD_BE = Entry("judging.clause_of_a_digest", "Could this document be one that {criterion}?")
SAYS = Entry("judging.sentence", 'Does the text say or imply this? "{criterion}"')
MEETS = Entry("judging.other", 'Does the text meet this criterion: "{criterion}"?')

_VERBS = (
    "address|argue|concern|contain|cover|deal|define|describe|discuss|explain|give|include|introduce|involve|mention"
    "|name|propose|recommend|report|say|show|specify|state|talk|use|allow|require|forbid|prohibit|permit|let"
)
_PLAIN_VERB = re.compile(rf"({_VERBS})\b")
_PREDICATE = re.compile(rf"(?:(?:{_VERBS})e?s|specifies|is|are|was|has|have|does|can|must|about|related to)\b")
_AUXILIARY = "is|are|was|were|has|have|does|do|did|can|cannot|could|may|might|must|shall|should|will|would"
_RELATIVE = re.compile(r"(?:the |all |any )?\w+ (?:that|which|where|in which) ", re.I)
_QUESTION = re.compile(rf"({_AUXILIARY}) (it|they|there|this(?: \w+)?|(?:the|an?) \w+|\w+) (.*)\?", re.I | re.S)
_DENIAL = re.compile(rf" (?:({_AUXILIARY})(?: not| never|n['’]t)|can(?:not|['’]t)|(won)['’]t|never) ")
_TOPIC = re.compile(r"This (?:is about|is related to|concerns|deals with|relates to)\b")


class Criterion(NamedTuple):
    text: str
    claim: str
    """What is true of a row that meets it."""

    @classmethod
    def of(cls, text: str) -> "Criterion":
        return cls(text.strip(), _as_claim(text.strip()))

    @property
    def is_topic(self) -> bool:
        """It is about a document as a whole, and not about something that one of its clauses says."""
        return bool(_TOPIC.match(self.claim))


def as_question(criterion: str, context: CallContext, *, of_digests: bool = False) -> str:
    """`of_digests` asks more loosely: shown part of a document, a small model denies what that part lacks."""
    if (bare := criterion.strip().removesuffix(".")).endswith("?"):
        return bare
    if _PLAIN_VERB.match(bare):
        return context.harness[DOES].format(criterion=bare)
    if _PREDICATE.match(bare):
        predicate = re.sub(r"^(?=about|related)", "is ", bare)
        return context.harness[COULD_BE if of_digests else IS_TRUE].format(criterion=predicate)
    if _is_sentence(criterion.strip()):
        return context.harness[SAYS].format(criterion=f"{bare}.")
    return context.harness[MEETS].format(criterion=bare)


def subject_of(claim: str) -> str:
    """The words before its verb. Empty if it has none of the common verbs."""
    verb = re.search(rf" (?:{_AUXILIARY}|(?:{_VERBS})e?s) ", claim)
    return claim[: verb.start()] if verb else ""


def what_is_denied(claim: str) -> str | None:
    """The claim without the "not" of its first verb, if it has one. What a ban denies is a permission."""
    denial, subject = _DENIAL.search(claim), subject_of(claim)
    if not denial or 0 < len(subject) < denial.start():
        return None
    verb = denial[1] or ("will" if denial[2] else "can" if denial[0].startswith(" can") else "sometimes")
    verb = "may" if verb in {"shall", "must", "should"} else verb
    return " ".join([claim[: denial.start()], verb, re.sub(r"\bany\b", "some", claim[denial.end() :])])


def _as_claim(text: str) -> str:
    if question := _QUESTION.fullmatch(text):
        verb, subject, rest = question.groups()
        subject = "This" if subject.lower() in {"it", "the text", "the document"} else subject[0].upper() + subject[1:]
        return f"{subject} {verb.lower()} {rest}."
    if text.endswith("?"):
        return f"This answers the question: {text}"
    bare = text.removesuffix(".")
    if relative := _RELATIVE.match(bare):
        bare = bare[relative.end() :]
    if _PLAIN_VERB.match(bare):
        return f"This {_PLAIN_VERB.sub(lambda verb: _third_person(verb[1]), bare, count=1)}."
    if _PREDICATE.match(bare):
        return f"This {re.sub(r'^(?=about|related)', 'is ', bare)}."
    if _is_sentence(bare + text[len(text.removesuffix(".")) :]):
        return f"{bare[0].upper()}{bare[1:]}."
    if relative or re.match(r"[a-z]+[^s\W]s (?:an?|the|its|that|how|no|any)\b", bare):
        return f"This {bare}."
    return f"This is about {bare}."


def _is_sentence(text: str) -> bool:
    return bool(subject_of(text)) or (text[:1].isupper() and text.endswith(".") and " " in text)


def _third_person(verb: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith("s") else "s")
