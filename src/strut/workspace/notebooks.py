"""A Jupyter notebook as plain text, with a marker line above each cell, and back.

A model reads, searches and edits that text as it would any file. It adds, moves or deletes a cell with its marker line.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from strut.base.errors import InputError
from strut.workspace.editable_text import EditableText

HOW_TO_EDIT = (
    "A notebook, shown by cell. To add a cell, write a line `#%% cell: code` or `#%% cell: markdown` above it."
)
OUTPUT = "#%% output"
OUTPUT_LINES = 30
LONGEST_OUTPUT_LINE = 1000

_MARKER = re.compile(r"^#%% (?:cell(?: (\d{1,9}))?: (code|markdown|raw)|output)$", re.MULTILINE)
_LIKE_A_MARKER = re.compile(r"#%% (?:cell|output)\b")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")

Cell = dict[str, Any]


class _Written(NamedTuple):
    """A cell as the text has it."""

    number: int | None
    kind: str
    source: str


@dataclass(frozen=True)
class Notebook:
    file: EditableText
    document: dict[str, Any]
    text: str

    @classmethod
    def of(cls, name: str, file: EditableText) -> Self | None:
        """`None` for any other file, and for a notebook that is damaged, which can then be repaired as JSON."""
        if is_notebook(name):
            with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
                document = json.loads(file.raw)
                text = "".join(f"{line}\n" for line in _lines(document["cells"]))
                # A cell that itself has a marker line would be split by an edit.
                if [cell[1:] for cell in _parse(text)] == list(map(_content, document["cells"])):
                    return cls(file, document, text)
        return None

    @classmethod
    def empty(cls) -> Self:
        return cls(EditableText(""), {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, "")

    def rewritten(self, text: str) -> bytes:
        """The file with these cells. A cell keeps its id and metadata, and its outputs unless its code has changed."""
        if text.strip() and not starts_with_cell(text):
            raise InputError("it would have text above its first cell. Start with a line such as `#%% cell: code`")
        if _broken_markers(text) > _broken_markers(self.text):
            raise InputError("a marker must be a line of its own: `#%% cell: code`, or the same with markdown or raw")
        written, unused = _parse(text), dict(enumerate(self.document["cells"], 1))
        by_content: dict[tuple[str, str], list[int]] = {}
        for number, cell in unused.items():
            by_content.setdefault(_content(cell), []).append(number)
        # A model may renumber the cells, so their content counts before their numbers.
        cells: dict[int, Cell] = {}
        for at, new in sorted(enumerate(written), key=lambda item: not self._is_in_place(item[1])):
            if same := by_content.get((new.kind, new.source)):
                number = new.number if new.number in same else same[0]
                same.remove(number)
                cells[at] = unused.pop(number)
        if (outputs := _outputs(text)) - _outputs(self.text) and len(cells) == len(written) and not unused:
            raise InputError(f"only running a cell changes its output, such as {min(outputs)[:60]!r}. Edit its code")
        for at, new in enumerate(written):
            if at not in cells:
                cells[at] = _changed(unused.pop(new.number or 0, None) or self._new_cell(at, text), new)
        return self._encoded(self.document | {"cells": [cells[at] for at in range(len(written))]})

    def _is_in_place(self, cell: _Written) -> bool:
        cells = self.document["cells"]
        return bool(cell.number and cell.number <= len(cells) and _content(cells[cell.number - 1]) == cell[1:])

    def _new_cell(self, at: int, text: str) -> Cell:
        """Cells have ids since format 4.5. The same edit gives the same id, so that it is what was approved."""
        seed = f"{at} {text} {self.file.raw}".encode(errors="replace")
        has_ids = self.document.get("nbformat_minor", 0) >= 5
        return {"metadata": {}} | ({"id": hashlib.sha256(seed).hexdigest()[:8]} if has_ids else {})

    def _encoded(self, document: dict[str, Any]) -> bytes:
        """In the file's own layout, so that the diff has only the cells that changed."""
        if document == self.document and self.file.raw:
            return self.file.encoded(self.file.raw)
        raw = str(self.file) or '{\n "\n'
        indent = re.match(r'\{\n([ \t]*)"', raw)
        text = json.dumps(
            document,
            indent=indent[1] if indent else None,
            separators=None if indent or '": ' in raw[:100] else (",", ":"),
            ensure_ascii=raw.isascii() and bool(re.search(r"(?<!\\)\\u(?!00[0-7])", raw)),
        )
        return self.file.rewritten(text + "\n" * raw.endswith("\n"))


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def starts_with_cell(text: str) -> bool:
    marker = _MARKER.match(text.replace("\r\n", "\n").lstrip("\n"))
    return bool(marker and marker[2])


