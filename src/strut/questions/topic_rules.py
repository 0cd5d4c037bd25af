"""What the documents should be about, and what is wanted from them.

"Across the notes on caching and retries, what risks are named?" is a survey: topics `caching` and `retries`, aspect
`risks`. Anything else is a lookup.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from strut.base.config.harness import Entry, Harness
from strut.index.text.terms import STOP_WORDS, terms


@dataclass(frozen=True)
class Aspect:
    """Something that documents commonly discuss, in words other than its name."""

    asked_by: re.Pattern[str]
    meaning: Entry[str]
    cues: Entry[str]
    """A search query on each line."""


def _aspect(name: str, asked_by: str, meaning: str, cues: str) -> Aspect:
    pattern = re.compile(rf"(?<![\w-])(?:{asked_by})(?![\w-])", re.IGNORECASE)
    return Aspect(pattern, Entry(f"aspect.{name}.meaning", meaning), Entry(f"aspect.{name}.cues", cues))


ASPECTS = [
    _aspect(
        "tradeoffs",
        r"trade[- ]?offs?|compromises|pros and cons|costs and benefits|advantages and disadvantages",
        "a tradeoff (a cost or drawback accepted in return for a benefit)",
        "trade-off: a cost, overhead or added complexity accepted for a benefit; negative consequences\n"
        "decision: one approach chosen over another, weighing effort, speed and complexity",
    ),
    _aspect(
        "drawbacks",
        r"drawbacks|downsides|disadvantages|limitations|weaknesses|shortcomings|caveats",
        "a drawback or limitation",
        "limitations, drawbacks, cons, negative consequences, not supported",
    ),
    _aspect(
        "risks",
        r"risks|dangers|threats|hazards|pitfalls|failure modes|security (?:concerns|considerations|issues)",
        "a risk (something that could go wrong)",
        "risks and mitigations: could fail, attack, danger, security considerations",
    ),
    _aspect(
        "benefits",
        r"benefits|advantages|upsides|strengths",
        "a benefit or advantage",
        "benefits, advantages, pros, positive consequences, improves",
    ),
    _aspect(
        "alternatives",
        r"alternatives|other options|rejected (?:options|approaches|designs|ideas)",
        "an alternative that was considered, or why it was rejected",
        "alternatives considered, option, reason for rejection, instead",
    ),
    _aspect(
        "lessons",
        r"lessons(?: learn(?:ed|t))?|takeaways",
        "a lesson (something to do differently next time)",
        "lessons learned, takeaways, should have, next time",
    ),
    _aspect(
        "open_questions",
        r"open (?:questions|issues|problems)|future work|unresolved \w+",
        "something that is left open or for later",
        "open questions, future work, deferred, not yet decided",
    ),
]

_DOCUMENTS = (
    r"(?:docs|documents?|records?|notes|papers?|files|proposals?|reports?|specs?|articles?|pages|designs"
    r"|post-?mortems?|(?-i:[A-Z]{2,}s))"
)
_ABOUT = r"(?:on|about|regarding|concerning|covering|related to|(?:that|which) (?:cover|discuss|describe|deal with))"
_TOPIC_ENDS = r"(?=,? (?:what|which|how|why|where|who|is|are|do|does|say|list|name|mention|describe|give)\b|[?:;]|\.?$)"
_SCOPE = re.compile(rf"(?:\S+['’]s )?(?:\w+ )?\b{_DOCUMENTS} {_ABOUT} (?P<topics>.+?){_TOPIC_ENDS}", re.IGNORECASE)
_CONTAINER = re.compile(rf"\b(?:the|these|those|our|my|all|\w+['’]s) (?:design )?{_DOCUMENTS}\b(?![-/.]\w)", re.I)
_FRAMING = re.compile(
    r"\b(?:call(?:s|ed)? out|stack(?:s|ed)? up|(?:against |with |to |from )?(?:each other|one another)|tell me|"
    r"according to|in common|please|across|among|between|compare[sd]?|comparison|differ(?:s|ences?)?|describe[sd]?|"
    r"discuss(?:es|ed)?|explain(?:s|ed)?|mention(?:s|ed)?|summari[sz]e|says?|main|"
    r"(?<=how )(?:many|much)|^(?:list|name|show|give)|"
    r"(?:are|is|were|was) (?:named|listed|noted|raised|identified|considered|given|made|reported))\b",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[,;]|\b(?:and|or|versus|vs)\b\.?", re.IGNORECASE)
COMPARING = r"\b(?:compar\w+|contrast\w*|differ\w*|diverge\w*|versus|vs|in common|agree|disagree|similar\w*|against)\b"
_HAS_SIDES = re.compile(r"\b(?:compare[sd]?|comparison|differ\w*|versus|vs)\b", re.IGNORECASE)
_NAME = re.compile(r"[A-Z]|\w[_.]\w")
MOST_TOPICS = 6


@dataclass(frozen=True)
class Topics:
    queries: list[str]
    names: list[str]
    """Proper names and identifiers in its subject, for which no other word will do."""
    topics: list[str]
    meaning: str | None = None
    """What a sentence must state, if the question names an aspect."""
    subjects: Sequence[str] = ()
    """What that must be of. Empty if the question names only documents, so that anything in them will do."""


def topics_of(question: str, harness: Harness) -> Topics:
    question = " ".join(question.split())
    scope = _SCOPE.search(question)
    rest = _CONTAINER.sub(" ", question.replace(scope[0], " ") if scope else question)
    aspect = next((each for each in ASPECTS if each.asked_by.search(rest)), None)
    subject = aspect.asked_by.sub(" ", rest) if aspect else rest
    topics = _phrases(scope["topics"]) if scope else _phrases(subject) if aspect else []
    words = dict.fromkeys(content_words(f"{' '.join(topics)} {subject}"))
    names = [word for word in words if _NAME.search(word) and not question.startswith(word) and not question.istitle()]
    if aspect:
        subjects = _phrases(subject)
        queries = [" ".join([*subjects, cues]) for cues in harness[aspect.cues].splitlines()]
        return Topics(queries, names, topics, harness[aspect.meaning], subjects)
    if not (wanted := " ".join(content_words(subject))):
        return Topics(topics or [question], names, [])
    if scope:
        return Topics([wanted], names, topics)
    sides = _phrases(subject) if _HAS_SIDES.search(question) else []
    return Topics([question, *sides] if len(sides) > 1 else [question], names, [])


def content_words(text: str) -> list[str]:
    stripped = (word.strip("\"“”‘’'`?!.,;:()").removesuffix("'s") for word in _FRAMING.sub(" ", text).split())
    return [word for word in stripped if word.lower() not in STOP_WORDS and terms(word)]


def _phrases(text: str) -> list[str]:
    phrases = (" ".join(content_words(part)) for part in _SEPARATOR.split(text))
    return list(dict.fromkeys(filter(None, phrases)))[:MOST_TOPICS]
