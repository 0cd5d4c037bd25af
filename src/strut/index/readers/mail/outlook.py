"""Read a message that Outlook saved, by putting it in the form in which mail is sent."""

import mimetypes
from collections.abc import Iterator
from email.message import Message
from email.mime.base import MIMEBase
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime
from pathlib import PurePath

import oxmsg

from strut.index.documents import Document, Problem
from strut.index.readers.mail.message import MessageReader

RECIPIENT_TYPE = 0x0C15
_FIELDS = {1: "To", 2: "Cc"}


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    saved = oxmsg.Message.load(data)
    message = MIMEMultipart()
    message["From"], message["Subject"] = saved.sender or "", saved.subject
    message["Date"] = format_datetime(saved.sent_date) if saved.sent_date else ""
    for person in saved.recipients:
        if field := _FIELDS.get(person.properties.int_prop_value(RECIPIENT_TYPE) or 1):
            message[field] = f"{person.name} <{person.email_address}>" if person.email_address else person.name
    html = saved.html_body
    message.attach(MIMEText(html or saved.body or "", "html" if html else "plain", "utf-8"))
    for attachment in saved.attachments:
        if attachment.attached_by_value:
            message.attach(_file(attachment.file_name or "", attachment.file_bytes or b""))
        else:
            yield Problem(f"attachment {attachment.file_name or 'message'}: it is an Outlook item; save it by itself")
    yield from MessageReader(len(data)).read(message, (1, 1))


def _file(name: str, data: bytes) -> Message:
    is_picture = (mimetypes.guess_type(name)[0] or "").startswith("image/")
    part = MIMEBase("image" if is_picture else "application", "octet-stream")
    part.add_header("Content-Disposition", "attachment", filename=name)
    part.set_payload(data)
    return part
