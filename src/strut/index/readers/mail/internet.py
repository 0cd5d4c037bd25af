"""Read mail as it is sent: a file of one message, or an mbox of many, each of which is a document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from itertools import pairwise
from pathlib import PurePath

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.index.documents import Document, Lines, Problem
from strut.index.readers.mail.message import MessageReader
from strut.index.readers.mail.mime_parts import Parts
from strut.index.readers.mail.quotations import own_paragraphs

_SEPARATOR = re.compile(rb"^From \S.{0,200} \d\d?:\d\d.{0,40}\n(?=[\w-]+:)", re.MULTILINE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_DAMAGE = (Unreadable, RecursionError, ValueError, LookupError)
"""One damaged message must not stop the rest."""
_BEFORE_THE_HEADER = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*")


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    if b"\0" in data[:4]:
        # A header has no NUL, so an editor or a shell has saved the message as UTF-16.
        data = decode(data).encode()
    data = _BEFORE_THE_HEADER.sub(b"", data if b"\n" in data else data.replace(b"\r", b"\n"))
    if not _SEPARATOR.match(data):
        yield from _one(data)
        return
    said: set[bytes] = set()
    for raw, lines in _messages(data):
        with suppress(*_DAMAGE):
            said |= own_paragraphs(Parts(message_from_bytes(raw)).content(lines))
    for number, (raw, lines) in enumerate(_messages(data), 1):
        part, name = f"message {number}", f"{path.as_posix()}#{number}"
        try:
            yield from MessageReader(len(raw), said).read(message_from_bytes(raw), lines, part, name)
        except _DAMAGE as error:
            yield Problem(f"{part}: {'nested too deeply' if isinstance(error, RecursionError) else error}")


def _messages(mailbox: bytes) -> Iterator[tuple[bytes, Lines]]:
    starts, line = [separator.start() for separator in _SEPARATOR.finditer(mailbox)], 1
    for start, end in pairwise([*starts, len(mailbox)]):
        raw = _ESCAPED.sub(rb"\1", mailbox[start:end])
        yield raw, (line, line + raw.rstrip().count(b"\n"))
        line += raw.count(b"\n")


def _one(data: bytes) -> Iterator[Document | Problem]:
    message = message_from_bytes(data)
    if not message.keys():
        raise Unreadable("not mail: it does not begin with a header such as From:")
    yield from MessageReader(len(data)).read(message, (1, 1 + data.rstrip().count(b"\n")))
