"""JSON Lines: a document for each object. A bad line is reported, and the rest are read."""

import json
from collections.abc import Iterator
from pathlib import PurePath

from strut.knowledge.decoding import decode_lines
from strut.knowledge.documents import Document, Problem
from strut.knowledge.readers.records import LONGEST_RECORD, Records


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    records = Records(path)
    for number, line in enumerate(decode_lines(data), 1):
        if len(line) > LONGEST_RECORD:
            yield Problem(f"line {number} is longer than the limit of {LONGEST_RECORD:,} characters")
        elif line := line.strip().removesuffix(","):
            try:
                record = json.loads(line, strict=False)
                if not isinstance(record, dict):
                    raise ValueError("another kind of value")
                yield records.document(record, (number, number))
            except (ValueError, RecursionError) as error:
                yield Problem(f"line {number} is not a JSON object ({getattr(error, 'msg', error)})")
