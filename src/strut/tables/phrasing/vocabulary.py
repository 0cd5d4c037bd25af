"""The vocabulary of a set of documents: what they are called, their keys, and those keys' values."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from strut.index.catalog.document_metadata import PEOPLE
from strut.index.catalog.mentions import own_number, prefix_of
from strut.index.catalog.where import Condition
from strut.index.text.numbers_and_dates import as_number, is_version
from strut.index.text.terms import STOP_WORDS, stem
from strut.tables.columns import Columns

NOUNS = """document doc file record row item entry note paper proposal report spec specification article page
    ones thing stub""".split()
FILLER = STOP_WORDS | set(
    """across actually again all already also altogether am among amongst anyone anything appear appears archive around
    assigned back based became become being belong belonging belongs both bring bucket called came carries carry carrying check
    cheers classed classified co collection come complete considered contain corpus count counted counting counts curious current
    currently d data dataset declare declared declares direct directly either else end ended entire even ever every
    everything exact exactly exist exists fall falling falls far field fields figure filed find flagged folder front
    frontmatter full get give given go gone got hand has have having header hello help here hey hi included just kindly know label
    labeled labelled labels landed let lets like list listed listing lists ll look looking looks m made make mark marked
    matter metadata moment much name named names need new now nowadays number numbers ok okay only other others out over
    overall own please pls present presently print pull put question quick quickly re reach reached really remain
    remaining remains remind repo repository return right saw say see set show sit sits sitting so sorted specifically stand
    state still stuck tag tagged tell thank thanks think today together total totals under up use used uses using value
    values ve via want wanted way well whats whole within wondering work yet""".split()
)
SYNONYMS = {
    "status": "state stage",
    "type": "kind",
    "category": "categorized categorised",
    "author": "wrote write written writer coauthor coauthored people person contributor",
    "created": "creation proposed submitted drafted introduced dated started opened published originate originated",
    "title": "titled",
    "owner": "own owned",
    "assignee": "assigned",
}
MOST_VALUES = 20_000
LONGEST_VALUE_WORDS = 6
COMMON_KEY = 0.05
NOT_A_ROW = Condition("content_type", "!=", "records")

_WORD = re.compile(r"[^\W_]+(?:[+#]+|(?<=\b\w)-$|(?:\.\d+)+)?")


def words_of(text: str) -> tuple[str, ...]:
    plain = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return tuple(_WORD.findall(plain.casefold()))


class _Id(NamedTuple):
    prefix: str
    number: str
    pattern: str
    """For the paths that begin like its document's."""


