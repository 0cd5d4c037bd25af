"""Read a message that Outlook saved, by putting it in the form in which mail is sent."""

import mimetypes
from collections.abc import Iterator
from email.message import Message
from email.mime.base import MIMEBase
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime
from pathlib import PurePath

import compressed_rtf
import oxmsg

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.index.documents import Document, Problem
from strut.index.readers.mail.message import MessageReader
from strut.index.readers.mail.rtf import EQUATION, html_of

RECIPIENT_TYPE = 0x0C15
RICH_TEXT = 0x1009
HTML = 0x1013
DISPLAY_NAME = 0x3001
RTF_HEADER = 100
_FIELDS = {1: "To", 2: "Cc"}


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    saved = oxmsg.Message.load(data)
    message = MIMEMultipart()
    message["From"], message["Subject"] = saved.sender or "", saved.subject
    message["Date"] = format_datetime(saved.sent_date) if saved.sent_date else ""
    for person in saved.recipients:
        if field := _FIELDS.get(person.properties.int_prop_value(RECIPIENT_TYPE) or 1):
            message[field] = f"{person.name} <{person.email_address}>" if person.email_address else person.name
    html, rich_text = _html(saved), saved.properties.binary_prop_value(RICH_TEXT)
    if rich_text and not html:
        try:
            html = _rich_text(rich_text)
        except Unreadable as reason:
            yield Problem(str(reason))
        if EQUATION in html:
            yield Problem("the equations in its text are not read")
    message.attach(MIMEText(html or saved.body or "", "html" if html else "plain", "utf-8"))
    for attachment in saved.attachments:
        name = attachment.file_name or attachment.properties.str_prop_value(DISPLAY_NAME) or "without a name"
        if (content := attachment.file_bytes) is not None:
            message.attach(_file(name, content))
        else:
            yield Problem(f"attachment {name}: it is an Outlook item or a link; save it by itself")
    yield from MessageReader(len(data)).read(message, (1, 1))


def _html(saved: oxmsg.Message) -> str:
    """Outlook often states one code page and writes another."""
    data = saved.properties.binary_prop_value(HTML)
    return decode(data, saved.properties.body_encoding) if data else saved.html_body or ""


def _rich_text(compressed: bytes) -> str:
    """As HTML. It is empty if the RTF was only made from the plain text."""
    try:
        rtf = compressed_rtf.decompress(compressed)
    except Exception:  # noqa: BLE001 - the library raises this very class
        raise Unreadable("its formatted text is damaged, so superscripts, struck text and tables are lost") from None
    return "" if b"\\fromtext" in rtf[:RTF_HEADER] else html_of(rtf)


def _file(name: str, data: bytes) -> Message:
    is_picture = (mimetypes.guess_type(name)[0] or "").startswith("image/")
    part = MIMEBase("image" if is_picture else "application", "octet-stream")
    part.add_header("Content-Disposition", "attachment", filename=name)
    part.set_payload(data)
    return part
