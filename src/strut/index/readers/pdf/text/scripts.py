"""Scripts that do not run from left to right: Hebrew and Arabic, and Chinese and Japanese in columns."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from strut.index.readers.pdf.geometry import Word

SHORTEST_COLUMN = 6
UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
"""The scripts that have no spaces, so that a line's end is none either."""

_LETTER = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"[{_LETTER}]")
_LATIN = rf"[^\W\d_{_LETTER}]"
_NUMBER = r"[$€£₪]?\d+(?:[.,:/٫٬-]\d+)*[%٪]?"
_LEFT_TO_RIGHT_RUN = re.compile(rf"\d*{_LATIN}(?:[^{_LETTER}]*{_LATIN})?\d*|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile(rf"[{_LETTER}](?:(?:(?!{_LATIN}).)*[{_LETTER}])?")
_PRESENTATION_FORM = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")
_BRACKET = re.compile(r"(?P<opens>(?<!\S)[)\]»](?=\w))|(?<=\w)[(\[«](?!\w)")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


def is_right_to_left(character: str) -> bool:
    return character >= "\u0590" and _RIGHT_TO_LEFT.match(character) is not None


def reads_right_to_left(text: str) -> bool:
    return not text.isascii() and len(_RIGHT_TO_LEFT.findall(text)) > len(re.findall(_LATIN, text)) / 2


def logical_order(seen: str) -> str:
    """The text as it is read and typed, given its characters as they are seen from left to right."""
    if seen.isascii() or not _RIGHT_TO_LEFT.search(seen):
        return seen
    text = _reversed(seen) if reads_right_to_left(seen) else _RIGHT_TO_LEFT_RUN.sub(lambda run: _reversed(run[0]), seen)
    return _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text).replace("\u0640", "")


def as_seen(letters: str) -> str:
    """The letters of one glyph, from left to right. PDFium gives them so, but for the one ligature that it knows."""
    return letters[::-1] if letters[:1] == "ل" and letters[1:] in {"ا", "أ", "إ", "آ"} else letters


def upright_columns(words: Sequence[Word]) -> Iterator[Word]:
    """Join characters that are drawn one under another. A column reads like a line that is turned clockwise."""
    start = 0
    for end in range(1, len(words) + 1):
        if end < len(words) and _is_under(words[end], words[end - 1]):
            continue
        first, last = words[start], words[end - 1]
        if end - start < SHORTEST_COLUMN or not all(_IS_UNSPACED.match(word.text) for word in (first, last)):
            yield from words[start:end]
        else:
            text, top = "".join(word.text for word in words[start:end]), first.baseline - first.size
            yield replace(first, text=text, left=top, right=last.baseline, baseline=-first.left, turns=1, edges=())
        start = end


def _is_under(word: Word, above: Word) -> bool:
    if len(word.text) > 1 or len(above.text) > 1 or word.turns or above.turns:
        return False
    return abs(word.left - above.left) < word.size and 0.3 < (word.baseline - above.baseline) / word.size < 1.15


def _reversed(seen: str) -> str:
    """Numbers and Latin words keep their order. Files differ in whether they mirror brackets, so their places decide."""
    text = _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], seen)[::-1]
    return _BRACKET.sub(lambda bracket: bracket[0].translate(str.maketrans("()[]«»", ")(][»«")), text)
