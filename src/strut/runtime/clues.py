"""Which code a task is likely about, by the names in its words and in its failing check.

A model that is shown that at once saves turns, and a small one no longer edits what it has not read.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from strut.base.errors import StrutError
from strut.syntax.definitions import Definition, definitions
from strut.syntax.languages import language_of
from strut.workspace import Workspace
from strut.workspace.paths import is_test

MOST_OPENED = 12
SHORTEST_NAME = 3


class Part(NamedTuple):
    name: str
    lines: tuple[int, int] | None
    """The first and the last, unless it is the whole file."""


def likely_parts(clues: str, files: Sequence[str], workspace: Workspace, room: int) -> Iterator[Part]:
    """In `room` characters: the files that are named, and then those that these name. Tests only lead to them."""
    words = _words(clues)
    named = [name for name in files if PurePosixPath(name).name in words and _is_meant(name, clues, files)]
    waiting = named or _mentioned(words, files)
    for name in (name for _, name in zip(range(MOST_OPENED), waiting, strict=False)):
        with suppress(StrutError, OSError):
            text, _ = workspace.read(name)
            waiting += [each for each in _mentioned(_words(text), files) if each not in waiting]
            for part, size in () if is_test(name) else _parts(name, text, clues, words, room):
                if size <= room:
                    room -= size
                    yield part


def _words(text: str) -> set[str]:
    """Also with their endings, as the names of files."""
    return {*re.findall(r"\w+", text), *re.findall(r"[\w-]+(?:\.\w+)+", text)}


def _is_meant(name: str, clues: str, files: Sequence[str]) -> bool:
    return name in clues or sum(each.endswith(f"/{PurePosixPath(name).name}") for each in files) == 1


def _mentioned(words: set[str], files: Sequence[str]) -> list[str]:
    """By name, or as a module."""

    def names(path: PurePosixPath) -> set[str]:
        module = path.parent.name if path.stem in {"__init__", "index", "mod"} else path.stem
        return {path.name, *([module] if language_of(path.name) and len(module) >= SHORTEST_NAME else [])}

    return [name for name in files if not is_test(name) and not words.isdisjoint(names(PurePosixPath(name)))][
        :MOST_OPENED
    ]


def _parts(name: str, text: str, clues: str, words: set[str], room: int) -> Iterator[tuple[Part, int]]:
    """Of a long file, the definitions that the clues name or point into."""
    if len(text) <= room:
        yield Part(name, None), len(text)
    elif language := language_of(name):
        pointed = [
            int(line) - 1
            for line in re.findall(rf'{re.escape(PurePosixPath(name).name)}(?::|", line )(\d{{1,9}})', clues)
        ]
        lines = text.split("\n")
        for each in _innermost(definitions(language.parse(text.encode()))):
            if each.name in words or any(each.first <= line < each.last for line in pointed):
                yield (
                    Part(name, (each.first + 1, each.last)),
                    sum(len(line) + 1 for line in lines[each.first : each.last]),
                )


def _innermost(found: Sequence[Definition]) -> Iterator[Definition]:
    for each in found:
        yield from _innermost(each.members) if each.members else [each]
