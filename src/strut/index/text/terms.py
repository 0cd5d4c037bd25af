"""Split prose, identifiers and CJK text into keyword terms. There is no query syntax, so no query is malformed."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

import Stemmer

from strut.index.text.notation import unshifted

LONGEST_TERM = 64

STOP_WORDS = frozenset(
    """a about an and any are as at be been being but by can could did do does for from had has have how i if in into
    is it its may me might my no not of on or our s shall should so such t than that the their them then there these
    they this those to us was we were what when where which who whom whose why will with would you your""".split()
)

_GLUE = frozenset(
    """a also an and are as at be been being by for from had has have in is it its of on our such than that the their
    there these this those to was we were which with""".split()
)
_PLAIN_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])+(?:[.']\w+)*(?:\+\+|#)?|%")
_CJK = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002fa1f"
_PART = rf"(?:[^\W_{_CJK}]|[\u0900-\u0963\u0966-\u0dff])+"
_TOKEN = re.compile(rf"[{_CJK}]+|{_PART}(?:(?:[-_./]|::|__){_PART})*(?:\+\+|#(?!\w))?")
_IS_CJK = re.compile(rf"[{_CJK}]")
_JOINS = re.compile(r"[-_./:]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("[\u0300-\u036f]")

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def terms(text: str) -> list[str]:
    if not text.isascii():
        text = unshifted(text).replace("\u00ad", "").replace("\u2010", "-")
    return list(chain.from_iterable(map(_terms_of, _TOKEN.findall(text))))


def gist(text: str) -> str:
    """The first line, and then each further word once, without punctuation or function words. It has half the tokens."""
    title, _, body = text.partition("\n")
    seen = {*_GLUE, *_PLAIN_WORD.findall(title.lower())}
    words = []
    for word in _PLAIN_WORD.findall(body):
        if word.lower() not in seen:
            seen.add(word.lower())
            words.append(word)
    return f"{title}\n{' '.join(words)}".strip() or text


def stem(word: str) -> str:
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    with _stemmer_lock:
        return str(_stemmer.stemWord(word.casefold()))


@lru_cache(maxsize=100_000)
def _terms_of(token: str) -> tuple[str, ...]:
    """A compound yields its parts, and also itself unjoined: `trade-off`, `RDR-042` and `src/app.py` match whole."""
    if _IS_CJK.match(token):
        return (*token, *map("".join, pairwise(token)))
    parts = [hump for part in _JOINS.split(token) for hump in _CAMEL_HUMP.split(part)]
    words = [part for part in parts if part.lower() not in STOP_WORDS]
    if len(parts) > 1:
        words.append(token if token[0].isdigit() else "".join(parts))
    return tuple(stem(word[:LONGEST_TERM]) for word in words)
