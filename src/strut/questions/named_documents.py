"""Interpret questions that name documents and ask to summarize or compare them."""

import re

from strut.base.config.harness import Entry
from strut.base.safe_text import listed
from strut.index import Origin
from strut.questions.interpretation import SURE, Interpretation, QuestionContext
from strut.questions.topic_rules import COMPARING, content_words
from strut.tables.phrasing import TaggedQuestion

OPENINGS = {
    effort: Entry(f"effort.{effort}.characters_summarized", characters)
    for effort, characters in {"quick": 1500, "normal": 3000, "thorough": 200_000}.items()
}
SUMS_UP = Entry("ask.task_for_summary", "Say what {names} is about, and what it proposes, decides or finds.")

_SUMMARY = r"\b(?:summar\w+|overview|gist|tl;?dr|about|says?|explain|describe|sum up)\b"
_CONSISTENT = r"\b(?:contradict\w*|conflicts?|(?:in)?consistent|(?:in)?compatible)\b"
_IDLE = r"\b(?:give|write|short|brief\w*|quick|me|documents?|two|both)\b"


def read_documents(question: str, setting: QuestionContext) -> Interpretation | None:
    """With a subject besides, most such questions are lookups."""
    if not (names := preferred(question, setting)):
        return None
    addresses = [f"{each.corpus}:{each.document}" for each in filter(None, map(setting.find, names))]
    rest = without(names, question)
    subject = " ".join(content_words(re.sub(f"{_SUMMARY}|{COMPARING}|{_CONSISTENT}|{_IDLE}", " ", rest, flags=re.I)))
    if len(names) > 1 and re.search(_CONSISTENT if subject else f"{COMPARING}|{_CONSISTENT}", rest, re.IGNORECASE):
        said = f"compare {listed(names)}{f' on {subject}' * bool(subject)}"
        return Interpretation("document-comparison", {"ids": addresses, "focus": subject}, said, SURE + 0.01)
    if not subject and re.search(_SUMMARY, rest, re.IGNORECASE):
        bindings = {
            "ids": addresses,
            "characters": setting.harness[OPENINGS[setting.effort]],
            "task": setting.harness[SUMS_UP].format(names=listed(names)),
        }
        return Interpretation("summary", bindings, f"summarize {listed(names)}", SURE + 0.01)
    return None


def without(names: list[str], question: str) -> str:
    return re.sub(rf"(?:{'|'.join(map(re.escape, names))})(?:['’]s)?(?!\w)", " ", question) if names else question


def named_documents(question: str, setting: QuestionContext) -> dict[str, Origin]:
    """The documents that it names, by its words for them."""
    skeleton = TaggedQuestion(question, setting.vocabulary)
    return {
        mark.text: origin for mark in skeleton.marks_in(skeleton.text, "ID") if (origin := setting.find(mark.value))
    }


def preferred(question: str, setting: QuestionContext) -> list[str]:
    """A bare number is as likely a figure."""
    return [name for name in named_documents(question, setting) if not name.isdigit() and setting.find(name)]
