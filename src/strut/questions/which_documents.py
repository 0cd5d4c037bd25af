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

_ANY_KIND = {"document", "doc", "file"}
_KINDS = """contract agreement lease licence license policy paper report proposal spec specification note memo letter
    invoice deck presentation transcript article decision adr rfc postmortem""".split()
_WHICH = re.compile(
    r"(?:which|what)(?: of)?(?: (?:the|our|my|these))? (?P<noun>[a-z]+s) (?P<verb>[a-z]+) (?P<rest>[^?;]+)\??", re.I
)
_SINGULAR = {"are": "is", "were": "was", "have": "has"}
_SAYS = """describe discuss mention cover propose introduce address define explain report recommend say state specify
    talk deal""".split()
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
    if not (match := _WHICH.fullmatch(question.strip())):
        return None
    noun, verb = stem(match["noun"].lower()), match["verb"].lower()
    is_a_kind = noun in set(map(stem, _KINDS))
    if not (is_a_kind or noun in set(map(stem, _ANY_KIND))):
        return None
    files = list_files()
    folders = sorted(
        {str(parent) for file in files for parent in PurePosixPath(file).parents if _is_called(parent.name, noun)}
    )
    is_named = is_a_kind and bool(folders or (len(corpora) == 1 and _is_called(corpora[0], noun)))
    if not (verb in _SAYS or (is_named and verb in {*_SINGULAR, *_DOES})):
        return None
    folders = folders if is_a_kind and not any(set(folder) & set(",|*?[") for folder in folders) else []
    judged = [file for file in files if not folders or file.startswith(tuple(f"{folder}/" for folder in folders))]
    if not 1 < len(judged) <= MOST_JUDGED:
        return None
    among = f"path={'|'.join(f'{folder}/*' for folder in folders)}" if folders else "content_type!=records"
    return WhichDocuments(f"{_SINGULAR.get(verb, verb)} {match['rest']}", [among])


def _is_called(name: str, noun: str) -> bool:
    return noun in map(stem, words_of(name)[-1:])
