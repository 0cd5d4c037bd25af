"""Split text into sentences."""

import re
from collections.abc import Iterator

_ABBREVIATIONS = frozenset(
    "al approx avg cf co corp dept dr e.g eq eqs est etc fig figs i.e inc incl jr ltd max min mr mrs ms no nos pp prof "
    "ref refs resp sec st viz vol vs".split()
)
_STRUCK = r"(?P<struck>~~[^\s~][^~]{0,2000}~~|<(?P<tag>del|s|strike)>[^<]{0,2000}</(?P=tag)>)|"
"""Struck text is not split, since only its ends show that it is struck."""
_STOP = re.compile(
    _STRUCK + r"""[.!?]["'”’)\]*_]{0,4}(?:[⁰¹²³⁴-⁹]{1,4}|\[\^\w{1,20}\])?\s+(?=\S)|[。！？]+[」』”）]?\s*(?=\S)"""
)
_LAST_WORD = re.compile(r"[\w.]*\Z")


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """When in doubt it does not split: two sentences quoted together do no harm, and half of one may."""
    end = len(text) if end is None else end
    for stop in _STOP.finditer(text, start, end):
        if stop["struck"]:
            continue
        if text[stop.start()] in "!?" and text[stop.end()].islower():
            continue
        if text[stop.start()] != "." or _ends_sentence(text, start, stop):
            yield start, stop.start() + len(stop[0].rstrip())
            start = stop.end()
    yield start, end


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    match = _LAST_WORD.search(text, max(start, stop.start() - 12), stop.start())
    word = match[0] if match else ""
    is_initial = len(word.rpartition(".")[2]) == 1 and word[-1].isalpha()
    is_list_number = word.isdigit() and text[max(start, stop.start() - 12) : stop.start()].strip("*_ ").isdigit()
    if word.lower() in _ABBREVIATIONS or is_initial or is_list_number or word.endswith("."):
        return False
    return not text[stop.end()].islower() or not 0 < len(word) < 5
