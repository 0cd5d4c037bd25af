"""Interpret questions about a name in the code: where it is defined, and what calls or uses it."""

import re

from strut.operators.usages import VERBS
from strut.questions.interpretation import SURE, Interpretation, QuestionContext

_KIND = r"(?:function|method|class|constant|variable|macro|type|struct)"
_NAME = (
    rf"(?:the )?(?P<kind>{_KIND} )?(?P<written>`?(?:[\w$]+(?:\.|::|#))*(?P<name>[\w$]+)(?:\(\))?`?)(?P<after> {_KIND})?"
)
_WHO = r"(?:who|what|(?:which|what|how many) (?:\w+ )?(?:code|files?|functions?|methods?|modules?|tests?|places?|class(?:es)?))"
_ALL = r"(?:(?:list|find|show(?: me)?|what are|where are) )?(?:all |every )?(?:the )?"
_WORDS = {
    "definition": ("defines?|declares?", "defined|declared", "definitions?"),
    "call": ("calls?|invokes?", "called|invoked", "callers?|calls|call sites"),
    "use": ("uses?|references?", "used|referenced", "uses|usages?|references"),
}
_QUESTIONS = [
    (role, re.compile(rf"(?:{pattern})(?: from)?(?: in the (?:code|codebase|project|repo\w*))? ?[?.]?", re.IGNORECASE))
    for role, (verb, passive, noun) in _WORDS.items()
    for pattern in (
        rf"{_WHO} (?:{verb}) {_NAME}",
        rf"where (?:is|are|does) {_NAME} (?:get )?(?:{passive})",
        rf"where do (?:we|i|they) (?:{verb}) {_NAME}",
        rf"{_ALL}(?:{noun}) (?:of|to) {_NAME}",
    )
]


def read_name(question: str, setting: QuestionContext) -> Interpretation | None:
    """ "Where is Redis used?" asks about a subject. A name must look like code, unless only code can be meant."""
    if "code" not in setting.vocabulary.columns["content_type"].tallies:
        return None
    for role, pattern in _QUESTIONS:
        if found := pattern.fullmatch(" ".join(question.split())):
            is_marked = found["kind"] or found["after"] or re.search(r"[`_(]|::", found["written"])
            is_compound = re.search(r"[a-z][A-Z]", found["written"])
            is_file = "." in found["written"] and setting.find(found["written"].strip("`"))
            is_called = role == "call" and not re.search(rf"\bthe {re.escape(found['written'])}", question, re.I)
            if not is_file and (is_marked or is_called or (role != "use" and is_compound)):
                said = f"find where the name {found['name']} is {VERBS[role]}"
                return Interpretation("usages", {"name": found["name"], "role": role}, said, SURE + 0.01)
    return None
