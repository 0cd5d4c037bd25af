"""A question whose answer is some of the documents themselves, such as "Which contracts are governed by English law?".

A few passages can't answer it. Each document is judged, by the `list` plan.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from strut.index.text.terms import stem
from strut.tables.phrasing.vocabulary import words_of

MOST_JUDGED = 100
"""Each takes about a second. Of more, the best matches are read, and the list says that it may be incomplete."""

_KINDS = set(
    map(stem, "contract agreement lease paper report proposal memo letter invoice deck transcript rfc adr".split())
)
_KINDS_OR_PARTS = set(map(stem, "article note policy decision licence license spec specification presentation".split()))
"""These may as well be inside a document."""
_ANY_KIND = {"document", "doc", "file"}
_WHICH = re.compile(
    r"(?P<opening>which|what)(?: of)?(?: (?:the|our|my|these))? (?P<noun>[a-z]+s) (?P<verb>[a-z]+) (?P<rest>[^?;]+)\??",
    re.IGNORECASE,
)
_NOT_OF_ONE_DOCUMENT = re.compile(
    r"\b(?:the \w+est|most|least|first|last|best|worst|same|there|each other|than the)\b|(?:,| and) (?:wh\w+|how)\b",
    re.IGNORECASE,
)
"""It compares the documents, or asks a second question."""
_SINGULAR = {"are": "is", "were": "was", "have": "has"}
_SAYS = "describe discuss mention cover propose introduce address define explain recommend say state specify".split()
_DOES = "use allow permit require forbid prohibit include contain give".split()


class WhichDocuments(NamedTuple):
    criterion: str
    among: list[str]
    """Conditions."""


def which_documents(
    question: str, list_files: Callable[[], Sequence[str]], corpora: Sequence[str]
) -> WhichDocuments | None:
    """`list_files` gives the paths of the documents that are not rows of tables.

    "Which documents are needed for a visa?" asks about other documents than these. So either the noun is what a folder
    of these is called, or the verb is one of saying.
    """
    match = _WHICH.fullmatch(question.strip())
    if not match or _NOT_OF_ONE_DOCUMENT.search(match["rest"]):
        return None
    noun, verb = stem(match["noun"].lower()), match["verb"].lower()
    is_any = noun in set(map(stem, _ANY_KIND))
    is_a_claim = match["opening"].lower() == "which" and verb in {*_SINGULAR, *_DOES} and not is_any
    if not (is_any or noun in _KINDS | _KINDS_OR_PARTS) or not (verb in _SAYS or is_a_claim):
        return None
    files, is_the_corpus = list_files(), len(corpora) == 1 and _is_called(corpora[0], noun)
    folders = [] if is_any or is_the_corpus else _folders_called(noun, files)
    if not (folders or is_the_corpus or (verb in _SAYS and noun not in _KINDS_OR_PARTS)):
        return None
    judged = [file for file in files if not folders or file.startswith(tuple(f"{folder}/" for folder in folders))]
    if not 1 < len(judged) <= MOST_JUDGED or any(set(folder) & set(",|*?[") for folder in folders):
        return None
    among = f"path={'|'.join(f'{folder}/*' for folder in folders)}" if folders else "content_type!=records"
    return WhichDocuments(f"{_SINGULAR.get(verb, verb)} {match['rest']}", [among])


def _folders_called(noun: str, files: Sequence[str]) -> list[str]:
    parents = {parent for file in files for parent in PurePosixPath(file).parents}
    return sorted(str(parent) for parent in parents if _is_called(parent.name, noun))


def _is_called(name: str, noun: str) -> bool:
    return noun in map(stem, words_of(name)[-1:])
