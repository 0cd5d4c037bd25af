"""A question with its meaningful spans replaced by marks, so that short patterns can read it.

"How many Final RFCs were created before 2020?" becomes `how many <v0> <docs1> were <k2> before <d3> ?`. In a pattern,
`VALUE`, `DOCS`, `KEY`, `DATE`, `NUMBER`, `ID` and `QUOTE` each stand for any mark of that kind.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from strut.base.safe_text import only_if
from strut.index.catalog.document_metadata import PEOPLE
from strut.index.text.numbers_and_dates import as_date
from strut.index.text.terms import stem
from strut.tables.phrasing.vocabulary import FILLER, LONGEST_VALUE_WORDS, Vocabulary, words_of

TAKEN = "·"
LINK_WORD = re.compile(
    r"requir\w*|depend\w*|supersed\w*|replac\w*|obsolet\w*|implement\w*|cit(?:e[sd]?|ing)|referenc\w*|relat\w*"
)

_KINDS = {"VALUE": "v", "DOCS": "docs", "KEY": "k", "DATE": "d", "NUMBER": "n", "ID": "i", "QUOTE": "q"}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TOKEN = re.compile(
    r"""(?P<quote>"[^"]+"|“[^”]+”|`[^`]+`|(?<!\w)['‘][^'’]+['’](?!\w))"""
    rf"|(?P<day>\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{{4}}|(?:{_DAY} (?:of )?{_MONTH}|\b{_MONTH} {_DAY}),? \d{{4}})\b"
    rf"|(?P<month>\d{{4}}-(?:0[1-9]|1[0-2])|\b{_MONTH},? (?:of )?\d{{4}})\b"
    r"|(?P<file>[\w./-]+\.(?:md|rst|txt|pdf|html|docx|py|[jt]sx?|go|rs|rb|java|kt|cs|php|swift|dart|[ch](?:pp)?))\b"
    r"|(?P<handle>@[\w-]+)|(?P<number>(?:(?<!\S)-)?\d+(?:,\d{3})*(?:\.\d+)?)(?![^\W_])|[^\W_]+(?:[+#]+|(?<=\b\w)-(?![^\s?.,])|(?:\.\d+)+)?|[<>!]=|[^\s_]",
    re.IGNORECASE,
)
_COUNTS = {
    word: str(value) for value, word in enumerate("zero one two three four five six seven eight nine ten".split())
}
_NUMBER_OF = re.compile(r"(?:#|\b(?:no|num|nr)\.?) of\b", re.IGNORECASE)
_CONTRACTION = re.compile(
    r"(?:\b(?:ca|wo)n['’]t|n['’]t|\b(?<!['’])(?:(is|are|was|were|do|does|did|has|have)nt))\b", re.I
)
_AMOUNT_FOLLOWS = re.compile(
    r"(?:than|above|below|over|under|least|most|top|first|last|the|between|from|exactly|numbered|after|before|[<>=]"
    r"|(?:between|from) \d+ \w+|up to)$"
)
_TIME = r"(?:date|day|month|year|time|order)s?"
_SIGNS = frozenset("?.,;:!()/<>=%") | {"<=", ">=", "!="}


@dataclass(frozen=True)
class Tag:
    text: str
    """As the question has it."""
    value: str = ""
    key: str = ""
    rivals: Sequence[tuple[str, str]] = ()
    """Every key that has this value, with its spelling."""

    @property
    def is_verb(self) -> bool:
        """In "were written in 2020", the word for the key `author` asks for no author."""
        return bool(re.search(r"(?:ed|written|wr[io]te)$", self.text.lower()))


