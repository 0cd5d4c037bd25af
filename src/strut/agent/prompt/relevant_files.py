"""Find the code that a task is likely about, from its words and from its failing check.

A model that sees this code in its first message saves turns, and a small one no longer edits what it has not read.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from strut.agent.prompt.code_ranking import bm25_scores, rank_sections
from strut.base.errors import StrutError
from strut.code.syntax.languages import language_of
from strut.workspace import Workspace
from strut.workspace.path_rules import is_test

MAX_OPENED = 12
MAX_SEARCHED = 3000
MAX_EXCERPTS = 3
SKIPPED_FOLDERS = ("examples/", "docs/", "vendor/", "third_party/")
STUBS = (".pyi", ".d.ts")
NEAR_BEST = 0.7
SHORT_FILE, LONGEST_FILE = 800, 500_000
SHORTEST_NAME = 3


class FileExcerpt(NamedTuple):
    name: str
    lines: tuple[int, int] | None
    """The first and the last, unless it is the whole file."""


def likely_parts(task: str, failure: str, files: Sequence[str], workspace: Workspace, room: int) -> list[FileExcerpt]:
    """At most `room` characters: the files that the task leads to if they all fit, and otherwise the best sections."""
    referenced = dict(referenced_files(f"{task}\n{failure}", files, workspace))
    if referenced and sum(map(len, referenced.values())) <= room:
        return [FileExcerpt(name, None) for name in referenced]
    sources = [
        name for name in files if language_of(name) and not is_test(name) and not name.startswith(SKIPPED_FOLDERS)
    ]
    code = dict(_read(sources[:MAX_SEARCHED], workspace))
    scores = dict(zip(code, bm25_scores(task, list(code.values())), strict=True))
    best = sorted(filter(scores.__getitem__, code), key=lambda name: -scores[name])[:MAX_OPENED]
    texts = referenced | {name: code[name] for name in best}
    texts = {name: text for name, text in texts.items() if name in task or not name.endswith(STUBS)}
    sections, parts = rank_sections(task, failure, texts), list[FileExcerpt]()
    for section in (section for score, section in sections if score and score >= NEAR_BEST * sections[0][0]):
        is_short = len(texts[section.file]) <= min(room, SHORT_FILE)
        size = len(texts[section.file] if is_short else section.text)
        if size <= room and FileExcerpt(section.file, None) not in parts and len(parts) < MAX_EXCERPTS:
            room -= size
            # The best comes last, where a small model pays most attention.
            parts.insert(0, FileExcerpt(section.file, None if is_short else section.lines))
    for name, text in referenced.items() if not parts else ():
        if len(text) <= room:
            room -= len(text)
            parts.append(FileExcerpt(name, None))
    return parts


def referenced_files(clues: str, files: Sequence[str], workspace: Workspace) -> Iterator[tuple[str, str]]:
    """The files that the text names, and then the files that those name. Tests are followed, but not returned."""
    words = _words(clues)
    named = [name for name in files if PurePosixPath(name).name in words and _is_unambiguous(name, clues, files)]
    waiting = named or _mentioned(words, files)
    for name, text in _read(islice(waiting, MAX_OPENED), workspace):
        waiting += [other for other in _mentioned(_words(text), files) if other not in waiting]
        if not is_test(name):
            yield name, text


def _read(names: Iterable[str], workspace: Workspace) -> Iterator[tuple[str, str]]:
    for name in names:
        with suppress(StrutError, OSError):
            if len(text := str(workspace.text(name))) <= LONGEST_FILE:
                yield name, text


def _words(text: str) -> set[str]:
    """Words, and file names with their extensions."""
    return {*re.findall(r"\w+", text), *re.findall(r"(?<![\w-])[\w-]++(?:\.\w+)+", text)}


def _is_unambiguous(name: str, clues: str, files: Sequence[str]) -> bool:
    return name in clues or sum(other.endswith(f"/{PurePosixPath(name).name}") for other in files) == 1


def _mentioned(words: set[str], files: Sequence[str]) -> list[str]:
    """The files that the words name, by file name or as a module."""

    def names(path: PurePosixPath) -> set[str]:
        module = path.parent.name if path.stem in {"__init__", "index", "mod"} else path.stem
        return {path.name, *([module] if language_of(path.name) and len(module) >= SHORTEST_NAME else [])}

    mentioned = [name for name in files if not is_test(name) and not words.isdisjoint(names(PurePosixPath(name)))]
    return mentioned[:MAX_OPENED]
