"""Sort a message's parts into its text and its attachments."""

import codecs
import mimetypes
import re
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import Message
from typing import NamedTuple, cast

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.index.documents import Lines
from strut.index.readers.content import Content, on_lines, words_of
from strut.index.readers.html.text import HtmlText
from strut.index.readers.html.tree import parse_html
from strut.index.readers.mail.quotations import plain_paragraphs

LARGEST_LOGO = 30_000
"""Bytes. A smaller picture is taken for a part of a signature, and is not reported."""
LONGEST_NAME = 200

_SIGNATURES = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature|application/applefile")
_ENCRYPTED = re.compile(r"multipart/encrypted|application/(?:x-)?pkcs7-mime")


class Attachment(NamedTuple):
    name: str
    content: bytes | Message


class Parts:
    def __init__(self, message: Message) -> None:
        self.attachments: list[Attachment] = []
        self.problems: list[str] = []
        self._texts = self._sort(message)

    def content(self, lines: Lines) -> list[Content]:
        """With the message's lines, since those of encoded text would lead nowhere."""
        return [on_lines(item, lines) for item in self._texts]

    def _sort(self, part: Message) -> list[Content]:
        kind, name = part.get_content_type(), decoded_words(part.get_filename(""))[-LONGEST_NAME:]
        inner = cast(list[Message], part.get_payload()) if part.is_multipart() else []
        if _ENCRYPTED.fullmatch(kind):
            self.problems.append("its text is encrypted")
        elif kind == "message/rfc822" and inner:
            self.attachments.append(Attachment(name or "message", inner[0]))
        elif kind == "multipart/alternative":
            # The last is the richest, and keeps tables and superscripts.
            versions = [self._sort(version) for version in inner if version.get_content_type() != "text/calendar"]
            return next(filter(words_of, reversed(versions)), [])
        elif inner:
            return [item for child in inner for item in self._sort(child)]
        elif not name and kind.startswith(("text/", "multipart/")):
            return self._text(part)
        elif not _SIGNATURES.fullmatch(kind):
            self._attach(name, kind, _bytes(part))
        return []

    def _text(self, part: Message) -> list[Content]:
        try:
            text = decode(_bytes(part), _codec(part.get_content_charset()))
        except Unreadable:
            self.problems.append("a part of its text is damaged")
            return []
        if part.get_content_subtype() == "html":
            return HtmlText(parse_html(text), marks_quotes=True).content
        if str(part.get_param("delsp", "")).lower() == "yes":
            text = re.sub(r"(?<=[^\n]) \n(?![>\n])", "", text)
        return list(plain_paragraphs(text))

    def _attach(self, name: str, kind: str, data: bytes) -> None:
        if "." not in name:
            name = (name or "unnamed") + (mimetypes.guess_extension(kind) or ".bin")
        if name.lower().endswith(".eml"):
            self.attachments.append(Attachment(name, message_from_bytes(data)))
        elif data and not (kind.startswith("image/") and len(data) < LARGEST_LOGO):
            self.attachments.append(Attachment(name, data))


def decoded_words(text: str) -> str:
    """A header's text on one line, with words such as =?utf-8?q?...?= decoded."""
    text = " ".join(text.split())
    return " ".join(str(policy.default.header_factory("subject", text)).split()) if "=?" in text else text


def _bytes(part: Message) -> bytes:
    # With a space after its name, the library takes the encoding for an unknown one and decodes nothing.
    if encoding := part["content-transfer-encoding"]:
        part.replace_header("content-transfer-encoding", str(encoding).strip())
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _codec(charset: str | None) -> str | None:
    """Mail that says it is ASCII, Latin-1 or UTF-8 is often not, so those are left to detection."""
    with suppress(LookupError, ValueError):
        name = codecs.lookup(charset or "").name
        return None if name in {"ascii", "iso8859-1", "utf-8"} else "gb18030" if name == "gb2312" else name
    return None
