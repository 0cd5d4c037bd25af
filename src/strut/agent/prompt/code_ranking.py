"""Rank the sections of source files by how well they match a task, with no index and no model."""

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

NAMED_IN_TASK, IN_TRACEBACK, IN_NAMED_FILE = 1.0, 1.2, 0.2
"""Bonuses to a section's score. The best match by text scores 1, and so does the best match by name."""
USUAL_CHARACTERS = 600

_CONSTANT = re.compile(r"^[\w #]{0,40}?\b([A-Z][A-Z_\d]{2,80})(?: *[:=]| +[\w\"(])", re.MULTILINE)

Names = tuple[str, ...]


class CodeSection(NamedTuple):
    file: str
    lines: tuple[int, int]
    """The first and the last line."""
    name: str
    """The definition's name. Code between definitions has none."""
    within: str
    """Its own name and those of the definitions around it. At the top level, the names of its constants."""
    text: str


def bm25_scores(task: str, texts: Sequence[str]) -> list[float]:
    """BM25, from 0 to 1. A stem also matches inside a word, and so inside an identifier."""
    lowered, stems = [text.lower() for text in texts], {term for term in terms(task) if len(term) > 2 or term.isdigit()}
    counts = [{stem: count for stem in stems if (count := text.count(stem))} for text in lowered]
    frequency = Counter(stem for in_text in counts for stem in in_text)
    mean_length = max(USUAL_CHARACTERS, sum(map(len, texts)) / max(len(texts), 1))
    idf = {stem: math.log(1 + len(texts) / count) for stem, count in frequency.items()}
    scores = []
    for text, in_text in zip(texts, counts, strict=True):
        norm = length_norm(len(text), mean_length, k1=1.2, b=0.5)
        scores.append(sum(term_weight(idf[stem], count, norm) for stem, count in in_text.items()))
    return _normalized(scores)


def rank_sections(task: str, failure: str, texts: Mapping[str, str]) -> list[tuple[float, CodeSection]]:
    """The best first. `failure` is what the check printed."""
    sections = [section for file, text in texts.items() for section in _sections(file, text)]
    names, words = Counter(section.name for section in sections), set(re.findall(r"\w+", task))
    pointed = {file: _lines_pointed_at(file, failure + task) for file in texts}

    def bonus(section: CodeSection) -> float:
        first, last = section.lines
        is_named = section.name in words and (names[section.name] == 1 or "_" in section.name.strip("_"))
        return (
            NAMED_IN_TASK * is_named
            + IN_TRACEBACK * any(first <= line <= last for line in pointed[section.file])
            + IN_NAMED_FILE * (PurePosixPath(section.file).name in task)
        )

    # A task opens with a verb, such as "raise" or "return", that means something else in code.
    subject = re.sub(r"^[A-Z][a-z]+ (?=(?:the|an?|all) )", "", task)
    by_text, by_name = bm25_scores(subject, [section.text for section in sections]), _by_name(subject, sections)
    scores = (text + name + bonus(section) for text, name, section in zip(by_text, by_name, sections, strict=True))
    return sorted(zip(scores, sections, strict=True), key=lambda pair: -pair[0])


def _by_name(task: str, sections: Sequence[CodeSection]) -> list[float]:
    """Names abbreviate words, so prefixes count: `BoolParam` matches "boolean parameters"."""
    beginnings = {word[:end] for word in terms(task) for end in range(min(4, max(len(word), 3)), len(word) + 1)}
    shared = [beginnings.intersection(terms(section.within)) for section in sections]
    frequency = Counter(word for words in shared for word in words)
    scores = [sum(math.log(1 + len(sections) / frequency[word]) for word in words) for words in shared]
    return _normalized(scores)


def _normalized(scores: Sequence[float]) -> list[float]:
    best = max(scores, default=0) or 1
    return [score / best for score in scores]


def _lines_pointed_at(file: str, text: str) -> list[int]:
    return list(map(int, re.findall(rf'{re.escape(PurePosixPath(file).name)}(?::|", line )(\d{{1,9}})', text)))


def _sections(file: str, text: str) -> Iterator[CodeSection]:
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
            code = "\n".join(lines[filled[0] : filled[-1] + 1])
            within = " ".join(around or _CONSTANT.findall(code))
            yield CodeSection(file, (filled[0] + 1, filled[-1] + 1), name, within, code)


def _spans(
    siblings: Sequence[Definition], start: int, end: int, around: Names
) -> Iterator[tuple[int, int, Names, str]]:
    """Line ranges. The first is the head of the enclosing definition, and has its name."""
    name = "".join(around[-1:])
    for definition in siblings:
        yield start, definition.first, around, name
        yield from _spans(definition.members, definition.first, definition.last, (*around, definition.name))
        start, name = definition.last, ""
    yield start, end, around, name
