"""Compare a reader's text with the references', whatever markup either uses.

A reader must have what all the references have, and may have what any of them has. So where they disagree, it is not judged.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

MOST_LOST = 0.02
MOST_GARBLED = 0.05
MOST_DISORDERED = 0.05
ALWAYS_ALLOWED = 2
"""Words or pairs, such as a page's number or a label that the reader adds."""

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W\d_{_CJK}]{{2,}}")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_SHIFTED = re.compile("[⁰¹²³⁴-⁹]+|[₀-₉]+|[¼-¾⅐-⅞]")
_MARKUP = re.compile(r"</?(?:su[bp]|br|[ius]|del|ins)\s*/?>|<!--.*?-->|\]\([^()\s]*\)|\(cid:(?=\d)|\[deleted:")
_CELL_ENDS = re.compile("[;:|]")
_LAM_ALEF = re.compile("ل([اأإآ])")
"""Both references for PDF reverse the two letters of this Arabic ligature, so their order is not judged."""
_HYPHENATION = re.compile(r"(?<=[^\W\d])[-‐] *\n\s*(?=[^\W\d])|\u00ad\s*|(?<=[^\W\d])[-‐](?=[^\W\d])")


class Differences(NamedTuple):
    """Each is empty while it is within its allowance."""

    lost: list[str]
    garbled: list[str]
    disordered: list[str]
    figures: list[str]
    """Figures that no reference has: joined, split or reversed. There is no allowance."""


def compare(text: str, references: Sequence[str]) -> Differences:
    text, references = _plain(text), [_plain(reference) for reference in references]

    def lacking(parts: Callable[[str], set[str]], read: str, most: float) -> list[str]:
        wanted = set.intersection(*map(parts, references))
        return _past(wanted - parts(read), most * len(wanted))

    def added(parts: Callable[[str], set[str]]) -> set[str]:
        return parts(text).difference(*map(parts, references))

    return Differences(
        lost=lacking(lambda plain: _words(plain) | _figures(plain), text, MOST_LOST),
        garbled=_past(added(_words), MOST_GARBLED * len(_words(text))),
        disordered=lacking(_pairs, _CELL_ENDS.sub(" ", text), MOST_DISORDERED),
        figures=sorted(added(_figures)),
    )


def _past(found: Collection[str], allowance: float) -> list[str]:
    return sorted(found) if len(found) > max(allowance, ALWAYS_ALLOWED) else []


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", _SHIFTED.sub(r" \g<0> ", _MARKUP.sub(" ", text)))
    text = _LAM_ALEF.sub(r"\1ل", text)
    return _HYPHENATION.sub("", re.sub(r"[*\\\u0640\u064b-\u0652\u200b-\u200f\u202a-\u202e]", "", text))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _figures(text: str) -> set[str]:
    return set(_FIGURE.findall(text))


def _pairs(text: str) -> set[str]:
    """Neighbours in running prose: two words without capitals, with only white space between them."""
    words = [word if _WORD.fullmatch(word) and word == word.lower() and len(word) > 1 else "" for word in text.split()]
    return {f"{first} {second}" for first, second in pairwise(words) if first and second}
