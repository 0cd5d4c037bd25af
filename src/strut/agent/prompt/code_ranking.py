"""The parts of a project's code that have most to do with a task's words, with no index and no model."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from strut.code.syntax.definitions import Definition, definitions
from strut.code.syntax.languages import language_of
from strut.index.search.bm25 import length_norm, term_weight
from strut.index.text.terms import terms

NAMED, POINTED_INTO, IN_A_NAMED_FILE = 1.0, 0.3, 0.2
"""What each adds to the score of a part, where 1 is that of the best match by its text, or by its name."""
USUAL_CHARACTERS = 600

_CONSTANT = re.compile(r"^[\w #]{0,40}?\b([A-Z][A-Z_\d]{2,80})(?: *[:=]| +[\w\"(])", re.MULTILINE)

Names = tuple[str, ...]


class CodeSection(NamedTuple):
    file: str
    lines: tuple[int, int]
    """The first and the last."""
    name: str
    """That of a definition. What lies between two has none."""
    within: str
    """The names of the definitions that it is in, its own too. Outside any, those of its constants."""
    text: str


def matches(task: str, texts: Sequence[str]) -> list[float]:
    """BM25, from 0 to 1. A stem is sought inside words too, and so inside names."""
    lowered, stems = [text.lower() for text in texts], {term for term in terms(task) if len(term) > 2 or term.isdigit()}
    counts = [{stem: count for stem in stems if (count := text.count(stem))} for text in lowered]
    spread = Counter(stem for own in counts for stem in own)
    usual = max(USUAL_CHARACTERS, sum(map(len, texts)) / max(len(texts), 1))
    scores = [
        sum(
            term_weight(math.log(1 + len(texts) / spread[stem]), count, length_norm(len(text), usual, k1=1.2, b=0.5))
            for stem, count in own.items()
        )
        for text, own in zip(texts, counts, strict=True)
    ]
    best = max(scores, default=0) or 1
    return [score / best for score in scores]


def ranked(task: str, failure: str, texts: Mapping[str, str]) -> list[tuple[float, CodeSection]]:
    """The best first. `failure` is what the check printed."""
    pieces = [piece for file, text in texts.items() for piece in _pieces(file, text)]
    names, words = Counter(piece.name for piece in pieces), set(re.findall(r"\w+", task))
    pointed = {file: _lines_pointed_at(file, failure + task) for file in texts}

    def hints(piece: CodeSection) -> float:
        first, last = piece.lines
        is_named = piece.name in words and (names[piece.name] == 1 or "_" in piece.name.strip("_"))
        return (
            NAMED * is_named
            + POINTED_INTO * any(first <= line <= last for line in pointed[piece.file])
            + IN_A_NAMED_FILE * (PurePosixPath(piece.file).name in task)
        )

    # A task opens with a verb, such as "raise" or "return", that means something else in code.
    subject = re.sub(r"^[A-Z][a-z]+ (?=(?:the|an?|all) )", "", task)
    by_text, by_name = matches(subject, [each.text for each in pieces]), _by_name(subject, pieces)
    scores = (text + name + hints(piece) for text, name, piece in zip(by_text, by_name, pieces, strict=True))
    return sorted(zip(scores, pieces, strict=True), key=lambda pair: -pair[0])


def _by_name(task: str, pieces: Sequence[CodeSection]) -> list[float]:
    """Names cut words short: `BoolParam` is what "boolean parameters" speaks of."""
    beginnings = {word[:end] for word in terms(task) for end in range(min(4, max(len(word), 3)), len(word) + 1)}
    shared = [beginnings.intersection(terms(piece.within)) for piece in pieces]
    spread = Counter(word for own in shared for word in own)
    scores = [sum(math.log(1 + len(pieces) / spread[word]) for word in own) for own in shared]
    best = max(scores, default=0) or 1
    return [score / best for score in scores]


def _lines_pointed_at(file: str, text: str) -> list[int]:
    return list(map(int, re.findall(rf'{re.escape(PurePosixPath(file).name)}(?::|", line )(\d{{1,9}})', text)))


def _pieces(file: str, text: str) -> Iterator[CodeSection]:
    """The innermost definitions, and the statements between them."""
    if not (language := language_of(file)):
        return
    lines = text.split("\n")
    try:
        tree = language.parse(text.encode())
    except TimeoutError:
        return
    for start, end, around, name in _spans(definitions(tree), 0, len(lines), ()):
        if filled := [at for at in range(start, min(end, len(lines))) if lines[at].strip()]:
            own = "\n".join(lines[filled[0] : filled[-1] + 1])
            yield CodeSection(
                file, (filled[0] + 1, filled[-1] + 1), name, " ".join(around or _CONSTANT.findall(own)), own
            )


def _spans(found: Sequence[Definition], start: int, end: int, around: Names) -> Iterator[tuple[int, int, Names, str]]:
    """The first is the head of the definition that they are all in, and has its name."""
    name = "".join(around[-1:])
    for each in found:
        yield start, each.first, around, name
        yield from _spans(each.members, each.first, each.last, (*around, each.name))
        start, name = each.last, ""
    yield start, end, around, name
