"""Read Jupyter notebooks: Markdown cells, code cells, and the text that they printed."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from strut.base.decoding import decode, normalise
from strut.index.documents import Document, Lines, Problem
from strut.index.readers import markdown
from strut.index.readers.content import words_of
from strut.index.readers.document_builders import Transcript
from strut.index.readers.html.text import HtmlText
from strut.index.readers.html.tree import parse_html
from strut.index.text.strip_markup import plain

LONGEST_OUTPUT = 5000

_NO_TEXT = re.compile(r"(?:<[^<>]*>)?")
"""What an object prints that can only show itself as HTML."""
_SOURCE = re.compile(r'^ {1,8}"source": ', re.MULTILINE)


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    text = decode(data)
    cells = json.loads(text)["cells"]
    transcript = Transcript()
    hyperlinks: list[str] = []
    for number, (cell, offset) in enumerate(zip(cells, _offsets(text, cells), strict=True), 1):
        source = normalise("".join(cell.get("source", "")))
        if cell.get("cell_type") == "markdown":
            hyperlinks += _add_markdown(transcript, source, offset)
            continue
        lines = _in_file((1, 1 + source.rstrip().count("\n")), offset)
        transcript.add("code", source, lines)
        printed = "\n".join(map(_printed, cell.get("outputs", [])))
        if len(printed) > LONGEST_OUTPUT:
            yield Problem(f"cell {number}: only the start and end of its long output are read")
            printed = f"{printed[: LONGEST_OUTPUT // 2]}\n…\n{printed[-LONGEST_OUTPUT // 2 :]}"
        transcript.add("code", printed, lines, ("Output",))
    yield transcript.document(hyperlinks=hyperlinks)


def _offsets(text: str, cells: list[dict[str, Any]]) -> list[int | None]:
    """The line of the file above each cell's source. Jupyter saves a line of source to a line of the file."""
    offsets: list[int | None] = []
    line, position = 1, 0
    for match in _SOURCE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        offsets.append(line)
    as_saved = len(offsets) == len(cells) and all(isinstance(cell["source"], list) for cell in cells)
    return offsets if as_saved else [None] * len(cells)


def _in_file(lines: Lines, offset: int | None) -> Lines:
    return (1, 1) if offset is None else (offset + lines[0], offset + lines[1])


def _add_markdown(transcript: Transcript, source: str, offset: int | None) -> list[str]:
    cell = markdown.parse(source)
    for block in cell.blocks:
        words = cell.text[block.start : block.end]
        lines = _in_file(block.lines, offset)
        if block.kind == "label" and words.startswith("#"):
            transcript.heading(len(words) - len(words.lstrip("#")), plain(words.strip("# ")), lines)
        elif block.kind == "label" and plain(words.partition("\n")[0]) in {cell.title, *block.headings[-1:]}:
            transcript.heading(len(block.headings) + 1, plain(words.partition("\n")[0]), lines)
        else:
            transcript.add(block.kind, words, lines, block.leads)
    for grid in cell.grids:
        rows = [row._replace(lines=_in_file(row.lines, offset)) for row in grid.rows]
        transcript.grids.append(grid._replace(headings=transcript.headings, rows=rows))
    return list(cell.hyperlinks)


def _printed(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    shown = output.get("data", {})
    text = "".join(output.get("text") or shown.get("text/markdown") or shown.get("text/plain", ""))
    if "text/html" in shown and _NO_TEXT.fullmatch(text):
        return words_of(HtmlText(parse_html("".join(shown["text/html"]))).content)
    return text