def replaced_in_cells(text: EditableText, old: str, new: str) -> bytes:
    """Everywhere in the cells themselves. The markers and outputs may have the same word, such as `code` or `output`."""
    shown, pieces, has_found = str(text), list[str](), False
    markers = list(_MARKER.finditer(shown))
    for marker, end in zip(markers, [*(own.start() for own in markers[1:]), len(shown)], strict=False):
        body = shown[marker.end() + 1 : end].removesuffix("\n")
        if marker[2] and old.replace("\r\n", "\n") in body:
            body, has_found = EditableText(body).replaced(old, new, everywhere=True).decode(), True
        pieces.append(f"{marker[0]}\n{body}\n")
    if not has_found:
        raise InputError("old is in none of its cells")
    return text.encoded("".join(pieces))


def require_notebook(data: bytes) -> bytes:
    """For a notebook that was written as JSON."""
    try:
        document = json.loads(EditableText.of(data).raw)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it would not be valid JSON ({error}). {HOW_TO_EDIT}") from None
    if not (isinstance(document, dict) and isinstance(document.get("cells", document.get("worksheets")), list)):
        raise InputError(f"it would have no list of cells. {HOW_TO_EDIT}")
    return data


def _lines(cells: list[Cell]) -> Iterator[str]:
    for number, cell in enumerate(cells, 1):
        yield from (f"#%% cell {number}: {cell['cell_type']}", _content(cell)[1])
        if shown := [line for output in cell.get("outputs", ()) for line in _output_text(output).splitlines()]:
            if (more := len(shown) - OUTPUT_LINES) > 0:
                shown[OUTPUT_LINES // 2 : OUTPUT_LINES // 2 + more] = [f"[{more:,} more lines.]"]
            yield OUTPUT
            # A line is left out whole, since a secret that is cut might not be masked.
            yield from (f"> {line}" if len(line) <= LONGEST_OUTPUT_LINE else "> [A long line.]" for line in shown)


def _output_text(output: dict[str, Any]) -> str:
    if "ename" in output:
        return _COLOUR.sub("", "\n".join(output.get("traceback") or [f"{output['ename']}: {output.get('evalue')}"]))
    data = output.get("data", {})
    return _COLOUR.sub("", "".join(output.get("text") or data.get("text/plain") or f"[{', '.join(data)}]"))


def _content(cell: Cell) -> tuple[str, str]:
    return cell["cell_type"], "".join(cell["source"]).replace("\r\n", "\n")


def _broken_markers(text: str) -> int:
    """Each would become a line of the cell above it, and take its own cell along."""
    return len(_LIKE_A_MARKER.findall(text)) - len(_MARKER.findall(text.replace("\r\n", "\n")))


def _sections(text: str) -> Iterator[tuple[str | None, str | None, str]]:
    """The number and kind in each marker, which an output has none of, and the text below it."""
    _, *parts = _MARKER.split(text.replace("\r\n", "\n"))
    return zip(parts[::3], parts[1::3], (body[1:].removesuffix("\n") for body in parts[2::3]), strict=True)


def _parse(text: str) -> list[_Written]:
    cells: list[_Written] = []
    for number, kind, body in _sections(text):
        if kind:
            cells.append(_Written(int(number) if number else None, kind, body))
        elif cells and (added := re.sub(r"(?m)^>.*\n?", "", body).strip("\n")):
            # What a model writes after a cell's output can only be more of the cell.
            cells[-1] = cells[-1]._replace(source=f"{cells[-1].source}\n{added}")
    return cells


def _outputs(text: str) -> set[str]:
    return {line for _, kind, body in _sections(text) if not kind for line in body.split("\n") if line}


def _changed(cell: Cell, new: _Written) -> Cell:
    cell = cell | {"cell_type": new.kind, "source": re.findall(r"[^\n]*\n|[^\n]+", new.source)}
    if new.kind == "code":
        cell = {key: value for key, value in cell.items() if key != "attachments"}
        cell |= {"execution_count": None, "outputs": []}
    else:
        cell = {key: value for key, value in cell.items() if key not in {"execution_count", "outputs"}}
    return dict(sorted(cell.items()))
