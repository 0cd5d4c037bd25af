"""The corpora that a question names: "in south", "Arcaneum's RDRs", "how many PEPs"."""

import re
from collections.abc import Sequence

from strut.index.text.terms import stem
from strut.tables.phrasing.vocabulary import NOUNS, words_of

_PLACE = r"\b(?:in|across|within|from|throughout|according to) (?:the |my |our )?"
_COMPARES = re.compile(r"\b(?:compar\w+|contrast\w*|differs?|diverge\w*|versus|vs|in common)\b", re.IGNORECASE)
_NOT = r"(?:\b(?:not|except|excluding|outside|other than|apart|besides)|n['’]t) (?:\w+ ){0,2}"
_OWNS = r"['’]s\b| (?:corpus|folder|repo|repository|project|codebase|collection)\b"


def named_corpora(question: str, corpora: Sequence[str]) -> list[str]:
    """None, unless one is plainly meant as a place. Any others then need only be mentioned."""
    patterns = {name: _pattern(words) for name in corpora if (words := words_of(name)) and not _is_any_document(words)}
    mentioned = [name for name, pattern in patterns.items() if re.search(pattern, question, re.IGNORECASE)]
    is_meant = any(
        re.search(rf"{_PLACE}{patterns[name]}|{patterns[name]}(?:{_OWNS})", question, re.IGNORECASE)
        or re.search(rf"\b(?:many|which|all|list|of) (?:\S+ ){{0,3}}{patterns[name]}(?<=s)", question, re.IGNORECASE)
        for name in mentioned
    )
    # One side of a comparison may go by a part of its name, or by "the other".
    if not is_meant or _COMPARES.search(question):
        return []
    excluded = [name for name in mentioned if re.search(_NOT + patterns[name], question, re.IGNORECASE)]
    return [] if excluded else mentioned


def _pattern(words: Sequence[str]) -> str:
    """Not as part of a path or a file's name."""
    return r"(?<![\w/.-])" + r"(?:['’]s)?[\W_]{1,3}".join(map(re.escape, words)) + r"s?(?![\w/-]|\.\w)"


def _is_any_document(words: Sequence[str]) -> bool:
    """A folder called `docs` or `notes` is not all that "in the docs" may mean."""
    return set(map(stem, words)) <= set(map(stem, NOUNS))
