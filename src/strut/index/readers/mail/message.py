"""Turn a message into a document: who wrote it and when, its text, and its attachments."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from itertools import islice
from pathlib import PurePosixPath

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.base.limited_process import MEGABYTE
from strut.base.secrets.file_names import is_secret_name
from strut.base.secrets.private_keys import is_private_key
from strut.index.documents import Document, Lines, Problem, TextLimit
from strut.index.readers import format_of
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Transcript
from strut.index.readers.mail.mime_parts import Attachment, Parts, decoded_words
from strut.index.readers.mail.quotations import with_leads
from strut.index.sheets.sheet import Sheet

MOST_EXPANSION = 200
MOST_ATTACHMENTS = 100
MOST_ROWS = 1000
DEEPEST = 5
"""Messages inside messages."""
LONGEST_HEADER = 20_000


class MessageReader:
    """For one message, and those that are attached to it."""

    def __init__(self, size: int, said: Collection[bytes] = ()) -> None:
        """`said` has the `own_paragraphs` of the mailbox's messages, which are not cited where a reply quotes them."""
        self._transcript = Transcript(limit=TextLimit(size, MOST_EXPANSION), runs_over_pages=False)
        self._said = said
        self._attachments = 0
        self._problems: list[str] = []

    def read(
        self, message: Message, lines: Lines, part: str = "", name: str | None = None
    ) -> Iterator[Document | Problem]:
        """`part` and `name` are those of a message in a mailbox."""
        self._transcript.enter(1, header(message, "subject"))
        fields = self._message(message, lines, [part] if part else [])
        yield from map(Problem, self._problems)
        yield self._transcript.document(name=name, fields=fields)

    def _message(self, message: Message, lines: Lines, place: Sequence[str]) -> dict[str, object]:
        stated = {name: header(message, name) for name in ("from", "to", "cc", "date", "subject")}
        parts, sent = Parts(message), _date(stated["date"])
        stated["date"] = f"{sent:%Y-%m-%d %H:%M}" if sent else stated["date"]
        names = [attachment.name for attachment in parts.attachments]
        fields: dict[str, object] = {key: value for key, value in {**stated, "attachments": names}.items() if value}
        sender = next((name or address for name, address in getaddresses([stated["from"]])), "")
        self._transcript.part = ", ".join(place)
        # It says who "I" is, and what "today" means.
        self._transcript.enter(2, f"Message from {sender or 'someone'} on {stated['date'][:10] or 'an unknown date'}")
        shown = {**stated, "attachments": ", ".join(names)}
        self._transcript.add("row", "; ".join(f"{key.title()}: {text}" for key, text in shown.items() if text), lines)
        for leads, items in with_leads(parts.content(lines), self._said):
            ContentWriter(self._transcript, outermost_level=3).write(items, leads)
        for reason in parts.problems:
            self._problem(place, reason)
        for attachment in parts.attachments:
            self._attachment(attachment, lines, [*place, f"attachment {attachment.name}"])
        return fields

    def _attachment(self, attachment: Attachment, lines: Lines, place: Sequence[str]) -> None:
        self._attachments += 1
        try:
            if self._attachments > MOST_ATTACHMENTS:
                raise Unreadable(f"past the limit of {MOST_ATTACHMENTS} attachments")
            if len(place) > DEEPEST:
                raise Unreadable(f"past the limit of {DEEPEST} messages inside each other")
            if isinstance(attachment.content, Message):
                self._message(attachment.content, lines, place)
                return
            for item in _read_file(attachment.content, PurePosixPath(attachment.name)):
                if isinstance(item, Problem):
                    self._problem(place, item.reason)
                elif is_private_key(item.text):
                    self._problem(place, "is a private key")
                else:
                    self._transcript.include(item, f"The attached file {attachment.name}", ", ".join(place), lines)
        except Unreadable as reason:
            self._problem(place, str(reason))

    def _problem(self, place: Sequence[str], reason: str) -> None:
        self._problems.append(f"{', '.join(place)}: {reason}" if place else reason)


def header(message: Message, name: str) -> str:
    """Decoded, on one line. Old mail has raw bytes here, in any encoding."""
    raw = ", ".join(value for key, value in message.raw_items() if key.lower() == name)[:LONGEST_HEADER]
    with suppress(Unreadable):
        raw = raw if raw.isascii() else decode(raw.encode(errors="surrogateescape"))
    return decoded_words(raw)


def _date(text: str) -> datetime | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            return parse(text)
    return None


def _read_file(data: bytes, path: PurePosixPath) -> Iterator[Document | Problem]:
    if is_secret_name(path.name):
        raise Unreadable("may hold secrets")
    if (format_ := format_of(path)) is None:
        raise Unreadable("not a kind of file that Strut reads")
    if format_.name == "mail":
        raise Unreadable("a file of mail inside a message is not read; save it by itself")
    if len(data) > format_.megabytes * MEGABYTE:
        raise Unreadable(f"larger than the limit of {format_.megabytes:,} MB")
    for item in format_.read(data, path):
        yield from _as_document(item, len(data)) if isinstance(item, Sheet) else [item]


def _as_document(sheet: Sheet, size: int) -> Iterator[Document | Problem]:
    transcript = Transcript(limit=TextLimit(size, MOST_EXPANSION))
    rows = [(sheet.header, (1, 1)), *islice(sheet.rows(), MOST_ROWS)]
    transcript.table(sheet.name or sheet.title, rows, headed=True)
    if len(sheet) > MOST_ROWS:
        yield Problem(f"only the first {MOST_ROWS:,} rows of a table are read; save it by itself")
    yield transcript.document()