class TaggedQuestion:
    def __init__(self, question: str, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.marks: dict[str, Tag] = {}
        self.used_keys: set[str] = set()
        self.last_taken = 0
        self.either: list[str] = []
        """Sets of conditions, of which one must hold."""
        self.unread: list[str] = []
        """What a rule knew that it could not apply."""
        self.alternatives: list[str] = []
        """The keys of which the question names several values."""
        self.compares = bool(re.search(r"\b(?:vs|versus|compared?)\b", question, re.IGNORECASE))
        spelled_out = _CONTRACTION.sub(lambda found: f"{found[1] or ''} not", _NUMBER_OF.sub("number of", question))
        self._tokens = [
            each for each in _TOKEN.finditer(spelled_out) if each[0][0].isalnum() or each.lastgroup or each[0] in _SIGNS
        ]
        self._words = [" ".join(words_of(token[0])) or token[0] for token in self._tokens]
        self.text = f" {' '.join(self._marked())} "

    def find(self, pattern: str) -> re.Match[str] | None:
        return _compiled(pattern).search(self.text)

    def each(self, pattern: str) -> Iterator[re.Match[str]]:
        """Matches from the left. The caller may `take` each before the next is looked for."""
        start = 0
        while found := _compiled(pattern).search(self.text, start):
            start = found.start() + 1
            yield found

    def take(self, found: re.Match[str] | None, group: int | str = 0) -> re.Match[str] | None:
        """Blank out a match, or one of its groups. Words for a document stay, and so does every position."""
        if found:
            start, end = found.span(group)
            self.last_taken = start
            blank = re.sub(r"(?<!\S)(?!<docs)\S+", lambda word: TAKEN * len(word[0]), self.text[start:end])
            self.text = self.text[:start] + blank + self.text[end:]
        return found

    def mark(self, found: re.Match[str], kind: str, mark: Tag) -> None:
        self.marks[name := f"<{_KINDS[kind]}{len(self.marks)}>"] = mark
        self.text = self.text[: found.start()] + name + self.text[found.end() :]

    def marks_in(self, text: str, kind: str) -> list[Tag]:
        return [self.marks[name] for name in re.findall(rf"<{_KINDS[kind]}\d+>", text)]

    def wording(self, text: str) -> str:
        """A part of the skeleton in the question's words."""
        return " ".join(
            self.marks[word].text if word in self.marks else word for word in text.split() if TAKEN not in word
        )

    def leftovers(self) -> list[str]:
        """The phrases that no rule took and that may mean something."""

        def is_idle(word: str) -> bool:
            if mark := self.marks.get(word):
                return (
                    word.startswith("<docs")
                    or mark.text == "one"
                    or (
                        word.startswith("<k")
                        and (mark.key in self.used_keys or mark.is_verb or mark.text.lower() in FILLER)
                    )
                )
            return TAKEN in word or word in _SIGNS or (word in FILLER and word not in {"no", "not"})

        runs = re.split(r"(?: ?\0)+", " ".join("\0" if is_idle(word) else word for word in self.text.split()))
        choice = self.find(rf"(?<={TAKEN} )(?:DOCS )?or(?: [a-z]+){{0,3}}(?: KEY)? {TAKEN}+")
        return [*self.unread, *only_if(choice, "or"), *(phrase for run in runs if (phrase := self.wording(run)))]

    def _marked(self) -> Iterator[str]:
        at = 0
        while at < len(self._tokens):
            kind, length, mark = self._mark_at(at)
            if mark is None:
                yield self._words[at]
            else:
                self.marks[name := f"<{_KINDS[kind]}{len(self.marks)}>"] = mark
                yield name
            at += length

    def _mark_at(self, at: int) -> tuple[str, int, Tag | None]:
        """The longest reading wins, and among those the first."""
        found = [*self._literals(at), *self._names(at)]
        return max(found, key=lambda each: each[1], default=("", 1, None))

    def _text(self, at: int, length: int) -> str:
        return self._tokens[at].string[self._tokens[at].start() : self._tokens[at + length - 1].end()]

    def _literals(self, at: int) -> Iterator[tuple[str, int, Tag | None]]:
        token, word, vocabulary = self._tokens[at], self._words[at], self.vocabulary
        text, following = token[0], self._tokens[at + 1 : at + 2]
        if token["quote"]:
            rivals = vocabulary.value(words_of(text) or [""])
            yield ("VALUE", 1, _value(text, rivals)) if rivals else ("QUOTE", 1, Tag(text, text[1:-1]))
        elif token["day"] or token["month"]:
            yield ("DATE", 1, Tag(text, period)) if (period := _period(text)) else ("QUOTE", 1, Tag(text, text))
        elif token["file"] or any(re.fullmatch(rf"{prefix}\d+", word) for prefix in vocabulary.prefixes):
            yield "ID", 1, Tag(text, text)
        elif token["handle"] and vocabulary.person:
            yield "VALUE", 1, _value(text, [(vocabulary.person, f"*{text})*|*{text}")])
        elif text in vocabulary.numbers and not _AMOUNT_FOLLOWS.search(" ".join(self._words[max(at - 3, 0) : at])):
            yield "ID", 1, Tag(text, text)
        elif token["number"] or word in _COUNTS:
            is_year = re.fullmatch(r"(?:19|20)\d\d", text)
            yield "DATE" if is_year else "NUMBER", 1, Tag(text, _COUNTS.get(word) or text.replace(",", ""))
        elif following and following[0]["number"]:
            yield from self._numbered(at, following[0][0])
        elif word in {"this", "last"} and self._words[at + 1 : at + 2] == ["year"]:
            yield "DATE", 2, Tag(self._text(at, 2), str(date.today().year - (word == "last")))

    def _numbered(self, at: int, number: str) -> Iterator[tuple[str, int, Tag | None]]:
        """A word and a number, as in "Python 3.8" or "RFC 12"."""
        word, text, vocabulary = self._words[at], self._text(at, 2), self.vocabulary
        if key := vocabulary.versions.get(word):
            yield "NUMBER", 2, Tag(text, number, key)
        elif _is_id(text, word in vocabulary.prefixes) and not vocabulary.value([word, number]):
            yield "ID", 2, Tag(text, f"{self._tokens[at][0]}-{number}" if word in vocabulary.prefixes else number)

    def _names(self, at: int) -> Iterator[tuple[str, int, Tag | None]]:
        word, vocabulary = self._words[at], self.vocabulary
        key = vocabulary.keys.get((stem(self._words[at - 1]),)) if at else None
        if key and len(text := self._text(at, 1)) < 3 and text.isupper() and text in vocabulary.columns[key].tallies:
            yield "VALUE", 1, _value(text, [(key, text)])
        if stem(word) in vocabulary.nouns or word == "ones":
            yield "DOCS", 1, Tag(self._text(at, 1))
        if (
            word not in FILLER
            and len(word) > 2
            and self._may_be_person(at)
            and (people := vocabulary.people_called(word))
        ):
            yield "VALUE", 1, _value(self._text(at, 1), [(people[0], "|".join(people[1]))])
        for length in range(1, min(LONGEST_VALUE_WORDS + 2, len(self._words) - at) + 1):
            if word not in _SIGNS and self._words[at + length - 1] not in _SIGNS:
                yield from self._phrase(at, length)
        if (key := vocabulary.synonyms.get(word)) and word != "own" and (word != "creation" or self._is_of_time(at)):
            yield "KEY", 1, Tag(self._text(at, 1), key=key)

    def _is_of_time(self, at: int) -> bool:
        """As a field is named in "creation date" and "year of creation", and not in "index creation"."""
        near = " ".join(self._words[max(at - 2, 0) : at + 2])
        return bool(re.search(rf"\b(?:(?:{_TIME} of|by) creation|creation {_TIME})\b", near))

    def _phrase(self, at: int, length: int) -> Iterator[tuple[str, int, Tag | None]]:
        words, text = [each for each in self._words[at : at + length] if each not in _SIGNS], self._text(at, length)
        key = self.vocabulary.keys.get(tuple(map(stem, words)))
        is_filler, rivals = FILLER.issuperset(words), self.vocabulary.value(words)
        # "Rejected" is a status, though a few documents may have a field called "Rejection".
        key = key if key and (not rivals or self.vocabulary.is_common(key)) else None
        is_meant = key and (not is_filler or (stem(words[0]) == stem(key) and self.vocabulary.is_common(key)))
        if key and is_meant and not LINK_WORD.fullmatch(key.partition("_")[0]):
            yield "KEY", length, Tag(text, key=key)
        # "Superseded" may be a status, but "superseded by RFC-4" is a link.
        is_link = LINK_WORD.fullmatch(text.lower()) and any(
            each["number"] or each["file"] for each in self._tokens[at : at + 4]
        )
        if rivals and not is_link and (not is_filler or self._is_stressed(at) or self._is_named(rivals)):
            yield "VALUE", length, _value(text, rivals)

    def _is_named(self, rivals: Sequence[tuple[str, str]]) -> bool:
        """An everyday word, such as "new", is a value if it is one of a status, or if the question names its key."""
        return any(key in self._words or key in {"status", "state"} for key, _ in rivals)

    def _is_stressed(self, at: int) -> bool:
        return at > 0 and self._tokens[at][0][0].isupper() and self._words[at - 1] not in _SIGNS

    def _may_be_person(self, at: int) -> bool:
        near = self._words[max(at - 1, 0) : at + 2]
        return self._is_stressed(at) or any(
            word in {"by", "did", "has", "s", "wrote"} or PEOPLE.search(word) for word in near
        )


def _is_id(text: str, has_known_prefix: bool) -> bool:
    found = re.fullmatch(r"([A-Za-z]+)(\W*)\d+", text)
    return bool(found and (has_known_prefix or (found[1].isupper() and len(found[1]) > 1 and found[2] == "-")))


def _value(text: str, rivals: Sequence[tuple[str, str]]) -> Tag:
    return Tag(text, rivals[0][1], rivals[0][0], rivals)


def _period(text: str) -> str | None:
    text = text.replace(" of ", " ")
    if found := re.fullmatch(rf"({_MONTH}),? (\d{{4}})", text, re.IGNORECASE):
        return f"{found[2]}-{_MONTHS.index(found[1][:3].lower()) + 1:02}"
    return text if re.fullmatch(r"\d{4}-\d\d", text) else as_date(text)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    marked = re.sub("|".join(_KINDS), lambda kind: rf"(?:<{_KINDS[kind[0]]}\d+>)", pattern)
    return re.compile(rf"(?<= )(?:{marked})(?= )")
