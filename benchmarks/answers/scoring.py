"""Judge a stored result against its case's labels. A run that failed is wrong."""

import re
import unicodedata
from collections import Counter
from typing import Any

COUNTED_WORDS = 50
SHORT_GOLD = 5
SPARE_WORDS = 4

_REFERENCE = re.compile(r"\[\d+\]")
_NUMBER_FILLER = re.compile(r"(?<=\d),(?=\d{3})|\.0+\b")
_CITATIONS_AND_STEP_NUMBERS = re.compile(r"\[\d+(?:, \d+)*\]|^\s*\d+[.)] ", re.MULTILINE)
_EVIDENCE = re.compile(r"^(?:\*\*|#+ )(?:Evidence|Sources)\b", re.MULTILINE)

Labels = dict[str, Any]
Result = dict[str, Any]


def token_f1(result: Result, labels: Labels) -> float:
    """For the public sets: against the nearest gold answer. Declining scores 1 if any annotator found no answer."""
    if result.get("short") is None:
        return float(matches_gold(result, labels))
    given = Counter(_tokens(result["short"])[:COUNTED_WORDS])
    golds = [Counter(_tokens(answer)) for answer in labels["answers"]]
    return max((2 * (given & gold).total() / (given + gold).total() for gold in golds if gold), default=0.0)


def matches_gold(result: Result, labels: Labels) -> bool:
    """For the public sets: it has every word of a short gold answer, or half the words of a longer one."""
    if "error" in result:
        return False
    if result["short"] is None:
        return not labels["answers"] or labels.get("disputed", False)
    given = _tokens(result["short"])[:COUNTED_WORDS]
    return any(_covers(given, gold) for gold in map(_tokens, labels["answers"]) if gold)


def has_every_item(result: Result, labels: Labels) -> bool:
    """For questions on tables: the short answer has every gold item, and at most four other words."""
    given = Counter(_tokens(result.get("short") or "")[:COUNTED_WORDS])
    is_brief = given.total() <= len(_tokens(labels["answers"][0])) + SPARE_WORDS
    return bool(result.get("short")) and is_brief and all(Counter(_tokens(item)) <= given for item in labels["items"])


def _covers(given: list[str], gold: list[str]) -> bool:
    if len(gold) == 1 and gold[0] in {"yes", "no"}:
        return given[:1] == gold
    lacking = (Counter(gold) - Counter(given)).total()
    return lacking <= (0 if len(gold) <= SHORT_GOLD else len(gold) / 2)


def _tokens(text: str) -> list[str]:
    """Without case, accents, articles, punctuation or the formatting of numbers."""
    decomposed = unicodedata.normalize("NFKD", _NUMBER_FILLER.sub("", _REFERENCE.sub("", text.lower())))
    bare = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return [token for token in re.findall(r"\d+\.\d+|[^\W_]+", bare) if token not in {"a", "an", "the"}]


def is_right(result: Result, labels: Labels) -> bool:
    """For the typed questions.

    What the answer says before its evidence must have a phrase from each group of `must_have`, and its short answer
    none of `must_not_have`. A yes or no is judged by the short answer's first word.
    """
    if "error" in result:
        return False
    short = result["short"]
    if labels["answer"] is None or short is None:
        return labels["answer"] is None and short is None
    if labels["kind"] == "yes-no":
        return _words(short)[:1] == labels["must_have"][0]
    said = f"{short}\n{_EVIDENCE.split(result['text'])[0]}"
    is_complete = all(any(mentions(said, phrase) for phrase in group) for group in labels["must_have"])
    return is_complete and not any(mentions(short, phrase) for phrase in labels.get("must_not_have", ()))


def mentions(text: str, phrase: str) -> bool:
    """Whole words, whatever their case and the punctuation between them. A final `*` allows any ending."""
    ending = "" if phrase.endswith("*") else " "
    return f" {' '.join(_words(phrase))}{ending}" in f" {' '.join(_words(text))} "


def _words(text: str) -> list[str]:
    """A name keeps its underscores, and the dashes that start an option are a word."""
    bare = _NUMBER_FILLER.sub("", _CITATIONS_AND_STEP_NUMBERS.sub(" ", text.replace("\\", "")))
    return re.findall(r"\d+\.\d+|\w+|(?<!\w)--(?=\w)", bare.lower())
