"""Which code a task is likely about, by its words and by its failing check.

A model that is shown that at once saves turns, and a small one no longer edits what it has not read.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from strut.agent.prompt.code_ranking import matches, ranked
from strut.base.errors import StrutError
from strut.code.syntax.languages import language_of
from strut.workspace import Workspace
from strut.workspace.path_rules import is_test

MOST_OPENED = 12
MOST_SEARCHED = 3000
MOST_PARTS = 3
ASIDE = ("examples/", "docs/", "vendor/", "third_party/")
NEAR_BEST = 0.7
SHORT_FILE, LONGEST_FILE = 800, 500_000
SHORTEST_NAME = 3


class FileExcerpt(NamedTuple):
    name: str
    lines: tuple[int, int] | None
    """The first and the last, unless it is the whole file."""


def likely_parts(task: str, failure: str, files: Sequence[str], workspace: Workspace, room: int) -> list[FileExcerpt]:
    """In `room` characters. Whole files if those that the clues lead to fit, and otherwise the best parts of any."""
    led_to = dict(_led_to(f"{task}\n{failure}", files, workspace))
    if led_to and sum(map(len, led_to.values())) <= room:
        return [FileExcerpt(name, None) for name in led_to]
    own = [name for name in files if language_of(name) and not is_test(name) and not name.startswith(ASIDE)]
    code = dict(_read(own[:MOST_SEARCHED], workspace))
    scores = dict(zip(code, matches(task, list(code.values())), strict=True))
    best = sorted(filter(scores.__getitem__, code), key=lambda name: -scores[name])[:MOST_OPENED]
    texts = led_to | {name: code[name] for name in best}
    pieces, parts = ranked(task, failure, texts), list[FileExcerpt]()
    for piece in (piece for score, piece in pieces if score and score >= NEAR_BEST * pieces[0][0]):
        is_short = len(texts[piece.file]) <= min(room, SHORT_FILE)
        size = len(texts[piece.file] if is_short else piece.text)
        if size <= room and FileExcerpt(piece.file, None) not in parts and len(parts) < MOST_PARTS:
            room -= size
            # The best comes last, where a small model minds it most.
            parts.insert(0, FileExcerpt(piece.file, None if is_short else piece.lines))
    for name, text in led_to.items() if not parts else ():
        if len(text) <= room:
            room -= len(text)
            parts.append(FileExcerpt(name, None))
    return parts


def _led_to(clues: str, files: Sequence[str], workspace: Workspace) -> Iterator[tuple[str, str]]:
    """The files that are named, and then those that these name. Tests only lead to them."""
    words = _words(clues)
    named = [name for name in files if PurePosixPath(name).name in words and _is_meant(name, clues, files)]
    waiting = named or _mentioned(words, files)
    for name, text in _read(islice(waiting, MOST_OPENED), workspace):
        waiting += [each for each in _mentioned(_words(text), files) if each not in waiting]
        if not is_test(name):
            yield name, text


def _read(names: Iterable[str], workspace: Workspace) -> Iterator[tuple[str, str]]:
    for name in names:
        with suppress(StrutError, OSError):
            if len(text := str(workspace.text(name))) <= LONGEST_FILE:
                yield name, text


def _words(text: str) -> set[str]:
    """Also with their endings, as the names of files."""
    return {*re.findall(r"\w+", text), *re.findall(r"(?<![\w-])[\w-]++(?:\.\w+)+", text)}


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
