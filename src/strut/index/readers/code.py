"""Read source code. It is split at its definitions where there is a grammar for it, and at blank lines otherwise."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.code.syntax.definitions import Definition, definitions
from strut.code.syntax.imports import imports
from strut.code.syntax.languages import TooDeep, language_of
from strut.index.documents import Document, Problem
from strut.index.readers.document_builders import shortened
from strut.index.readers.outline import OutlineBuilder
from strut.index.readers.text import paragraphs

MINIFIED_LINE = 1000
SMALL_ENOUGH = 600
"""Characters up to which a class stays in one piece with its members."""

_GENERATED = re.compile(r"[-.]lock\.(?:json|ya?ml)$|\.min\.\w+$")


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    outline = OutlineBuilder(decode(data))
    if _GENERATED.search(path.name) or len(outline.text) > max(5, len(outline.lines)) * MINIFIED_LINE:
        raise Unreadable("generated or minified")
    members: Sequence[Definition] = ()
    imported: Sequence[Sequence[str]] = ()
    if language := language_of(path.name):
        try:
            tree = language.parse(outline.text.encode())
            members, imported = definitions(tree), imports(tree, language.name)
        except TooDeep:
            yield Problem("nested too deeply to parse, so it is cut at blank lines")
        except TimeoutError:
            yield Problem("too slow to parse, so it is cut at blank lines")
    _add(outline, (), members, 0, len(outline.lines))
    yield outline.document(imports=imported)


def _add(outline: OutlineBuilder, names: tuple[str, ...], members: Sequence[Definition], first: int, last: int) -> None:
    for member in members:
        start, end = max(member.first, first), min(member.last, last)
        if start < end:
            _add_lines(outline, names, first, start)
            is_large = sum(map(len, outline.lines[start:end])) > SMALL_ENOUGH
            _add(outline, (*names, shortened(member.name)), member.members if is_large else (), start, end)
            first = end
    _add_lines(outline, names, first, last)


def _add_lines(outline: OutlineBuilder, names: tuple[str, ...], first: int, last: int) -> None:
    lines = outline.lines[first:last]
    # A closing brace on its own stays with the member before it, and is not worth a chunk.
    if re.search(r"\w", re.sub(r"\bend\b", "", "".join(lines))) or len(outline.headings) <= len(names):
        outline.headings = names
    for start, end in paragraphs(lines):
        outline.keep("code", first + start, first + end)
