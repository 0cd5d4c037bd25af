"""reStructuredText: plain text, with its directives, literal blocks and references to other pages."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from strut.knowledge.decoding import decode
from strut.knowledge.documents import Document
from strut.knowledge.readers.outline import Outline
from strut.knowledge.readers.text import Prose, paragraphs

_CODE = re.compile(r"\s*\.\. (?:code|code-block|sourcecode|doctest|testcode|math|raw|toctree|literalinclude)::")
_MARKUP_ONLY = re.compile(r"\s*\.\. (?:_|(?:currentmodule|module|highlight|index|image|contents|rst-class)::)")
_REFERENCE = re.compile(r":doc:`(?:[^`<]*<)?([^`<>]+)>?`|`[^`<]*<([^`<>]+)>`_")


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    outline = Outline(decode(data))
    prose, lines = Prose(outline), outline.lines
    code_beyond: int | None = None
    for first, last in paragraphs(lines):
        if code_beyond is not None and _indent(lines[first]) > code_beyond:
            outline.add("code", first, last)
            continue
        code_beyond = None
        if _CODE.match(lines[first]) or _MARKUP_ONLY.match(lines[first]):
            outline.add("label", first, last)
        elif lines[first].lstrip().startswith(">>>"):
            outline.add("code", first, last)
        else:
            prose.add(first, last)
        if _CODE.match(lines[first]) or (lines[last - 1].rstrip().endswith("::") and ".. " not in lines[last - 1]):
            code_beyond = _indent(lines[first])
    yield outline.document(hyperlinks=[page or target for page, target in _REFERENCE.findall(outline.text)])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
