"""The passages that a passage leads to: the documents that it names, the code that it calls, the files beside it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePath

from strut.evidence.operator_rows import Row
from strut.evidence.whole_passages import Units
from strut.index import Origin
from strut.index.catalog.document_metadata import PEOPLE, key_of
from strut.index.catalog.sidecars import FIELDS_FROM
from strut.index.storage.document_store import DocumentStore
from strut.index.text.terms import terms

LONGEST_TITLE = 10
"""In words."""
MOST_NAMESAKES = 3
"""A title or a function's name that more things have says too little about which one is meant."""
MOST_FILES_IN_A_BUNDLE = 3
MOST_PLACES_OF_FIELDS = 2

_OF_EVERY_DOCUMENT = {"path", "title", "content_type", FIELDS_FROM}
_ASKS_FOR = [
    (re.compile(r"\bwho(?:se|m|s)?\b", re.IGNORECASE), PEOPLE),
    (re.compile(r"\bwhen\b", re.IGNORECASE), re.compile("date|creat|updat|publish")),
]
_WORD = re.compile(r"\w+")
_QUALIFIER = re.compile(r"\s*\([^()]*\)\Z")
_CALL = re.compile(r"(?<![\w$])([A-Za-z_$][\w$]{2,})\(")


class RelatedPassages:
    def __init__(self, store: DocumentStore, units: Units, documents: Sequence[Origin]) -> None:
        """Only these `documents` are led to."""
        self._store = store
        self._units = units
        self._documents = documents

    def named_in(self, text: str) -> list[Row]:
        """The opening of each document whose title is in the text. A title inside a longer one does not count."""
        words, found, end = _WORD.findall(text), list[Origin](), 0
        folded = [word.casefold() for word in words]
        for start in range(len(words)):
            for stop in range(min(len(words), start + LONGEST_TITLE), max(start, end), -1):
                origins = self._by_title.get(tuple(folded[start:stop]), ())
                is_name = stop - start > 1 or not words[start].islower()
                if 0 < len(origins) <= MOST_NAMESAKES and is_name:
                    found += origins
                    end = stop
                    break
        return [unit for origin in dict.fromkeys(found) for unit in self._units.of(origin)[:1]]

    def defined(self, names: Sequence[str]) -> list[Row]:
        """The definitions of these names in the code, in the order of the names."""
        allowed = set(self._documents)
        hits = self._store.definitions(names)
        by_name: defaultdict[str, list[Row]] = defaultdict(list)
        for hit in hits:
            if (row := Row.of(hit)).origin in allowed:
                by_name[hit.section[-1]] += self._units.overlapping(row)[:1]
        distinct = ({unit.sources: unit for unit in by_name[name]} for name in names)
        return [unit for units in distinct if len(units) <= MOST_NAMESAKES for unit in units.values()]

    def called_by(self, unit: Row) -> list[Row]:
        code = "\n".join(source.quote for source in unit.sources if source.kind == "code")
        names = list(dict.fromkeys(_CALL.findall(code)))
        return [callee for callee in self.defined(names) if callee.sources != unit.sources] if names else []

    def beside(self, unit: Row) -> list[Row]:
        """The units before and after it in its section, where a list or an argument goes on."""
        units = self._units.of(unit.sources[0].origin)
        at = next(at for at, other in enumerate(units) if other.sources == unit.sources)
        headings = self._units.pieces(unit)[0].headings
        around = [*units[max(at - 1, 0) : at], *units[at + 1 : at + 2]]
        return [other for other in around if self._units.pieces(other)[0].headings == headings]

    def about_its_document(self, unit: Row) -> list[Row]:
        """Its document's opening, and those of the few files that share a folder with it. They hold authors and dates."""
        origin = unit.sources[0].origin
        beside = self._by_folder[PurePath(origin.path).parent]
        origins = dict.fromkeys([origin, *(beside if len(beside) <= MOST_FILES_IN_A_BUNDLE else ())])
        return [opening for other in origins for opening in self._units.of(other)[:1]]

    def fields_asked_for(self, question: str, unit: Row) -> list[Row]:
        """Where its document states a field that the question asks for: in a sidecar, or in its own first or last lines."""
        origin, words = unit.sources[0].origin, set(terms(question))
        kinds = [keys for asking, keys in _ASKS_FOR if asking.search(question)]
        aspects = self._store.aspects(origin)
        asked = [
            key
            for key in aspects.keys() - _OF_EVERY_DOCUMENT
            if any(keys.search(key) for keys in kinds) or set() < set(terms(key.replace("_", " "))) <= words
        ]
        if not asked:
            return []
        sidecar = self._store.named(f"{origin.corpus}:{aspects[FIELDS_FROM]}") if FIELDS_FROM in aspects else []
        own = self._units.of(origin)
        places = [*(unit for other in sidecar for unit in self._units.of(other)), *own[:2], *own[2:][-1:]]
        return [place for place in places if any(_states(place, key) for key in asked)][:MOST_PLACES_OF_FIELDS]

    @cached_property
    def _by_title(self) -> dict[tuple[str, ...], list[Origin]]:
        titles = defaultdict(list)
        for origin in self._documents:
            titles[tuple(_WORD.findall(_QUALIFIER.sub("", origin.title).casefold()))].append(origin)
        return titles

    @cached_property
    def _by_folder(self) -> dict[PurePath, list[Origin]]:
        by_path = defaultdict(list)
        for origin in self._documents:
            by_path[origin.path].append(origin)
        folders: defaultdict[PurePath, list[Origin]] = defaultdict(list)
        for path, origins in by_path.items():
            folders[PurePath(path).parent] += origins
        return folders


def _states(unit: Row, key: str) -> bool:
    return any(re.search(rf"{re.escape(key)}\W{{0,3}}[:=]", key_of(source.quote)) for source in unit.sources)
