"""Read mail as it is sent: a file of one message, or an mbox of many, each of which is a document."""

import re
from collections.abc import Iterator
from email import message_from_bytes
from itertools import pairwise
from pathlib import PurePath

from strut.base.errors import Unreadable
from strut.index.documents import Document, Problem
from strut.index.readers.mail.message import MessageReader

_SEPARATOR = re.compile(rb"^From \S.{0,200} \d\d?:\d\d.{0,40}\n(?=[\w-]+:)", re.MULTILINE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_ID = re.compile(rb"^Message-ID:\s*(<[^>\s]{1,500}>)", re.MULTILINE | re.IGNORECASE)
_BEFORE_THE_HEADER = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*")


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    data = _BEFORE_THE_HEADER.sub(b"", data)
    if not _SEPARATOR.match(data):
        yield from _one(data)
        return
    known = {found.decode(errors="replace") for found in _ID.findall(data)}
    starts = [separator.start() for separator in _SEPARATOR.finditer(data)]
    line = 1
    for number, (start, end) in enumerate(pairwise([*starts, len(data)]), 1):
        raw, part = _ESCAPED.sub(rb"\1", data[start:end]), f"message {number}"
        lines = (line, line + raw.rstrip().count(b"\n"))
        line += raw.count(b"\n")
        try:
            reader = MessageReader(len(raw), known)
            yield from reader.read(message_from_bytes(raw), lines, part, f"{path.as_posix()}#{number}")
        except (Unreadable, RecursionError, ValueError, LookupError) as error:
            yield Problem(f"{part}: {'nested too deeply' if isinstance(error, RecursionError) else error}")


def _one(data: bytes) -> Iterator[Document | Problem]:
    message = message_from_bytes(data)
    if not message.keys():
        raise Unreadable("not mail: it does not begin with a header such as From:")
    yield from MessageReader(len(data)).read(message, (1, 1 + data.rstrip().count(b"\n")))