class Vocabulary:
    def __init__(self, columns: Columns, corpora: Iterable[str] = ()) -> None:
        self.columns = columns
        self._corpora = list(corpora)

    @cached_property
    def prefixes(self) -> set[str]:
        """What the documents' ids start with, such as `rfc`."""
        return {prefix.lower() for prefix, _, _ in self._ids}

    @cached_property
    def numbers(self) -> set[str]:
        """The numbers of ids that can be taken for little else: not small, and not years."""
        return {number for _, number, _ in self._ids if len(number) > 2 and not re.fullmatch(r"(?:19|20)\d\d", number)}

    @cached_property
    def _ids(self) -> list[_Id]:
        """`rfc-7.md` has one, and so has `rfcs/0007-tickets.md`, by its folder."""
        ids = []
        for path in self._paths:
            start = "".join(f"{part}/" for part in path.parent.parts)
            if found := re.match(r"([A-Za-z]{2,10})[-_]?(?=(\d+))", path.name):
                ids.append(_Id(found[1], found[2], f"{start}{found[0]}*"))
            elif number := own_number(path):
                folders = [path.parent.name] if path.parent.name else self._corpora[: len(self._corpora) == 1]
                prefixes = list(filter(None, map(prefix_of, folders)))
                for prefix in [*prefixes, *(["adr"] if "decision" in prefixes else [])]:
                    # In `notes`, a file with no number is a note too. In `rfcs`, it is a README or a template.
                    ids.append(_Id(prefix, number, f"{start}{'' if prefix.lower() in NOUNS else path.name[0]}*"))
        return ids

    @cached_property
    def _paths(self) -> set[PurePosixPath]:
        return {PurePosixPath(str(record.get("path", ""))) for record in self.columns.records}

    def kind_called(self, nouns: Sequence[str]) -> Condition | None:
        """Which documents these words mean, if not all: "RFCs" are those with such an id, and a table's rows are none."""
        singulars = {noun.lower().removesuffix("s") for noun in nouns}
        ids = [own for own in self._ids if own.prefix.lower() in singulars]
        if 0 < len(ids) < len(self._paths) and all(own.pattern != "*" for own in ids):
            return Condition("path", "=", "|".join(sorted({own.pattern for own in ids})))
        are_rows = ["records" in record.get("content_type", ()) for record in self.columns.records]
        is_mixed = any(are_rows) and not all(are_rows) and not ids
        return NOT_A_ROW if is_mixed and "record" not in singulars else None

    def is_only_of_rows(self, key: str) -> bool:
        """Whether no document has it but the rows of files."""
        return all("records" in own.get("content_type", ()) for own in self.columns.records if key in own)

    @cached_property
    def nouns(self) -> set[str]:
        """Stems of the words for a document."""
        figures = {_stems(key) for key in self.columns.filled if self.columns[key].kind == "number"}
        # In a folder called `costs`, "the total cost" adds up that field, and does not count the files.
        own = [word for name in self._corpora for word in words_of(name)[-1:] if (stem(word),) not in figures]
        return {stem(word) for noun in (*NOUNS, *self.prefixes, *own) for word in (noun, f"{noun}s")} - {"one"}

    @cached_property
    def keys(self) -> dict[tuple[str, ...], str]:
        """By the stems of their words. A date, a number or a reason is also known by its last word."""
        own = [key for key, _ in reversed(self.columns.filled.most_common())]
        endings = {_stems(key)[-1:]: key for key in own if self.columns[key].kind != "text" or key.endswith("reason")}
        return endings | {_stems(key): key for key in own}

    @cached_property
    def versions(self) -> dict[str, str]:
        """By the word that comes before one: "Python 3.8" speaks of `python_version`."""
        return {key.partition("_")[0]: key for key, _ in reversed(self.columns.filled.most_common()) if is_version(key)}

    @cached_property
    def synonyms(self) -> dict[str, str]:
        common = [key for key, _ in reversed(self.columns.filled.most_common()) if self.is_common(key)]
        begun = None if any(_role(key) == "created" for key in common) else self.columns.main_date
        return {
            form: key
            for key in common
            for word in SYNONYMS.get("created" if key == begun else _role(key), "").split()
            for form in (word, f"{word}s")
        }

    @cached_property
    def values(self) -> dict[tuple[str, ...], list[tuple[str, str]]]:
        """By their words: each key that has the value, the likeliest first, with its spelling there."""
        found: dict[tuple[str, ...], list[tuple[int, str, str]]] = {}
        for key in self._named_keys():
            for value, count in self.columns[key].tallies.most_common(MOST_VALUES):
                words = words_of(value)
                if (
                    0 < len(words) <= LONGEST_VALUE_WORDS
                    and as_number(value) is None
                    and not STOP_WORDS.issuperset(words)
                ):
                    found.setdefault(words, []).append((-count, key, value))
        return {words: [(key, value) for _, key, value in sorted(own)] for words, own in found.items()}

    def people_called(self, word: str) -> tuple[str, list[str]] | None:
        """The key and the full names, for a first or a last name."""
        named = (own for words, own in self.values.items() if word in words and words[0] != "the")
        found = [pair for own in named for pair in own if PEOPLE.search(pair[0])]
        return (found[0][0], [name for key, name in found if key == found[0][0]]) if found else None

    def value(self, words: Sequence[str]) -> list[tuple[str, str]]:
        """The last word may have an ending: "drafts", "finalized"."""
        *first, last = words
        forms = dict.fromkeys(
            [
                last,
                *(last.removesuffix(end) for end in ("s", "es", "ized", "ised", "ed", "d")),
                re.sub("ies$", "y", last),
            ]
        )
        return next(
            filter(None, (self.values.get((*first, form)) for form in forms if len(form) > 2 or form == last)), []
        )

    @cached_property
    def person(self) -> str | None:
        """The key that answers "who"."""
        return next((key for key, _ in self.columns.filled.most_common() if PEOPLE.search(key)), None)

    def _named_keys(self) -> Iterator[str]:
        """Those whose values are names, which recur, and not free text."""
        for key, filled in self.columns.filled.items():
            is_text = self.is_common(key) and key not in {"title", "path"} and self.columns[key].kind == "text"
            if is_text and (PEOPLE.search(key) or len(self.columns[key].tallies) <= max(12, filled * 0.6)):
                yield key

    def is_common(self, key: str) -> bool:
        return self.columns.filled[key] >= COMMON_KEY * len(self.columns.records)


def _role(key: str) -> str:
    return "created" if re.search("^creat(?:ed|ion)|^date$", key) else key.removesuffix("s") if key != "status" else key


def _stems(key: str) -> tuple[str, ...]:
    words = words_of(key)
    return tuple(map(stem, words[:-1] if words[1:] and words[-1] in {"at", "on"} else words))
