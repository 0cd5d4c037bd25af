"""Read JSON Lines: a document for each object. A bad line is reported, and the rest are read."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath

from strut.base.decoding import decode, decode_lines
from strut.index.documents import Document, Problem
from strut.index.readers.records import LONGEST_RECORD, RecordReader

_ITEM = re.compile(r"[^\s,\]]")


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    records = RecordReader(path)
    for number, line in _as_array(data) or enumerate(decode_lines(data), 1):
        if len(line) > LONGEST_RECORD:
            yield Problem(f"line {number} is longer than the limit of {LONGEST_RECORD:,} characters")
        elif (line := line.strip().removesuffix(",")) and not line.startswith(("//", "#", "```")):
            try:
                record = json.loads(line, strict=False)
                if not isinstance(record, dict):
                    raise ValueError("another kind of value")
                yield records.document(record, (number, number))
            except RecursionError:
                yield Problem(f"line {number} is nested too deeply")
            except ValueError as error:
                yield Problem(f"line {number} is not a JSON object ({getattr(error, 'msg', error)})")


def _as_array(data: bytes) -> list[tuple[int, str]]:
    """The items, each with its first line, if the file is one JSON array after all."""
    if len(data) > LONGEST_RECORD or not (text := decode(data)).lstrip().startswith("["):
        return []
    items, line, counted, end = [], 1, 0, text.index("[") + 1
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return []
    while (start := _ITEM.search(text, end)) is not None:
        _, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        items.append((line, text[start.start() : end]))
    return items
